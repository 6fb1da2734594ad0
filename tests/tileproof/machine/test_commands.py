"""Claims and programs through `prove`, `run`, `generate`, `signoff`, the API and pytest."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tileproof
from symbolic.asl.spec import Spec
from tests.tileproof.conftest import ROOT, load
from tests.tileproof.machine.example import EARLY_WRITE, FOLDER, MACHINE, STEP, claim, on_aslref, saved
from tileproof.cases.asl_tests import run_test

CLAIMS = ROOT / "examples" / "claims.asl"
PROVE = "prove", "machine", "--spec", FOLDER, "--json", "out.json"


def test_bounds_must_be_accepted_and_a_second_run_is_served_from_the_cache(command):
    assert command(*PROVE)[0] == 3
    assert command(*PROVE, "--accept-bounds")[0] == 0
    assert all(each.get("cached") for each in load("out.json")["results"])


def test_a_counterexample_is_saved_and_replays_without_the_file_of_claims(command):
    status, out, _ = command(*PROVE, "--claims", CLAIMS, "--property", "Claim_RingIsKept", "--out", "cases")
    assert status == 1 and "ACRE Claim_RingIsKept: refuted" in out and "claims.asl:8" in out
    [result] = tileproof.run("cases/acre-claim-ring-is-kept.json", spec=FOLDER)
    assert result.refutes and result.property == "Claim_RingIsKept"
    assert command("run", "cases/acre-claim-ring-is-kept.json")[0] == 2


def test_an_edited_file_of_claims_is_not_served_stale(command):
    for text, status in (("TRUE", 0), ("_PC[0] == '0'", 1)):
        Path("own.asl").write_text("\ufeff" + claim(f"{STEP}\r\nassert {text};"))
        assert command(*PROVE, "--claims", "own.asl", "--property", "claim_it")[0] == status


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (claim("assert Nowhere();"), "own.asl:1"),
        ("func Helper() begin pass; end;", "no function here is called Claim_"),
        (claim("pass;") + "func Retired() begin pass; end;", "is the spec's own name"),
        ("func Invariant_It() begin _PC = _BPC; end;", "may not write a global"),
        ("func Claim_It() => boolean begin return TRUE; end;", "must assert, and return nothing"),
        ("func Claim_It( begin", "own.asl:1"),
    ],
)
def test_a_bad_file_of_claims_is_refused(command, text, cause):
    Path("own.asl").write_text(text)
    status, _, err = command(*PROVE, "--claims", "own.asl")
    assert status == 2 and cause in err


def test_a_spec_with_no_step_is_refused(command):
    status, _, err = command("prove", "machine", "--spec", ROOT / "examples" / "spec")
    assert status == 2 and "no function ExecutePTOInstruction" in err


def test_the_api_proves_an_invariant():
    report = tileproof.prove("machine", spec=FOLDER, claims=CLAIMS, property="Invariant_RingIsShown")
    assert report and {"RESET", "ACRE"} <= {each.op for each in report.results}


def test_pytest_has_a_test_for_each_claim():
    argv = [ROOT / "proofs/test_pto_machine.py", f"--spec={FOLDER}", f"--claims={CLAIMS}", "-kRing", "-n0"]
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    done = subprocess.run([sys.executable, "-m", "pytest", *argv], capture_output=True, text=True, env=env)
    assert "1 failed, 2 passed" in done.stdout and "ACRE Claim_RingIsKept: refuted" in done.stdout


@pytest.mark.parametrize("op", ["LDP", "TLB.IALL", "ACRE", "TNOT", "BSTART.TEPL"])
def test_a_generated_program_replays_and_has_a_test(command, op):
    argv = "generate", op, "--program", "--count", 2, "--spec", FOLDER, "--out", "made", "--json", "out.json"
    assert command(*argv)[0] == 0
    first, second = cases = load("out.json")["cases"]
    assert first["program"] != second["program"] and first["program"][0].keys() == {"word", "length"}
    assert all(each.met for each in tileproof.run(cases, spec=FOLDER))
    slower = saved("slower", ("_PC + length DIV 8", "_PC + length DIV 4"))
    tests = [each.read_text() for each in sorted(Path("made").glob("*.asl"))]
    assert [run_test(MACHINE, "test.asl", each).status for each in tests] == ["passed"] * 2
    if op != "ACRE":  # which returns to where it was
        assert not any(each.met for each in tileproof.run(cases, spec=slower))
        assert run_test(Spec.load(slower), "test.asl", tests[0]).status == "failed"


def test_aslref_passes_a_generated_program(command, tmp_path):
    assert command("generate", "TNOT", "--program", "--spec", FOLDER, "--out", "made")[0] == 0
    assert on_aslref(MACHINE, next(Path("made").glob("*.asl")).read_text(), tmp_path) == 0


def test_no_program_is_no_success(command):
    blocked = saved("blocked", ("_BundleBodyActive = TRUE;", "pass;"))
    assert command("generate", "TLB.IALL", "--program", "--spec", blocked)[0] == 3


def broken_by(command, *edits, old=FOLDER, more=()):
    status = command("signoff", old, saved("new", *edits), "--json", "out.json", *more)[0]
    return status, {(each["op"], each["property"], each["state"]) for each in load("out.json")["properties"]}


@pytest.mark.parametrize(
    ("edit", "op", "name"),
    [
        (EARLY_WRITE, "LDP", "faults-are-precise"),
        (("return right + left;", "return right - left;"), "ADD", "contracts-agree"),
        (("_TLBEpoch = Zeros{8};", ""), "machine", "reset-is-complete"),
        (("word[47:16]", "word[46:16]"), "HL.LIU", "bits-matter"),
        (("if has_returned then return PTOInstruction_Executed; end;", ""), "ACRE", "completes"),
        (('"values":[1,4]', '"values":[1]'), "B.IOT", "reserved-is-refused"),
    ],
)
def test_a_signoff_names_the_claim_that_a_change_breaks(command, edit, op, name):
    status, found = broken_by(command, edit)
    assert status == 1 and (op, name, "newly broken") in found


def test_a_broken_claim_is_saved_and_needs_a_waiver_of_its_own(command):
    assert broken_by(command, EARLY_WRITE, more=["--out", "cases", "--accept", "meant"])[0] == 0
    assert Path("cases/ldp-faults-are-precise.json").exists() and list(Path("cases").glob("*precise*.asl"))
    [file] = Path().glob("*.toml")
    file.write_text("".join(each for each in file.read_text().splitlines(True) if "property" not in each))
    assert broken_by(command, EARLY_WRITE, more=["--waivers", file])[0] == 1


def test_a_claim_that_was_broken_before_is_only_noted(command):
    old, more = saved("old", EARLY_WRITE), ("second, LoadWord(address + 8)", "second, LoadWord(address)")
    assert broken_by(command, EARLY_WRITE, more, old=old) == (1, set())
    assert "LDP faults-are-precise: refuted before the change too" in str(load("out.json")["not_checked"])


def test_a_users_claim_is_checked_in_a_signoff(command):
    Path("own.asl").write_text(claim(f"let was = _TLBEpoch; {STEP} assert UInt(_TLBEpoch - was) <= 1;"))
    found = broken_by(command, ("_TLBEpoch + 1", "_TLBEpoch + 2"), more=["--claims", "own.asl"])
    assert found == (1, {("TLB.IALL", "Claim_It", "newly broken")})
