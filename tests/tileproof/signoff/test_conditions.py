"""When a row differs and in what, waivers that intend no more, and rows that only follow a tile op."""

import shutil
import tomllib
from pathlib import Path

import pytest

from symbolic import effort
from tests.tileproof.conftest import load
from tests.tileproof.machine.example import EARLY_WRITE, FOLDER, saved
from tileproof.signoff import waivers

SUM = "when 0 => WriteGPR(destination, left + right);"
LOW_BITS = "ZeroExtend{64}(word[47:16])", "SignExtend{64}(word[47:16])"
NO_NEGATION = "element = NOT _Tiles[[source]].element", "element = _Tiles[[source]].element"


def add_gives(text):
    return SUM, f"when 0 => WriteGPR(destination, {text});"


ZERO_WINS = add_gives("if IsZero(right) then right else left + right")


@pytest.fixture
def signoff(command):
    def run(*edits, more=(), old=FOLDER):
        argv = old, saved("new", *edits), "--json", "out.json", "--no-properties", *more
        status, run.output, run.errors = command("signoff", *argv)
        run.record = load("out.json") if status != 2 else {"ops": []}
        return status, {each["op"]: each for each in run.record["ops"] if each["verdict"] != "equivalent"}

    return run


def written():
    return tomllib.loads(Path("w.toml").read_text())["waiver"]


@pytest.mark.parametrize(
    ("edit", "op", "when"),
    [
        (ZERO_WINS, "ADD", "IsZero(ReadScalarRegisterOperand(UInt(word[22:18])))"),
        (LOW_BITS, "HL.LIU", "word[47] == '1'"),
        (("_CurrentACR != 0", "_CurrentACR > 1"), "TLB.IALL", "_CurrentACR"),
    ],
)
def test_a_row_says_when_it_differs(signoff, edit, op, when):
    status, rows = signoff(edit)
    assert status == 1 and rows.keys() == {op} and when in rows[op]["when"]
    assert f"{op}: only when" in signoff.output


def test_a_row_says_what_can_differ_and_an_unconditional_change_has_no_condition(signoff):
    rows = signoff(("_TLBEpoch + 1", "_TLBEpoch + 2"), ("_PC + length DIV 8", "_PC + length DIV 8 + 0"))[1]
    assert rows["TLB.IALL"]["changes_only"] == ["_TLBEpoch"]
    assert signoff(("_PC + length DIV 8", "_PC + length DIV 4"))[1]["B.TEXT"]["changes_only"] == ["_PC"]
    assert signoff(add_gives("left + right + 1"))[1]["ADD"]["when"] == "TRUE"


def test_what_needs_a_second_access_to_fault_has_a_witness(signoff):
    assert signoff(EARLY_WRITE)[1]["LDP"]["changes"] == ["fault"]


