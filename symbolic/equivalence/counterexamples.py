"""The search for inputs on which two revisions differ. Each is replayed on both, with no solver."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from symbolic.effort import (
    COUNTEREXAMPLE_BOUNDS,
    RANDOM_COMPARISONS,
    REPLAY_STEPS,
    SHRINKING_STEPS,
    SMALL_RUN_STEPS,
)
from symbolic.equivalence.inputs import InputSpace
from symbolic.equivalence.replay import Budget, Ending, Inputs, replay
from symbolic.kernel.changes import Change
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState, Call, GivenUp, RunPlan
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.attempt import ProofAttempt
from symbolic.solving.solver import Solver
from symbolic.terms import values
from symbolic.terms.dag import Value


@dataclass
class Counterexample:
    call: Call
    arguments: list[Value]
    globals: dict[str, Value]
    """Those that do not have their initial value."""
    endings: tuple[Ending, Ending]
    unequal: list[str]
    """The globals that end up different."""

    @property
    def change(self) -> Change:
        old, new = self.endings
        return Change.REMOVED if old.failure else Change.INTRODUCED if new.failure else Change.RESULT


def from_model(
    state: AlignedState, call: Call, attempt: ProofAttempt, only: Change | None
) -> Counterexample | None:
    """A counterexample from the solver's model, if that replays.

    It may not, since the model can give an uninterpreted function a result that the real one never has.
    """
    with suppress(*CANNOT_FOLLOW):
        space = InputSpace(state, call)
        if inputs := space.satisfying(attempt.formula, attempt.solver):
            return _simplest(state, call, space, inputs, Budget(2 * REPLAY_STEPS, REPLAY_STEPS), only)
    return None


def search(
    state: AlignedState, call: Call, solver: Solver, steps: int, only: Change | None
) -> Counterexample | None:
    """Tries random inputs, then asks the solver with every call entered and each loop unrolled a little."""
    with suppress(GivenUp, *CANNOT_FOLLOW):
        space, budget = InputSpace(state, call), Budget(10 * steps, steps)
        for inputs in space.at_random(RANDOM_COMPARISONS, budget):
            if found := _simplest(state, call, space, inputs, budget, only):
                return found
        for inputs in _within_bounds(state, call, space, solver, only):
            if found := _simplest(state, call, space, inputs, Budget(2 * steps, steps), only):
                return found
    return None


def _within_bounds(
    state: AlignedState, call: Call, space: InputSpace, solver: Solver, only: Change | None
) -> Iterator[Inputs]:
    for bound in COUNTEREXAMPLE_BOUNDS:
        attempt = ProofAttempt(
            state, call, RunPlan(SMALL_RUN_STEPS, bound=bound), lambda _: False, solver, only=only
        )
        if inputs := space.satisfying(attempt.beyond_doubt, solver):
            yield inputs
        if not any(run.doubts for run in attempt.runs):
            return


def _simplest(
    state: AlignedState, call: Call, space: InputSpace, inputs: Inputs, budget: Budget, only: Change | None
) -> Counterexample | None:
    """The counterexample for these inputs once they are shrunk, or None if they show no difference."""

    def shows(inputs: Inputs, budget: Budget) -> bool:
        found = replayed(state, call, inputs, budget)
        return found is not None and only in (None, found.change)

    if not shows(inputs, budget):
        return None
    effort = Budget(SHRINKING_STEPS, SHRINKING_STEPS // 10)
    inputs = space.simplified(inputs, lambda each: shows(each, effort), effort)
    return replayed(state, call, inputs, Budget(2 * REPLAY_STEPS, REPLAY_STEPS))


def replayed(state: AlignedState, call: Call, inputs: Inputs, budget: Budget) -> Counterexample | None:
    """The counterexample, if the revisions do differ on these inputs."""
    old = replay(state.revisions, Side.OLD, call, inputs, budget)
    new = old and replay(state.revisions, Side.NEW, call, inputs, budget)
    # A run that met `ARBITRARY` shows nothing: another choice might give the other revision's result.
    if not old or not new or old.chose or new.chose or (old.failure and new.failure):
        return None
    found = Counterexample(call, inputs.arguments, inputs.globals, (old, new), [])
    if old.failure or new.failure:
        return found
    written = sorted({*old.globals, *new.globals})
    found.unequal += (
        name for name in written if not values.same_constants(old.globals[name], new.globals[name])
    )
    alike = (str(old.exception), old.printed) == (str(new.exception), new.printed)
    return None if alike and not found.unequal and values.same_constants(old.value, new.value) else found
