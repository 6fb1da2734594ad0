"""A loop as one iteration from any state, and its outcome as an unknown function.

Two loops end alike if they start from equal states, run equally often, and one iteration from equal states
ends in equal states, stops alike and fails alike. That is induction, and needs no invariant.
A loop of the new revision that is proved so takes over the outcome of the old one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from symbolic.asl import types
from symbolic.asl.annotations import resolved
from symbolic.asl.loops import Loop
from symbolic.asl.machine import Escape, Globals, Locals, Machine, Outcome, Thrown, first_of
from symbolic.equivalence.abstract_run import AbstractRun
from symbolic.equivalence.handles import HANDLE, unknown
from symbolic.equivalence.layouts import FLAG, Layout, Scalar, named
from symbolic.running.run import Site, Span
from symbolic.terms import ops, values
from symbolic.terms.dag import BOOL, INT, UNBOUNDED, Bool, Int, Term, Value, group, interval, same, variable
from symbolic.terms.loop_terms import Function
from symbolic.terms.values import Path

_MOST_UNROLLED = 256
_MOST_CANDIDATES = 2
_SMALL = 1 << 31


class Place(NamedTuple):
    """One scalar of a local, of a global, or of what a way out of the loop carries."""

    kind: str
    name: str
    path: Path
    slot: Scalar


class Carried(NamedTuple):
    """What one iteration hands to the next: `variable` before it, `next` after it."""

    slot: Scalar
    variable: Term
    first: Value
    next: Value


@dataclass
class Iteration:
    function: str
    depth: int
    number: Term  # how many iterations came before this one
    times: Int | None  # None for a loop that runs until its test fails
    carried: dict[str, Carried]
    stops: Bool
    fails: Bool
    inner: list[Iteration]
    handle: Term
    short: bool = False  # unrolling may end
    counterpart: Iteration | None = None
    site: Site | None = None
    span: Span | None = None
    position: Int = None  # in the span

    @property
    def ran(self) -> Bool:
        """Whether the outcome counts. A counterpart ends alike, but may not run equally often."""
        times = (self.counterpart or self).times
        return times is None or ops.lt(0, times)

    @property
    def failed(self) -> Bool:
        """Whether the loop fails, if it ran. One that never ends counts as failing."""
        known = self.counterpart or self
        return (known.fails is not False or known.times is None) and unknown("fails", BOOL)(known.handle)

    @property
    def runs(self) -> Bool:
        return self.times is None or ops.lt(self.number, self.times)

    @property
    def terms(self) -> list[Value]:
        return [self.times, self.stops, self.fails, *(x for each in self.carried.values() for x in each[2:])]

    def outcome(self, name: str) -> Value:
        """The scalar that is carried under this name, after the loop."""
        known = self.counterpart if self.counterpart and name in self.counterpart.carried else self
        slot = known.carried[name].slot
        return unknown(f"after the loop {name}", slot.sort, slot.lo, slot.hi)(known.handle)

    def walk(self) -> Iterator[Iteration]:
        yield self
        for each in self.inner:
            yield from each.walk()

    def unlike(self, other: Iteration) -> Bool:
        """Can be true unless the two end alike in all that both carry. What only one carries is left free."""
        if (self.times is None) != (other.times is None):
            return True
        pairs = [(a, other.carried[name]) for name, a in self.carried.items() if name in other.carried]
        if any(a.variable is not b.variable for a, b in pairs):
            return True
        starts = ops.or_(*(a.slot.unequal(a.first, b.first) for a, b in pairs))
        ends = ops.or_(
            FLAG.unequal(self.stops, other.stops), *(a.slot.unequal(a.next, b.next) for a, b in pairs)
        )
        step = ops.or_(FLAG.unequal(self.fails, other.fails), ops.and_(ops.not_(self.fails), ends))
        times = self.times is not None and FLAG.unequal(self.times, other.times)
        return ops.or_(times, self.number is not other.number, starts, ops.and_(self.runs, step))


Rule = Callable[[Iteration, Iteration, Callable[[Bool], bool]], bool]


class Loops:
    """Stands in for the loops of one run. Given the old revision's, it matches each with one of those."""

    def __init__(
        self, run: AbstractRun, old: Loops | None, impossible: Callable[[Bool], bool], rules: list[Rule]
    ) -> None:
        self._run, self._old, self._impossible, self._rules = run, old, impossible, rules
        self.found: list[Iteration] = []
        self._enclosing: list[Term] = []  # the variables of the loops around this point
        self._depth = 0
        self._matching = old is not None
        self._parted = False  # once one loop has no match, those after it seldom have one
        self._varying: dict[tuple[int, int], dict[tuple[str, str, Path], None]] = {}
        self._local_names: dict[tuple[Any, ...], list[str]] = {}
        run.machine.on_loop = self._loop

    def walk(self) -> Iterator[Iteration]:
        return (each for outer in self.found for each in outer.walk())

    def _loop(self, m: Machine, loop: Loop, unroll: Callable[[], Any]) -> Any:
        run = self._run
        times = ops.maximum(loop.span.last - loop.span.first + 1, 0) if loop.span else None
        most = UNBOUNDED if times is None else interval(times)[1]
        most = most if loop.limit is None else min(most, loop.limit + 1)
        short = most <= _MOST_UNROLLED or times is None
        if most <= 1 or (short and loop.site.function in run.plan.unrolled):
            for _ in range(min(most, _MOST_UNROLLED)):
                run.step()
            return unroll()
        body = _Body(run, m, loop, times, self._depth)
        parted = self._parted
        iteration, places = self._iteration(body)
        iteration.short, iteration.site = short, loop.site
        iteration.span, iteration.position = loop.span, body.position
        self.found.append(iteration)
        if self._matching:
            self._match(iteration, parted)
        if not self._depth:
            self._varying.clear()
        ran = iteration.ran
        run.check(ops.not_(ops.and_(ran, iteration.failed)), loop.site)
        state = body.with_scalars(
            {
                place: ops.ite(ran, iteration.outcome(name), iteration.carried[name].first)
                for name, place in places.items()
            }
        )
        return m.resume(body.outcome(state))

    def _iteration(self, body: _Body) -> tuple[Iteration, dict[str, Place]]:
        """Run the body, with ever more of the state free, until it changes nothing else."""
        run, matching, outer, enclosing = self._run, self._matching, self.found, self._enclosing
        varying = self._varying.setdefault((id(body.loop.scope), body.loop.site.line), {})
        doubts, self._matching = len(run.doubts), False
        self._depth += 1
        try:
            while True:
                run.step()
                del run.doubts[doubts:]
                places = self._named(body.places(varying), body.depth)
                free = {place: _variable(name, place.slot) for name, place in places.items()}
                self.found, self._enclosing = [], [*enclosing, body.number, *free.values()]
                start = body.with_scalars(free)
                after, stops, fails = body.run(start)
                if changed := body.changes(start, after).keys() - varying.keys():
                    varying.update(dict.fromkeys(sorted(changed, key=repr)))
                elif self._matching == matching or not self.found:
                    break
                else:  # inner loops are matched only once their surroundings are settled
                    self._matching = True
            inner = self.found
        finally:
            self._depth -= 1
            self._matching, self.found, self._enclosing = matching, outer, enclosing
        carried = {
            name: Carried(place.slot, free[place], body.scalar(body.entry, place), body.scalar(after, place))
            for name, place in places.items()
        }
        for place in places.values():  # a free variable has only the values that both revisions have
            run.doubt(ops.not_(body.shared(body.entry, place)), body.loop.site.function)
            unshared = ops.and_(body.runs, ops.not_(fails), ops.not_(body.shared(after, place)))
            run.doubt(unshared, body.loop.site.function)
        parts = (group(*carried[name][1:]) for name in sorted(carried))
        key = group(body.number, body.times is None or body.times, stops, fails, *parts, *enclosing)
        handle = _loop_function(key)(*enclosing)
        function = body.loop.site.function
        return Iteration(
            function, body.depth, body.number, body.times, carried, stops, fails, inner, handle
        ), places

    def _named(self, places: list[Place], depth: int) -> dict[str, Place]:
        """Names under which the two revisions' variables meet. Any naming is sound if it keeps places apart.

        Locals of one sort are numbered in the order of their declarations, so their names do not matter.
        Those whose names the old revision has take its order, so that order does not matter either.
        """
        alike: dict[tuple[Any, ...], list[Place]] = {}
        for place in places:
            name = "" if place.kind == "local" else place.name
            alike.setdefault((depth, place.kind, name, named(place.path), place.slot.sort), []).append(place)
        found = {}
        for key, members in alike.items():
            names = self._local_names[key] = [place.name for place in members]
            earlier = self._old._local_names.get(key, []) if self._old else []
            kept = sorted((name for name in names if name in earlier), key=earlier.index)
            order = iter(kept)
            names[:] = [next(order) if name in kept else name for name in names]
            for place in members:
                found[f"{key} {names.index(place.name)}"] = place
        return found

    def _match(self, new: Iteration, parted: bool) -> None:
        assert self._old
        candidates = [old for old in self._old.walk() if old.depth == new.depth]
        if twin := next((old for old in candidates if old.handle is new.handle), None):
            new.counterpart = twin
            return
        if parted:  # before this loop: one inside it may be part of a nest that matches as a whole
            return
        taken = {id(each.counterpart) for each in self.walk()}
        candidates.sort(
            key=lambda old: (
                id(old) in taken,
                len(old.carried.keys() ^ new.carried.keys()),
                old.function != new.function,
            )
        )
        reached = self._run.reached

        def impossible(condition: Bool) -> bool:
            return self._impossible(ops.and_(reached, condition))

        for old in candidates[:_MOST_CANDIDATES]:
            if any(rule(old, new, impossible) for rule in self._rules):
                new.counterpart, self._parted = old, False
                return
        self._parted = True


