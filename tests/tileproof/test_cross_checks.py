"""The strategies shrink, and each cross-check catches a broken model."""

import subprocess
import sys
from functools import partial

import pytest
from hypothesis import find, given, settings

import tileproof
from tests.properties.pto.bugs import BUGS
from tests.tileproof.conftest import ROOT, load
from tests.tileproof.pto.example import SPEC, SWAPPED_OFFSET, edited, save
from tileproof import InputError, cases_of
from tileproof.cases.execution import run_case
from tileproof.proving import pto_suite as suite
from tileproof.proving.cross_checks import HAND_WRITTEN, cross_check

FOLDER = ROOT / "examples" / "spec"


def values(case):
    rows = (row for tile in case["tiles"].values() for row in tile.get("values", ()))
    return [int(value, 16) for row in rows for value in row if value]


def regions(case):
    return sorted(tuple(tile["valid"]) for tile in case["tiles"].values())


def test_a_value_shrinks_to_the_least_that_fails():
    case = find(cases_of("tconcat"), lambda case: max(values(case), default=0) >= 200)
    assert regions(case) == [(1, 1), (1, 1), (1, 2)] and sorted(values(case)) == [0, 200]


def test_a_case_of_an_op_without_models_shrinks():
    case = find(cases_of("TROWOR", spec=FOLDER), lambda case: max(values(case), default=0) >= 3)
    assert set(regions(case)) == {(1, 1)} and max(values(case)) == 3


@settings(max_examples=6)
@given(cases_of("TEXTRACT", "TROWOR", spec=FOLDER))
def test_a_case_runs_on_its_spec(case):
    [result] = tileproof.run(case, spec=FOLDER, jobs=1)
    assert result.error is None and result.result["outcome"]


@pytest.mark.parametrize(
    ("ops", "spec", "message"),
    [
        (["TSUB"], None, "unknown op without a spec"),
        (["TSUBB"], FOLDER, "TSUB"),
        ([], FOLDER, "name the ops"),
    ],
)
def test_a_wrong_op_is_refused_at_once(ops, spec, message):
    with pytest.raises(InputError, match=message):
        cases_of(*ops, spec=spec)


BROKEN = partial(run_case, model=BUGS["concatenates-backwards"].model())


def test_a_broken_model_is_caught_by_the_other():
    found = cross_check("TCONCAT", 48, 0, runners={**HAND_WRITTEN, "symbolic model": BROKEN})
    assert "the symbolic model departs from the concrete model: values[0][0]" in found.reason
    assert regions(found.case) == [(1, 1), (1, 1), (1, 2)] and sorted(values(found.case)) == [0, 1]


def test_two_models_with_one_mistake_are_caught_by_the_asl():
    broken = partial(run_case, model=BUGS["always-pads-with-zero"].model())
    found = cross_check("TEXTRACT", 48, 0, suite.models(SPEC).symbolic, dict.fromkeys(HAND_WRITTEN, broken))
    assert found.reason.startswith("the ASL departs from the concrete model: padding")
    assert regions(found.case) == [(1, 1), (1, 1)] and values(found.case) == [0]


def test_cases_that_never_complete_check_nothing():
    refusing = dict.fromkeys(HAND_WRITTEN, lambda case: {"outcome": "illegal"})
    assert cross_check("TCONCAT", 5, 0, runners=refusing).reason == "no case ran to completion"


def test_pytest_saves_the_case_on_which_a_spec_departs(tmp_path):
    spec = save(edited(SWAPPED_OFFSET), tmp_path / "spec")
    argv = ["-m", "pytest", "-n0", "-pno:cacheprovider", ROOT / "proofs", "-k", "cross and TEXTRACT"]
    run = subprocess.run([sys.executable, *argv, f"--spec={spec}"], capture_output=True, text=True)
    assert run.returncode == 1 and "1 failed, 1 passed" in run.stdout, run.stdout
    assert "48 cases agree on the two models" in run.stdout
    case = load("counterexamples/textract-cross-check-asl.json")
    assert max(rows * columns for rows, columns in regions(case)) <= 2 and max(values(case)) <= 1
    assert [tileproof.run(case, spec=each)[0].met for each in (FOLDER, spec)] == [True, False]
