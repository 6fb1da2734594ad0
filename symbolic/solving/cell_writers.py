"""Find which iteration of a loop wrote an array's cell, by inverting the write's index and not by a search.

It applies where the form of the index shows that only one iteration can hit the cell. That is exact for every
run up to its first failure: it takes `narrow` for the identity and a storage index for injective, and a run
in which either is not has failed a check. What a run computes after a failure is never looked at.
"""

from collections.abc import Callable, Mapping

from symbolic.solving.arithmetic import Products
from symbolic.terms import loop_terms, ops
from symbolic.terms.arrays import Write
from symbolic.terms.dag import Bool, Int, Term, Value, is_op, same, substitute, support
from symbolic.terms.loop_terms import Point


class Writers:
    def __init__(
        self,
        ground: Callable[[Value], Value],
        unrank: Callable[[Term, Int], Point],
        origins: Mapping[Term, Term],
        products: Products,
    ) -> None:
        self._ground, self._unrank, self._origins, self._products = ground, unrank, origins, products

    def in_rows(self, space: Term, write: Write, cell: Int) -> tuple[Point, Bool] | None:
        """For a nest that writes row by row: the iteration that wrote `cell`, and when that is right."""
        dimensions = loop_terms.dimensions(space)
        if len(dimensions) != 2:
            return None
        (row, _, _), (column, first, last) = dimensions
        varies = support([last, write.offset]) & support([row, column])
        if varies or not same(first, 0) or not same(ops.unnarrowed(write.cell), row * (last + 1) + column):
            return None
        length, cell = self._ground(last + 1), ops.unnarrowed(cell)
        for above, start in self._products.multiples(length):
            if type(start) is Term and ops.linear(cell)[1].get(start) == 1:
                return (above, cell - start), ops.between(0, cell - start, length - 1)
        return None

    def only(
        self, space: Term, write: Write, cell: Int, offset: Int, width: int
    ) -> tuple[Point, Value] | None:
        """The only iteration that can write these bits of `cell`, and a condition for it to do so."""
        indices = loop_terms.indices(space)
        mask, written, cell = support(indices), ops.unnarrowed(write.cell), ops.unnarrowed(cell)
        if is_op(written, "div") and is_op(cell, "div") and same(written.args[1], cell.args[1]):
            if not self._same_lanes(write, written, cell, offset, width):
                return None
            written, cell = ops.unnarrowed(written.args[0]), ops.unnarrowed(cell.args[0])
        elif support([write.offset]) & mask:
            return None
        if is_op(written, "call") and written.args[0].placement:
            return self._placed(indices, written, self._origins.get(cell) if type(cell) is Term else None)
        varying = [(part, k) for part, k in ops.linear(written)[1].items() if part.support & mask]
        if len(varying) != 1 or varying[0][1] != 1:
            return None
        part = varying[0][0]
        number = cell - self._ground(written - part)
        if len(indices) == 1 and part is indices[0]:
            return (number,), True
        if is_op(part, "rank") and all(map(same, part.args[1:], indices)) and part.args[0].args[0] is space:
            tally = part.args[0]
            if ops.and_(write.guard, ops.not_(tally.args[1])) is False:
                return self._unrank(tally, number), ops.between(
                    0, number, self._ground(loop_terms.total(tally)) - 1
                )
        return None

    def _same_lanes(self, write: Write, written: Term, cell: Term, offset: Int, width: int) -> bool:
        """Whether the write and the read both put element n in word n // k, in a lane for each n % k."""
        lanes = written.args[1]
        if type(lanes) is not int or width != write.value.width:
            return False
        own, read = written.args[0] % lanes, cell.args[0] % lanes
        if type(own) is not Term or type(read) is not Term:
            return False
        offsets = [substitute(write.offset, {own: lane}) for lane in range(lanes)]
        if support(offsets) or len(set(offsets)) < lanes or any(each % width for each in offsets):
            return False
        return all(same(substitute(offset, {read: lane}), offsets[lane]) for lane in range(lanes))

    def _placed(
        self, indices: tuple[Term, ...], written: Term, read: Term | None
    ) -> tuple[Point, Value] | None:
        """The iteration whose storage index is the one that is read, by the index's injectivity."""
        if read is None or read.args[0] is not written.args[0] or len(indices) != 2:
            return None
        if (
            read.args[1] is not True
            or written.args[1] is not True
            or support(written.args[2:-2]) & support(indices)
        ):
            return None
        if not all(
            same(self._ground(a), b) for a, b in zip(written.args[2:-2], read.args[2:-2], strict=True)
        ):
            return None
        shifts = [ops.unnarrowed(at) - index for at, index in zip(written.args[-2:], indices, strict=True)]
        if support(shifts) & support(indices):
            return None
        return tuple(at - self._ground(shift) for at, shift in zip(read.args[-2:], shifts, strict=True)), True
