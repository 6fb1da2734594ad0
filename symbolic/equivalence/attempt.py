"""One try at proving that a call behaves alike in two revisions, and where to look closer if it fails."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from symbolic.asl.machine import Globals, Outcome
from symbolic.equivalence.abstract_run import AbstractRun, Call, GivenUp, Plan, Selected, State
from symbolic.equivalence.cases import Case
from symbolic.equivalence.handles import without_arrays
from symbolic.equivalence.iterations import Iteration, Loops
from symbolic.equivalence.layouts import FLAG
from symbolic.equivalence.loop_matching import Rules
from symbolic.equivalence.reals import as_unknown_functions
from symbolic.equivalence.revisions import Side
from symbolic.solving import grounding
from symbolic.solving.answers import Answer, Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, Value, substitute, subterms

_MOST_SPLITS = 3


class MetChange(Exception):
    """A glance came to code that differs, so both revisions must be run."""


class _Ending(NamedTuple):
    condition: Bool
    exception: Value  # its type, or None for a return
    value: Value
    globals: Globals


def query(formula: Bool) -> Bool:
    """An equivalent formula for a solver.

    Where one revision has a special case that the other lacks, the two are often the very same terms outside
    that case. A solver would not see that behind a multiplier, so the choices nearest the top are tried here.
    """
    formula = grounding.propagate(without_arrays(formula))
    for condition, truth in product(islice(_choices(formula), _MOST_SPLITS), (True, False)):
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


class Attempt:
    @as_unknown_functions()
    def __init__(
        self,
        state: State,
        call: Call,
        plan: Plan,
        is_same: Callable[[Call], bool],
        solver: Solver,
        case: Case | None = None,
    ) -> None:
        self._state, self._call, self._plan, self.solver = state, call, plan, solver
        self._signature = state.revisions.signature(call.function, call.widths)
        if not plan.bound and not state.revisions.limits_recursion_alike(call.function):
            raise GivenUp("its recursion limit changed")
        self.arguments = [
            layout.free(f"argument {position}") if constant is None else constant
            for position, (layout, constant) in enumerate(
                zip(self._signature.arguments, call.constants, strict=True)
            )
        ]
        self.runs: list[AbstractRun] = []
        self._loops: list[Loops] = []
        old = self._run(Side.OLD, is_same, case)
        # The same text runs in the same way until it makes a call that is in doubt.
        alike = not self.runs[0].met_change and state.revisions.compiles_alike(call.name)
        differ: Bool = False
        if not alike or plan.bound or (case and case.results[0] != case.results[1]):
            if plan.glances:
                raise MetChange
            differ = self._differ(old, self._run(Side.NEW, is_same, case))
        doubted = ops.or_(*(doubt.condition for run in self.runs for doubt in run.doubts))
        self.formula = ops.or_(differ, doubted)
        """Holds of every input on which the revisions may part."""
        self.beyond_doubt = ops.and_(differ, ops.not_(doubted))

    def ask(self, formula: Bool, wanted: Sequence[Value] = ()) -> Answer:
        return self.solver.check(query(formula), wanted)

    def _run(self, side: Side, is_same: Callable[[Call], bool], case: Case | None) -> Outcome:
        run = AbstractRun(self._state, side, self._plan, is_same)
        self.runs.append(run)
        self.rules = Rules(run, self.solver, self._is_impossible)
        self._loops.append(Loops(run, self._loops[0] if side else None, self._is_impossible, self.rules.all))

        if case:
            run.selected = Selected(case.selector, self.arguments, case.results[side], case.through)
        return run.start(self._call.function[side], self._call.widths, self.arguments)

    def _is_impossible(self, condition: Bool) -> bool:
        return self.ask(condition).status is Status.UNSAT

    def _differ(self, old: Outcome, new: Outcome) -> Bool:
        """Once a run has failed its state means nothing, and one failure is as good as another."""
        failed = [run.failed for run in self.runs]
        unequal = (
            ops.and_(a.condition, b.condition, self._unequal(a, b))
            for a in _endings(old)
            for b in _endings(new)
        )
        return ops.or_(FLAG.unequal(failed[0], failed[1]), ops.and_(ops.not_(failed[0]), ops.or_(*unequal)))

    def _unequal(self, a: _Ending, b: _Ending) -> Bool:
        if (a.exception and a.exception.name) != (b.exception and b.exception.name):
            return True
        layout = (
            self._state.revisions.layout(a.exception, b.exception) if a.exception else self._signature.result
        )
        written = sorted({*a.globals, *b.globals})
        return ops.or_(
            layout.unequal(a.value, b.value) if layout else False,
            *(self._state.layout(name).unequal(a.globals[name], b.globals[name]) for name in written),
        )

    @property
    def lone_loops(self) -> list[Iteration]:
        loops = [each for side in self._loops for each in side.walk()] if len(self.runs) > 1 else []
        pairs = (loop for each in loops if each.counterpart for loop in (each, each.counterpart))
        matched = {id(inner) for loop in pairs for inner in loop.walk()}
        return [each for each in loops if id(each) not in matched]

    def refine(self) -> bool:
        """Change the plan to look closer, where that is most likely to help. False if nothing is left."""
        plan, graph = self._plan, self._state.revisions.graph
        doubts = [doubt for run in self.runs for doubt in run.doubts if doubt.function not in plan.closed]
        if not plan.follows_changes and any(doubt.call for doubt in doubts):
            plan.follows_changes = True
            return True
        if self.rules.are_stuck:
            return False
        lone = self.lone_loops
        bodies = [part for each in lone for part in each.terms]
        used = set(subterms([self.formula, *bodies]))
        calls: list[Mapping[Value, str]] = [
            {h: n for h, n in run.opaque.items() if h in used} for run in self.runs
        ]
        counts = [Counter(each.values()) for each in calls]
        names = {name for count in counts for name in count}
        lopsided = {name for name in names if counts[0][name] != counts[-1][name]}
        unshared = {calls[side][h] for side in (0, -1) for h in calls[side].keys() - calls[~side].keys()}
        if plan.opens_guards and lone:
            # A guard far above may keep the inputs away on which two loops part.
            one_sided = {name for name in names if not (counts[0][name] and counts[-1][name])}
            plan.opens_guards, plan.keeps_fields = False, True
            plan.opened |= (one_sided | self._tests_below(names, one_sided)) - plan.closed
            return True
        steps = [
            (lopsided | {doubt.function for doubt in doubts if not doubt.call}, set()),
            (
                {name for name in names if not graph.writes(name)},
                {e.function for e in lone if e.short},
            ),
            (unshared, set()),
            (names, {each.function for each in self._loops[0].walk() if each.short and each.handle in used}),
        ]
        for opened, unrolled in steps:
            opened, unrolled = opened - plan.opened - plan.closed, unrolled - plan.unrolled - plan.closed
            if opened or unrolled:
                plan.opened |= opened
                plan.unrolled |= unrolled
                return True
        return False

    def _tests_below(self, called: set[str], opened: set[str]) -> set[str]:
        """The Boolean functions among those called, and all that these and the opened ones ask in turn."""
        revisions, found = self._state.revisions, set[str]()
        pending = called.union(*(revisions.graph.mentions[name] for name in opened))
        while pending := {name for name in pending - found if revisions.is_test(name)}:
            found |= pending
            pending = set().union(*(revisions.graph.mentions[name] for name in pending))
        return found


def _endings(outcome: Outcome) -> Iterator[_Ending]:
    rest: Bool = True
    for escape in outcome.escapes:
        assert escape.thrown
        yield _Ending(ops.and_(rest, escape.condition), escape.thrown.exception, escape.value, escape.globals)
        rest = ops.and_(rest, ops.not_(escape.condition))
    if outcome.through:
        yield _Ending(rest, None, *outcome.through[:2])
