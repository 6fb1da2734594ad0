"""The generated cases reach what the cross-checks rely on them to reach."""

from collections import Counter
from functools import cache
from random import Random

import pytest
from hypothesis import Phase, find, settings

from concrete.pto.results import run
from concrete.pto.vocabulary import OPS, DataType, Layout, Operand
from tileproof.search.sketches import sketched
from tileproof.search.strategies import modelled

MEMORY_OPS = [op for op in OPS if op.startswith("M") or op == "TPREFETCH"]


@cache
def sample(op):
    rng = Random(1)
    return [sketched(rng, op) for _ in range(300)]


@pytest.mark.parametrize("op", OPS)
def test_each_outcome_of_an_op_is_generated_and_about_half_complete(op):
    outcomes = Counter(run(case)["outcome"] for case in sample(op))
    expected = {"ok", "illegal"}
    if op in MEMORY_OPS:
        expected |= {"fault", "spec_error"}
    if op == "TSHUF":
        expected |= {"spec_error"}
    assert set(outcomes) == expected
    assert 1 / 3 < outcomes["ok"] / outcomes.total() < 0.7


@pytest.mark.parametrize("outcome", ["ok", "illegal", "fault", "spec_error"])
def test_hypothesis_finds_each_outcome(outcome):
    unshrunk = settings(max_examples=1000, phases=[Phase.generate])
    find(modelled("MGATHER"), lambda case: run(case)["outcome"] == outcome, settings=unshrunk)


def test_every_type_and_layout_is_generated_mostly_in_small_tiles():
    tiles = [tile for op in OPS for case in sample(op) for tile in case.tiles.values()]
    assert {tile.dtype for tile in tiles} == set(DataType)
    assert {tile.layout for tile in tiles} == set(Layout)
    assert sum(tile.capacity <= 512 for tile in tiles) > 0.8 * len(tiles)


@pytest.mark.parametrize("op", ["TINSERT", "TPERMUTE", "MGATHER"])
def test_awkward_operands_are_generated(op):
    roles = [name for name, kind in OPS[op].items() if kind == Operand.TILE]
    destinations = [c.tiles[c.args["destination"]] for c in sample(op) if c.args["destination"] in c.tiles]
    assert any(len({case.args[role] for role in roles}) < len(roles) for case in sample(op))
    assert any(tile.predicate for case in sample(op) for tile in case.tiles.values())
    assert any(tile.stale for tile in destinations)
    assert any(row >= tile.valid[0] for tile in destinations for row, _, _ in tile.writes())
