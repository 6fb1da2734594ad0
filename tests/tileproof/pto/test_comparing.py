import pytest

from concrete.pto.casefile import parse_case
from symbolic.kernel.claims import Obligations
from symbolic.solving.answers import Answer, OutOfWork, Status
from tests.tileproof.pto.example import SOLVER, SPEC, after_extract, declaring, edited
from tests.tileproof.pto.whole import compare, pair_of
from tileproof.cases.execution import run_case
from tileproof.proving import pto_suite as pto
from tileproof.signoff.whole import verdicts
from tileproof.signoff.whole.event_recorders import Events, how_to_compare

NO_SHUFFLE = (
    "        let place = AnyPlace(turn as Slot, (lanes - 1) as Slot);\n"
    "        let next = queue[[place]];\n"
    "        queue[[place]] = queue[[turn]];\n"
    "        queue[[turn]] = next;\n",
    "        let next = queue[[turn]];\n",
)
TRANSPOSED = "tile.layout == TileLayout_RowMajor", "tile.layout != TileLayout_RowMajor"


def verdict(op, *edits, old=SPEC, searches=False):
    """Each witness is checked against both revisions, with none of the comparison's code."""
    new = edited(*edits, spec=old)
    found = compare(old, new, op, thorough=True, searches=searches)
    for finding in found.findings:
        case = parse_case(finding.witness, "witness")
        assert run_case(case, pto.models(old).concrete) == finding.old == finding.witness["expect"]
        assert run_case(case, pto.models(new).concrete) == finding.new
    assert not found.undecided
    return found


def test_a_rephrasing_is_equivalent_for_all_shapes():
    found = verdict(
        "TEXTRACT",
        ("row_offset + window.valid_rows <= whole", "(row_offset + window.valid_rows) - 1 < whole"),
    )
    assert (found.verdict, found.scope, found.by) == ("equivalent", "all-shapes", "solver")


def test_a_change_that_only_large_tiles_show():
    found = verdict(
        "TEXTRACT", after_extract("if whole.valid_columns > 1024 then _ReservationValid = FALSE; end;")
    )
    assert (found.verdict, found.changes) == ("differs", ["result"])
    assert (
        found.findings[0].witness["tiles"][str(found.findings[0].witness["args"]["source"])]["valid"][1]
        > 1024
    )


def test_legality_that_moves_both_ways():
    found = verdict(
        "TEXTRACT", ("return window.data_type == whole.data_type", "return window.layout == whole.layout")
    )
    assert found.changes == ["legality widened", "legality narrowed"]
    assert [(each.old["outcome"], each.new["outcome"]) for each in found.findings] == [
        ("illegal", "ok"),
        ("ok", "illegal"),
    ]


def test_a_proof_that_runs_out_of_work_takes_no_witness_away(monkeypatch):
    def too_slow(*_):
        raise OutOfWork

    monkeypatch.setattr(Obligations, "prove", too_slow)
    found = compare(SPEC, edited(after_extract("assert row_offset != 1;")), "TEXTRACT", True, searches=True)
    assert (found.verdict, found.changes) == ("differs", ["spec error introduced"])
    assert found.findings[0].witness["args"]["row_offset"] == 1
    assert compare(SPEC, edited(after_extract("pass;")), "TEXTRACT").verdict == "unknown"


def test_other_kinds_of_change_are_proved_only_if_thorough():
    new = edited(after_extract("assert row_offset != 1;"))
    quick, thorough = (compare(SPEC, new, "TEXTRACT", each, searches=True) for each in (False, True))
    assert quick.changes == thorough.changes == ["spec error introduced"]
    assert (quick.undecided, thorough.undecided) == (["result", "fault", "spec error removed"], [])


def test_a_kind_that_stays_unknown_is_never_proved_away(monkeypatch):
    refute = Obligations.refute

    def doubting(goals, *asked):
        is_hard = goals._prop.id == "result"
        return Answer(Status.UNKNOWN, reason="too hard") if is_hard else refute(goals, *asked)

    monkeypatch.setattr(Obligations, "refute", doubting)
    never = after_extract("if row_offset * row_offset == 2 then _ReservationValid = FALSE; end;")
    found = compare(SPEC, edited(never), "TEXTRACT", thorough=True)
    assert (found.verdict, found.undecided) == ("unknown", ["result"]) and "too hard" in found.reason


def test_a_new_assertion():
    found = verdict("TEXTRACT", after_extract("assert row_offset != 1;"))
    assert found.changes == ["spec error introduced"]
    assert found.findings[0].witness["args"]["row_offset"] == 1


def test_a_write_of_the_reset_value_to_a_global_that_the_old_op_never_touched():
    found = verdict("TEXTRACT", after_extract("_Busy = FALSE;"), old=edited(declaring("var _Busy: boolean;")))
    assert found.changes == ["result"] and found.findings[0].state == {"_Busy": ["True", "False"]}


def test_an_op_that_empties_the_event_buffer():
    found = verdict("TEXTRACT", after_extract("_MemoryEventCount = 0;"))
    assert found.findings[0].state == {"_MemoryEventCount": ["1", "0"]}


def test_labels_compare_by_name_and_not_by_position():
    old = edited(
        declaring("type Mode of enumeration {Fast, Slow}; var _Mode: Mode;"), after_extract("_Mode = Fast;")
    )
    reordered = "{Fast, Slow}", "{Slow, Fast}"
    assert verdict("TEXTRACT", reordered, old=old).verdict == "equivalent"
    found = verdict("TEXTRACT", reordered, ("_Mode = Fast;", "_Mode = Slow;"), old=old)
    assert found.findings[0].state == {"_Mode": ["Fast", "Slow"]}


