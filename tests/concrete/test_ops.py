"""The ops, where the recorded vectors do not go."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from concrete.pto import ops
from concrete.pto.machine import Access, load
from concrete.pto.races import choices_for_order
from concrete.pto.results import run
from concrete.pto.vocabulary import OPS, DataType, Fault, Outcome, Pad
from tests.concrete.build import bypassing, case, cube, having, mask, row, stepped, tile


@given(st.sampled_from(list(OPS)).flatmap(bypassing))
def test_a_step_leaves_its_argument_alone_and_reports_every_tile_write(drawn):
    state = load(drawn)
    after = ops.step(state, drawn.op, drawn.operands(), drawn.choices, drawn.bypass_legality)
    assert state == load(drawn)
    assert after.state.tile_written == (after.outcome == Outcome.ok and "destination" in drawn.args)
    assert after.state.tile_written or after.state.tiles == state.tiles


def test_a_handler_can_be_substituted(monkeypatch):
    legality, _ = ops.REGISTRY["MSCATTER"]
    monkeypatch.setitem(ops.REGISTRY, "MSCATTER", (legality, lambda state, **operands: None))
    assert run(case("MSCATTER", 0, row("U8", 1), row("U8", 0)))["changed"] == {}


def test_accesses_are_listed_without_capture_and_carry_agent_and_order():
    gather = case("MGATHER", row("S16", None), 8, row("S8", 0xFE), Pad.Zero, memory={7: 0x80})
    after = stepped(having(gather, agent=2, release=True)).state
    assert after.accesses == [Access(False, 2, 6, 2, 0x8000, 2)]
    assert after.events == []
    assert after.tiles[0].element(0, 0) == (0xFFFF_FFFF_FFFF_8000, True)


@pytest.mark.parametrize(
    ("indices", "function", "recorded"),
    [
        (range(16), None, 16),
        (range(17), "AddMemoryEvent", 16),
        ([0] * 15, None, 15),
        ([0] * 16, "NextMemoryCoherenceRank", 15),
        ([0] * 15 + [1, 0], "NextMemoryCoherenceRank", 16),
    ],
)
def test_capture_runs_out(indices, function, recorded):
    source = row("U8", *range(1, len(indices) + 1))
    after = stepped(case("MSCATTER", 0, source, row("U8", *indices), capture=True))
    assert (after.function, len(after.state.accesses)) == (function, recorded)
    assert after.state.memory[indices[-1]] == len(indices)  # the store comes before its event


def test_the_event_buffer_outlasts_a_step():
    scatter = case("MSCATTER", 0, row("U8", *range(9)), row("U8", *range(9)), capture=True)
    assert ops.step(stepped(scatter).state, scatter.op, scatter.operands()).function == "AddMemoryEvent"


@given(st.permutations(range(6)))
def test_choices_reach_every_commit_order(order):
    scatter = case("MSCATTER", 0, row("U8", *range(6)), row("U8", *[0] * 6), choices=choices_for_order(order))
    assert [access.value for access in stepped(scatter).state.accesses] == order


def test_a_position_takes_its_least_choice_in_range():
    choices = frozenset({(0, 2), (0, 1), (1, 0), (1, 3), (2,)})
    scatter = case("MSCATTER", 0, row("U8", 0, 1, 2), row("U8", 0, 0, 0), choices=choices)
    assert [access.value for access in stepped(scatter).state.accesses] == [1, 0, 2]


@pytest.mark.parametrize(("address", "left"), [(63, 70), (64, None), (127, None), (128, 70)])
def test_a_store_clears_a_reservation_in_its_granule(address, left):
    assert (
        stepped(case("MSCATTER", address, row("U8", 1), row("U8", 0), reservation=70)).state.reservation
        == left
    )


@pytest.mark.parametrize(("ring", "address", "target"), [(0, 4096, 0), (1, 4096, 1), (7, 3072, 1)])
def test_a_fault_changes_ring(ring, address, target):
    after = stepped(case("MSCATTER", address - 1, row("U8", 1, 1), row("U8", 0, 1), ring=ring)).state
    assert (after.fault, after.fault_address, after.ring) == (Fault.DataPage, address, target)


def test_a_gather_into_a_packed_tile_trips_after_probing():
    gather = case("MGATHER", tile("U8", (1, 1), 256, 65536), 0, row("U16", 0), Pad.Zero)
    assert run(gather) == {"outcome": "spec_error", "function": "TileLinearIndex"}
    assert stepped(replace(gather, args=gather.args | {"base_address": 4096})).outcome == Outcome.fault


def test_a_predicate_passes_for_an_index_tile_and_is_read_by_words():
    scatter = case("MSCATTER", 0, row("U8", 0xAA, 0xBB), mask((1, 2), 1, 2, fill=1))
    assert run(scatter)["changed"] == {"0x0": "0xbb", "0x3": "0xaa"}


@pytest.mark.parametrize(("columns", "outcome"), [(128, "ok"), (129, "illegal")])
def test_a_mask_needs_a_byte_of_capacity_for_each_bit(columns, outcome):
    scatter = case("MSCATTER_MASK", 0, row("U8", 1), row("U8", 0), mask((1, 1), 1, columns, fill=1))
    assert run(scatter)["outcome"] == outcome


def test_an_invalid_encoding_is_moved_unchecked():
    assert run(case("TEXTRACT", row("TF32", None), row("TF32", 1), 0, 0))["values"] == [["0x1"]]


def test_tinsert_takes_over_the_old_tiles_padding():
    old = tile("U8", (1, 2), 4, fill=1, elements={(0, 3): 9})
    result = run(case("TINSERT", tile("U8", (1, 2), 4, elements={(1, 0): 5}), old, row("U8", 2), 0, 1))
    assert (result["values"], result["padding"]) == ([["0x1", "0x2"]], ["0x9", None])


@pytest.mark.parametrize(("index", "bypassed"), [(8, Outcome.spec_error), (0x100, Outcome.ok)])
def test_tpermute_legality_reads_the_word_and_its_handler_the_low_byte(index, bypassed):
    data = cube("U8", (1, 2), fill=1)
    permute = case("TPERMUTE", cube("U8", (1, 2)), data, data, cube("U8", (1, 2), values=((0, index),)))
    assert stepped(permute).outcome == Outcome.illegal
    after = stepped(replace(permute, bypass_legality=True))
    assert (after.outcome, after.state.tile_written) == (bypassed, bypassed == Outcome.ok)


@pytest.mark.parametrize(
    ("op", "control", "function"),
    [
        ("TPACK", 0x0303, None),
        ("TPACK", 0x0104, "TPACK"),
        ("TUNPACK", 0x0404, None),
        ("TUNPACK", 0x0009, None),
        ("TUNPACK", 0x0405, "TUNPACK"),
        ("TUNPACK", 0x0500, "TUNPACK"),
    ],
)
def test_byte_loops_without_legality(op, control, function):
    tiles = [cube("U32", (1, 1), fill=1)] * (len(OPS[op]) - 1)
    assert stepped(case(op, *tiles, control)).outcome == Outcome.illegal
    assert stepped(case(op, *tiles, control, bypass_legality=True)).function == function


def test_cell_ops_refuse_cube_n8():
    words = cube("U32", (1, 1), "CUBE_N8", fill=1)
    assert run(case("TUNPACK", words, words, 0x100)) == {"outcome": "illegal"}


def test_prefetch_wraps_the_index_before_it_halves_it():
    prefetch = case("TPREFETCH", (16,) * 4, (2**64 - 2,) * 4, 1, 2, 1, DataType.U4X2)
    assert run(prefetch)["address"] == hex(16 + 2**63 - 1)


def test_the_largest_tile():
    source = tile("U4X2", (512, 256), 256, 65536, "NZ", fill=3, elements={(511, 255): 9})
    result = run(case("TEXTRACT", tile("U4X2", (511, 256), 256, 65536), source, 1, 0, pad=Pad.Max))
    assert result["values"] == {"valid": [511, 256], "fill": "0x3", "elements": [[510, 255, "0x9"]]}
    assert result["padding"] == ["0xf"]


def test_the_largest_scatter_in_reverse():
    source = tile("U8", (128, 256), 256, 32768, fill=1, elements={(0, 0): 2})
    choices = choices_for_order(range(32768)[::-1])
    scatter = case("MSCATTER", 0, source, replace(source, fill=0, elements={}), choices=choices)
    assert run(scatter)["changed"] == {"0x0": "0x2"}
