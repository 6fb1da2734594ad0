"""The built-in claims hold of the example machine, and each has a broken machine that refutes it."""

import re

import pytest

from properties.pto import inert_bits
from tests.tileproof.machine.example import (
    EARLY_WRITE,
    FOLDER,
    MACHINE,
    STEP,
    claim,
    edited,
    on_aslref,
    results,
    ring_is_kept_with,
)
from tileproof.cases.asl_tests import run_test
from tileproof.proving.machine import cases
from tileproof.proving.machine.suite import Suite

CARRY = "if UInt(left + right) < UInt(left) then _SystemRegisters.core_state[32] = '1'; end;"
FLUSH = "_TLBEpoch = _TLBEpoch + 1;"
BROKEN = [
    ("decodes-once", "ADD", '"match":"0x2"', '"match":"0x0"'),
    ("reserved-is-refused", "B.IOT", "IN {1, 4}", "IN {1, 2, 4}"),
    (
        "reserved-is-refused",
        "machine",
        "otherwise => SetFault(Fault_IllegalInstruction, _PC);",
        "otherwise => pass;",
    ),
    ("faults-are-precise", "LDP", *EARLY_WRITE),
    ("faults-are-reported", "SBI", "SetFault(Fault_DataPage, address)", "SetFault(Fault_DataPage, _PC)"),
    (
        "sources-are-read-first",
        "ADD.C",
        "< UInt(left)",
        "< UInt(ReadScalarRegisterOperand(UInt(word[17:13])))",
    ),
    ("flags-are-sticky", "ADD.C", CARRY, f"_SystemRegisters.core_state[32] = '0'; {CARRY}"),
    ("ring-changes-by-traps", "TLB.IALL", FLUSH, f"{FLUSH} SetCurrentACR(2);"),
    (
        "ring-changes-by-traps",
        "ACRE",
        "    _TrapContexts[[ring]].valid = FALSE;\n    return TRUE;",
        "return TRUE;",
    ),
    ("privilege-is-checked", "TLB.IALL", "_CurrentACR != 0", "_CurrentACR > 1"),
    ("privilege-is-checked", "TLB.IALL", "!_BundleBodyActive || ", ""),
    (
        "traps-return",
        "machine",
        "(_TQueue, _UQueue) = context.temporaries;",
        "(_UQueue, _TQueue) = context.temporaries;",
    ),
    (
        "bundles-leave-nothing",
        "BSTOP",
        "    end;\n    ClearBundleHeaderState();",
        "end; (_BundleActive, _BundleBodyActive) = (FALSE, FALSE);",
    ),
    ("commands-start-afresh", "MCOPY", "_MemoryCopyTemplate.done = 0;", ""),
    ("reset-is-complete", "machine", "_TLBEpoch = Zeros{8};", ""),
    ("contracts-agree", "ADD", "return right + left;", "return right - left;"),
    ("no-capture", "TLB.IALL", FLUSH, f"{FLUSH} _MemoryEventCaptureEnabled = TRUE;"),
    ("no-capture", "RESET", "_MemoryEventCount) = (FALSE, 0)", "_MemoryEventCount) = (TRUE, 0)"),
    ("bodies-are-in-bundles", "B.TEXT", "form != 5 &&", "form != 5 && form != 3 &&"),
    ("bits-matter", "HL.LIU", "word[47:16]", "word[46:16]"),
    ("completes", "ACRE", "if has_returned then return PTOInstruction_Executed; end;", ""),
]
each_broken = pytest.mark.parametrize(
    ("name", "op", "old", "new"), BROKEN, ids=[f"{e[0]}-{e[1]}" for e in BROKEN]
)


def refutation(name, op, spec):
    [found] = [e for e in results([name], spec) if (e.property, e.op, e.verdict) == (name, op, "refuted")]
    return found


def test_every_built_in_claim_holds_and_has_a_broken_machine():
    found = results(Suite(MACHINE).ids)
    assert {each.verdict for each in found} == {"proved"}
    assert {each.property for each in found} == {each[0] for each in BROKEN}
    assert {(each.op, each.property, *each.bounds) for each in found if each.bounds} == {
        ("BSTOP", "faults-are-precise", "not where it gets to RunTileOp"),
        ("MCOPY", "commands-start-afresh", "not where a command takes more than 2 steps"),
    }


@each_broken
def test_a_broken_machine_refutes_its_claim(name, op, old, new):
    found = refutation(name, op, spec := edited((old, new)))
    assert not found.known and ("Clause" in found.reason or name == "no-capture")
    if case := found.counterexample:
        assert cases.failure(spec, case) and not cases.failure(MACHINE, case)
        test = cases.point(spec, case)
        assert run_test(spec, test.name, test.text).status == "failed"
    else:
        assert name in ("bits-matter", "completes") and found.detail["notes"]


@pytest.mark.parametrize("broken", [each for each in BROKEN if each[0] not in ("bits-matter", "completes")])
def test_aslref_fails_the_test_of_a_counterexample(broken, tmp_path):
    on_aslref(MACHINE, "func main() => integer begin return 0; end;", tmp_path)
    spec = edited(broken[2:])
    case = refutation(*broken[:2], spec).counterexample
    assert on_aslref(spec, cases.point(spec, case).text, tmp_path) != 0
    assert on_aslref(MACHINE, cases.point(MACHINE, case).text, tmp_path) == 0


def test_a_counterexample_is_a_program_from_the_reset():
    found = refutation("faults-are-precise", "LDP", edited(EARLY_WRITE))
    assert "_PEGPRs" not in str(found.counterexample) and len(found.counterexample["program"]) > 1
    assert "LDP " in found.detail["notes"][-1][1] and "Fault_DataPage" in found.detail["notes"][-1][1]


