"""Loops inside one another, seen as one step that is taken once at each point of a box of indices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

from symbolic.effort import MOST_NEST_DEPTH
from symbolic.kernel.loops.iterations import Carried, Iteration
from symbolic.kernel.runs.handles import HANDLE, array_of, read
from symbolic.kernel.runs.layouts import FLAG, Cells, named
from symbolic.running.run import Span
from symbolic.terms import ops
from symbolic.terms.dag import (
    INT,
    Bool,
    Int,
    Substitution,
    Term,
    Value,
    group,
    interval,
    same,
    substitute,
    support,
    transform,
    variable,
)
from symbolic.terms.loop_terms import Function, uninterpreted

_LOOP = uninterpreted("the loop with these terms", HANDLE)


class Axis(NamedTuple):
    """One loop of a nest. The terms of its body know the iteration as `position`, or else as `number`."""

    span: Span
    times: Int
    number: Term
    position: Int

    def at(self, count: Int) -> dict[Term, Value]:
        """The substitution that selects the iteration with `count` others before it."""
        position = {self.position: self.span.first + count} if type(self.position) is Term else {}
        return {self.number: count, **position}


class Order(NamedTuple):
    """For each axis of the new nest, the old axis that it walks, and whether it walks it backwards."""

    axes: tuple[int, ...]
    backwards: tuple[bool, ...]

    @property
    def is_same(self) -> bool:
        return not any(self.backwards) and list(self.axes) == sorted(self.axes)


def orders(depth: int) -> Iterator[Order]:
    for backwards in product((False, True), repeat=depth):
        yield from (Order(axes, backwards) for axes in permutations(range(depth)))


@dataclass(frozen=True)
class NestStep:
    """What happens at one point. `carried` has the values before the nest as its `first`."""

    carried: dict[str, Carried]
    fails: Bool

    @property
    def state(self) -> int:
        """The support of the carried variables."""
        return support(each.variable for each in self.carried.values())

    @property
    def terms(self) -> list[Value]:
        return [self.fails, *(each.next for each in self.carried.values())]

    def having(self, mapping: Mapping[Term, Value]) -> NestStep:
        return self.mapped(Substitution(mapping))

    def mapped(self, change: Callable[[Value], Value]) -> NestStep:
        carried = {name: each._replace(next=change(each.next)) for name, each in self.carried.items()}
        return NestStep(carried, change(self.fails))

    def is_same(self, other: NestStep) -> bool:
        ends = (same(each.next, other.carried[name].next) for name, each in self.carried.items())
        return same(self.fails, other.fails) and all(ends)

    def unlike(self, other: NestStep) -> Bool:
        ends = (each.slot.unequal(each.next, other.carried[name].next) for name, each in self.carried.items())
        return ops.or_(FLAG.unequal(self.fails, other.fails), ops.and_(ops.not_(self.fails), ops.or_(*ends)))

    def by_fields(self, indices: int) -> NestStep:
        """Where only one element of an array of records is used, its fields in place of the array.

        A field that no step changes is then no longer carried: by induction it keeps its first value.
        """
        step = self
        for name, each in self.carried.items():
            step = step._opened(name, indices) if isinstance(each.slot, Cells) else step
        return step

    def _opened(self, name: str, indices: int) -> NestStep:
        """Carries the fields of the array's one written element in its place, if no other is used."""
        whole = self.carried[name]
        slot = whole.slot
        assert isinstance(slot, Cells)
        before, first, after = (array_of(each, slot.width, slot.length) for each in whole[1:])
        written = {write.cell for write in whole.writes or ()}
        if not slot.element or len(written) != 1 or support(written) & (self.state | indices):
            return self
        (cell,) = written
        held = [slot.element.scalars_in(read(each, cell)) for each in (before, first, after)]
        fields, mapping = {}, {}
        for (path, part), field, start, new in zip(slot.element.slots, *held, strict=True):
            mapping[field] = start
            if not same(field, new):
                mapping[field] = variable(name + named(path), part.sort, part.lo, part.hi)
                fields[name + named(path)] = Carried(part, mapping[field], start, new)
        others = {key: each for key, each in self.carried.items() if key != name}
        opened = NestStep(others | fields, self.fails).having(mapping)
        return self if support(opened.terms) & whole.variable.support else opened


