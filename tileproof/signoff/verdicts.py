"""The verdict on one op whose definitions have changed."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from properties.pto.comparison import CHANGES, RESULT, Both, Captured, Compared, broken
from properties.pto.endings import NEW, OLD, Ending, shown_differences
from properties.pto.orders import Backwards, InOrder
from properties.pto.pairs import Pair
from properties.pto.recording import Events, how_to_compare
from symbolic.choices import Choices, Recorded
from symbolic.solver import OutOfTime, Solver, allowing
from symbolic.terms import Unsupported
from tileproof import engine
from tileproof.results import PROVED, REFUTED, UNKNOWN, UNSUPPORTED, VACUOUS, Result
from tileproof.signoff.record import DIFFERS, EQUIVALENT, REFINES, Finding, Json, OpVerdict

_SHARED = "pre-states are those that both revisions can build"
_BY_READERS = (
    "tiles compare by what each revision's own readers return, so not in the bits of undefined elements"
)
_LEFT_OPEN = "not every kind of change was decided in the time that a known difference is given"
_RECORDERS = "the two revisions were not proved to record events alike"


def compare(pair: Pair, op: str, solver: Solver) -> OpVerdict:
    started = time.monotonic()
    try:
        verdict = _compare(pair, op, solver)
    except Unsupported as error:
        site = getattr(error, "site", None)
        verdict = OpVerdict(op, UNSUPPORTED, reason=str(error), where=site._asdict() if site else None)
    verdict.by, verdict.seconds = "solver", round(time.monotonic() - started, 2)
    return verdict


def _check(domain: Compared, op: str, change: str, solver: Solver) -> Result:
    return engine.check(domain.unchanged(op, change), domain.models, solver)[0]


def _check_all(domain: Compared, op: str, solver: Solver) -> dict[str, Result]:
    """Each kind of change gets a short try first. Once one is shown, the rest only add detail."""
    results: dict[str, Result] = {}

    def attempt(change: str, seconds: float) -> None:
        with suppress(OutOfTime), allowing(seconds):
            results[change] = _check(domain, op, change, solver)

    for change in CHANGES:
        attempt(change, solver.seconds / 4)
    while unfinished := [change for change in CHANGES if change not in results]:
        shown = any(result.verdict == REFUTED for result in results.values())
        attempt(unfinished[0], solver.seconds / 2 if shown else math.inf)
        results.setdefault(unfinished[0], Result("pto", op, unfinished[0], UNKNOWN, reason=_LEFT_OPEN))
    results = {change: results[change] for change in CHANGES}
    if domain.events is Events.UNDECIDED and results[RESULT].verdict != REFUTED:
        hunted = _check(Captured(domain.pair, domain.events, domain.steering), op, RESULT, solver)
        if hunted.verdict != REFUTED:
            hunted.verdict, hunted.reason = UNKNOWN, _RECORDERS
        results[RESULT] = hunted
    return results


def _compare(pair: Pair, op: str, solver: Solver) -> OpVerdict:
    domain = Compared(pair, how_to_compare(pair, op, solver), None)
    results = _check_all(domain, op, solver)
    verdict = _verdict(domain, op, results)
    if verdict.verdict != DIFFERS or any(finding.only_in != "old" for finding in verdict.findings):
        return verdict
    # So far the new revision has only lost results. It refines the old if it has gained none.
    steering = _steering(_replayed(domain, op, verdict.findings[0].witness))
    steered = Compared(pair, domain.events, steering)
    gains = _verdict(steered, op, _check_all(steered, op, solver))
    if gains.verdict == DIFFERS:
        gains.findings += [finding for finding in verdict.findings if finding.change not in gains.changes]
        return gains
    if gains.verdict == EQUIVALENT:
        gains.verdict, gains.findings = REFINES, verdict.findings
        return gains
    verdict.reason = (
        f"it permits fewer results, and may permit no new ones; that was not proved: {gains.reason}"
    )
    return verdict


def _steering(both: Both) -> Choices:
    """A guess, from one witness, at the choices with which the old revision can follow the new."""
    plainest = both.endings[OLD][0][0]
    follows = [not broken(plainest, new) for new in both.endings[NEW][0]]
    return InOrder() if all(follows) else Choices() if any(follows) else Backwards()


def _verdict(domain: Compared, op: str, results: Mapping[str, Result]) -> OpVerdict:
    verdict = OpVerdict(op, EQUIVALENT)
    verdict.findings = [_finding(domain, change, r) for change, r in results.items() if r.verdict == REFUTED]
    # Where something is known to differ, it is no surprise that no input completes on both sides.
    settled = (PROVED, REFUTED, VACUOUS) if verdict.findings else (PROVED,)
    open_ones = {change: result for change, result in results.items() if result.verdict not in settled}
    verdict.undecided = list(open_ones)
    verdict.bounds = list(dict.fromkeys(bound for result in results.values() for bound in result.bounds))
    verdict.scope = "bounded" if verdict.bounds else "all-shapes"
    assumed = [each for result in results.values() for each in result.assumptions]
    verdict.assumptions = list(
        dict.fromkeys([*assumed, _SHARED, *[_BY_READERS] * domain.pair.readers_changed])
    )
    if open_ones:
        worst = min(open_ones.values(), key=lambda result: result.verdict != UNSUPPORTED)
        verdict.verdict = UNSUPPORTED if worst.verdict == UNSUPPORTED else UNKNOWN
        verdict.reason, verdict.where = worst.reason, worst.where
    if verdict.findings:
        verdict.verdict = DIFFERS
    return verdict


def _replayed(domain: Compared, op: str, case: Json) -> Both:
    scenario: Any = domain.replay(op, domain.models, case)
    both: Both = scenario.both
    return both


def _finding(domain: Compared, change: str, result: Result) -> Finding:
    assert result.counterexample and result.reason
    case = {k: v for k, v in result.counterexample.items() if k not in ("property", "expect", "choices")}
    case["id"] = f"{result.op}-{result.property}".lower()
    both = _replayed(domain, result.op, result.counterexample)
    stray = next(s.ending for side in (NEW, OLD) for s in both.strays(side) if result.reason in s.says)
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
