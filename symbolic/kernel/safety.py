"""The rules that prove that a function cannot fail, from any arguments and any globals of their types."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.routines import Routine
from symbolic.asl.typed_values import free, well_typed
from symbolic.effort import MOST_RECURSIVE_LEMMAS, SAFETY_STEPS, SIDE_WORK
from symbolic.kernel.proof import Bound, Proof, conclude
from symbolic.kernel.runs.abstract_run import AlignedState, Call, GivenUp, RunPlan
from symbolic.kernel.runs.alignment import Alignment, FunctionPair, Side
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.cases import CaseSplit, SelectorCase, selection
from symbolic.kernel.runs.safety_run import SafetyRun
from symbolic.kernel.runs.widths import widths_of
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.answers import Answer, Disagreement, NoAnswer, OutOfWork, Status, Undecided
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Unsupported, Value

_MOST_NAMED = 8  # globals in one premise


@dataclass(frozen=True)
class NeverFails:
    """The statement that a call, or all that a name stands for, cannot fail."""

    subject: Call | str
    case: SelectorCase | None = None


class Safety:
    """The rules for one call. `state` aligns a program with itself.

    With a `case`, they speak only of the calls for which its selector gives its result. If some of those may
    get to the function `left_out`, a proof stops there and has that as a bound. The `hints` are Boolean
    functions of the globals, to try as invariants of each loop.
    """

    def __init__(
        self,
        state: AlignedState,
        call: Call,
        case: SelectorCase | None = None,
        left_out: str | None = None,
        hints: Sequence[Routine] = (),
    ) -> None:
        self.state, self.call, self.case, self._left_out, self._hints = state, call, case, left_out, hints
        self._graph, self._leaves_out = state.revisions.graph, False

    def by_induction(self, solver: Solver, short: int) -> tuple[Proof | None, SafetyRun, Answer]:
        """Loops of at most `short` iterations are unrolled, and each other one stands as its last iteration.

        A recursive call is taken not to fail, and its function is then proved for all inputs.
        """
        run = self._run(self.call, solver, SAFETY_STEPS, short=short)
        answer = self._ask(ops.or_(run.alarm, run.unexplored), solver)
        has_limit = "recurselimit" in self._graph.uses(self.call.name)  # then failing depends on the depth
        holds = answer.status is Status.UNSAT and not has_limit and all(self._lemmas(run, solver, short))
        return self._conclude() if holds else None, run, answer

    def _lemmas(self, run: SafetyRun, solver: Solver, short: int) -> Iterator[bool]:
        calls = list(dict.fromkeys([*[self.call] * (self.case is None), *run.relied_on]))
        for call in (each for each in calls if each != self.call or self.case):
            run = self._run(call, solver, SAFETY_STEPS, short=short, whole=True)
            calls += [each for each in run.relied_on if each not in calls]
            answer = solver.check(query(ops.or_(run.alarm, run.unexplored)))
            yield answer.status is Status.UNSAT and len(calls) <= MOST_RECURSIVE_LEMMAS

    def by_summaries(self, solver: Solver) -> Proof | None:
        """Uses loop summaries, which know what a `for` has searched or filled, but need bounded integers."""
        revisions, call, prover = self.state.revisions, self.call, Prover(solver)
        run, layouts = _Counted(prover, Choices()), revisions.signature(call.function, call.widths).arguments
        with suppress(Unsupported, AslError, OutOfWork, GivenUp), solver.budget(solver.most_work):
            used = sorted(self._graph.uses(call.name) & self._graph.variables)
            types = [*(self.state.layout(name).type for name in used), *(each.type for each in layouts)]
            given = list(map(free, [*used, *(f"argument {n}" for n in range(len(layouts)))], types))
            prover.assume(ops.and_(*map(well_typed, given, types)))
            state, arguments = dict(zip(used, given, strict=False)), given[len(used) :]
            try:
                Executor(revisions.specs[Side.OLD]).call(run, state, call.name, arguments, widths=call.widths)
                if not prover.bounds and prover.refute(run.failed).status is Status.UNSAT:
                    return self._conclude()
            except Undecided as error:
                if isinstance(error, NoAnswer | Disagreement):
                    raise
        return None

    def by_unrolling(self, solver: Solver, bound: int, steps: int) -> tuple[Proof | None, SafetyRun, Answer]:
        """Unrolls loops and recursion up to `bound`, which then bounds the proof.

        Some input must lie within it.
        """
        run = self._run(self.call, solver, steps, bound)
        answer = self._ask(ops.and_(run.alarm, ops.not_(run.unexplored)), solver)
        if answer.status is not Status.UNSAT:
            return None, run, answer
        if self._ask(run.unexplored, solver).status is Status.UNSAT:
            return self._conclude(), run, answer
        places = [f"not for {why} in {s.function} ({s.file}:{s.line})" for s, why in run.cut_short]
        says_something = self._ask(ops.not_(run.unexplored), solver).status is Status.SAT
        return self._conclude(places) if says_something and places else None, run, answer

    def _conclude(self, bounds: Sequence[str] = ()) -> Proof:
        bounds = [*bounds, *[f"not where it gets to {self._left_out}"] * self._leaves_out]
        return conclude(NeverFails(self.call, self.case), bounds=map(Bound, bounds), reads=[self.call.name])

    def _run(
        self, call: Call, solver: Solver, steps: int, bound: int = 0, short: int = 1, whole: bool = False
    ) -> SafetyRun:
        plan, solver = (
            RunPlan(steps, opened=self._graph.below([call.name]), bound=bound),
            solver.limited(SIDE_WORK),
        )
        case = None if whole else self.case
        run = SafetyRun(self.state, call, plan, solver, short, case, self._left_out, self._hints)
        self._leaves_out |= solver.check(query(run.leaves_out)).status is not Status.UNSAT
        return run

    def _ask(self, formula: Bool, solver: Solver) -> Answer:
        """Most cases are safe whatever the arguments. A selector is large, so it is added only if needed."""
        answer = solver.check(query(formula))
        again = self.case and answer.status is Status.SAT
        return solver.check(query(self.in_the_case(formula))) if again else answer

    def in_the_case(self, formula: Bool, arguments: Sequence[Value] = ()) -> Bool:
        """The formula, and that these arguments, or the free ones, belong to the case."""
        if not self.case:
            return formula
        selector = self.state.revisions.only_function(self.case.selector)
        given = arguments or self.state.revisions.signature(self.call.function, ()).free_arguments()
        selected = _selection(self.state, selector, tuple(given[: len(selector.old.names)]))
        return ops.and_(formula, ops.eq(selected, self.case.results[Side.OLD]))


def at_every_width(
    revisions: Alignment, routine: Routine, lemma: Callable[[Call], Proof | None]
) -> Proof | None:
    """Joins a proof for each width. If there are too many widths, those that were tried become a bound."""
    widths = widths_of(revisions.programs[Side.OLD], routine)
    calls = [Call.any(FunctionPair(routine, routine), each) for each in widths.tried]
    tried = ", ".join(str(each if len(each) != 1 else each[0]) for each in sorted(widths.tried))
    bounds = [Bound(f"only for {', '.join(routine.widths)} among {tried}")] * (not widths.complete)
    offered = [(NeverFails(each), lemma(each)) for each in calls]
    return _together(routine.name, offered, premises_of(revisions, routine.name), bounds)


def in_every_case(
    name: str, call: Call, split: CaseSplit, through: str, lemma: Callable[[SelectorCase], Proof | None]
) -> Proof | None:
    """Joins a proof for each case of an instruction. `through` is the dispatcher, which the call wraps."""
    cases = [each._replace(through=each.through | {through}) for each in split.of(name)]
    return _together(name, [(NeverFails(call, each), lemma(each)) for each in cases], (), ())


def by_one_run(revisions: Alignment, name: str) -> Proof | None:
    """Proves it from the globals' first values, if that run is deterministic.

    Raises SpecError if it fails.
    """
    graph = revisions.graph
    if "ARBITRARY" in graph.uses(name) or any(map(graph.may_vary, graph.uses(name) & graph.variables)):
        return None
    Executor(revisions.specs[Side.OLD]).call(Run(), {}, name)
    return conclude(NeverFails(name), reads=[name])


def premises_of(revisions: Alignment, name: str) -> list[str]:
    graph = revisions.graph
    said = {
        "globals are free: they may start with any value of their types, reachable or not": graph.variables,
        "a `config` has the value that it is declared with": graph.configs,
    }
    reached = {text: sorted(graph.below([name]) & names) for text, names in said.items()}
    return [f"{text}: {_listed(names)}" for text, names in reached.items() if names]


def _together(
    name: str,
    offered: Sequence[tuple[NeverFails, Proof | None]],
    premises: Sequence[str],
    bounds: Sequence[Bound],
) -> Proof | None:
    proofs = [proof for statement, proof in offered if proof and proof.statement == statement]
    return conclude(NeverFails(name), proofs, premises, bounds) if len(proofs) == len(offered) > 0 else None


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


class _Counted(Run):
    """A run that gives up after so many decisions, as a long loop with no summary is unrolled to its end."""

    _decisions = 0

    def decide(self, condition: Bool) -> Bool:
        self._decisions += 1
        if self._decisions > SAFETY_STEPS:
            raise GivenUp
        return super().decide(condition)


@lru_cache(maxsize=64)
def _selection(state: AlignedState, selector: FunctionPair, arguments: tuple[Value, ...]) -> Value:
    return selection(state, selector, Side.OLD, list(arguments))[0]