SLIPS = {
    "elsewhere": (SUM, "when 0 => WriteGPR(destination, if IsZero(right) then right else left OR right);"),
    "on one value": add_gives(
        "if IsZero(right) || UInt(left) * 3 == 0x369d0368 then right else left + right"
    ),
    "other state": (SUM, f"{ZERO_WINS[1]} if IsZero(right) then _TLBEpoch = Ones{{8}}; end;"),
    "a check": (SUM, f"{ZERO_WINS[1]} assert !IsZero(right) || destination != 7;"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_second_slip_fails_although_the_fingerprint_is_renewed(signoff, slip):
    assert signoff(ZERO_WINS, more=["--waivers", "w.toml", "--accept", "meant"])[0] == 0
    assert signoff(ZERO_WINS, more=["--waivers", "w.toml"])[0] == 0
    signoff(SLIPS[slip])
    renewed = [each | {"fingerprint": signoff.record["fingerprint"]} for each in written()]
    Path("w.toml").write_text(waivers.as_toml(renewed))
    status, rows = signoff(SLIPS[slip], more=["--waivers", "w.toml"])
    assert status == 1 and "waiver" not in rows["ADD"] and rows["ADD"]["findings"][0]["outside_waiver"]
    assert not signoff.record["stale_waivers"]


def with_own_waiver(signoff, edit, op, **intent):
    signoff(edit)
    waiver = {"fingerprint": signoff.record["fingerprint"], "reason": "meant", "accepts": [f"{op} differs"]}
    Path("w.toml").write_text(waivers.as_toml([waiver | intent]))
    return signoff(edit, more=["--waivers", "w.toml"])


@pytest.mark.parametrize(
    ("intent", "status"),
    [
        ({"when": "SInt(uimm32) < 0 && !IsZero(RegDst)"}, 0),
        ({"when": "UInt(uimm32) > 0x80000000"}, 1),
        ({"when": "FALSE"}, 1),
        ({"changes_only": ["_PEGPRs", "_TQueue", "_UQueue", "_PC"]}, 0),
        ({"changes_only": ["_PEGPRs"]}, 1),
        ({"changes_only": []}, 1),
    ],
)
def test_a_waiver_holds_only_if_its_own_intent_is_proved(signoff, intent, status):
    assert with_own_waiver(signoff, LOW_BITS, "HL.LIU", **intent)[0] == status


@pytest.mark.parametrize(
    ("intent", "cause"),
    [
        ({"when": "imm == 1"}, "HL.LIU has RegDst"),
        ({"when": "UInt(RegDst)"}, "when: "),
        ({"when": "TRUE); return (FALSE"}, "one expression"),
        ({"changes_only": ["_Registers"]}, "'_Registers' is no global"),
    ],
)
def test_an_intent_that_does_not_fit_is_refused(signoff, intent, cause):
    assert with_own_waiver(signoff, LOW_BITS, "HL.LIU", **intent)[0] == 2 and cause in signoff.errors


def test_a_command_that_only_commits_a_changed_op_follows_it_and_needs_no_waiver(command):
    shutil.copytree(FOLDER.with_name("spec"), "new")
    file = Path("new/asl/arithmetic.asl")
    file.write_text(file.read_text().replace("else sum XOR next", "else sum AND next"))
    argv = "--waivers", "w.toml", "--accept", "meant", "--json", "out.json", "--no-properties"
    assert command("signoff", FOLDER.with_name("spec"), "new", *argv)[0] == 0
    assert {e["op"]: e["follows"] for e in load("out.json")["ops"] if "follows" in e} == {
        "BSTART": ["TROWXOR"],
        "BSTOP": ["TROWXOR"],
    }
    assert [each["accepts"] for each in written()] == [["TROWXOR differs"]]


def test_a_command_that_follows_an_undecided_op_is_no_success(signoff):
    status, rows = signoff(NO_NEGATION)
    assert status == 3 and (rows["TNOT"]["verdict"], rows["BSTOP"]["verdict"]) == ("unknown", "follows")


def test_a_command_whose_fold_is_not_tried_needs_a_verdict_of_its_own(signoff, monkeypatch):
    monkeypatch.setattr(effort, "FAILED_FOLDS", 0)
    status, rows = signoff(NO_NEGATION)
    assert status != 0 and "follows" not in rows["BSTOP"]


def test_a_command_with_a_change_of_its_own_does_not_follow(signoff):
    rows = signoff(NO_NEGATION, ("let has_run =", "_TLBEpoch = Ones{8}; let has_run ="))[1]
    assert "follows" not in rows["BSTOP"]


def test_a_waiver_belongs_to_its_cause(signoff):
    stride = "second, LoadWord(address + 8)", "second, LoadWord(address)"
    assert signoff(stride, more=["--waivers", "w.toml", "--accept", "meant"])[0] == 0
    status, rows = signoff(stride, ("_BundleActive = TRUE;", "pass;"), more=["--waivers", "w.toml"])
    assert status == 1 and rows["LDP"]["waiver"] and not signoff.record["stale_waivers"]
    assert "new since your waivers: BSTART.SYS, BSTART.TEPL" in " ".join(signoff.output.split())
    # A further edit, to a function that the instruction calls, is another cause.
    status, rows = signoff(
        stride,
        ("value[8 * byte +: 8] = _Memory", "value[byte +: 8] = _Memory"),
        more=["--waivers", "w.toml", "--op", "LDP"],
    )
    assert status == 1 and "waiver" not in rows["LDP"]


def test_a_waiver_that_the_base_has_accepts_nothing_and_fails_nothing(signoff):
    assert signoff(LOW_BITS, more=["--waivers", "w.toml", "--accept", "meant"])[0] == 0
    for folder in (saved("merged", LOW_BITS), saved("reverted"), "new"):
        shutil.copy("w.toml", folder)
    assert signoff(LOW_BITS, old="merged", more=["--waivers", "new/w.toml"])[0] == 0
    assert signoff(LOW_BITS, old="reverted", more=["--waivers", "new/w.toml"])[0] == 1
    assert signoff(LOW_BITS, more=["--waivers", "new/w.toml"])[0] == 0


def test_a_test_of_the_spec_that_a_waived_change_breaks_fails_the_signoff(command):
    load_it = "- = ExecutePTOInstruction(0x80000000010c[63:0], 48); assert _PEGPRs[[0]][[1]][63] == '0';"
    tests = {"hl-liu-large": load_it, "reads": "- = LoadWord(_PC);", "hl-liu-never": "assert _PC[0] == '1';"}
    rename = [
        ("func LoadWord", "func Read"),
        ("first, LoadWord", "first, Read"),
        ("second, LoadWord", "second, Read"),
    ]
    rename += [("value = LoadWord", "value = Read"), ("element = LoadWord", "element = Read")]
    for folder in (saved("old"), saved("new", LOW_BITS, *rename)):
        Path(folder, "tests").mkdir()
        for name, body in tests.items():
            Path(folder, f"tests/{name}.asl").write_text(
                f"func main() => integer begin {body} return 0; end;"
            )
    status, out, _ = command("signoff", "old", "new", "--accept", "meant", "--json", "out.json")
    found = {each["file"]: each["result"] for each in load("out.json")["broken_tests"]}
    assert found == {"tests/hl-liu-large.asl": "failed", "tests/reads.asl": "invalid"}
    assert status == 1 and "2 broken tests" in " ".join(out.split())


def test_a_global_that_only_the_new_revision_has_stops_no_search(signoff):
    added = "var _TLBEpoch", "var _Flushes: bits(8);\nvar _TLBEpoch"
    status, rows = signoff(added, ("_TLBEpoch + 1;", "_TLBEpoch + 1; _Flushes = _Flushes + 1;"))
    assert status in (1, 3) and "internal error" not in signoff.errors + str(rows) and "TLB.IALL" in rows


def test_an_instruction_is_run_in_full_before_it_is_left_unknown(signoff):
    """The edit lies a dozen calls below a test that rules it out."""
    chain = "".join(f"func Pass{n}(x: Word) => Word begin return Pass{n + 1}(x); end;\n" for n in range(12))
    chain += "func Pass12(x: Word) => Word begin return x AND 0xff[63:0]; end;\n"
    chain += "func Scaled(x: Word) => Word begin return if UInt(x) < 256 then x else x + 1; end;\n"
    edits = add_gives("Scaled(Pass0(left))"), ("func LoadPair", f"{chain}func LoadPair")
    old = saved("old", *edits)
    assert signoff(*edits, ("else x + 1", "else x + 2"), old=old) == (0, {})
    assert signoff(*edits, ("UInt(x) < 256", "UInt(x) < 255"), old=old)[1]["ADD"]["verdict"] == "differs"


def test_a_condition_may_come_from_a_test_in_a_callee(signoff):
    checking = """func Check(x: Word) begin if x[2] == '1' then SetFault(Fault_IllegalInstruction, _PC); end;
        end; func Checked(x: Word) begin
        Check(x); if _LastFault == Fault_None then _TLBEpoch = Ones{8}; end; end;"""
    edits = (SUM, "when 0 => Checked(left);"), ("func LoadPair", f"{checking}\nfunc LoadPair")
    slip = "_LastFault == Fault_None then _TLBEpoch", "_LastFault != Fault_BundleControl then _TLBEpoch"
    assert signoff(*edits, slip, old=saved("old", *edits))[1]["ADD"]["when"].endswith("[2] == '1'")


def test_a_field_that_only_the_new_revision_has_stops_no_search(signoff):
    added = "record { block_type: BundleKind }", "record { block_type: BundleKind, is_spare: boolean }"
    rare = add_gives("if UInt(left) * 3 == 0x369d0368 then right else left + right")
    assert signoff(added, rare, EARLY_WRITE)[1]["LDP"]["verdict"] == "differs"
    assert "internal error" not in signoff.errors + signoff.output


def test_edited_functions_may_be_called_in_another_order(signoff):
    """The search compares what they return, call by call, and the types then differ."""
    helpers = """func Kept(x: bits(64)) => bits(64) begin return x{}; end;
        func IsRare(x: bits(64)) => boolean begin return x == {}{{64}}; end;
        func LoadPair"""
    before = "when 0 => let l = Kept(left); if !IsRare(right) then WriteGPR(destination, l + right); end;"
    after = "when 0 => let r = IsRare(right); if !r then WriteGPR(destination, Kept(left) + right); end;"
    old = saved("old", (SUM, before), ("func LoadPair", helpers.format("", "Ones")))
    rows = signoff((SUM, after), ("func LoadPair", helpers.format(" OR 1[63:0]", "Zeros")), old=old)[1]
    assert rows["ADD"]["verdict"] == "differs"