@dataclass(frozen=True)
class Nest:
    """Perfectly nested loops. The nest fails if a step does, or where `stray` holds.

    That is a check between two loops that fails while an inner loop has no iterations.
    """

    loops: list[Iteration]
    axes: list[Axis]
    step: NestStep
    stray: Bool = False
    supposed: bool = False
    """Whether its bounds read carried state. It may then be no box, so it only hints at what to enter."""

    @property
    def indices(self) -> list[Term]:
        """A variable for the position on each axis."""
        return [
            variable(f"index {n}", INT, interval(axis.span.first)[0], interval(axis.span.last)[1])
            for n, axis in enumerate(self.axes)
        ]

    @property
    def inside(self) -> Bool:
        spans = (axis.span for axis in self.axes)
        return ops.and_(*(ops.between(s.first, x, s.last) for s, x in zip(spans, self.indices, strict=True)))

    def walking(self, old: Nest, order: Order) -> NestStep:
        """This nest's step at the point where the old one is at its `indices`."""
        mapping: dict[Term, Value] = {}
        for axis, n, backwards in zip(self.axes, *order, strict=True):
            span, index = old.axes[n].span, old.indices[n]
            mapping |= axis.at(span.last - index if backwards else index - span.first)
        return self.step.having(mapping)


def nests(loop: Iteration) -> list[Nest]:
    """The loop alone, with the loop inside it, and so on, for as long as they make a box with no way out."""
    if loop.span is None or loop.times is None or loop.position is None or loop.stops is not False:
        return []
    axis = Axis(loop.span, loop.times, loop.number, loop.position)
    inner = nests(loop.inner[0])[: MOST_NEST_DEPTH - 1] if len(loop.inner) == 1 else []
    joined = (_around(loop, axis, each) for each in inner)
    return [
        Nest([loop], [axis], NestStep(loop.carried, loop.fails).having(_spelt_out(loop))),
        *filter(None, joined),
    ]


def _spelt_out(loop: Iteration) -> dict[Term, Value]:
    """Maps the handle of each loop in a body to a call that has that loop's terms as its argument.

    Substituting for the indices then reaches into those loops, and shows which variables they depend on.
    """
    found = {}
    for each in (inner.counterpart or inner for inner in loop.inner):
        parts = (group(*each.carried[name][1:]) for name in sorted(each.carried))
        terms = group(each.number, each.times is None or each.times, each.stops, each.fails, *parts)
        found[each.handle] = _LOOP(substitute(terms, _spelt_out(each)))
    return found


def without_loops(formula: Bool) -> Bool:
    """Undoes `_spelt_out` for a solver: loops get the same handle exactly if their terms are the same."""
    return transform(formula, lambda t: _handle(t.args[1]) if t.op == "call" and t.args[0] is _LOOP else t)


@cache
def _handle(terms: Term) -> Value:
    return Function("loop", HANDLE)()


def _around(loop: Iteration, axis: Axis, nest: Nest) -> Nest | None:
    """`nest` with `loop` as a new outer axis, or None if `loop` changes the state other than through it."""
    inner, outer = nest.loops[0], NestStep(loop.carried, loop.fails)
    names = {each.first: name for name, each in inner.carried.items() if type(each.first) is Term}
    carried, renamed = {}, {}
    for name, each in loop.carried.items():
        start = _held(each, each.variable)
        if (inside := names.pop(start, None)) is None or inner.carried[inside].slot.sort != each.slot.sort:
            return None
        if not same(each.next, _held(each, ops.ite(inner.ran, inner.outcome(inside), start))):
            return None
        carried[name] = each._replace(next=nest.step.carried[inside].next)
        renamed[inner.carried[inside].variable] = start
    bounds = [end for each in nest.axes for end in (each.span.first, each.span.last)]
    own = substitute(loop.fails, {inner.failed: False}) if type(inner.failed) is Term else loop.fails
    if (
        len(carried) != len(inner.carried)
        or support(bounds) & loop.number.support
        or not same(loop.fails, ops.or_(own, ops.and_(inner.ran, inner.failed)))
    ):
        return None
    step, axes = NestStep(carried, ops.or_(own, nest.step.fails)), nest.axes
    if supposed := bool(support(bounds) & outer.state):
        put = Substitution({each.variable: each.first for each in loop.carried.values()})
        step = step.mapped(put)
        axes = [Axis(Span(*map(put, a.span)), put(a.times), a.number, put(a.position)) for a in axes]
    elif support([own, nest.stray, *nest.step.terms]) & outer.state:
        return None
    empty = ops.or_(*(ops.eq(each.times, 0) for each in axes))
    stray = ops.and_(loop.runs, ops.or_(nest.stray, ops.and_(own, empty)))
    return Nest([loop, *nest.loops], [axis, *axes], step.having(renamed), stray, supposed or nest.supposed)


def _held(carried: Carried, scalar: Value) -> Value:
    return carried.slot.scalar(carried.slot.value(scalar))
