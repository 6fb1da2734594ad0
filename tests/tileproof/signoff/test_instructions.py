"""Instructions of every area, and plain ASL1 programs, through the command and with no stand-ins."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from symbolic.asl.spec import Spec
from symbolic.solving.answers import NoAnswer
from symbolic.solving.solver import Solver
from tests.tileproof.pto.decoded import BUILT, UNBUILT
from tests.tileproof.pto.example import SPEC, edited, save
from tests.tileproof.signoff.support import (
    FOLDS_WITH_AND,
    LOGICAL_SHIFT,
    OTHER_FOLD,
    definitions,
    row,
    timeless,
    verdicts,
    write,
)
from tileproof.search.witnesses import WitnessSearch


def built(*edits):
    return edited(*edits, spec=BUILT)


@pytest.fixture
def replays(command):
    """Checks what `--out out` wrote for each row that differs, as a user would."""

    def check(record, old="old", new="new"):
        differing = [op for op in record["ops"] if op["verdict"] == "differs"]
        assert differing
        for op in differing:
            assert [command("asl", "run", "--spec", side, op["test"], "-j1")[0] for side in (old, new)] == [
                0,
                1,
            ]
            case = f"out/{op['witness']['id']}.json"
            assert command("run", case, "--spec", old, "-j1")[0] == 0
            assert command("run", case, "--spec", new, "-j1")[0] != 0

    return check


def test_one_arm_of_a_scalar_handler_leaves_its_siblings_equivalent(signoff, replays):
    reports = "--html", "page.html", "--markdown", "summary.md", "--junit", "junit.xml"
    status, record = signoff(BUILT, built(LOGICAL_SHIFT), "--out", "out", *reports)
    assert (status, verdicts(record), definitions(record)) == (
        1,
        {"SRA": "differs"},
        {"Calculate": "differs"},
    )
    [finding] = row(record, "SRA")["findings"]
    word = int(finding["witness"]["args"]["instruction"], 16)
    assert finding["fields"]["left"] == hex(word >> 7 & 7)
    for text in (signoff.output, *(Path(file).read_text() for file in reports[1::2])):
        assert f"0x{word:04x}, 16 bits" in text and "starts with" in text and "not drawn" not in text
    replays(record)


def test_one_arm_of_a_tile_handler_changes_the_commands_that_commit_it(signoff, replays):
    status, record = signoff(BUILT, built(FOLDS_WITH_AND), "--out", "out")
    found = verdicts(record)
    assert (status, found.keys(), found["TROWXOR"]) == (1, {"TROWXOR", "BSTART", "BSTOP"}, "differs")
    assert "source0 (tile" in signoff.output and "new destination" in signoff.output
    replays(record)


def test_a_command_differs_through_its_decoder(signoff, replays):
    new = built(("_Bundle.source = UInt(instruction[15:10])", "_Bundle.source = UInt(instruction[14:10])"))
    status, record = signoff(BUILT, new, "--out", "out")
    assert (status, verdicts(record)) == (1, {"B.IO": "differs"})
    replays(record)


def test_a_guard_in_the_caller_hides_a_change(signoff):
    old = built(
        ("return Quotient(left, right);", "return if IsZero(right) then left else Quotient(left, right);")
    )
    status, record = signoff(old, edited(("then return Ones{64};", "then return Zeros{64};"), spec=old))
    assert (status, verdicts(record), definitions(record)) == (0, {}, {"Quotient": "differs"})


def test_a_changed_encoding_changes_its_instruction_alone(signoff, replays):
    new = built(('"match":"0x4"', '"match":"0x6"'), ("== '0100'", "== '0110'"))
    status, record = signoff(BUILT, new, "--out", "out")
    assert (status, verdicts(record)) == (1, {"LOAD": "differs"})
    replays(record)


def numbered(add, sra, *edits):
    """With a table of operations by form, as upstream's generator makes."""
    table = f"""type Form of integer {{0..6}};
    func OperationOf(form: Form) => Arithmetic begin
        return if form == {add} then Arithmetic_ADD else Arithmetic_SRA; end;
    func ExecuteForm(form: Form, instruction: bits(48)) begin
        ExecuteArithmetic(OperationOf(form), instruction); end;
    func DecodeScalarForm(instruction: bits(48), length_bits: integer {{16, 32, 48}}) => Form"""
    header = (
        "func DecodeScalarForm(instruction: bits(48), length_bits: integer {16, 32, 48}) => integer {0..6}"
    )
    return built(
        (header, table),
        (
            "'000' && instruction[3:0] == '0001' then return 0",
            f"'000' && instruction[3:0] == '0001' then return {add}",
        ),
        (
            "'000' && instruction[3:0] == '0010' then return 1",
            f"'000' && instruction[3:0] == '0010' then return {sra}",
        ),
        ("ExecuteArithmetic(Arithmetic_ADD, instruction)", "ExecuteForm(0, instruction)"),
        ("ExecuteArithmetic(Arithmetic_SRA, instruction)", "ExecuteForm(1, instruction)"),
        *edits,
    )


