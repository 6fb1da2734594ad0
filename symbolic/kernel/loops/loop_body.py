"""A loop's body, run once from a state in which all that it changes is havocked."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from symbolic.asl import types
from symbolic.asl.annotations import resolved
from symbolic.asl.loops import Loop
from symbolic.asl.machine import Completion, Escape, Globals, Locals, Machine, Thrown, first_of
from symbolic.kernel.runs.abstract_run import AbstractRun
from symbolic.kernel.runs.layouts import Scalar, ValueLayout
from symbolic.running.run import Failure
from symbolic.terms import ops, values
from symbolic.terms.dag import BOOL, INT, UNBOUNDED, Bool, Int, Term, Value, interval, same, variable
from symbolic.terms.loop_terms import uninterpreted
from symbolic.terms.values import Path

_SMALL = 1 << 31


class Place(NamedTuple):
    """One scalar of a local, of a global, or of what a way out of the loop carries."""

    kind: str
    name: str
    path: Path
    slot: Scalar


def free_scalar(name: str, slot: Scalar) -> Term:
    """A variable for a carried scalar.

    An integer ignores its declared range, which revisions may differ in.
    """
    if slot.sort is not INT:
        return variable(name, slot.sort)
    most = _SMALL if max(-slot.lo, slot.hi) < _SMALL else UNBOUNDED
    return variable(name, INT, -most, most - 1)


Held = dict[str, dict[str, Value]]  # by a place's kind and name


class Body:
    """One loop at the point where it starts, and the state that it may change."""

    def __init__(self, run: AbstractRun, m: Machine, loop: Loop, times: Int | None, depth: int) -> None:
        self._run, self._m, self.loop, self.times, self.depth = run, m, loop, times, depth
        large = (loop.limit or 0 if times is None else interval(times)[1]) >= _SMALL
        self.number = variable(f"iteration {depth}", INT, 0, UNBOUNDED if large else _SMALL)
        self.runs = times is None or ops.lt(self.number, times)
        self.failures: list[Failure] = []  # of the latest run of the body
        self._names = tuple(loop.scope.locals)
        self._ways_out: dict[str, tuple[ValueLayout, Thrown | None]] = {}
        self._layouts: dict[str, ValueLayout] = {}
        self.entry: Held = {"global": m.globals, "local": {n: m.locals[n] for n in self._names}, "exit": {}}
        for name, value in self.entry["local"].items():
            if type(value) is values.Array and loop.scope.locals[name].mutable:  # as one term, for any index
                ((_, slot),) = self._layout("local", name).slots
                self._run.doubt(ops.not_(slot.shared(value)), loop.site.function)
                self.entry["local"][name] = slot.value(slot.scalar(value))

    def _layout(self, kind: str, name: str) -> ValueLayout:
        if kind == "global":
            return self._run.state.layout(name)
        if kind == "exit":
            return self._ways_out[name][0]
        if name not in self._layouts:
            of = _sized(self._resolved(self.loop.scope.locals[name].annotation), self.entry["local"][name])
            self._layouts[name] = self._run.revisions.layout(of, of)
        return self._layouts[name]

    def _resolved(self, annotation: Any) -> types.Type:
        self._m.locals = dict(self.entry["local"])
        return resolved(self._m, annotation)

    def places(self, varying: dict[tuple[str, str, Path], None]) -> list[Place]:
        """The places for the keys of `varying`, less those that an earlier start of this loop left behind.

        That start may have had other widths or other ways out.
        """
        known = [key for key in varying if key[0] != "exit" or key[1] in self._ways_out]
        known = [key for key in known if key[2] in dict(self._layout(*key[:2]).slots)]
        for key in varying.keys() - known:
            del varying[key]
        known.sort(key=lambda key: self._names.index(key[1]) if key[0] == "local" else -1)
        return [Place(*key, dict(self._layout(*key[:2]).slots)[key[2]]) for key in known]

    def scalar(self, state: Held, place: Place) -> Value:
        return place.slot.scalar(values.at(state[place.kind][place.name], place.path))

    def shared(self, state: Held, place: Place) -> Bool:
        return place.slot.shared(values.at(state[place.kind][place.name], place.path))

    def with_scalars(self, scalars: dict[Place, Value]) -> Held:
        state = {kind: held.copy() for kind, held in self.entry.items()}
        for place, scalar in scalars.items():
            held = state[place.kind]
            # The places of a way out are set too. That is harmless, since an iteration never reads them.
            held[place.name] = values.replace(held[place.name], place.path, place.slot.value(scalar))
        return state

    def changes(self, start: Held, after: Held) -> dict[tuple[str, str, Path], None]:
        """The keys of the places whose values differ after one iteration."""
        changed: dict[tuple[str, str, Path], None] = {}
        for kind, held in after.items():
            for name, new in held.items():
                old = self.entry[kind][name] if kind == "exit" else start[kind][name]
                for path, slot in () if new is old else self._layout(kind, name).slots:
                    if not same(slot.scalar(values.at(old, path)), slot.scalar(values.at(new, path))):
                        changed[kind, name, path] = None
        return changed

    def run(self, start: Held) -> tuple[Held, Bool, Bool]:
        """The state after one iteration, whether the loop stops with it, and whether it fails."""
        m, run, loop = self._m, self._run, self.loop
        globals_ = start["global"]
        assert isinstance(globals_, Globals)
        m.globals, m.locals = globals_, dict(start["local"])
        going: list[Bool] = [True]

        def counted(m: Machine) -> Any:
            if loop.limit is not None:
                m.require(ops.lt(self._count, loop.limit), loop.site, "loop limit reached")
            return loop.body(m, self.position)

        def once(m: Machine) -> Any:
            going[0] = True if loop.test is None else loop.test(m, self._count)
            if type(going[0]) is Term:
                return m.fork(going[0], counted, lambda _: None, self._names)
            return counted(m) if going[0] else None

        with run.apart(self.runs):
            outcome = m.explore(True, once, True)
            fails, self.failures = run.failed, run.failures
        endings = [(e.condition, self._state(e.globals, e.locals, e)) for e in outcome.escapes]
        endings = [
            (condition, state | {"exit": self.entry["exit"] | state["exit"]}) for condition, state in endings
        ]
        if outcome.through:
            endings.append(
                (True, self._state(*outcome.through[1:], None) | {"exit": dict(self.entry["exit"])})
            )
        stops = ops.or_(ops.not_(going[0]), *(escape.condition for escape in outcome.escapes))
        return first_of(endings) if endings else start | {"exit": self.entry["exit"]}, stops, fails

    @property
    def _count(self) -> Int:
        most = self.loop.limit + 1 if self.loop.limit is not None else 1
        return ops.narrow(self.number, 0, most if self.times is None else interval(self.times)[1] - 1)

    @property
    def position(self) -> Int:
        if (span := self.loop.span) is None:
            return self._count
        return ops.narrow(span.first + self._count, interval(span.first)[0], interval(span.last)[1])

    def _state(self, globals_: Globals, variables: Locals, escape: Escape | None) -> Held:
        state: Held = {
            "global": globals_,
            "local": {name: variables[name] for name in self._names},
            "exit": {},
        }
        if escape:
            result = self.loop.scope.result
            name = f"throw {escape.thrown.exception.name}" if escape.thrown else "return"
            if name not in self._ways_out:
                carries = (
                    [escape.thrown.exception] if escape.thrown else [self._resolved(result)] if result else []
                )
                of = types.TupleOf((types.BOOLEAN, *(_sized(each, escape.value) for each in carries)))
                self._ways_out[name] = self._run.revisions.layout(of, of), escape.thrown
                self.entry["exit"][name] = self._ways_out[name][0].build(_any_constant)
            state["exit"][name] = (True, escape.value)[: len(self.entry["exit"][name])]
        return state

    def outcome(self, state: Held) -> Completion:
        globals_, variables = state["global"], state["local"]
        assert isinstance(globals_, Globals)
        escapes = [
            Escape(taken, value[0] if value else None, globals_, dict(variables), self._ways_out[name][1])
            for name, (taken, *value) in state["exit"].items()
        ]
        return Completion(escapes, (None, globals_, variables))


def _any_constant(name: str, slot: Scalar) -> Value:
    """A placeholder for what a way out of the loop carries, until it is taken. Its flag starts false."""
    return (
        False if slot.sort is BOOL else slot.lo if slot.sort is INT else uninterpreted("unset", slot.sort)()
    )


def _sized(of: types.Type, value: Value) -> types.Type:
    """The type with the widths and lengths of this value of it, and with no range that is symbolic."""
    match of:
        case types.BitVector():
            return replace(of, width=value.width)
        case types.Integer(ranges) if ranges is not None:
            return types.Integer(tuple((interval(lo)[0], interval(hi)[1]) for lo, hi in ranges))
        case types.ArrayOf():
            return types.ArrayOf(values.length(value), _sized(of.element, values.get(value, 0)))
        case types.TupleOf():
            return types.TupleOf(tuple(map(_sized, of.items, value)))
    return of