@cache
def _loop_function(text: Term) -> Function:
    """Gives a loop's handle from the variables of the loops around it. Equal terms make one loop."""
    return Function("loop", HANDLE)


def _variable(name: str, slot: Scalar) -> Term:
    """An integer's does not depend on its range, which the two revisions may declare differently."""
    if slot.sort is not INT:
        return variable(name, slot.sort)
    most = _SMALL if max(-slot.lo, slot.hi) < _SMALL else UNBOUNDED
    return variable(name, INT, -most, most - 1)


State = dict[str, dict[str, Value]]  # by a place's kind and name


class _Body:
    """One loop at the point where it starts, and the state that it may change."""

    def __init__(self, run: AbstractRun, m: Machine, loop: Loop, times: Int | None, depth: int) -> None:
        self._run, self._m, self.loop, self.times, self.depth = run, m, loop, times, depth
        large = (loop.limit or 0 if times is None else interval(times)[1]) >= _SMALL
        self.number = variable(f"iteration {depth}", INT, 0, UNBOUNDED if large else _SMALL)
        self.runs = times is None or ops.lt(self.number, times)
        self._names = tuple(loop.scope.locals)
        self._ways_out: dict[str, tuple[Layout, Thrown | None]] = {}
        self._layouts: dict[str, Layout] = {}
        self.entry: State = {"global": m.globals, "local": {n: m.locals[n] for n in self._names}, "exit": {}}
        for name, value in self.entry["local"].items():
            if type(value) is values.Array and loop.scope.locals[name].mutable:  # as one term, for any index
                ((_, slot),) = self._layout("local", name).slots
                self._run.doubt(ops.not_(slot.shared(value)), loop.site.function)
                self.entry["local"][name] = slot.value(slot.scalar(value))

    def _layout(self, kind: str, name: str) -> Layout:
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
        known = [key for key in varying if key[0] != "exit" or key[1] in self._ways_out]
        for key in varying.keys() - known:
            del varying[key]
        known.sort(key=lambda key: self._names.index(key[1]) if key[0] == "local" else -1)
        return [Place(*key, dict(self._layout(*key[:2]).slots)[key[2]]) for key in known]

    def scalar(self, state: State, place: Place) -> Value:
        return place.slot.scalar(values.at(state[place.kind][place.name], place.path))

    def shared(self, state: State, place: Place) -> Bool:
        return place.slot.shared(values.at(state[place.kind][place.name], place.path))

    def with_scalars(self, scalars: dict[Place, Value]) -> State:
        state = {kind: held.copy() for kind, held in self.entry.items()}
        for place, scalar in scalars.items():
            held = state[place.kind]
            # No iteration starts after a way out was taken, but the variable does no harm: it is never read.
            held[place.name] = values.replace(held[place.name], place.path, place.slot.value(scalar))
        return state

    def changes(self, start: State, after: State) -> dict[tuple[str, str, Path], None]:
        changed: dict[tuple[str, str, Path], None] = {}
        for kind, held in after.items():
            for name, new in held.items():
                old = self.entry[kind][name] if kind == "exit" else start[kind][name]
                for path, slot in () if new is old else self._layout(kind, name).slots:
                    if not same(slot.scalar(values.at(old, path)), slot.scalar(values.at(new, path))):
                        changed[kind, name, path] = None
        return changed

    def run(self, start: State) -> tuple[State, Bool, Bool]:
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
            fails = run.failed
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

    def _state(self, globals_: Globals, variables: Locals, escape: Escape | None) -> State:
        state: State = {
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

    def outcome(self, state: State) -> Outcome:
        globals_, variables = state["global"], state["local"]
        assert isinstance(globals_, Globals)
        escapes = [
            Escape(taken, value[0] if value else None, globals_, dict(variables), self._ways_out[name][1])
            for name, (taken, *value) in state["exit"].items()
        ]
        return Outcome(escapes, (None, globals_, variables))


def _any_constant(name: str, slot: Scalar) -> Value:
    """For what a way out would carry, before it is taken. Its flag, the first slot, starts false."""
    return False if slot.sort is BOOL else slot.lo if slot.sort is INT else unknown("unset", slot.sort)()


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
