"""`trap-entry`, on the example spec with a trap handler added."""

from dataclasses import replace

import pytest

from tests.properties.pto.support import named, narrowed
from tests.tileproof.pto.example import SOLVER, SPEC, declaring, edited
from tileproof.proving import engine, systems
from tileproof.proving import pto_suite as pto
from tileproof.proving.deciding import empty_report
from tileproof.reports.proofs import notes

TRAPPING = edited(
    declaring("""
        var _PC, _BundlePC, _Vector: Word;
        var _BundleActive, _BundleBodyActive: boolean;
        var _ACRTrapAsynchronous, _ACRTrapArgumentValid: array [[2]] of boolean;
        var _ACRTrapNumber, _ACRTrapCause, _ACRTrapArgument0: array [[2]] of Word;
        type Saved of record { pc: Word, ring: integer {0..15}, active: boolean };
        var _TrapContexts: array [[2]] of Saved;
        func ReadBPC() => Word begin return _BundlePC; end;
        func TrapVectorEntry(target: integer) => Word begin return _Vector + 4 * target; end;
        func RecoverTrapContext(target: integer) => boolean
        begin
            let saved = _TrapContexts[[target]];
            _PC = saved.pc; _CurrentACR = saved.ring; _BundleActive = saved.active;
            return TRUE;
        end;"""),
    (
        "    if _CurrentACR > 1 then _CurrentACR = 1; end;",
        """let handler = if _CurrentACR > 0 then 1 else 0;
        _TrapContexts[[handler]] = Saved { pc = _PC, ring = _CurrentACR, active = _BundleActive };
        _ACRTrapNumber[[handler]] = Zeros{64} + (if fault == Fault_DataPage then 35 else 34);
        _ACRTrapCause[[handler]] = Zeros{64};
        _ACRTrapArgument0[[handler]] = address;
        _ACRTrapArgumentValid[[handler]] = TRUE;
        _ACRTrapAsynchronous[[handler]] = FALSE;
        _CurrentACR = handler;
        _PC = TrapVectorEntry(handler);""",
    ),
)
# The example spec has no TPREFETCH.
PROPERTY = narrowed(replace(named("TPREFETCH-trap-entry"), op="MGATHER"))


def check(*edits):
    [result] = engine.check(PROPERTY, pto.models(edited(*edits, spec=TRAPPING)), SOLVER)
    return result.verdict, result.reason


def test_it_applies_only_to_a_spec_with_a_trap_handler():
    applies = [PROPERTY.domain.applies("MGATHER", pto.models(spec)) for spec in (None, SPEC, TRAPPING)]
    assert applies == [False, False, True]
    assert check() == ("proved", None)


def test_a_report_names_what_a_spec_lacks_for_it():
    plan = systems.plan([PROPERTY], edited(("func ReadBPC", "func BundleAddress"), spec=TRAPPING))
    report = empty_report(plan, SOLVER)
    assert (plan.tasks, report.absent) == ([], [])
    assert notes(report)["Not checked"] == ["MGATHER trap-entry: the spec has no ReadBPC"]


def test_the_result_says_which_returns_it_leaves_out():
    [result] = engine.check(PROPERTY, pto.models(TRAPPING), SOLVER)
    assert any("even PC" in each for each in result.assumptions)


@pytest.mark.parametrize(
    ("edit", "claim"),
    [
        (("then 35 else 34", "then 34 else 35"), "the trap registers describe the fault"),
        (("_PC = TrapVectorEntry(handler)", "_PC = _Vector"), "control passes to the ring's vector"),
        (("active = _BundleActive }", "active = TRUE }"), "a return from the trap restores the state"),
    ],
)
def test_a_broken_trap_is_refuted(edit, claim):
    assert check(edit) == ("refuted", claim)
