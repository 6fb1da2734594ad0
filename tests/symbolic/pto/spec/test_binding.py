from pathlib import Path

import pytest

from concrete.errors import InputError
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from tests.tileproof.pto.example import (
    CHECKED_INDICES,
    EXAMPLES,
    SOLVER,
    SPEC,
    SWAPPED_OFFSET,
    after_extract,
    declaring,
    edited,
    line_of,
    save,
)
from tileproof.proving import engine, selection
from tileproof.proving import pto_suite as pto

CASES = EXAMPLES / "cases.jsonl"


def check(spec, op, id):
    [task] = selection.select([op], [id], spec).tasks
    return engine.check(task.prop, task.models, SOLVER)


@pytest.mark.parametrize("model", [[], ["--spec", EXAMPLES / "spec"]], ids=["concrete", "asl"])
def test_the_cases_run_as_expected(command, model):
    assert command("run", CASES, "-j1", *model)[:2] == (0, "7 cases: 7 as expected\n")


def test_the_asl_tests_pass(command):
    tests = sorted((EXAMPLES / "spec" / "tests").glob("*.asl"))
    assert command("asl", "run", "--spec", EXAMPLES / "spec", "-j1", *tests)[:2] == (
        0,
        "2 of 2 tests passed\n",
    )


def test_ops_that_the_spec_lacks_are_absent():
    plan = selection.select(["pto"], spec=SPEC)
    assert {task.prop.op for task in plan.tasks} == {"TEXTRACT", "TINSERT", "MGATHER", "MSCATTER", "STORAGE"}
    assert len(plan.absent) == len(OPS) - 4 and "TCONCAT" in plan.absent


def test_a_known_defect_shows_until_it_is_fixed():
    inside, outside = check(SPEC, "MGATHER", "total")
    assert (inside.verdict, inside.known) == ("refuted", "undefined-index")
    assert (inside.where["file"], inside.where["line"]) == line_of(SPEC, "assert offsets.contents_defined")
    assert (outside.verdict, outside.scope) == ("proved", "all-shapes")
    assert "four-bit-index" in outside.fixed and "undefined-index" not in outside.fixed
    [fixed] = check(edited(CHECKED_INDICES), "MGATHER", "total")
    assert fixed.verdict == "proved" and "undefined-index" in fixed.fixed


def test_a_spec_with_fewer_types_and_layouts_agrees_with_the_hand_written_model():
    [result] = check(SPEC, "TEXTRACT", "models-agree")
    assert (result.verdict, result.scope) == ("proved", "all-shapes")


def test_an_edit_is_refuted_in_the_edited_function():
    assert check(SPEC, "TEXTRACT", "placement")[0].verdict == "proved"
    [result] = check(edited(SWAPPED_OFFSET), "TEXTRACT", "placement")
    assert (result.verdict, result.where["function"]) == ("refuted", "TEXTRACT")


def test_frame_sees_a_write_of_the_value_that_a_global_has_after_reset():
    spec = edited(declaring("var _Busy: boolean;"), after_extract("_Busy = FALSE;"))
    [result] = check(spec, "TEXTRACT", "frame")
    assert (result.verdict, result.counterexample["globals"]) == ("refuted", {"_Busy": "0x1"})
    assert result.where["line"] == line_of(spec, "_Busy = FALSE;")[1]


def test_parameters_whose_types_tell_them_apart_match_by_name(command):
    spec = edited(
        (
            "func MSCATTER(base_address: Word, source: TileNumber,",
            "func MSCATTER(source: TileNumber, base_address: Word,",
        ),
        ("data_type: TileDataType, layout: TileLayout)", "layout: TileLayout, data_type: TileDataType)"),
    )
    assert command("run", CASES, "-j1", "--spec", save(spec, "spec"))[0] == 0


def test_a_byte_order_mark_and_crlf_change_nothing(command):
    Path("asl").mkdir()
    for name, text in SPEC.sources.items():
        Path(name).write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert Spec.load(".").sources == SPEC.sources
    assert command("run", CASES, "-j1", "--spec", ".")[0] == 0


def test_a_syntax_error_names_its_line(command):
    spec = edited(("let pad = BundlePad();", "let pad = = BundlePad();"))
    status, _, errors = command("run", CASES, "-j1", "--spec", save(spec, "spec"))
    assert status == 2 and "{}:{}: syntax error".format(*line_of(spec, "= = ")) in errors


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("func ConfigureTile(", "func Allocate(", "lacks the function `ConfigureTile`"),
        ("var _FaultAddress:", "var _Where:", "lacks the global `_FaultAddress`"),
        ("{ acquire: boolean, ", "{ ", "lacks the field `acquire` of `_BundleControlAttributes`"),
        ("pad_value: bits(2)", "pad_value: bits(3)", "`pad_value` of `_BundleDataAttributes` as bits(2)"),
        ("var _ReservationAddress: Word", "var _ReservationAddress: bits(48)", "for it has bits(48)"),
        ("func ConfigureTile(index:", "func ConfigureTile(slot:", "the parameter `index` of `ConfigureTile`"),
        ("{ Fault_None,", "{ Fault_Clear,", "the label `Fault_None`"),
    ],
)
def test_what_a_spec_lacks_is_named(old, new, message):
    [result] = check(edited((old, new)), "TEXTRACT", "frame")
    assert result.verdict == "unsupported" and message in result.reason


def test_an_op_needs_its_legality_predicate():
    with pytest.raises(InputError, match="no function `TileOperandsLegal_TEXTRACT`"):
        check(edited(("func TileOperandsLegal_TEXTRACT", "func Allowed")), "TEXTRACT", "frame")


def test_an_edited_index_is_not_trusted():
    [result] = check(edited(("row * tile.columns + column", "row + column")), "TEXTRACT", "placement")
    assert result.verdict == "refuted"


@pytest.mark.parametrize(
    "edit",
    [
        ("read_value = LowBytes(value, size_bytes)", "read_value = Zeros{64}"),
        ("if !_MemoryEventCaptureEnabled then return; end;", "pass;"),
        (
            "_MemoryEvents[[_MemoryEventCount]] = event;",
            "_MemoryEvents[[_MemoryEventCount]] = event; _CurrentACR = 0;",
        ),
    ],
    ids=["loses the value", "ignores the switch", "writes another global"],
)
def test_an_edited_recorder_is_not_trusted(edit):
    assert pto.models(SPEC).symbolic.recorders.captures_faithfully(SOLVER)
    assert not pto.models(edited(edit)).symbolic.recorders.captures_faithfully(SOLVER)
