"""Runs of one call on constants, with no solver and for a counted number of steps."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from symbolic.asl import types
from symbolic.asl.loops import Loop
from symbolic.asl.machine import Globals, Locals, Machine, Thrown
from symbolic.asl.routines import Routine
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, Call, GivenUp
from symbolic.kernel.runs.alignment import Alignment, Side
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms.dag import Value, sort_of

_DEEPEST = 1000
_LARGEST = 1 << (1 << 16)  # a run stops past this, or repeated squaring would exhaust memory


class Inputs(NamedTuple):
    arguments: list[Value]
    globals: dict[str, Value]
    """Those that do not have their initial value."""
    choices: Sequence[Value] = ()
    """For each scalar that `ARBITRARY` gives, in order. After these it gives the first value of its type."""


class Ending(NamedTuple):
    """How a run on constants ended: in a failure, an exception or a result."""

    failure: SpecError | None = None
    exception: types.RecordOf | None = None
    value: Value = None
    globals: Mapping[str, Value] = {}
    printed: str = ""
    thrown_at: Site | None = None
    chose: bool = False  # whether it met `ARBITRARY`, so that other endings may be permitted too


@dataclass
class Budget:
    """Calls and iterations that several runs share."""

    left: int
    each: int  # the most for one run


def replay(revisions: Alignment, side: Side, call: Call, inputs: Inputs, budget: Budget) -> Ending | None:
    """None if the run takes too long, or cannot be followed."""
    run, program = _Replay(inputs.choices, min(budget.left, budget.each)), revisions.programs[side]
    routine, choices, printed = call.function[side], program.choices, list[str]()
    m = Machine(run, Globals(revisions.initial, inputs.globals))
    m.on_call, m.on_loop, m.output = run.call, run.iterate, printed.append
    try:
        run.step(m)
        ending = Ending(value=routine.enter(m, routine.bind(call.widths, inputs.arguments), routine.site))
    except SpecError as error:
        ending = Ending(error)
    except Thrown as thrown:
        ending = Ending(None, thrown.exception, thrown.value, thrown_at=thrown.site)
    except (GivenUp, *CANNOT_FOLLOW):
        return None
    finally:
        budget.left -= run.steps
    return ending._replace(globals=m.globals, printed="".join(printed), chose=program.choices != choices)


class _Replay(Run):
    def __init__(self, choices: Sequence[Value], most: int) -> None:
        super().__init__()
        self._chosen, self._most, self.steps = iter(choices), most, 0

    def choose(self, base: Value, lo: int = 0, hi: int = 0) -> Value:
        value = next(self._chosen, base)
        is_number = isinstance(value, int) and type(value) is not bool
        return value if sort_of(value) == sort_of(base) and (not is_number or lo <= value <= hi) else base

    def step(self, m: Machine) -> None:
        self.steps += 1
        held = (value for each in (m.locals, m.globals) for value in each.values() if type(value) is int)
        if self.steps > self._most or m.depth > _DEEPEST or any(abs(value) > _LARGEST for value in held):
            raise GivenUp

    def call(self, m: Machine, routine: Routine, variables: Locals, caller: Site) -> Value:
        self.step(m)
        return routine.enter(m, variables, caller)

    def iterate(self, m: Machine, loop: Loop, _: Callable[[], Any]) -> Any:
        return loop.unroll(m, loop.goes_on, lambda *_: self.step(m))
