"""One attempt to prove that a call behaves alike in two revisions: both runs, and when they may differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from symbolic.asl.machine import Completion, Globals
from symbolic.asl.program import Program
from symbolic.asl.routines import Routine
from symbolic.effort import MOST_CONDITIONS_TRIED, SMALL_RUN_STEPS, VACUITY_BOUND
from symbolic.kernel.changes import Change
from symbolic.kernel.loops.iterations import Loops
from symbolic.kernel.loops.loop_matching import Rules
from symbolic.kernel.loops.slicing import Slices
from symbolic.kernel.loops.unrolling import unrolled
from symbolic.kernel.runs.abstract_run import (
    AbstractRun,
    AlignedState,
    Call,
    GivenUp,
    Guard,
    RunPlan,
    Selected,
)
from symbolic.kernel.runs.alignment import Alignment, Side
from symbolic.kernel.runs.cases import SelectorCase
from symbolic.kernel.runs.handles import without_arrays
from symbolic.kernel.runs.layouts import FLAG
from symbolic.kernel.runs.reals import uninterpreted_reals
from symbolic.solving import grounding
from symbolic.solving.answers import Answer, Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, Unsupported, Value, substitute


class MetChange(Exception):
    """A run with `Plan.glances` met code that differs, so a real comparison is needed."""


CONDITION = "IntendedCondition"
OUTCOME, SPEC_ERROR = "outcome", "spec_error"  # places: what the call gives or throws, and whether it fails


class Intent(NamedTuple):
    """Differences that a proof leaves aside."""

    when: str | None = None
    """The text of the function CONDITION, which takes the call's arguments and runs on the old revision.

    The proof says nothing of an input for which that gives TRUE.
    """
    changes_only: tuple[str, ...] = ()
    """Nor does it say anything of these places, or of their fields."""


def is_spared(place: str, places: Iterable[str]) -> bool:
    return any(f"{place}.".startswith(f"{each}.") for each in places)


@lru_cache(maxsize=8)
def condition_of(revisions: Alignment, text: str) -> Routine:
    old = revisions.programs[Side.OLD]
    spec = old.spec.with_source("<when>", text)
    if [each.name for each in spec.declared_in("<when>")] != [
        CONDITION
    ] or CONDITION in old.spec.declarations:
        raise Unsupported(f"a condition must be the one function {CONDITION}")
    return Program(spec, old).routines(CONDITION)[0]


def unequal_places(state: AlignedState, a: Globals, b: Globals) -> dict[str, Bool]:
    """When each global differs. A record has an entry for each of its fields."""
    found: dict[str, Bool] = {}
    for name in sorted({*a, *b}):
        layout = state.layout(name)
        pairs = () if a[name] is b[name] else zip(*map(layout.scalars, (a[name], b[name])), strict=True)
        for (path, slot), pair in zip(layout.slots, pairs, strict=False):
            place = f"{name}.{path[0]}" if path and isinstance(path[0], str) else name
            found[place] = ops.or_(found.get(place, False), slot.unequal(*pair))
    return found


class _Ending(NamedTuple):
    condition: Bool
    exception: Value  # its type, or None for a return
    value: Value
    globals: Globals


def query(formula: Bool) -> Bool:
    """The formula as a solver takes it: simplified, and with handles in place of its arrays.

    Where one revision has a special case that the other lacks, the two are often the very same terms outside
    that case. A solver would not see that behind a multiplier, so the topmost `ite` conditions are tried
    here.
    """
    formula = grounding.propagate(without_arrays(formula))
    for condition, truth in product(islice(_choices(formula), MOST_CONDITIONS_TRIED), (True, False)):
        if substitute(formula, {condition: truth}) is False:
            return grounding.propagate(ops.and_(formula, ops.eq(condition, not truth)))
    return formula


def _choices(formula: Bool) -> Iterator[Term[bool]]:
    """The conditions of its `ite`s, from the top down."""
    level, seen = [formula], set[Term]()
    while level := [each for each in dict.fromkeys(level) if type(each) is Term and each not in seen]:
        seen.update(level)
        yield from dict.fromkeys(term.args[0] for term in level if term.op == "ite")
        level = [argument for term in level for argument in term.args if type(argument) is Term]


class ProofAttempt:
    @uninterpreted_reals()
    def __init__(
        self,
        state: AlignedState,
        call: Call,
        plan: RunPlan,
        is_same: Callable[[Call], bool | Guard],
        solver: Solver,
        case: SelectorCase | None = None,
        only: Change | None = None,
        intent: Intent | None = None,
    ) -> None:
        self._state, self._call, self.plan, self.solver = state, call, plan, solver
        self._signature = state.revisions.signature(call.function, call.widths)
        if not plan.bound and not state.revisions.limits_recursion_alike(call.function):
            raise GivenUp("its recursion limit changed")
        self.arguments = self._signature.free_arguments(call.constants)
        self.runs: list[AbstractRun] = []
        self.loops: list[Loops] = []
        self.places: dict[str, Bool] = {}
        """When each place differs."""
        self.spared = intent.changes_only if intent else ()
        self.condition_calls: Iterable[str] = ()
        """The functions that the intent's condition leaves uninterpreted."""
        self._outside = self._is_false(intent.when, is_same) if intent and intent.when else True
        old = self._run(Side.OLD, is_same, case)
        # The same text runs in the same way until it makes a call that is in doubt.
        alike = not self.runs[0].met_change and state.revisions.compiles_alike(call.name)
        differ: Bool = False
        if not alike or plan.bound or (case and case.results[0] != case.results[1]):
            if plan.glances:
                raise MetChange
            differ = self._differ(old, self._run(Side.NEW, is_same, case), only)
        doubted = ops.or_(*(doubt.condition for run in self.runs for doubt in run.doubts))
        facts = (each for run in self.runs for each in run.facts)
        self.formula = ops.and_(self._outside, *facts, ops.or_(differ, doubted))
        """Holds of every input on which the revisions may differ, or of which a run says nothing."""
        self.beyond_doubt = ops.and_(self._outside, differ, ops.not_(doubted))

    def ask(self, formula: Bool, wanted: Sequence[Value] = ()) -> Answer:
        return self.solver.check(query(formula), wanted)

    def always_fails(self, solver: Solver) -> bool:
        """Whether the revisions were compared, and the solver shows that no input gets through the old."""
        return len(self.runs) > 1 and _never_completes(self.runs[0], solver)

    def _is_false(self, when: str, is_same: Callable[[Call], bool | Guard]) -> Bool:
        """The inputs on which a condition is not known to give TRUE."""
        run = AbstractRun(self._state, Side.OLD, self.plan, is_same)
        Loops(run, None, self._is_impossible, [])
        outcome = run.start(condition_of(self._state.revisions, when), (), self.arguments)
        self.condition_calls = run.opaque.values()
        if run.doubts or outcome.escapes or not outcome.through:
            return True
        return ops.or_(run.failed, ops.not_(outcome.through[0]))

    def _run(
        self, side: Side, is_same: Callable[[Call], bool | Guard], case: SelectorCase | None
    ) -> Completion:
        run = AbstractRun(self._state, side, self.plan, is_same)
        run.path = self._outside
        self.runs.append(run)
        self.rules = Rules(run, self.solver, self._is_impossible)
        old, sliced = self.loops[0] if side else None, Slices().of if self.plan.slices else None
        self.loops.append(Loops(run, old, self._is_impossible, self.rules.all, sliced))
        if case:
            run.selected = Selected(
                case.selector, self.arguments, case.results[side], case.through, case.is_plain
            )
        return run.start(self._call.function[side], self._call.widths, self.arguments)

    def _is_impossible(self, condition: Bool) -> bool:
        return self.ask(condition).status is Status.UNSAT

    def _differ(self, old: Completion, new: Completion, only: Change | None) -> Bool:
        """When the runs differ. The state after a failure is ignored, and all failures count as equal."""
        failed = [run.failed for run in self.runs]
        for a, b in product(_endings(old), _endings(new)):
            for place, differs in self._unequal(a, b).items():
                ends = ops.and_(a.condition, b.condition, differs)
                self.places[place] = ops.or_(self.places.get(place, False), ends)
        unequal = ops.or_(*(each for place, each in self.places.items() if not is_spared(place, self.spared)))
        completes = ops.and_(*map(ops.not_, failed))
        self.places = {place: ops.and_(completes, each) for place, each in self.places.items()}
        self.places[SPEC_ERROR] = FLAG.unequal(failed[0], failed[1])
        if only is Change.RESULT or SPEC_ERROR in self.spared:
            return ops.and_(completes, unequal)
        if only is None:
            return ops.or_(self.places[SPEC_ERROR], ops.and_(ops.not_(failed[0]), unequal))
        return ops.and_(FLAG.unequal(failed[0], failed[1]), failed[only is Change.INTRODUCED])

    def _unequal(self, a: _Ending, b: _Ending) -> dict[str, Bool]:
        places = unequal_places(self._state, a.globals, b.globals)
        if (a.exception and a.exception.name) != (b.exception and b.exception.name):
            return places | {OUTCOME: True}
        layout = (
            self._state.revisions.layout(a.exception, b.exception) if a.exception else self._signature.result
        )
        return {OUTCOME: layout.unequal(a.value, b.value) if layout else False} | places


