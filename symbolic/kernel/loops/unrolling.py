"""A loop run iteration by iteration, up to a bound. The inputs that go beyond it are left in doubt."""

from typing import Any

from symbolic.asl.loops import Loop
from symbolic.asl.machine import Machine
from symbolic.kernel.runs.abstract_run import AbstractRun
from symbolic.terms import ops
from symbolic.terms.dag import Bool


def unrolled(run: AbstractRun, m: Machine, loop: Loop, bound: int) -> Any:
    """Only an iteration that some inputs may not get to counts towards `bound`. All count as steps."""
    names, span = tuple(loop.scope.locals), loop.span

    def iterate(m: Machine, count: int, undecided: int, tested: bool) -> Any:
        parked = len(m.escapes)
        while True:
            run.step()
            if tested:
                going: Bool = True
            elif span:
                going = run.decide(ops.le(span.first + count, span.last))
            else:
                going = run.decide(loop.test is not None and loop.test(m, count))
            spent = undecided if span else undecided + len(m.escapes) - parked
            if going is False:
                return None
            if going is not True:
                break
            if spent > bound:
                run.give_up_on_path(loop.site, f"more than {bound} iterations of the loop")
            m.require(count != loop.limit, loop.site, "loop limit reached")
            if (result := loop.body(m, span.first + count if span else count)) is not None:
                return result
            count, tested = count + 1, False
        return m.fork(going, lambda m: iterate(m, count, spent + 1, True), lambda _: None, names)

    return iterate(m, 0, 0, False)
