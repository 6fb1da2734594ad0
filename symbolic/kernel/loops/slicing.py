"""A loop as independent slices, so that it ends as the loops that it was fused from, or is split into.

What a loop leaves in one place follows from its count, and from the first values and the steps of the places
that feed that one or decide when it stops. So it is an uninterpreted function of those, named by the steps.
Likewise for whether one of its checks fails. Equal slices then give equal terms in any two loops.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from symbolic.kernel.loops.iterations import Iteration
from symbolic.kernel.runs.handles import HANDLE, array_of
from symbolic.kernel.runs.layouts import Cells
from symbolic.terms import arrays, ops
from symbolic.terms.dag import BOOL, Bool, Substitution, Term, Value, group, same, support
from symbolic.terms.loop_terms import Function, uninterpreted


class Slices:
    """For the loops of one run."""

    def __init__(self) -> None:
        self._elements: dict[Term, dict[Term, Value]] = {}  # by a count and its variable: what a cell holds

    def of(
        self, loop: Iteration, checks: Sequence[Bool], enclosing: Sequence[Term]
    ) -> tuple[list[Bool], Callable[[str], Value]]:
        """When the loop fails, by each of its `checks`, and the value of each place after it."""
        times = loop.times is None or loop.times
        elements = self._elements.setdefault(group(loop.number, times), {})
        known = Substitution(dict(elements))
        steps, stops = {name: known(each.next) for name, each in loop.carried.items()}, known(loop.stops)

        def handle(wanted: Value) -> Term:
            names, read = list[str](), support([wanted, stops])
            while more := [
                n for n, e in loop.carried.items() if e.variable.support & read and n not in names
            ]:
                names, read = sorted([*names, *more]), read | support(steps[each] for each in more)
            outer = [each for each in enclosing if each.support & read]
            parts = (group(loop.carried[name].variable, steps[name]) for name in names)
            text = group(wanted, loop.number, loop.times is None, stops, group(*outer), *parts)
            return _slice_function(text)(times, *(loop.carried[name].first for name in names), *outer)

        def after(name: str) -> Value:
            slot, variable, first, _ = loop.carried[name]
            last = uninterpreted("after the slice", slot.sort, slot.lo, slot.hi)(handle(variable))
            return ops.ite(loop.ran, last, first)

        failing = [uninterpreted("fails", BOOL)(handle(known(each))) for each in checks]
        failing += [uninterpreted("never ends", BOOL)(handle(False))] if loop.times is None else []
        ends = {name: after(name) for name in loop.carried}
        elements.update((read, known(value)) for read, value in _pointwise(loop, ends))
        return [ops.and_(loop.ran, each) for each in failing], ends.__getitem__


def _pointwise(loop: Iteration, ends: dict[str, Value]) -> Iterator[tuple[Term, Value]]:
    """If each iteration fills its own cell from nothing that is carried, a later loop finds that value there.

    No other iteration writes that cell, unless an index is out of range, and then the loop has failed.
    """
    state = support(each.variable for each in loop.carried.values())
    for name, each in loop.carried.items() if loop.stops is False and loop.span else ():
        if isinstance(slot := each.slot, Cells) and len(writes := each.writes or []) == 1:
            assert loop.position is not None
            [(guard, cell, _, value)] = writes
            is_own = same(cell, ops.narrow(loop.position, 0, slot.length - 1)) and guard is True
            read = arrays.select(array_of(ends[name], slot.width, slot.length), cell)
            if is_own and value.width == slot.width and not support([value]) & state and type(read) is Term:
                yield read, value


@cache
def _slice_function(text: Term) -> Function:
    return Function("slice", HANDLE)
