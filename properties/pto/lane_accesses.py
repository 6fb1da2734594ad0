"""What the lanes of a memory op should do, in logical rows and columns."""

from collections.abc import Callable

from concrete.pto.vocabulary import Fault
from symbolic.pto.interface import MEMORY_BYTES, PES, Record
from symbolic.pto.model.datatypes import element_bytes, is_four_bit, is_signed, low_bits
from symbolic.pto.model.memory import multiply
from symbolic.pto.transition import Tile, Transition
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word
from symbolic.terms.loop_terms import Point, before

UNPRIVILEGED_END = 3072


def data_tile(t: Transition) -> Tile:
    return t.tile("source" if "source" in t.args else "destination")


def fault_at(address: Word, size: Int, ring: Int) -> Int:
    start, end = bits.uint(address), ops.ite(ring >= 2, UNPRIVILEGED_END, MEMORY_BYTES)
    aligned = ops.ite(start + size > end, Fault.DataPage, Fault.NoFault)
    return ops.ite(ops.eq(start % size, 0), aligned, Fault.DataAlignment)


class Lanes:
    """The lanes of a gather or a scatter, or of one PE of a prefetch."""

    def __init__(self, t: Transition, pe: int | None = None) -> None:
        self.t, self.pe = t, pe
        shaped: Record = data_tile(t) if pe is None else t.args
        self.extents: tuple[Int, Int] = (shaped.valid_rows, shaped.valid_columns)
        self.data_type, self.size = shaped.data_type, element_bytes(shaped.data_type)
        self.agent = t.before.agent if pe is None else pe

    def exists(self, row: Int, column: Int) -> Bool:
        return ops.and_(row < self.extents[0], column < self.extents[1])

    def enabled(self, row: Int, column: Int) -> Bool:
        return "mask" not in self.t.args or bits.bit(self.t.tile("mask").element(row, column)[0], 0)

    def active(self, row: Int, column: Int) -> Bool:
        return ops.and_(self.exists(row, column), self.enabled(row, column))

    def address(self, row: Int, column: Int) -> Word:
        args = self.t.args
        if self.pe is None:
            indices = self.t.tile("indices")
            return args.base_address + low_bits(
                indices.element(row, column)[0], indices.bits, is_signed(indices.data_type)
            )
        element = multiply(bits.of_int(row, 64), args.row_stride_elements[self.pe]) + bits.of_int(column, 64)
        whole = multiply(element, bits.of_int(self.size, 64))
        return args.base_addresses[self.pe] + ops.ite(
            is_four_bit(self.data_type), bits.shift_right(element, 1), whole
        )

    def value(self, row: Int, column: Int) -> Word:
        """What a scatter's lane stores."""
        return data_tile(self.t).value(row, column)

    def fault(self, row: Int, column: Int) -> Int:
        return fault_at(self.address(row, column), self.size, self.t.before.ring)

    def fails(self, row: Int, column: Int) -> Bool:
        return ops.not_(ops.eq(self.fault(row, column), Fault.NoFault))

    def covers(self, address: Int) -> Callable[[Int, Int], Bool]:
        return lambda *lane: ops.between(0, address - bits.uint(self.address(*lane)), self.size - 1)

    def some(self, test: Callable[[Int, Int], Bool], earlier_than: Point | None = None) -> Bool:
        """Whether some active lane passes the test."""

        def passes(*lane: Int) -> Bool:
            return ops.and_(
                earlier_than is None or before(lane, earlier_than), self.enabled(*lane), test(*lane)
            )

        return self.t.pick.exists(self.extents, passes)

    def count(self, earlier_than: Point | None = None) -> Int:
        return self.t.pick.count(self.extents, self.enabled, earlier_than)

    def access(self, row: Int, column: Int) -> Record:
        """The load or the store that a lane should report."""
        before, address, store = self.t.before, self.address(row, column), "source" in self.t.args
        return Record(
            store=store,
            agent=self.agent,
            address=address,
            size=self.size,
            value=self.value(row, column) if store else before.load(address, self.size),
            order=ops.ite(before.acquire, 1, 0) + ops.ite(before.release, 2, 0),
        )


def groups(t: Transition) -> list[Lanes]:
    """All lanes, in the order in which they are probed."""
    return [Lanes(t, pe) for pe in range(PES)] if t.op == "TPREFETCH" else [Lanes(t)]
