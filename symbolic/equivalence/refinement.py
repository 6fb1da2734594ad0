"""Refinement after a failed proof: which callees to enter and which loops to unroll in the next attempt."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from symbolic.asl import types
from symbolic.asl.graphs import closure
from symbolic.kernel.loops.iterations import Iteration
from symbolic.kernel.runs.alignment import LOOPS, Alignment
from symbolic.kernel.runs.attempt import ProofAttempt
from symbolic.terms.dag import Value, subterms


def unmatched_loops(attempt: ProofAttempt) -> list[Iteration]:
    """The loops of either revision that were not proved to end like a loop of the other."""
    loops = [each for side in attempt.loops for each in side.walk()] if len(attempt.runs) > 1 else []
    pairs = (loop for each in loops if each.counterpart for loop in (each, each.counterpart))
    matched = {id(inner) for loop in pairs for inner in loop.walk()}
    return [each for each in loops if id(each) not in matched]


def refine(attempt: ProofAttempt) -> bool:
    """Changes the plan in the way that is most likely to give a proof. False if nothing is left to try."""
    plan, revisions = attempt.plan, attempt.runs[0].revisions
    doubts = [doubt for run in attempt.runs for doubt in run.doubts if doubt.function not in plan.closed]
    if checks := attempt.runs[0].checks - plan.apart:  # a lemma says all that is needed of these
        plan.apart |= checks
        return True
    if not plan.follows_changes and any(doubt.call for doubt in doubts):
        plan.follows_changes = True
        return True
    if attempt.rules.are_stuck:
        return False
    unmatched = unmatched_loops(attempt)
    bodies = [part for each in unmatched for part in each.terms]
    used = set(subterms([attempt.formula, *bodies]))
    calls: list[Mapping[Value, str]] = [
        {h: n for h, n in run.opaque.items() if h in used} for run in attempt.runs
    ]
    counts = [Counter(each.values()) for each in calls]
    names = {name for count in counts for name in count}
    lopsided = {name for name in names if counts[0][name] != counts[-1][name]}
    unshared = {calls[side][h] for side in (0, -1) for h in calls[side].keys() - calls[~side].keys()}
    if plan.opens_guards and unmatched:
        # A guard in a caller may exclude the inputs on which two loops differ, so enter the guards.
        one_sided = {name for name in names if not (counts[0][name] and counts[-1][name])}
        plan.opens_guards, plan.keeps_fields = False, True
        plan.opened |= (one_sided | _tests_below(revisions, names, one_sided)) - plan.closed
        return True
    # A condition speaks of the state before the call, so whatever may write that state is looked into.
    read = {each for name in attempt.condition_calls for each in revisions.graph.uses(name)}
    below = revisions.graph.below(names) if read else ()
    if writers := {name for name in below if revisions.graph.writes(name) & read} - plan.opened - plan.closed:
        plan.opened |= writers
        return True
    if attempt.spared and not unmatched and (fresh := unshared - plan.opened - plan.closed):
        # What gets other values may still leave most places alike, and fail alike.
        plan.opened |= fresh | set(filter(revisions.graph.writes, revisions.graph.below(fresh)))
        return True
    steps = [
        (lopsided | {doubt.function for doubt in doubts if not doubt.call}, set()),
        (
            {name for name in names if not revisions.graph.writes(name)},
            {e.function for e in unmatched if e.short},
        ),
        (unshared, set()),
        (names, {each.function for each in attempt.loops[0].walk() if each.short and each.handle in used}),
    ]
    for opened, unrolled in steps:
        opened, unrolled = opened - plan.opened - plan.closed, unrolled - plan.unrolled - plan.closed
        if opened or unrolled:
            plan.opened |= opened
            plan.unrolled |= unrolled
            return True
    return False


def _tests_below(revisions: Alignment, called: set[str], opened: set[str]) -> set[str]:
    """The Boolean functions that are called or that an opened function mentions, and those below them."""
    mentions, is_test = revisions.graph.mentions, partial(_is_test, revisions)
    starts = called.union(*(mentions[name] for name in opened))
    return closure(filter(is_test, starts), lambda name: filter(is_test, mentions[name]))


def _is_test(revisions: Alignment, name: str) -> bool:
    """Whether it gives a Boolean, with no loop of its own and no write."""
    if not revisions.is_routine(name) or revisions.graph.writes(name):
        return False
    return all(
        routine.signature.result == types.BOOLEAN and LOOPS.isdisjoint(routine.declaration.words)
        for routine in revisions.functions(name)
    )
