"""From a solver's model to arguments and globals, and their replay on both revisions with no solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from symbolic.asl import types
from symbolic.asl.loops import Loop
from symbolic.asl.machine import Globals, Locals, Machine, Thrown
from symbolic.asl.routines import Routine
from symbolic.equivalence.abstract_run import Call, GivenUp, State
from symbolic.equivalence.attempt import Attempt, query
from symbolic.equivalence.handles import cell_function, unknown
from symbolic.equivalence.layouts import Cells, Layout, Scalar, Token, Wide, named
from symbolic.equivalence.revisions import Side
from symbolic.running.run import Run, Site, SpecError
from symbolic.solving.answers import Status
from symbolic.terms import bits, values
from symbolic.terms.dag import Term, Unsupported, Value, subterms, variable

_MOST_STEPS = 200_000


class Ending(NamedTuple):
    """How a call on constants ended."""

    failure: SpecError | None = None
    exception: types.Record | None = None
    value: Value = None
    globals: Mapping[str, Value] = {}
    printed: str = ""


@dataclass
class Counterexample:
    call: Call
    arguments: list[Value]
    globals: dict[str, Value]
    """Those that do not have their initial value."""
    endings: tuple[Ending, Ending]
    unequal: list[str]
    """The globals that end up different."""


class Inputs:
    """Reads the arguments and globals off a model. What the model leaves open stays as it was."""

    def __init__(self, model: Mapping[Term, Value], reads: Sequence[Term]) -> None:
        self._model = model
        self._reads: dict[Term, list[Term]] = defaultdict(list)
        for term in reads:
            self._reads[term.args[1]].append(term)

    @classmethod
    def of(cls, attempt: Attempt, formula: Value) -> Inputs | None:
        calls = [term for term in subterms([query(formula)]) if term.op == "call"]
        inputs: set[Term] = set()
        for term in calls:  # arguments come first, so a chain of reads is found from its variable up
            if term.args[0].name.startswith(("cell", "element")) and (
                term.args[1].op == "var" or term.args[1] in inputs
            ):
                inputs.add(term)
        wanted = [term for term in calls if term in inputs]
        reads = [term for term in wanted if term.args[0] is cell_function(term.width)]
        answer = attempt.ask(formula, [*wanted, *(term.args[2] for term in reads)])
        return cls(answer.values, reads) if answer.status is Status.SAT else None

    def named(self, layout: Layout, name: str, base: Value) -> Value:
        return self._value(
            layout, lambda part, slot: variable(name + part, slot.sort, slot.lo, slot.hi), base
        )

    def _value(self, layout: Layout, term: Callable[[str, Scalar], Term], base: Value) -> Value:
        for path, slot in layout.slots:
            old = values.at(base, path)
            if (new := self._leaf(slot, term(named(path), slot), old)) is not old:
                base = values.replace(base, path, new)
        return base

    def _leaf(self, slot: Scalar, term: Term, base: Value) -> Value:
        if not isinstance(slot, Cells | Wide):
            return (
                slot.value(self._model[term]) if term in self._model and not isinstance(slot, Token) else base
            )
        for read in self._reads.get(term, ()):
            index = self._model[read.args[2]] if type(read.args[2]) is Term else read.args[2]
            if isinstance(slot, Wide):
                base = bits.insert(base, index, self._model[read])
            elif index < slot.length:
                base = base.put(index, self._cell(slot.element, read, base.get(index)))
        return base

    def _cell(self, element: Layout | None, read: Term, base: Value) -> Value:
        if element is None:
            return self._model[read]
        return self._value(element, lambda part, s: unknown("element" + part, s.sort, s.lo, s.hi)(read), base)


def from_model(state: State, call: Call, attempt: Attempt) -> Counterexample | None:
    layouts, result = state.revisions.signature(call.function, call.widths)
    used = state.revisions.graph.uses(call.name) & state.revisions.graph.variables
    # No constant is a value of both revisions where their sizes differ.
    if any(each and each.sealed for each in (*layouts, result, *map(state.layout, used))):
        return None
    if (inputs := Inputs.of(attempt, attempt.formula)) is None:
        return None
    arguments = [
        inputs.named(layout, f"argument {position}", _plainest(layout)) if constant is None else constant
        for position, (layout, constant) in enumerate(zip(layouts, call.constants, strict=True))
    ]
    start = {name: state.revisions.initial(name) for name in sorted(used)}
    given = {name: inputs.named(state.layout(name), f"global {name}", old) for name, old in start.items()}
    return replayed(
        state, call, arguments, {name: new for name, new in given.items() if new is not start[name]}
    )


def _plainest(layout: Layout) -> Value:
    value = types.base_value(layout.type)
    for path, slot in layout.slots:
        if slot.shared(values.at(value, path)) is False and not isinstance(slot, Cells):
            value = values.replace(value, path, slot.lo)
    return value


def replayed(
    state: State, call: Call, arguments: list[Value], globals_: dict[str, Value]
) -> Counterexample | None:
    """The counterexample, if the revisions do part on these inputs."""
    try:
        old, new = (_Replay(state, side, globals_).run(call, arguments) for side in Side)
    except (GivenUp, Unsupported):
        return None
    if old.failure or new.failure:
        return (
            None if old.failure and new.failure else Counterexample(call, arguments, globals_, (old, new), [])
        )
    written = sorted({*old.globals, *new.globals})
    unequal = [name for name in written if not values.same_constants(old.globals[name], new.globals[name])]
    alike = (str(old.exception), old.printed) == (str(new.exception), new.printed)
    if alike and not unequal and (old.value is new.value or values.same_constants(old.value, new.value)):
        return None
    return Counterexample(call, arguments, globals_, (old, new), unequal)


class _Replay(Run):
    """A run on constants, for a counted number of steps."""

    def __init__(self, state: State, side: Side, globals_: Mapping[str, Value]) -> None:
        super().__init__()
        self._side, self._steps = side, 0
        self._printed: list[str] = []
        m = self._machine = Machine(self, Globals(state.revisions.initial, globals_))
        m.on_call, m.on_loop, m.output = self._call, self._iterate, self._printed.append

    def run(self, call: Call, arguments: Sequence[Value]) -> Ending:
        m, routine = self._machine, call.function[self._side]
        try:
            value, exception = routine.enter(m, routine.bind(call.widths, arguments), routine.site), None
        except SpecError as error:
            return Ending(error)
        except Thrown as thrown:
            value, exception = thrown.value, thrown.exception
        return Ending(None, exception, value, m.globals, "".join(self._printed))

    def choose(self, base: Value, lo: int = 0, hi: int = 0) -> Value:
        raise GivenUp("other choices might give the other revision's result")

    def _step(self, count: int) -> None:
        self._steps += count
        if self._steps > _MOST_STEPS or self._machine.depth > 200:
            raise GivenUp

    def _call(self, m: Machine, routine: Routine, variables: Locals, caller: Site) -> Value:
        self._step(1)
        return routine.enter(m, variables, caller)

    def _iterate(self, m: Machine, loop: Loop, _: Callable[[], Any]) -> Any:
        count = 0
        while loop.test(m, count) if loop.test else loop.span and loop.span.first + count <= loop.span.last:
            self._step(1)
            m.require(count != loop.limit, loop.site, "loop limit reached")
            if (result := loop.body(m, loop.span.first + count if loop.span else count)) is not None:
                return result
            count += 1
        return None
