"""A loop as one iteration from any state, and its outcome as an uninterpreted function.

Two loops end alike if they start from equal states, run equally often, and one iteration from equal states
ends in equal states, stops alike and fails alike. That is induction, and needs no invariant.
A loop of the new revision that is proved so takes over the outcome of the old one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from symbolic.asl.loops import Loop
from symbolic.asl.machine import Machine
from symbolic.effort import MOST_LOOP_CANDIDATES, MOST_UNDECIDED_IN_COMPARISON, MOST_UNROLLED
from symbolic.kernel.loops.loop_body import Body, Place, free_scalar
from symbolic.kernel.loops.unrolling import unrolled
from symbolic.kernel.runs.abstract_run import AbstractRun
from symbolic.kernel.runs.handles import HANDLE, array_of, read
from symbolic.kernel.runs.layouts import FLAG, Cells, Scalar, Wide, named
from symbolic.running.run import Site, Span
from symbolic.terms import arrays, ops
from symbolic.terms.dag import BOOL, Bool, Int, Term, Value, group, same, support
from symbolic.terms.loop_terms import Function, uninterpreted
from symbolic.terms.values import Path


class Carried(NamedTuple):
    """What one iteration hands to the next: `variable` before it, `next` after it."""

    slot: Scalar
    variable: Term
    first: Value
    next: Value

    @property
    def writes(self) -> list[arrays.Write] | None:
        """What an iteration does to an array. None for any other value, and for an array that it replaces."""
        slot = self.slot
        if not isinstance(slot, Cells | Wide):
            return None
        shape = (slot.width, slot.length) if isinstance(slot, Cells) else (1, slot.width)
        return arrays.writes_since(array_of(self.next, *shape), array_of(self.variable, *shape))


@dataclass
class Iteration:
    """One symbolic iteration of a loop, from any state. `handle` stands for the outcome of the whole loop."""

    function: str
    depth: int
    number: Term  # how many iterations came before this one
    times: Int | None  # None for a loop that runs until its test fails
    carried: dict[str, Carried]
    stops: Bool
    fails: Bool
    inner: list[Iteration]
    handle: Term
    short: bool = False  # whether it is worth trying to unroll
    counterpart: Iteration | None = None  # the old revision's loop, if this one is proved to end like it
    site: Site | None = None
    span: Span | None = None
    position: Int | None = None  # in the span

    @property
    def ran(self) -> Bool:
        """Whether any iteration runs. With a counterpart its count is used, since its outcome is."""
        times = (self.counterpart or self).times
        return times is None or ops.lt(0, times)

    @property
    def failed(self) -> Bool:
        """Whether the loop fails, if it ran. One that never ends counts as failing."""
        known = self.counterpart or self
        return (known.fails is not False or known.times is None) and uninterpreted("fails", BOOL)(
            known.handle
        )

    @property
    def runs(self) -> Bool:
        return self.times is None or ops.lt(self.number, self.times)

    @property
    def terms(self) -> list[Value]:
        return [self.times, self.stops, self.fails, *(x for each in self.carried.values() for x in each[2:])]

    def _speaking_for(self, name: str) -> Iteration:
        return self.counterpart if self.counterpart and name in self.counterpart.carried else self

    def outcome(self, name: str) -> Value:
        """The value after the loop of the scalar that is carried under this name, if the loop ran."""
        known = self._speaking_for(name)
        slot = known.carried[name].slot
        return uninterpreted(f"after the loop {name}", slot.sort, slot.lo, slot.hi)(known.handle)

    def after(self, name: str) -> Value:
        """The scalar's value after the loop, which is its first value if no iteration ran."""
        return ops.ite(self.ran, self.outcome(name), self.carried[name].first)

    def after_in_place(self, name: str) -> Value:
        """Like `after`, but with a frame for an array of records of which only one element is ever written.

        By induction the other elements have their first values, and so has a field that no iteration changes.
        """
        known = self._speaking_for(name)
        whole = known.carried[name]
        slot, written = whole.slot, {write.cell for write in whole.writes or ()}
        varying = support([known.number, *(each.variable for each in known.carried.values())])
        if not isinstance(slot, Cells) or not slot.element or slot.is_partial:
            return self.after(name)
        if len(written) != 1 or support(written) & varying:
            return self.after(name)
        (cell,), element = written, slot.element
        states = [array_of(each, slot.width, slot.length) for each in (*whole[1:], self.outcome(name))]
        held = zip(element.slots, *(element.scalars_in(read(each, cell)) for each in states), strict=True)
        fields = {
            named(path): first if same(before, new) else ops.ite(self.ran, last, first)
            for (path, _), before, first, new, last in held
        }
        return slot.scalar(slot.value(whole.first).put(cell, element.build(lambda part, _: fields[part])))

    def walk(self) -> Iterator[Iteration]:
        yield self
        for each in self.inner:
            yield from each.walk()

    def unlike(self, other: Iteration) -> Bool:
        """A formula that is satisfiable unless the two loops end alike in all that both carry.

        What only one of them carries is left free.
        """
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
Slicer = Callable[[Iteration, list[Bool], list[Term]], tuple[list[Bool], Callable[[str], Value]]]


