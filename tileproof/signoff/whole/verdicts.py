"""The verdict on one op whose definitions have changed."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from symbolic.kernel.changes import Change
from symbolic.kernel.equivalence import same_operation
from symbolic.kernel.proof import Bound, Proof, weakened
from symbolic.pto.spec.functions import entry_points
from symbolic.running.choices import Choices, Recorded
from symbolic.solving.answers import NoAnswer, OutOfWork, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported
from tileproof.proving import engine
from tileproof.proving.results import PROVED, REFUTED, UNKNOWN, UNSUPPORTED, VACUOUS, Result, Scope
from tileproof.search.choices import Backwards, InOrder
from tileproof.signoff.record import Finding, Json, OpVerdict, Verdict
from tileproof.signoff.whole.allocation import compare_allocation
from tileproof.signoff.whole.changes import RESULT, Both, Captured, Compared, broken
from tileproof.signoff.whole.event_recorders import Events, how_to_compare
from tileproof.signoff.whole.final_states import NEW, OLD, Ending, shown_differences
from tileproof.signoff.whole.revision_pair import Pair
from tileproof.signoff.whole.witness_search import LEFT_OPEN, first_changes, possible_changes

_SHARED = "pre-states are those that both revisions can build"
_BY_READERS = (
    "tiles compare by what each revision's own readers return, so not in the bits of undefined elements"
)
_RECORDERS = "the two revisions were not proved to record events alike"


def compare(pair: Pair, op: str, solver: Solver, in_detail: bool = True, thorough: bool = False) -> OpVerdict:
    """Unless it is wanted `in_detail`, the first witness ends it, and an op that refines `differs`.

    Once an op differs, the other kinds of change are looked for on random cases, and if `thorough` decided.
    """
    started = time.monotonic()
    try:
        verdict = _compare(pair, op, solver, in_detail, thorough)
        refusals, bounds = compare_allocation(pair, op, solver)
        if verdict.proof:
            verdict.proved_by(weakened(verdict.proof, bounds=map(Bound, bounds)))
        elif bounds:
            verdict.scope, verdict.bounds = Scope.BOUNDED, [*verdict.bounds, *bounds]
        if refusals:
            verdict.verdict, verdict.proof = Verdict.DIFFERS, None
            verdict.findings += [each for each in refusals if each.change not in verdict.changes]
    except Unsupported as error:
        site = getattr(error, "site", None)
        verdict = OpVerdict(
            op, Verdict.UNSUPPORTED, reason=str(error), where=site._asdict() if site else None
        )
    except Undecided as error:
        verdict = OpVerdict(op, Verdict.UNKNOWN, reason=str(error), timed_out=isinstance(error, NoAnswer))
    except OutOfWork:  # the caller's own budget
        verdict = OpVerdict(op, Verdict.UNKNOWN, reason=LEFT_OPEN)
    verdict.by, verdict.seconds = "solver", round(time.monotonic() - started, 2)
    return verdict


def _check(domain: Compared, op: str, change: Change, solver: Solver) -> Result:
    return engine.check(domain.unchanged(op, change), domain.models, solver)[0]


def _decide(
    domain: Compared, op: str, solver: Solver, shown: Mapping[Change, Result], thorough: bool
) -> OpVerdict:
    """Once a kind of change is `shown`, or unknown, the rest only add detail."""
    results: dict[Change, Result] = {}
    for change in possible_changes(domain.pair, op):
        results[change] = shown.get(change) or Result("pto", op, change, UNKNOWN, reason=LEFT_OPEN)
        if change not in shown and (thorough or not shown):
            results[change] = _check(domain, op, change, solver)
    if domain.events is Events.UNDECIDED and results[RESULT].verdict != REFUTED and (thorough or not shown):
        hunted = _check(Captured(domain.pair, domain.events, domain.steering), op, RESULT, solver)
        if hunted.verdict != REFUTED and not hunted.timed_out:
            hunted.verdict, hunted.reason = UNKNOWN, _RECORDERS
        results[RESULT] = hunted
    return _verdict(domain, op, results)


def _compare(pair: Pair, op: str, solver: Solver, in_detail: bool, thorough: bool) -> OpVerdict:
    if pair.only_rephrases_access(op, solver):
        return _proved(pair, op, [], [_SHARED])
    domain = Compared(pair, how_to_compare(pair, op, solver), None)
    shown = first_changes(domain, op, solver, thorough)
    first = _verdict(domain, op, shown)
    if (lost := first.findings) and not in_detail:
        return first
    if not lost or any(finding.only_in != "old" for finding in lost):
        return _decide(domain, op, solver, shown, thorough)
    # So far the new revision has only lost results. It refines the old if it has gained none.
    steered = Compared(pair, domain.events, _steering(_replayed(domain, op, lost[0].witness)))
    gains = _decide(steered, op, solver, first_changes(steered, op, solver, thorough), thorough)
    if gains.verdict == Verdict.DIFFERS:
        gains.findings += [finding for finding in lost if finding.change not in gains.changes]
        return gains
    if gains.proof:
        gains.verdict, gains.findings, gains.proof = Verdict.REFINES, lost, None
        return gains
    verdict = _decide(domain, op, solver, shown, thorough)
    verdict.timed_out |= gains.timed_out
    verdict.reason = (
        f"it permits fewer results, and may permit no new ones; that was not proved: {gains.reason}"
    )
    return verdict


def _steering(both: Both) -> Choices:
    """A guess, from one witness, at the choices with which the old revision can follow the new."""
    plainest = both.endings[OLD][0][0]
    follows = [not broken(plainest, new) for new in both.endings[NEW][0]]
    return InOrder() if all(follows) else Choices() if any(follows) else Backwards()


def _verdict(domain: Compared, op: str, results: Mapping[Change, Result]) -> OpVerdict:
    verdict = OpVerdict(op, Verdict.UNKNOWN)
    verdict.findings = [_finding(domain, change, r) for change, r in results.items() if r.verdict == REFUTED]
    # Where something is known to differ, it is no surprise that no input completes on both sides.
    settled = (REFUTED, VACUOUS) if verdict.findings else ()
    open_ones = {c: r for c, r in results.items() if r.verdict != PROVED and r.verdict not in settled}
    verdict.undecided = list(open_ones)
    verdict.timed_out = any(result.timed_out for result in results.values())
    verdict.bounds = list(dict.fromkeys(bound for result in results.values() for bound in result.bounds))
    verdict.scope = Scope.within(verdict.bounds)
    assumed = [each for result in results.values() for each in result.assumptions]
    verdict.assumptions = list(
        dict.fromkeys([*assumed, _SHARED, *[_BY_READERS] * domain.pair.readers_changed])
    )
    if open_ones:
        worst = min(
            open_ones.values(),
            key=lambda r: (r.verdict != UNSUPPORTED, not r.timed_out, r.reason == LEFT_OPEN),
        )
        verdict.verdict = Verdict.UNSUPPORTED if worst.verdict == UNSUPPORTED else Verdict.UNKNOWN
        verdict.reason, verdict.where = worst.reason, worst.where
    if verdict.findings:
        verdict.verdict = Verdict.DIFFERS
    elif results and not open_ones:
        return _proved(
            domain.pair, op, [each.proof for each in results.values() if each.proof], verdict.assumptions
        )
    return verdict


def _proved(pair: Pair, op: str, proofs: Sequence[Proof], premises: Sequence[str]) -> OpVerdict:
    handler, guard = entry_points(op)
    proof = same_operation(op, pair.old, pair.new, handler, guard, proofs)
    return OpVerdict(op, Verdict.UNKNOWN).proved_by(weakened(proof, premises))


def _replayed(domain: Compared, op: str, case: Json) -> Both:
    scenario: Any = domain.replay(op, domain.models, case)
    both: Both = scenario.both
    return both


def _finding(domain: Compared, change: Change, result: Result) -> Finding:
    assert result.counterexample and result.reason
    case = {k: v for k, v in result.counterexample.items() if k not in ("property", "expect", "choices")}
    case["id"] = f"{result.op}-{result.property}".lower()
    both = _replayed(domain, result.op, result.counterexample)
    stray = next(s.ending for side in (NEW, OLD) for s in both.strays[side] if result.reason in s.says)
    several = any(len(endings) > 1 or not complete for endings, complete in both.endings)
    choices = stray.t.choices
    if isinstance(choices, Recorded) and choices.true_at:
        case["choices"] = sorted(map(list, choices.true_at))
    shown = _replayed(domain, result.op, case)
    old, new = (_result(ending, case) for ending in (shown.old, shown.new))
    only_in = ("old", "new")[stray.side] if several else None
    state = shown_differences(shown.old, shown.new)
    return Finding(change, result.reason, case | {"expect": old}, old, new, state, only_in)


def _result(ending: Ending, case: Json) -> Json:
    described: Json = ending.t.recorded(case)["expect"]
    return described