def test_a_state_with_no_program_is_said_to_be_so():
    found = refutation("privilege-is-checked", "TLB.IALL", edited(("_CurrentACR != 0", "_CurrentACR > 1")))
    assert "program" not in found.counterexample and found.counterexample["globals"]["_CurrentACR"] == 1
    assert ("program", "none: from a state not shown reachable") in found.detail["notes"]


def test_what_blocks_an_instruction_is_named():
    found = refutation(
        "completes",
        "TLB.IALL",
        edited(("_BundleBodyActive = TRUE;", "pass;"), ("saved.active && saved.in_body", "FALSE")),
    )
    assert "_BundleBodyActive, which the reset clears and no instruction can set" in str(found.detail)


def test_an_instruction_with_no_program_and_no_proof_is_unknown():
    found = results(
        ["completes"], edited(("OpenBundle(BundleKind_System)", "OpenBundle(BundleKind_Standard)"))
    )
    assert {each.op: each.verdict for each in found if each.verdict != "proved"} == {"TLB.IALL": "unknown"}


def test_new_state_is_covered_at_once():
    spec = edited(("var _TLBEpoch", "var _Extra: array [[3]] of boolean;\nvar _TLBEpoch"))
    assert "_Extra" in refutation("reset-is-complete", "machine", spec).detail["source"]


def test_a_claim_that_names_what_the_spec_lacks_is_unsupported():
    spec = edited(("func PushTemporaryQueue", "func Push"), ("then PushTemporaryQueue", "then Push"))
    [found] = results(["traps-return"], spec)
    assert found.verdict == "unsupported" and "PushTemporaryQueue" in found.reason


def verdicts(text, *ids):
    found = {}
    for each in results(ids or ["Claim_It"], own=text):
        found.setdefault((each.property, each.verdict), set()).add(each.op)
    return found


def test_a_claim_has_a_result_for_each_instruction():
    found = verdicts(claim(f"let epoch = _TLBEpoch; {STEP} assert _TLBEpoch == epoch;"))
    assert found["Claim_It", "refuted"] == {"TLB.IALL"} and len(found["Claim_It", "proved"]) == 13


@pytest.mark.parametrize(
    "body",
    [
        f"if _CurrentACR < 4 then return; end; {STEP} assert _PC[0] == '0';",
        f"{STEP} assert TRUE;\nif _MemoryEventCaptureEnabled then\nassert _PC[0] == '0'; end;",
        f"{STEP} if _CurrentACR > 3 then assert _PC[0] == '0'; end;",
        f"{STEP} if _CurrentACR > 3 then Check(); end; end; func Check() begin assert _PC[0] == '0';",
    ],
    ids=["returns first", "against an invariant", "on one line", "in a helper"],
)
def test_a_claim_with_an_assertion_that_nothing_reaches_is_vacuous(body):
    assert verdicts(claim(body)) == {("Claim_It", "vacuous"): {"machine"}}


def test_nothing_is_meant_to_reach_assert_false():
    text = claim(f"{STEP}\nif _CurrentACR > 3 then assert FALSE; end;")
    assert list(verdicts(text)) == [("Claim_It", "proved")]


def test_a_claim_may_assume_an_invariant_only_once_it_is_proved():
    shown = "UInt(_SystemRegisters.core_state[3:0]) == _CurrentACR"
    invariant = "readonly func Invariant_Given() => boolean begin return {}; end;"
    needs_it = claim(f"{STEP} assert {shown};")
    assert ("Claim_It", "refuted") in verdicts(needs_it)
    assert list(verdicts(needs_it + invariant.format(shown))) == [("Claim_It", "proved")]
    found = verdicts(needs_it + invariant.format(f"{shown} && IsZero(_TLBEpoch)"))
    assert found["Invariant_Given", "refuted"] == {"TLB.IALL"} and ("Claim_It", "refuted") in found


def test_a_known_defect_is_refuted_inside_its_condition_and_proved_outside():
    text = "// It flushes.\nvar _Known_flush: boolean;\n" + claim(
        f"let epoch = _TLBEpoch; {STEP} assert _TLBEpoch == epoch || (_Known_flush && _CurrentACR == 0);"
    )
    inside, outside = (each for each in results(["Claim_It"], own=text) if each.op == "TLB.IALL")
    assert (inside.verdict, inside.known, inside.description) == ("refuted", "flush", "It flushes.")
    assert (outside.verdict, outside.outside) == ("proved", ["flush"])


def test_the_docs_list_each_known_defect_and_each_claim():
    suite, docs = Suite(MACHINE), FOLDER.parents[1] / "docs"
    known = {name for name, _ in suite.defects.values()} | {each.id for each in inert_bits.KNOWN}
    listed = (docs / "defects.md").read_text().partition("## The machine")[2]
    assert set(re.findall(r"(?m)^\| `([\w-]+)`", listed)) == known
    assert all(f"`{each}`" in (docs / "machine.md").read_text() for each in suite.ids)


def test_a_claim_that_cannot_be_followed_is_unsupported():
    found = verdicts(claim(f"let n = UInt(_PC[7:0]); let wide = Ones{{n}}; {STEP} assert IsOnes(wide);"))
    assert list(found) == [("Claim_It", "unsupported")]


def test_a_tile_op_that_only_traps_leaves_no_bound():
    assert ring_is_kept_with("SetFault(Fault_DataPage, _PC); - = Probed(_PC, 8);")