def _endings(outcome: Completion) -> Iterator[_Ending]:
    rest: Bool = True
    for escape in outcome.escapes:
        assert escape.thrown
        yield _Ending(ops.and_(rest, escape.condition), escape.thrown.exception, escape.value, escape.globals)
        rest = ops.and_(rest, ops.not_(escape.condition))
    if outcome.through:
        yield _Ending(rest, None, *outcome.through[:2])


@uninterpreted_reals()
def always_fails(state: AlignedState, call: Call, solver: Solver) -> bool:
    """Whether the solver shows that both revisions fail on every input, with every call entered."""
    arguments = state.revisions.signature(call.function, call.widths).free_arguments()

    def fails(side: Side) -> bool:
        run = AbstractRun(state, side, RunPlan(SMALL_RUN_STEPS, bound=VACUITY_BOUND), lambda _: False)
        run.machine.on_loop = lambda m, loop, _: unrolled(run, m, loop, run.plan.bound)
        run.start(call.function[side], call.widths, arguments)
        return _never_completes(run, solver)

    return all(map(fails, Side))


def _never_completes(run: AbstractRun, solver: Solver) -> bool:
    may_complete = ops.or_(ops.not_(run.failed), *(doubt.condition for doubt in run.doubts))
    return may_complete is not True and solver.check(query(may_complete)).status is Status.UNSAT