def test_forms_that_are_renumbered_are_compared_by_instruction(signoff):
    status, record = signoff(numbered(0, 1), numbered(1, 0))
    assert (status, verdicts(record)) == (0, {})
    stale_table = ("if form == 1 then Arithmetic_ADD", "if form == 0 then Arithmetic_ADD")
    status, record = signoff(numbered(0, 1), numbered(1, 0, stale_table))
    assert (status, verdicts(record)) == (1, {"ADD": "differs", "SRA": "differs"})


def test_a_change_to_the_words_of_no_instruction_is_not_signed_off(signoff):
    trap = "+ Immediate(instruction);\n        otherwise => Trap(Fault_IllegalInstruction, _PC"
    status, record = signoff(BUILT, built((trap, f"{trap} + 2")))
    assert (status, verdicts(record)) == (3, {})
    assert "encodings of no instruction" in signoff.output


def test_a_record_that_selects_another_arm_differs(signoff):
    status, record = signoff(SPEC, edited(OTHER_FOLD))
    assert (status, verdicts(record)) == (1, {"TROWOR": "differs"})


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("UNPRIVILEGED_BYTES = 3072", "UNPRIVILEGED_BYTES = 2048"), 1),
        (("UNPRIVILEGED_BYTES = 3072", "UNPRIVILEGED_BYTES = 3 * 1024"), 0),
        (("type Register of integer {0..7}", "type Register of integer {0..6}"), 2),
        (("type Register of integer {0..7}", "type Register of integer {0..3, 4..7}"), 0),
    ],
)
def test_constants_and_types_count_through_their_users(signoff, edit, expected):
    assert signoff(BUILT, built(edit), "--op", "LOAD", "--no-properties")[0] == expected


def test_a_function_that_differs_with_no_witness_above_it_leaves_those_rows_unknown(signoff, monkeypatch):
    monkeypatch.setattr(WitnessSearch, "prepare", lambda *_: None)
    monkeypatch.setattr(WitnessSearch, "find", lambda *_: [])
    status, record = signoff(BUILT, built(("then return Ones{64};", "then return Zeros{64};")))
    assert (status, verdicts(record)) == (3, {"DIVU": "unknown"})
    shown = record["definitions"][0]["counterexample"]
    assert (shown["args"]["divisor"], shown["new"]["returned"]) == ("0x0", "0x0")
    assert "By itself it differs on Quotient(" in signoff.output


@pytest.mark.parametrize("flags", [[], ["--op", "Calculate"]])
def test_a_time_out_is_unknown_and_says_so(signoff, monkeypatch, flags):
    def late(*_, **__):
        raise NoAnswer("the solver timed out")

    monkeypatch.setattr(Solver, "check", late)
    new = built(("return left + right;", "return (left XOR right) + LSL(left AND right, 1);"))
    status, record = signoff(BUILT, new, *flags)
    open_rows = [op for op in record["ops"] if op["verdict"] != "equivalent"]
    assert status == 3 and open_rows and "Traceback" not in signoff.errors
    assert all(op["verdict"] == "unknown" and op["timed_out"] for op in open_rows)
    assert record["definitions"][0]["timed_out"]


@pytest.mark.parametrize(
    "statement", ["let name = Undeclared(left);", "var sizes: array [[Undeclared]] of Word;"]
)
def test_a_name_that_nothing_declares_is_bad_input_unless_it_may_be_generated(signoff, statement):
    edit = "return left + right;", f"if FALSE then {statement} end; return left + right;"
    status, record = signoff(UNBUILT, edited(edit, spec=UNBUILT))
    assert (status, definitions(record)) == (3, {"Calculate": "unchecked"})
    assert signoff(BUILT, built(edit))[0] == 2 and "`Undeclared` is not defined" in signoff.errors


def test_shards_jobs_and_hash_seeds_give_one_record(signoff, command):
    new = built(LOGICAL_SHIFT, ("_PC = _PC + 4", "_PC = _PC + 8"))
    _, whole = signoff(BUILT, new)
    assert verdicts(whole) == dict.fromkeys(["SRA", "BSTART", "B.IO", "BSTOP"], "differs")
    assert "3 of 4" in signoff.output  # of the witnesses that are alike
    for index, jobs in ((1, "-j1"), (2, "-j2")):
        argv = "signoff", "old", "new", jobs, "--shard", f"{index}/2", "--json", f"{index}.json"
        env = os.environ | {"PYTHONHASHSEED": str(index), "PYTHONPATH": str(Path(__file__).parents[3])}
        subprocess.run([sys.executable, "-m", "tileproof", *argv], env=env, capture_output=True, check=False)
    assert command("merge", "1.json", "2.json", "--json", "merged.json")[0] == 1
    assert timeless(json.loads(Path("merged.json").read_text())) == timeless(whole)


