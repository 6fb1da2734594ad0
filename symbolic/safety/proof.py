"""Whether a function can fail: by induction, by loop summaries, and else within bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.routines import Routine
from symbolic.asl.typed_values import free, well_typed
from symbolic.equivalence.abstract_run import CANNOT_FOLLOW, Call, GivenUp, Plan, State
from symbolic.equivalence.attempt import query
from symbolic.equivalence.cases import Case, selection
from symbolic.equivalence.counterexamples import MOST_STEPS, STEPS_TO_SIMPLIFY
from symbolic.equivalence.inputs import InputSpace
from symbolic.equivalence.replay import Budget, Ending, Inputs, replay
from symbolic.equivalence.revisions import Function, Side
from symbolic.equivalence.widths import widths_of
from symbolic.running.choices import Choices
from symbolic.running.run import MOST_UNROLLED, Run, Site
from symbolic.safety.safety_run import SafetyRun
from symbolic.solving.answers import Disagreement, NoAnswer, OutOfWork, Status, Undecided
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Unsupported, Value

_STEPS = 20_000  # calls and iterations in one symbolic run
_BOUNDS = {2: _STEPS, 8: 5000, 64: 1000}  # on iterations and recursion, with the steps that each may take
_SIDE_WORK = 10_000  # for each query that only helps, or only widens a bound
_MOST_LEMMAS = 32
_RANDOM_TRIES = 200


class Safe(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"


class Failing(NamedTuple):
    """Inputs on which a run with no solver failed."""

    call: Call
    inputs: Inputs
    ending: Ending


@dataclass
class Safety:
    verdict: Safe
    bounds: list[str] = field(default_factory=list)
    reason: str = ""
    site: Site | None = None
    failing: Failing | None = None


def safety_of(state: State, routine: Routine, solver: Solver) -> Safety:
    """`state` is of a program beside itself. Raises AslError on invalid ASL, and Undecided on a time-out."""
    bounds: dict[str, None] = {}
    undecided = None
    try:
        widths = widths_of(state.revisions.programs[Side.OLD], routine)
        if not widths.tried:
            return Safety(Safe.UNKNOWN, reason="none of the usual widths fits its signature")
        for each in widths.tried:
            found = _Proof(state, Call.any(Function(routine, routine), each), solver).decide()
            if found.failing:
                return found
            undecided = undecided or (None if found.verdict is Safe.PROVED else found)
            bounds |= dict.fromkeys(found.bounds)
    except AslError:
        raise
    except CANNOT_FOLLOW as error:
        return _undecided(error)
    if not widths.complete:
        tried = ", ".join(str(each if len(each) > 1 else each[0]) for each in sorted(widths.tried))
        bounds[f"only for {', '.join(routine.widths)} among {tried}"] = None
    return undecided or Safety(Safe.PROVED, list(bounds))


def safety_in_case(
    state: State, call: Call, case: Case, solver: Solver, left_out: str | None, hints: Sequence[Routine]
) -> Safety:
    """Of the calls for which the case's selector gives its result. That it gives one is not checked here.

    If some of them may get to the function `left_out`, the proof stops there and has that as a bound.
    The `hints` are tests of the globals, to try as invariants of each loop.
    """
    try:
        return _ProofOfCase(state, call, solver, case, left_out, hints).decide()
    except AslError:
        raise
    except CANNOT_FOLLOW as error:
        return _undecided(error)


def _undecided(error: Exception) -> Safety:
    verdict = Safe.UNKNOWN if isinstance(error, GivenUp) else Safe.UNSUPPORTED
    return Safety(verdict, reason=getattr(error, "reason", str(error)), site=getattr(error, "site", None))


class _Counted(Run):
    """Without this, a long loop that has no summary would be unrolled to its end."""

    _decisions = 0

    def decide(self, condition: Bool) -> Bool:
        self._decisions += 1
        if self._decisions > _STEPS:
            raise GivenUp
        return super().decide(condition)


class _Proof:
    def __init__(self, state: State, call: Call, solver: Solver) -> None:
        self._state, self._call, self._solver, self._graph = state, call, solver, state.revisions.graph
        self._space = InputSpace(state, call)
        self._best = Safety(Safe.UNKNOWN, reason="no proof was found, and no counterexample")
        self._loops: set[int] = set()

    def decide(self) -> Safety:
        for method in self._methods():
            try:
                if found := method():
                    return found
            except AslError:
                raise
            except (GivenUp, *CANNOT_FOLLOW) as error:
                self._best = self._best if self._best.bounds else _undecided(error)
        return self._best

    def _methods(self) -> Sequence[Callable[[], Safety | None]]:
        return self._at_random, self._by_induction, self._by_summaries, self._within_bounds

    def _has(self, inputs: Inputs) -> bool:
        return True

    def _plan(self, call: Call, steps: int, bound: int) -> Plan:
        return Plan(steps, opened=self._graph.below([call.name]), bound=bound)

    def _run(self, call: Call, steps: int, bound: int = 0, short: int = 1) -> SafetyRun:
        return SafetyRun(
            self._state, call, self._plan(call, steps, bound), self._solver.limited(_SIDE_WORK), short
        )

    def _ask(self, formula: Bool, solver: Solver) -> Status:
        answer = solver.check(query(formula))
        if answer.status is Status.UNKNOWN and not self._best.bounds:
            self._best = Safety(Safe.UNKNOWN, reason=answer.reason)
        return answer.status

    def _by_induction(self) -> Safety | None:
        if "recurselimit" in self._graph.uses(self._call.name):  # whether a call fails depends on its depth
            return None
        for short in (1, MOST_UNROLLED):
            if short == 1 or any(most <= short for most in self._loops):
                run = self._run(self._call, _STEPS, short=short)
                self._loops = run.longest_loops
                status = self._ask(ops.or_(run.alarm, run.unexplored), self._solver)
                if status is Status.UNSAT and all(self._lemmas(run, short)):
                    return Safety(Safe.PROVED)
                if status is Status.SAT and (found := self._from_model(run.alarm, run, self._solver)):
                    return found
        return None

    def _lemmas(self, run: SafetyRun, short: int) -> Iterator[bool]:
        """Whether each recursive function that a run relied on is safe, whatever it is given."""
        calls = list(dict.fromkeys([self._call, *run.relied_on]))
        for position, call in enumerate(calls):
            if position:
                run = self._run(call, _STEPS, short=short)
                calls += [each for each in run.relied_on if each not in calls]
                status = _Proof._ask(self, ops.or_(run.alarm, run.unexplored), self._solver)
                yield status is Status.UNSAT and len(calls) <= _MOST_LEMMAS

    def _at_random(self) -> Safety | None:
        budget = Budget(_STEPS, _STEPS // 20)
        tries = (self._refuted(inputs, budget) for inputs in self._space.at_random(_RANDOM_TRIES, budget))
        return next(filter(None, tries), None)

    def _by_summaries(self) -> Safety | None:
        """They know what a `for` has searched or filled, but take no integer that has no bound."""
        revisions, call = self._state.revisions, self._call
        reached = (d for n in self._graph.below([call.name]) for d in revisions.specs[0].declarations[n])
        only_for = all(each.words.isdisjoint(("while", "repeat")) for each in reached)
        if not self._loops or not only_for or call.function.old.half == "setter":
            return None
        prover = Prover(self._solver)
        run, layouts = _Counted(prover, Choices()), revisions.signature(call.function, call.widths).arguments
        with suppress(Unsupported, AslError, OutOfWork, GivenUp), self._solver.budget(self._solver.most_work):
            used = sorted(self._graph.uses(call.name) & self._graph.variables)
            types = [*(self._state.layout(name).type for name in used), *(each.type for each in layouts)]
            given = list(map(free, [*used, *(f"argument {n}" for n in range(len(layouts)))], types))
            prover.assume(ops.and_(*map(well_typed, given, types)))
            state, arguments = dict(zip(used, given, strict=False)), given[len(used) :]
            try:
                Executor(revisions.specs[Side.OLD]).call(run, state, call.name, arguments, widths=call.widths)
                if not prover.bounds and prover.refute(run.failed).status is Status.UNSAT:
                    return Safety(Safe.PROVED)
            except Undecided as error:
                if isinstance(error, NoAnswer | Disagreement):
                    raise
        return None

    def _within_bounds(self) -> Safety | None:
        for bound, steps in _BOUNDS.items():
            solver = self._solver.limited(_SIDE_WORK) if self._best.bounds else self._solver
            run = self._run(self._call, steps, bound)
            within = ops.not_(run.unexplored)
            status = self._ask(ops.and_(run.alarm, within), solver)
            if status is Status.SAT:  # so a smaller bound's proof would hide a failure that may be real
                self._best = Safety(Safe.UNKNOWN, reason="the solver's counterexample did not replay")
                return self._from_model(ops.and_(run.alarm, within), run, solver)
            if status is Status.UNKNOWN:
                break
            if self._ask(run.unexplored, solver) is Status.UNSAT:
                return Safety(Safe.PROVED)
            if self._ask(within, solver) is Status.SAT:  # else the bound leaves nothing to speak of
                places = (f"not for {why} in {s.function} ({s.file}:{s.line})" for s, why in run.cut_short)
                self._best = Safety(Safe.PROVED, list(dict.fromkeys(places)))
        return None

    def _from_model(self, formula: Bool, run: SafetyRun, solver: Solver) -> Safety | None:
        inputs = self._space.satisfying(formula, solver, run.chosen)
        return inputs and self._refuted(inputs, Budget(MOST_STEPS, MOST_STEPS))

    def _refuted(self, inputs: Inputs, budget: Budget) -> Safety | None:
        def failing(inputs: Inputs, budget: Budget) -> Ending | None:
            ending = replay(self._state.revisions, Side.OLD, self._call, inputs, budget)
            return ending if ending and (ending.failure or ending.exception) and self._has(inputs) else None

        if not failing(inputs, budget):
            return None
        effort = Budget(10 * STEPS_TO_SIMPLIFY, STEPS_TO_SIMPLIFY)
        inputs = self._space.simplified(inputs, lambda each: failing(each, effort) is not None, effort)
        ending = failing(inputs, Budget(MOST_STEPS, MOST_STEPS))
        assert ending
        site = ending.failure.site if ending.failure else ending.thrown_at
        reason = ending.failure.reason if ending.failure else f"uncaught exception {ending.exception}"
        return Safety(Safe.REFUTED, [], reason, site, Failing(self._call, inputs, ending))


class _ProofOfCase(_Proof):
    """Most cases are safe whatever the arguments. The selector is large, so it is only added where needed."""

    def __init__(
        self,
        state: State,
        call: Call,
        solver: Solver,
        case: Case,
        left_out: str | None,
        hints: Sequence[Routine],
    ) -> None:
        super().__init__(state, call, solver)
        self._left_out, self._leaves_out, self._hints = left_out, False, hints
        self._case, self._result = case, case.results[Side.OLD]
        (selector,) = filter(None, set(state.revisions.functions(case.selector).values()))
        self._selector: Function = selector

    def _methods(self) -> Sequence[Callable[[], Safety | None]]:
        return self._by_induction, self._within_bounds

    def decide(self) -> Safety:
        found = super().decide()
        if found.verdict is Safe.PROVED and self._leaves_out:
            found.bounds.append(f"not where it gets to {self._left_out}")
        return found

    def _run(self, call: Call, steps: int, bound: int = 0, short: int = 1) -> SafetyRun:
        plan, solver = self._plan(call, steps, bound), self._solver.limited(_SIDE_WORK)
        case = self._case if call == self._call else None  # a lemma is for all arguments
        run = SafetyRun(self._state, call, plan, solver, short, case, self._left_out, self._hints)
        self._leaves_out |= solver.check(query(run.leaves_out)).status is not Status.UNSAT
        return run

    def _selected(self, arguments: list[Value]) -> Bool:
        given = tuple(arguments[: len(self._selector.old.names)])
        return ops.eq(_selection(self._state, self._selector, given), self._result)

    def _among_these(self, formula: Bool) -> Bool:
        layouts = self._state.revisions.signature(self._call.function, ()).arguments
        return ops.and_(
            formula, self._selected([each.free(f"argument {n}") for n, each in enumerate(layouts)])
        )

    def _has(self, inputs: Inputs) -> bool:
        return self._selected(inputs.arguments) is True

    def _ask(self, formula: Bool, solver: Solver) -> Status:
        status = super()._ask(formula, solver)
        return super()._ask(self._among_these(formula), solver) if status is Status.SAT else status

    def _from_model(self, formula: Bool, run: SafetyRun, solver: Solver) -> Safety | None:
        return super()._from_model(self._among_these(formula), run, solver)


@lru_cache(maxsize=64)
def _selection(state: State, selector: Function, arguments: tuple[Value, ...]) -> Value:
    return selection(state, selector, Side.OLD, list(arguments))[0]
