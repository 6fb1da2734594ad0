"""`total` of scalar instructions and commands, through the command."""

from pathlib import Path

import pytest

from tests.tileproof.conftest import load
from tests.tileproof.pto.decoded import BUILT, UNBUILT
from tests.tileproof.pto.example import edited, save

DIVIDES_BY_ZERO = ("    if IsZero(divisor) then return Ones{64}; end;\n", "")
NEEDS_AN_EVEN_PC = ("when 5 => _Link =", "when 5 => assert _PC[0] == '0'; _Link =")
ZERO_DIVISOR = "IsZero(ReadRegister(UInt(instruction[12:10])))"


@pytest.fixture
def prove(command):
    def prove(names, *edits, own=None):
        save(edited(*edits, spec=BUILT), "spec")
        Path("own.py").write_text(f"from tileproof import *\n{own}")
        options = ["--properties", "own.py"] * bool(own)
        status, prove.output, prove.error = command(
            "prove", *names.split(), "--spec", "spec", "--json", "out.json", *options
        )
        results = load("out.json")["results"] if status != 2 else []
        return status, {r["op"] + f" {r.get('known', '')}".rstrip(): r for r in results}

    return prove


def failing(results):
    return {op: result["verdict"] for op, result in results.items() if result["verdict"] != "proved"}


def test_every_form_is_total_and_a_commit_stops_at_the_tile_op(prove):
    status, results = prove("Scalar block")
    assert (status, len(results), failing(results)) == (3, 6 + 3 + 3, {})
    assert prove("block --accept-bounds")[0] == 0
    bounded = {op: result["bounds"] for op, result in results.items() if result["scope"] == "bounded"}
    assert bounded == {op: ["not where it gets to FoldIfLegal"] for op in ("BSTART", "BSTOP")}
    assert all(result["cached"] for result in prove("scalar")[1].values())


def test_a_slip_refutes_one_instruction_with_a_case_and_a_test(prove, command):
    assert prove("scalar")[0] == 0  # which the cache must not repeat
    status, results = prove("scalar", DIVIDES_BY_ZERO)
    assert (status, failing(results)) == (1, {"DIVU": "refuted"})
    assert "DIVRM" in results["DIVU"]["detail"]["source"] and "DIVRM" in prove.output
    assert "still refutes total" in command("run", "counterexamples/divu-total.json", "--spec", "spec")[1]
    [test] = Path("counterexamples").glob("*.asl")
    save(BUILT, "mended")
    assert [command("asl", "run", test, "--spec", spec)[0] for spec in ("spec", "mended")] == [1, 0]


def test_a_check_that_the_encoding_always_passes_is_proved(prove):
    """It takes the decoder to see that. SETLINK is carved out of MOVI, which is left the other words."""
    guarded = ("when 4 => Write", "when 4 => assert instruction[6:4] != '000'; Write")
    assert prove("MOVI", guarded)[0] == 0
    assert failing(prove("MOVI", guarded, ("!= '000'; Write", "!= '001'; Write"))[1]) == {"MOVI": "refuted"}


def test_a_word_of_no_instruction_is_covered(prove):
    trips = (
        "_PC + Immediate(instruction);\n        otherwise => Trap",
        "_PC;\n otherwise => assert IsZero(_PC); Trap",
    )
    assert failing(prove("ADD", trips)[1]) == {"SCALAR": "refuted"}


def test_an_invariant_is_assumed_and_has_to_be_proved(prove):
    even = """invariant("even-pc", "_PC[0] == '0'")"""
    resets = ("func ResetProfileState()\nbegin", "func ResetProfileState()\nbegin _PC = Ones{64};")
    assert failing(prove("SETLINK", NEEDS_AN_EVEN_PC)[1]) == {"SETLINK": "refuted"}
    assert failing(prove("SETLINK", NEEDS_AN_EVEN_PC, resets, own=even)[1])["RESET"] == "refuted"
    chosen = ("_PC = Ones{64}", "_PC = ARBITRARY: Word")
    assert failing(prove("SETLINK", resets, chosen, own=even)[1]) == {"RESET": "refuted"}
    assert prove("SETLINK", NEEDS_AN_EVEN_PC, own=even)[0] == 0
    status, results = prove("ADD", ("_PC = _PC + 2", "_PC = _PC + 3"), own=even)
    assert (status, results["ADD"]["reason"]) == (1, "the invariant even-pc holds afterwards")


@pytest.mark.parametrize(
    ("before", "step", "kept"),
    [("", "2", True), ("", "(if i == 900 then 1 else 2)", False), ("_PC = _PC + 1;", "2", False)],
)
def test_a_long_loop_is_tried_with_the_invariants(prove, before, step, kept):
    loop = "when 5 => _Link =", f"when 5 => {before} for i = 0 to 999 do _PC = _PC + {step}; end; _Link ="
    result = prove("SETLINK", loop, own="""invariant("even-pc", "_PC[0] == '0'")""")[1]["SETLINK"]
    assert (result["verdict"] == "proved") == kept


def test_an_invariant_of_every_element(prove):
    results = prove("ADD MOVI SETLINK", own='invariant("small", "_Registers[[*]][63] == \'0\'")')[1]
    assert failing(results).keys() - {"RESET"} == {"ADD", "MOVI"}


def test_an_invariant_that_nothing_keeps_to_proves_nothing(prove):
    status, results = prove("DIVU", DIVIDES_BY_ZERO, own='invariant("never", "FALSE")')
    assert (status, results["DIVU"]["verdict"], results["RESET"]["verdict"]) == (1, "unknown", "refuted")


def test_a_known_defect_accepts_only_its_condition(prove):
    def known(when):
        return f'known_asl_defect("by-zero", "divu", when="{when}", summary="It divides by zero.")'

    reads_a_register = ("DIVRM UInt(divisor)", "DIVRM UInt(NOT divisor)")
    narrow = known(ZERO_DIVISOR.replace("IsZero", "IsOnes"))
    status, results = prove("DIVU", reads_a_register, own=narrow)
    assert (status, failing(results)) == (0, {"DIVU by-zero": "refuted"})
    assert "by-zero: It divides by zero." in prove.output
    assert prove("DIVU", reads_a_register, DIVIDES_BY_ZERO, own=known(ZERO_DIVISOR))[0] == 1
    assert prove("DIVU", own=narrow)[1]["DIVU"]["fixed"] == ["by-zero"]
    assert prove("DIVU", reads_a_register, own=known("TRUE"))[0] == 3


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ('invariant("odd", "_PC ==")', "syntax error"),
        ('invariant("odd", "_Nothing")', "_Nothing"),
        ('invariant("odd", "_PC[[*]]")', "no array"),
        ('invariant("odd", "ExecuteScalarInstruction(Zeros{48}, 16)")', "may not write"),
        ('known_asl_defect("odd", "DIVV", when="TRUE")', "did you mean DIVU"),
    ],
)
def test_a_wrong_condition_is_bad_input(prove, own, message):
    assert prove("ADD", own=own)[0] == 2 and message in prove.error


def test_it_says_what_an_instruction_lacks(command):
    save(UNBUILT, "spec")
    for name, message in {"ADD": "--build", "ADDD": "unknown op"}.items():
        status, _, error = command("prove", name, "--spec", "spec")
        assert status == 2 and message in error
