"""The concrete model against results recorded with ASLRef."""

from pathlib import Path

import pytest

from concrete.pto.casefile import parse_case, read_objects, to_json
from concrete.pto.results import mismatch, run

DATA = Path(__file__).parent.parent / "data"
OBJECTS = [found for name in ("pto.jsonl", "spec-defects.jsonl") for found in read_objects(DATA / name)]


def test_every_vector_is_read():
    assert len(OBJECTS) >= 488


@pytest.mark.parametrize(("place", "obj"), OBJECTS, ids=[obj["id"] for _, obj in OBJECTS])
def test_vector(place, obj):
    case = parse_case(obj, place)
    result = run(case)
    assert mismatch(case, result, run) is None
    if not case.racy:
        assert result == obj["expect"]
    assert case.expect == obj["expect"]
    assert parse_case(to_json(case), place) == case
