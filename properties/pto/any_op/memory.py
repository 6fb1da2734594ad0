"""The ops that have an address: where each lane aims, what faults, and what is loaded and stored."""

from collections.abc import Iterator

from concrete.pto.vocabulary import Fault
from properties.pto import transfers
from properties.pto.any_op.arithmetic import extended, placed, word
from properties.pto.any_op.catalogue import Traits, of_ops, placement
from properties.pto.lane_accesses import fault_at
from symbolic.claims.claim import Claim, same
from symbolic.pto.any_op import AnyOp
from symbolic.pto.interface import MEMORY_BYTES
from symbolic.pto.model.datatypes import element_bytes, is_four_bit, low_bits
from symbolic.pto.model.memory import multiply
from symbolic.terms import bits, loop_terms, ops, values
from symbolic.terms.dag import Bool, Int, Word

of_ops("fault-atomicity", lambda op: op.can_fault and op.has("address"))(transfers.fault_atomicity)


class _Lanes:
    """One lane for each valid element of the first tile. Rows are a stride apart, or a source has offsets."""

    def __init__(self, t: AnyOp) -> None:
        self.t, self.data = t, t.tile([*t.destinations, *t.sources][0])
        self.size, self.nibbles = element_bytes(self.data.data_type), is_four_bit(self.data.data_type)

    def address(self, row: Int, column: Int) -> Word:
        args = self.t.args
        base: Word = args.address
        if "scalar0" not in args:
            offsets = self.t.tile("source0")
            return base + extended(offsets, word(offsets, row, column))
        within = multiply(bits.of_int(column, 64), bits.of_int(self.size, 64))
        start = base + multiply(bits.of_int(row, 64), args.scalar0)
        return start + ops.ite(self.nibbles, bits.of_int(column // 2, 64), within)

    def fault(self, row: Int, column: Int) -> Int:
        return fault_at(self.address(row, column), self.size, self.t.before.ring)

    def fails(self, row: Int, column: Int) -> Bool:
        return ops.not_(ops.eq(self.fault(row, column), Fault.NoFault))

    def covers(self, at: Int, row: Int, column: Int) -> Bool:
        start = bits.uint(self.address(row, column))
        return ops.and_(start <= at, at < start + self.size)

    def element(self, loaded: Word, column: Int) -> Word:
        return ops.ite(ops.and_(self.nibbles, ops.eq(column % 2, 1)), bits.shift_right(loaded, 4), loaded)


def _has_lanes(op: Traits) -> bool:
    strided = op.has("scalar0") and op.has("destination") != op.has("source")
    indexed = not op.has("scalar") and op.parameters >= {"destination0", "source0"}
    return op.can_fault and op.has("address") and (strided or indexed)


@of_ops("first-fault", _has_lanes)
def first_fault(t: AnyOp) -> Iterator[Claim]:
    """The op faults exactly if a lane fails its probe, and the fault is the first such lane's."""
    if t.ran is False:
        return
    lanes, after = _Lanes(t), t.after
    for lane in t.positions(*lanes.data.valid):

        def fails_earlier(*other: Int, lane: tuple[Int, ...] = lane) -> Bool:
            earlier = loop_terms.before(other, lane)
            return earlier is not False and ops.and_(earlier, lanes.fails(*other))

        first = ops.and_(t.ran, lanes.data.is_valid(*lane), lanes.fails(*lane))
        if first is not False:
            first = ops.and_(first, ops.not_(t.some(lanes.data.valid, fails_earlier)))
            holds = [
                ops.eq(after.fault, lanes.fault(*lane)),
                ops.eq(after.fault_address, lanes.address(*lane)),
            ]
            yield Claim(
                "the fault is the first failing lane's",
                holds,
                first,
                lanes.address(*lane),
                after.fault_address,
            )
    passed = ops.and_(t.ran, ops.not_(t.some(lanes.data.valid, lanes.fails)))
    yield same("if no lane fails there is no fault", after.fault, Fault.NoFault, given=passed)


@placement("TLOAD", "destination0 address scalar0")
def loaded(t: AnyOp) -> Iterator[Claim]:
    """Each element is what memory holds at its lane's address."""
    lanes = _Lanes(t)
    return placed(
        t, lambda row, column: lanes.element(t.before.load(lanes.address(row, column), lanes.size), column)
    )


def _untouched(t: AnyOp, lanes: _Lanes) -> Claim:
    at = t.pick.integer("address", 0, MEMORY_BYTES - 1)
    missed = ops.and_(t.ok, ops.not_(t.some(lanes.data.valid, lambda *lane: lanes.covers(at, *lane))))
    return same(
        "a byte that no lane aims at keeps its value",
        t.after.byte(at),
        t.before.byte(at),
        given=missed,
        address=at,
    )


@placement("TSTORE", "source0 address scalar0")
def stored(t: AnyOp) -> Iterator[Claim]:
    """Memory holds each element at its lane's address, unless a later row stores there too."""
    lanes = _Lanes(t)
    for row, column in t.positions(*lanes.data.valid):
        address = lanes.address(row, column)

        def overwrites(*other: Int, row: Int = row, address: Word = address) -> Bool:
            return ops.and_(other[0] > row, ops.eq(lanes.address(*other), address))

        given = ops.and_(
            t.ok, lanes.data.is_valid(row, column), ops.not_(t.some(lanes.data.valid, overwrites))
        )
        held = low_bits(lanes.element(t.after.load(address, lanes.size), column), lanes.data.bits)
        at = ("source0", row, column)
        yield same("memory holds each element", held, lanes.data.value(row, column), given=given, element=at)
    yield _untouched(t, lanes)


@placement("MGATHER_CAS", "destination0 address source0 source1 source2")
def swapped(t: AnyOp) -> Iterator[Claim]:
    """A lane that has its address to itself returns what was there, and replaces that if it was expected."""
    lanes = _Lanes(t)
    for lane in t.positions(*lanes.data.valid):
        address = lanes.address(*lane)

        def collides(*other: Int, lane: tuple[Int, ...] = lane, address: Word = address) -> Bool:
            return ops.and_(ops.not_(values.equal(other, lane)), ops.eq(lanes.address(*other), address))

        given = ops.and_(t.ok, lanes.data.is_valid(*lane), ops.not_(t.some(lanes.data.valid, collides)))
        old, at = t.before.load(address, lanes.size), ("destination0", *lane)
        new = ops.ite(ops.eq(old, t.tile("source1").value(*lane)), t.tile("source2").value(*lane), old)
        yield same("a lane returns what memory held", t.result.value(*lane), old, given=given, element=at)
        says = "a lane swaps exactly if memory held what it expects"
        yield same(says, t.after.load(address, lanes.size), new, given=given, element=at)
    yield _untouched(t, lanes)
