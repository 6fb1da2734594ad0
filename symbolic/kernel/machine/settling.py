"""Loops whose body does not depend on the iteration, such as those of a restartable command.

Once an iteration of such a loop changes nothing, no later one does. So the loop ends as its last *active*
iteration does. What only that iteration can change, as a trap does, still has its first value when it starts.
"""

from __future__ import annotations

from typing import Any

from symbolic.asl.loops import Loop
from symbolic.asl.machine import Machine
from symbolic.kernel.loops.loop_body import Body, Held, Place, free_scalar
from symbolic.kernel.runs.abstract_run import AbstractRun
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.handles import without_arrays
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, support


class SettlingLoop:
    def __init__(self, run: AbstractRun, m: Machine, loop: Loop, serial: int) -> None:
        """The loop must have a constant number of iterations, at least one. This leaves `m` to be reset."""
        self._run, self._m, self._serial = run, m, serial
        self._body = body = Body(run, m, loop, loop.times, serial)
        varying: dict[Any, None] = {}
        while True:  # havoc more of the state each time, until the body changes nothing else
            run.step()
            self._places = body.places(varying)
            start = self._havocked(self._places)
            after, stops, fails = body.run(start)
            if not (changed := body.changes(start, after).keys() - varying.keys()):
                break
            varying.update(dict.fromkeys(sorted(changed, key=repr)))
        ending = [fails, *(body.scalar(after, each) for each in self._places)]
        self.settles = stops is False and not support(ending) & body.number.support
        """If not, nothing else here applies."""

    def _havocked(self, places: list[Place]) -> Held:
        return self._body.with_scalars(
            {p: free_scalar(f"loop {self._serial} {p[:3]}", p.slot) for p in places}
        )

    def _differs(self, a: Held, b: Held, place: Place) -> Bool:
        return ops.not_(ops.eq(self._body.scalar(a, place), self._body.scalar(b, place)))

    def _is_active(self, start: Held) -> Bool:
        after, _, fails = self._body.run(start)
        return ops.or_(fails, *(self._differs(start, after, each) for each in self._places))

    def _iteration(self, start: Held) -> Held:
        after = self._body.run(start)[0]
        for failure in self._body.failures:
            self._run.check(ops.not_(failure.condition), failure.site)
        return after

    def as_its_last_iteration(self, solver: Solver) -> Any:
        """It havocs only the places that an iteration may change although another active one follows."""
        body, loose = self._body, list[Place]()
        while True:
            start = self._havocked(loose)
            after, _, fails = body.run(start)
            goes_on = ops.and_(ops.not_(fails), self._is_active(after))
            changes = {
                p: without_arrays(self._differs(start, after, p)) for p in self._places if p not in loose
            }
            answer = solver.check(query(ops.and_(goes_on, ops.or_(*changes.values()))), changes.values())
            shown = [p for p, c in changes.items() if (answer.values.get(c) if type(c) is Term else c)]
            more = [] if answer.status is Status.UNSAT else shown or list(changes)
            if not more:
                return self._m.resume(body.outcome(self._iteration(start)))
            loose += more

    def cut_short(self, iterations: int) -> Any:
        """It says nothing of the inputs for which more iterations are active."""
        state, site = self._body.entry, self._body.loop.site
        for _ in range(iterations):
            state = self._iteration(state)
        self._run.doubt(self._is_active(state), site.function)
        self._run.cut_short.append((site, f"more than {iterations} steps of the loop"))
        return self._m.resume(self._body.outcome(state))