PROGRAM = """
type Pair of record {low: bits(8), high: bits(8)};
var total: integer {0..255};
func Halved(x: integer {0..255}) => integer {0..255} begin return x DIVRM 2; end;
func Add(x: integer {0..255}) begin total = Halved(x); end;
func Swapped(pair: Pair) => Pair begin return Pair {low = pair.high, high = pair.low}; end;
func Top{N}(x: bits(N)) => bit begin return x[N - 1]; end;
func Checked(x: integer) => integer begin assert x != 7; return x; end;
func Size(x: integer) => integer begin return 64; end;
func Size(x: boolean) => integer begin return 1; end;
"""


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("x DIVRM 2", "(x + 1) DIVRM 2", "Add"),
        ("high = pair.low", "high = pair.high", "Swapped"),
        ("x[N - 1]", "x[0]", "Top"),
        ("x != 7", "x != 7 && x != 8", "Checked"),
        ("return 1;", "return 8;", "Size"),
    ],
)
def test_any_program_is_compared_by_function(signoff, replays, old, new, name):
    write("old.asl", PROGRAM)
    write("new.asl", PROGRAM.replace(old, new))
    status, record = signoff("old.asl", "new.asl", "--out", "out")
    assert (status, verdicts(record)) == (1, {name: "differs"})
    assert f"{name}(" in signoff.output and "not drawn" not in signoff.output
    replays(record, "old.asl", "new.asl")


def test_a_program_in_a_folder_that_is_only_rephrased_is_signed_off(signoff):
    texts = (
        PROGRAM,
        PROGRAM.replace("x DIVRM 2", "x >> 1").replace("Halved", "Half").replace("x != 7", "7 != x"),
    )
    status, record = signoff(
        *(save(Spec.from_sources({"a.asl": t}), f) for t, f in zip(texts, "ab", strict=True))
    )
    assert (status, [op["op"] for op in record["ops"]]) == (0, ["Add", "Checked", "Size", "Swapped", "Top"])


def test_where_only_the_old_revision_fails_the_test_is_named_apart(signoff, command):
    write("old.asl", PROGRAM)
    write("new.asl", PROGRAM.replace("assert x != 7;", ""))
    op = row(signoff("old.asl", "new.asl", "--out", "out")[1], "Checked")
    assert "test" not in op and op["changes"] == ["spec error removed"]
    statuses = [
        command("asl", "run", "--spec", side, op["reverse_test"])[0] for side in ("old.asl", "new.asl")
    ]
    assert statuses == [1, 0]
    assert command("run", f"out/{op['witness']['id']}.json", "--spec", "old.asl")[0] == 0
    assert command("run", f"out/{op['witness']['id']}.json")[0] == 2


def test_allocation_that_builds_fewer_tiles_differs(signoff, replays):
    new = edited(("capacity_bytes <= 65536 &&", "capacity_bytes <= 32768 &&"))
    status, record = signoff(SPEC, new, "--op", "TEXTRACT", "--no-properties", "--out", "out")
    assert (status, verdicts(record)) == (1, {"TEXTRACT": "differs"})
    replays(record)


@pytest.mark.parametrize(
    "edit",
    [
        ("let pad = BundlePad();", "let pad = if destination == 41 then TilePad_Max else BundlePad();"),
        (
            "TileNumber, row_offset: Extent, column_offset: Extent)",
            "TileNumber, column_offset: Extent, row_offset: Extent)",
        ),
    ],
)
def test_tile_numbers_and_the_order_of_parameters_count(signoff, replays, edit):
    status, record = signoff(SPEC, edited(edit), "--no-properties", "--out", "out")
    assert (status, verdicts(record)) == (1, {"TEXTRACT": "differs"})
    replays(record)


def test_a_new_mode_that_nothing_turns_on_is_only_equivalent_within_bounds(signoff):
    new = built(("return ASR(left,", "if _Logical then return left; end; return ASR(left,"))
    status, record = signoff(BUILT, new.with_source("asl/mode.asl", "var _Logical: boolean;"))
    found = row(record, "SRA")
    assert (status, found["verdict"], found["scope"]) == (3, "equivalent", "bounded")
    assert "holds its first value" in found["bounds"][0]