class Loops:
    """Replaces each loop of a run by its outcome. Given the old revision's loops, it tries to match them."""

    def __init__(
        self,
        run: AbstractRun,
        old: Loops | None,
        impossible: Callable[[Bool], bool],
        rules: list[Rule],
        sliced: Slicer | None = None,
    ) -> None:
        """Loops that are `sliced` are not matched."""
        self._sliced = sliced
        self._run, self._old, self._impossible, self._rules = run, old, impossible, rules
        self.found: list[Iteration] = []
        self._enclosing: list[Term] = []  # the variables of the loops around this point
        self._depth = 0
        self._matching = old is not None and not sliced
        self._parted = False  # once one loop has no match, those after it seldom have one
        self._varying: dict[tuple[int, int], dict[tuple[str, str, Path], None]] = {}
        self._local_names: dict[tuple[Any, ...], list[str]] = {}
        run.machine.on_loop = self._loop

    def walk(self) -> Iterator[Iteration]:
        return (each for outer in self.found for each in outer.walk())

    def _loop(self, m: Machine, loop: Loop, unroll: Callable[[], Any]) -> Any:
        run, times, most = self._run, loop.times, loop.most
        short = most <= MOST_UNROLLED or times is None
        if run.plan.bound:
            return unrolled(run, m, loop, run.plan.bound)
        if most <= 1 or (short and loop.site.function in run.plan.unrolled):
            if times is None:
                return unrolled(run, m, loop, most if most <= MOST_UNROLLED else MOST_UNDECIDED_IN_COMPARISON)
            for _ in range(min(most, MOST_UNROLLED)):
                run.step()
            return unroll()
        body = Body(run, m, loop, times, self._depth)
        parted = self._parted
        iteration, places = self._iteration(body)
        iteration.short, iteration.site = short, loop.site
        iteration.span, iteration.position = loop.span, body.position
        self.found.append(iteration)
        if self._matching:
            self._match(iteration, parted)
        if not self._depth:
            self._varying.clear()
        failures = [ops.and_(iteration.ran, iteration.failed)]
        after: Callable[[str], Value] = iteration.after_in_place if run.plan.keeps_fields else iteration.after
        if self._sliced:
            failures, after = self._sliced(iteration, [e.condition for e in body.failures], self._enclosing)
        for failure in failures:
            run.check(ops.not_(failure), loop.site)
        state = body.with_scalars({place: after(name) for name, place in places.items()})
        return m.resume(body.outcome(state))

    def _iteration(self, body: Body) -> tuple[Iteration, dict[str, Place]]:
        """Runs the body from a state in which all that it changes is havocked, found by iterating."""
        run, matching, outer, enclosing = self._run, self._matching, self.found, self._enclosing
        varying = self._varying.setdefault((id(body.loop.scope), body.loop.site.line), {})
        doubts, self._matching = len(run.doubts), False
        self._depth += 1
        try:
            while True:
                run.step()
                del run.doubts[doubts:]
                places = self._named(body.places(varying), body.depth)
                free = {place: free_scalar(name, place.slot) for name, place in places.items()}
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
        for place in places.values():  # a havocked variable has only the values that both revisions have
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

        Locals of one form are numbered in the order of their declarations, so their names do not matter.
        Those whose names the old revision has take its order, so that order does not matter either.
        """
        if self._sliced:  # a place must have one name, whatever else its loop carries
            return {f"{depth} {each.kind} {each.name} {each.path}": each for each in places}
        alike: dict[tuple[Any, ...], list[Place]] = {}
        for place in places:
            name = "" if place.kind == "local" else place.name
            alike.setdefault((depth, place.kind, name, named(place.path), place.slot.form), []).append(place)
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
        # An earlier loop had no match. One inside this loop does not count, as a nest may match as a whole.
        if parted:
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

        for old in candidates[:MOST_LOOP_CANDIDATES]:
            if any(rule(old, new, impossible) for rule in self._rules):
                new.counterpart, self._parted = old, False
                return
        self._parted = True


@cache
def _loop_function(text: Term) -> Function:
    """Gives a loop's handle from the variables of the loops around it. Equal terms make one loop."""
    return Function("loop", HANDLE)