def test_the_state_after_a_fault_counts():
    found = verdict(
        "MGATHER", ("_FaultAddress = address;", "_FaultAddress = address; _ReservationValid = FALSE;")
    )
    assert found.changes == ["fault"] and list(found.findings[0].state) == ["_ReservationValid"]


def test_tiles_that_are_stored_differently_compare_by_what_is_read():
    found = verdict("TEXTRACT", TRANSPOSED)
    assert (found.verdict, found.scope) == ("equivalent", "all-shapes")
    assert any("own readers" in each for each in found.assumptions)
    bypassing = "Element(whole, (row + row_offset) as Extent, (column + column_offset) as Extent)"
    old = edited((bypassing, "whole.payload[[1]]"))
    assert verdict("TEXTRACT", TRANSPOSED, old=old).changes == ["result"]


@pytest.mark.parametrize("change", ["spec error introduced", "spec error removed"])
def test_a_failure_in_one_revision_is_not_proved_away_where_the_readers_differ(change):
    failing = edited(TRANSPOSED, after_extract("assert row_offset != 1;"))
    specs = (SPEC, failing) if "introduced" in change else (failing, SPEC)
    assert pair_of(*specs).readers_changed
    assert compare(*specs, "TEXTRACT").changes == [change]


def test_indices_that_fail_alike_in_other_words_store_alike_and_no_others():
    inside = "assert row < tile.rows && column < tile.columns;"
    old, same, other = (
        edited((inside, f"{inside} assert {more};"))
        for more in ("row < 900", "2 * row + 1 < 1800", "row < 901")
    )
    assert not pair_of(old, same)._kinds_apart(SOLVER)
    assert pair_of(old, other)._kinds_apart(SOLVER)


def test_a_change_to_the_readers_alone_runs_the_op_only_if_they_read_otherwise(monkeypatch):
    reading = "return Element(_Tiles[[index]], row, column);"
    flipped = edited((reading, "return Element(_Tiles[[index]], row, column) + row;"))
    assert not pair_of(SPEC, flipped).only_rephrases_access("TEXTRACT", SOLVER)
    monkeypatch.setattr(verdicts, "Compared", None)
    found = verdict("TEXTRACT", (reading, "let tile = _Tiles[[index]]; return Element(tile, row, column);"))
    assert (found.verdict, found.scope) == ("equivalent", "all-shapes")


def test_a_type_that_one_revision_lacks_bounds_the_verdict():
    found = verdict("TEXTRACT", ("{ TileDataType_U16,", "{ TileDataType_FP32, TileDataType_U16,"))
    assert (found.verdict, found.scope) == ("equivalent", "bounded") and "FP32" in found.bounds[0]


def test_a_fixed_order_refines_any_order():
    found = verdict("MSCATTER", NO_SHUFFLE, searches=True)
    assert (found.verdict, found.scope, found.findings[0].only_in) == ("refines", "all-shapes", "old")


def test_a_refinement_that_is_too_slow_to_prove_differs(monkeypatch):
    monkeypatch.setattr(Obligations, "prove", lambda goals, _: setattr(goals, "doubt", "too hard"))
    found = compare(SPEC, edited(NO_SHUFFLE), "MSCATTER", searches=True)
    assert (found.verdict, found.changes) == ("differs", ["result"]) and "not proved" in found.reason


def test_any_order_does_not_refine_a_fixed_one():
    found = verdict("MSCATTER", NO_SHUFFLE[::-1], old=edited(NO_SHUFFLE), searches=True)
    assert (found.verdict, found.findings[0].only_in) == ("differs", "new")


def test_other_choices_for_the_same_results_are_no_difference():
    old = edited(declaring("var _Coin: boolean;"), after_extract("_Coin = ARBITRARY: boolean;"))
    new = edited(("= ARBITRARY: boolean;", "= !(ARBITRARY: boolean);"), spec=old)
    assert compare(old, new, "TEXTRACT").verdict in ("equivalent", "unknown")


def test_a_field_that_the_recorder_works_out_for_itself():
    old = edited(
        ("    order: MemoryOrder\n};", "    order: MemoryOrder,\n    first: boolean\n};"),
        ("kind = MemoryEvent_Load,", "kind = MemoryEvent_Load, first = _MemoryEventCount == 0,"),
        ("kind = MemoryEvent_Store,", "kind = MemoryEvent_Store, first = FALSE,"),
    )
    rephrased = edited(("_MemoryEventCount == 0,", "_MemoryEventCount < 1,"), spec=old)
    assert how_to_compare(pair_of(old, rephrased), "MGATHER", SOLVER) is Events.TRACES
    found = verdict("MGATHER", ("_MemoryEventCount == 0,", "FALSE,"), old=old, searches=True)
    assert found.findings[0].state == {"_MemoryEvents[0].first": ["True", "False"]}


@pytest.mark.parametrize("statement", ["_MemoryEventCount = 0;", "_MemoryEventCaptureEnabled = FALSE;"])
def test_an_op_that_goes_around_the_recorder_is_not_compared_by_its_trace(statement):
    new = edited(("    var result = data;", f"    {statement} var result = data;"))
    assert how_to_compare(pair_of(SPEC, new), "MGATHER", SOLVER) is Events.UNDECIDED
