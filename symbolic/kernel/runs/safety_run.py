"""A symbolic run whose `alarm` is true of every input on which the function fails, and perhaps of others.

A loop is replaced by its last iteration, run from any state that keeps its invariant. That covers a failing
execution: the iteration that fails is its loop's last, and every earlier loop had a last one too. A recursive
call is assumed not to fail, which is induction on the depth of the first failure.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from symbolic.asl.loops import Loop
from symbolic.asl.machine import Dead, Globals, Locals, Machine
from symbolic.asl.routines import Routine
from symbolic.kernel.loops import invariants
from symbolic.kernel.loops.loop_body import Body, Held, free_scalar
from symbolic.kernel.loops.unrolling import unrolled
from symbolic.kernel.runs.abstract_run import AbstractRun, AlignedState, Call, RunPlan, Selected
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.cases import SelectorCase
from symbolic.kernel.runs.layouts import IntegerSlot
from symbolic.kernel.runs.reals import uninterpreted_reals
from symbolic.running.run import Failure, Site
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, Value, support

ASSUMED = Site("an assumption")  # a "failure" here only rules out values of a loop's free variables


def alarms_of(failures: Sequence[Failure]) -> list[Bool]:
    """For each failure, the inputs that get to it before they are ruled out."""
    possible: Bool = True
    alarms = []
    for failure in failures:
        if failure.site == ASSUMED:
            possible = ops.and_(possible, ops.not_(failure.condition))
        else:
            alarms.append(ops.and_(possible, failure.condition))
    return alarms


class SafetyRun(AbstractRun):
    @uninterpreted_reals()
    def __init__(
        self,
        state: AlignedState,
        call: Call,
        plan: RunPlan,
        solver: Solver,
        short: int = 1,
        case: SelectorCase | None = None,
        left_out: str | None = None,
        hints: Sequence[Routine] = (),
        guesses: bool = True,
        side: Side = Side.OLD,
    ) -> None:
        """A loop of at most `short` iterations is unrolled. With a bound in the plan, all are.

        The run says nothing of the inputs that get to a call of `left_out`. The `hints` are Boolean functions
        of the globals, to try as invariants of each loop. With `guesses`, other invariants are guessed too.
        """
        self._left_out, self._hints, self._guesses = left_out, hints, guesses
        self.leaves_out: Bool = False
        super().__init__(state, side, plan, lambda _: True)
        self._solver, self._short = solver, short
        self.machine.on_loop, self.machine.on_print = self._last_iteration, None
        self.machine.on_refuse = None  # ambiguous ASL is then unsupported, and is not left out as a bound
        self.chosen: list[tuple[Bool, Value]] = []
        self.relied_on: dict[Call, None] = {}  # recursive calls, which need a proof of their own
        self.longest_loops: set[int] = set()  # the most iterations of each that was not unrolled
        self._free: list[Term] = []
        self._serials = count()

        arguments = state.revisions.signature(call.function, call.widths).free_arguments(call.constants)
        if case:
            self.selected = Selected(case.selector, arguments, case.results[Side.OLD], case.through, True)
        self.outcome = outcome = self.start(call.function[side], call.widths, arguments)
        self.alarms = alarms_of(
            [*self.failures, *(Failure(Site(""), e.condition, True) for e in outcome.escapes)]
        )
        self.alarm = ops.or_(*self.alarms)
        self.unexplored = ops.or_(*(doubt.condition for doubt in self.doubts))
        """The inputs of which `alarm` says nothing."""

    def choose(self, base: Value, lo: int = 0, hi: int = 0) -> Value:
        self.chosen.append((self.reached, super().choose(base, lo, hi)))
        return self.chosen[-1][1]

    def _call(self, m: Machine, routine: Routine, variables: Locals, caller: Site) -> Value:
        if routine.name == self._left_out:
            self.leaves_out = ops.or_(self.leaves_out, self.reached)
            raise Dead
        return super()._call(m, routine, variables, caller)

    def _fails(self, call: Call, handle: Term) -> Bool:
        self.relied_on[Call.any(call.function, call.widths)] = None
        return False

    def _serial(self) -> int:
        """A number for the free variables of one loop, which no other loop of a query has."""
        return next(self._serials)

    def _holds(self, hint: Routine, state: Held) -> Bool:
        globals_ = state["global"]
        assert isinstance(globals_, Globals)
        self.machine.globals = globals_
        return self._is_true(lambda m: hint.enter(m, hint.bind((), []), hint.site))

    def _last_iteration(self, m: Machine, loop: Loop, _: Callable[[], Any]) -> Any:
        times, most = loop.times, loop.most
        if self.plan.bound or most <= self._short:
            return unrolled(self, m, loop, self.plan.bound or most)
        self.longest_loops.add(most)
        serial = self._serial()
        body = Body(self, m, loop, times, serial)
        varying: dict[Any, None] = {}
        while True:  # havoc more of the state each time, until the body changes nothing else
            self.step()
            places = body.places(varying)
            free = {place: free_scalar(f"loop {serial} {place[:3]}", place.slot) for place in places}
            start, known = body.with_scalars(free), len(self._free)
            after, stops, fails = body.run(start)
            if not (changed := body.changes(start, after).keys() - varying.keys()):
                break
            varying.update(dict.fromkeys(sorted(changed, key=repr)))
        first, last = ({free[p]: body.scalar(state, p) for p in places} for state in (body.entry, after))
        inner, own = support(self._free[known:]), [body.number, *free.values()]
        self._free += own

        # A loop with no count and no limit may run more often than `body.number` can hold. That then says
        # only whether the iteration is the first.
        counted = times is not None or loop.limit is not None
        integers = [
            (p.slot.value(free[p]), first[free[p]]) for p in places if isinstance(p.slot, IntegerSlot)
        ]
        candidates = [
            *invariants.guesses(integers, body.number if counted else None),
            *invariants.comparisons([stops, fails], support(own), inner | (0 if counted else own[0].support)),
        ]
        candidates += [ops.or_(ops.eq(body.number, 0), each) for each in candidates]
        ran = times is None or ops.lt(0, times)
        goes_on = ops.and_(ops.not_(fails), ops.not_(stops), times is None or ops.lt(body.number + 1, times))
        at_first = ops.implies(ops.eq(body.number, 0), ops.and_(*map(ops.eq, first, first.values())))
        invariant = invariants.invariant(
            self._solver,
            candidates if self._guesses else [],
            (ops.and_(self.reached, ran), first | {body.number: 0}),
            (ops.and_(self.reached, at_first, goes_on), last | {body.number: body.number + 1}),
        )
        written = {place.name for place in places if place.kind == "global"}
        for hint in (each for each in self._hints if written & self.revisions.graph.uses(each.name)):
            at_entry, before, afterwards = (self._holds(hint, each) for each in (body.entry, start, after))
            lost = ops.and_(at_first, invariant, before, goes_on, ops.not_(afterwards))
            denial = ops.and_(self.reached, ran, ops.or_(ops.not_(at_entry), lost))
            if self._solver.check(query(denial)).status is Status.UNSAT:
                invariant = ops.and_(invariant, before)
        with self.when(ran):
            self.check(ops.and_(at_first, invariant, body.runs), ASSUMED)
            for failure in body.failures:
                self.check(ops.not_(failure.condition), failure.site)
            self.check(ops.not_(goes_on), ASSUMED)
        ended = {place: ops.ite(ran, last[free[place]], first[free[place]]) for place in places}
        return m.resume(body.outcome(body.with_scalars(ended)))
