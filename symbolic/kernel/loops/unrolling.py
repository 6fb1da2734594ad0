"""A loop run iteration by iteration, up to a bound. The inputs that go beyond it are left in doubt."""

from typing import Any

from symbolic.asl.loops import Loop
from symbolic.asl.machine import Machine
from symbolic.kernel.runs.abstract_run import AbstractRun
from symbolic.terms.dag import Bool


def unrolled(run: AbstractRun, m: Machine, loop: Loop, bound: int) -> Any:
    """Only an iteration that some inputs may not get to counts towards `bound`. All count as steps."""

    def goes_on(m: Machine, count: int) -> Bool:
        run.step()
        return run.decide(loop.goes_on(m, count))

    def entering(_: int, undecided: int) -> None:
        if undecided > bound:
            run.give_up_on_path(loop.site, f"more than {bound} iterations of the loop")

    return loop.unroll(m, goes_on, entering)
