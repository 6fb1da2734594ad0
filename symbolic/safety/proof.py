"""The search for a proof that a function cannot fail, or for inputs on which it does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from symbolic.asl import effects
from symbolic.asl.errors import AslError
from symbolic.asl.routines import Routine
from symbolic.effort import (
    MOST_UNROLLED,
    RANDOM_SAFETY_RUNS,
    REPLAY_STEPS,
    SAFETY_BOUNDS,
    SAFETY_STEPS,
    SHRINKING_STEPS,
    SIDE_WORK,
)
from symbolic.equivalence.inputs import InputSpace
from symbolic.equivalence.replay import Budget, Ending, Inputs, replay
from symbolic.kernel.proof import Proof
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState, Call, GivenUp
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.safety_run import SafetyRun
from symbolic.kernel.safety import Safety, at_every_width
from symbolic.running.run import Site
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool


class Unproved(StrEnum):
    """The verdicts other than `proved`, the gravest first."""

    REFUTED = "refuted"
    UNSUPPORTED = "unsupported"
    UNKNOWN = "unknown"


class Failing(NamedTuple):
    """Inputs on which a run with no solver failed."""

    call: Call
    inputs: Inputs
    ending: Ending


@dataclass
class Unsafe:
    """Why there is no proof."""

    verdict: Unproved
    reason: str = ""
    site: Site | None = None
    failing: Failing | None = None


def safety_of(state: AlignedState, routine: Routine, solver: Solver) -> Proof | Unsafe:
    """Proves that a function cannot fail, or says why not. `state` aligns a program with itself.

    Raises AslError on invalid ASL, and Undecided on a time-out.
    """
    return by_parts(
        lambda lemma: at_every_width(state.revisions, routine, lemma),
        lambda call: Safety(state, call),
        solver,
        "none of the usual widths fits its signature",
    )


def by_parts(
    rule: Callable[[Callable[[Any], Proof | None]], Proof | None],
    rules_for: Callable[[Any], Safety],
    solver: Solver,
    if_no_parts: str,
) -> Proof | Unsafe:
    """Applies a rule that needs a proof of each of some parts. A counterexample ends the search."""
    unsafe: list[Unsafe] = []

    def lemma(part: Any) -> Proof | None:
        found = None if any(each.failing for each in unsafe) else _Search(rules_for(part), solver).decide()
        unsafe.extend([found] if isinstance(found, Unsafe) else [])
        return found if isinstance(found, Proof) else None

    try:
        if proof := rule(lemma):
            return proof
    except AslError:
        raise
    except CANNOT_FOLLOW as error:
        unsafe.append(_undecided(error))
    nothing = Unsafe(Unproved.UNKNOWN, if_no_parts)
    return min(unsafe, key=lambda each: list(Unproved).index(each.verdict), default=nothing)


def _undecided(error: Exception) -> Unsafe:
    verdict = Unproved.UNKNOWN if isinstance(error, GivenUp) else Unproved.UNSUPPORTED
    return Unsafe(verdict, getattr(error, "reason", str(error)), getattr(error, "site", None))


class _Search:
    """Tries the kernel's rules for one call, cheapest first, and keeps the best result."""

    def __init__(self, rules: Safety, solver: Solver) -> None:
        self._rules, self._call, self._solver = rules, rules.call, solver
        self._revisions, self._space = rules.state.revisions, InputSpace(rules.state, rules.call)
        self._best: Proof | Unsafe = Unsafe(Unproved.UNKNOWN, "no proof was found, and no counterexample")
        self._loops: set[int] = set()

    def decide(self) -> Proof | Unsafe:
        methods: Sequence[Callable[[], Proof | Unsafe | None]] = (
            (self._by_induction, self._by_unrolling)
            if self._rules.case
            else (self._at_random, self._by_induction, self._by_summaries, self._by_unrolling)
        )
        for method in methods:
            try:
                if found := method():
                    return found
            except AslError:
                raise
            except (GivenUp, *CANNOT_FOLLOW) as error:
                self._failed(_undecided(error))
        return self._best

    def _failed(self, why: Unsafe) -> None:
        self._best = self._best if isinstance(self._best, Proof) else why

    def _at_random(self) -> Unsafe | None:
        budget = Budget(SAFETY_STEPS, SAFETY_STEPS // 20)
        tries = (
            self._refuted(inputs, budget) for inputs in self._space.at_random(RANDOM_SAFETY_RUNS, budget)
        )
        return next(filter(None, tries), None)

    def _by_induction(self) -> Proof | Unsafe | None:
        for short in (
            () if "recurselimit" in self._revisions.graph.uses(self._call.name) else (1, MOST_UNROLLED)
        ):
            if short == 1 or any(most <= short for most in self._loops):
                proof, run, answer = self._rules.by_induction(self._solver, short)
                self._loops = run.longest_loops
                if found := proof or (
                    answer.status is Status.SAT and self._from_model(run.alarm, run, self._solver)
                ):
                    return found
                if answer.status is Status.UNKNOWN:
                    self._failed(Unsafe(Unproved.UNKNOWN, answer.reason))
        return None

    def _by_summaries(self) -> Proof | None:
        spec, call = self._revisions.specs[Side.OLD], self._call
        only_for = not effects.mentions(spec, call.name, ("while", "repeat"))
        applies = self._loops and only_for and call.function.old.half != "setter"
        return self._rules.by_summaries(self._solver) if applies else None

    def _by_unrolling(self) -> Proof | Unsafe | None:
        for bound, steps in SAFETY_BOUNDS.items():
            solver = self._solver.limited(SIDE_WORK) if isinstance(self._best, Proof) else self._solver
            proof, run, answer = self._rules.by_unrolling(solver, bound, steps)
            if answer.status is Status.SAT:
                # The failure may be real, so the proof for a smaller bound must not be reported.
                self._best = Unsafe(Unproved.UNKNOWN, "the solver's counterexample did not replay")
                return self._from_model(ops.and_(run.alarm, ops.not_(run.unexplored)), run, solver)
            if answer.status is Status.UNKNOWN:
                self._failed(Unsafe(Unproved.UNKNOWN, answer.reason))
                break
            if proof and not any(each.says.startswith("not for") for each in proof.bounds):
                return proof
            self._best = proof or self._best
        return None

    def _from_model(self, formula: Bool, run: SafetyRun, solver: Solver) -> Unsafe | None:
        inputs = self._space.satisfying(self._rules.in_the_case(formula), solver, run.chosen)
        return inputs and self._refuted(inputs, Budget(REPLAY_STEPS, REPLAY_STEPS))

    def _refuted(self, inputs: Inputs, budget: Budget) -> Unsafe | None:
        def failing(inputs: Inputs, budget: Budget) -> Ending | None:
            ending = replay(self._revisions, Side.OLD, self._call, inputs, budget)
            fails = ending and (ending.failure or ending.exception)
            return ending if fails and self._rules.in_the_case(True, inputs.arguments) is True else None

        if not failing(inputs, budget):
            return None
        effort = Budget(10 * SHRINKING_STEPS, SHRINKING_STEPS)
        inputs = self._space.simplified(inputs, lambda each: failing(each, effort) is not None, effort)
        ending = failing(inputs, Budget(REPLAY_STEPS, REPLAY_STEPS))
        assert ending
        site = ending.failure.site if ending.failure else ending.thrown_at
        reason = ending.failure.reason if ending.failure else f"uncaught exception {ending.exception}"
        return Unsafe(Unproved.REFUTED, reason, site, Failing(self._call, inputs, ending))
