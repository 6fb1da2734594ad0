"""What a scatter leaves in memory, under every order in which its lanes may commit."""

from collections.abc import Iterator
from itertools import chain, combinations

from properties.pto import defects
from properties.pto.every_op import untouched_bytes
from properties.pto.lane_accesses import Lanes
from properties.pto.suite import SCATTERS, SUITE
from properties.pto.transfers import silent_lanes
from symbolic.claims.claim import Claim, same
from symbolic.effort import MOST_ENUMERATED_LANES
from symbolic.pto.operands import OPERANDS
from symbolic.pto.transition import Transition
from symbolic.running.choices import Recorded, TakenLast
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bool, Int, Word, as_constant
from symbolic.terms.loop_terms import Point

_GRANULE = 64


def alone(lanes: Lanes, lane: Point) -> Bool:
    """No other active lane aims at this lane's address."""

    def collides(row: Int, column: Int) -> Bool:
        itself = ops.and_(ops.eq(row, lane[0]), ops.eq(column, lane[1]))
        return ops.and_(ops.not_(itself), ops.eq(lanes.address(row, column), lanes.address(*lane)))

    return ops.not_(lanes.some(collides))


def _in_memory(
    t: Transition, says: str, address: Word, size: Int, value: Word, given: Bool, lane: Point | None
) -> Claim:
    """That the memory at `address` holds `value`. The solver is asked about any one byte of it."""
    byte, stored = t.pick.integer("offset", 0, 7), t.after.load(address, size)
    holds = ops.eq(t.after.byte_at(address, byte), bits.extract(value, 8 * byte, 8))
    given = ops.and_(t.ok, given, byte < size)
    return Claim(says, holds, given, value, stored, lane and ("source", *lane), bits.uint(address))


def _stored(t: Transition, says: str, lanes: Lanes, lane: Point, given: Bool) -> Claim:
    given = ops.and_(lanes.active(*lane), given)
    return _in_memory(t, says, lanes.address(*lane), lanes.size, lanes.value(*lane), given, lane)


@SUITE.property("placement", *SCATTERS, domain=OPERANDS, defects=defects.MISREAD_STORES)
def scatter_placement(t: Transition) -> Iterator[Claim]:
    """A lane that no other collides with stores its element at the base plus its index, in any order."""
    lanes, lane = Lanes(t), t.position()
    yield _stored(t, "a lane with no collision stores its element", lanes, lane, alone(lanes, lane))


@SUITE.property("winner-bounded", *SCATTERS, domain=OPERANDS, defects=defects.MISREAD_STORES)
def winner_bounded(t: Transition) -> Iterator[Claim]:
    """In any order each active lane commits once, and an address ends with one of its lanes' whole values.

    So where no lanes collide the order does not matter.
    """
    lanes, lane, after = Lanes(t), t.position(), t.after
    active, at = ops.and_(t.ok, lanes.active(*lane)), ("source", *lane)
    yield same("there are as many stores as active lanes", after.trace.count, lanes.count(), given=t.ok)
    commits = t.pick.exists([after.trace.count], lambda n: values.equal(after.access(n), lanes.access(*lane)))
    yield Claim("each active lane commits", commits, active, element=at)
    (turn,) = t.pick.point(turn=65535)
    owned = lanes.some(lambda *other: values.equal(after.access(turn), lanes.access(*other)))
    yield Claim("each store is an active lane's", owned, ops.and_(t.ok, turn < after.trace.count))
    store = after.access(turn)
    later = t.pick.exists(
        [after.trace.count], lambda n: ops.and_(n > turn, ops.eq(after.access(n).address, store.address))
    )
    last = ops.and_(turn < after.trace.count, ops.not_(later))
    yield _in_memory(
        t,
        "the last store to an address leaves its whole value",
        store.address,
        lanes.size,
        store.value,
        last,
        None,
    )


def _orders(t: Transition, turn: Int, count: Int) -> Iterator[Transition]:
    """The order that commits this lane last. A replay that refutes must also try every other choice."""
    if t.prover:
        t.pick.points.append((count - 1,))
        yield t.choosing(TakenLast(turn, count))
        return
    turn, count = as_constant(turn), as_constant(count)
    yield t.choosing(Recorded({(turn, count - 1)}))
    asked = [(position, candidate) for position in range(count) for candidate in range(position, count)]
    for true_at in chain.from_iterable(combinations(asked, n) for n in range(len(asked) + 1)):
        yield t.choosing(Recorded(true_at))


@SUITE.property("any-lane-can-win", *SCATTERS, domain=OPERANDS, defects=defects.MISREAD_STORES)
def any_lane_can_win(t: Transition) -> Iterator[Claim]:
    """For each active lane, some permitted order leaves its value in memory."""
    lanes, lane, says = Lanes(t), t.position(), "some order lets this lane win"
    claims = (_stored(each, says, lanes, lane, True) for each in _orders(t, lanes.count(lane), lanes.count()))
    first = next(claims)
    if t.prover or not first.given or first.holds:
        yield first
    elif lanes.count() <= MOST_ENUMERATED_LANES:
        yield next((claim for claim in claims if claim.given and claim.holds), first)


@SUITE.property("inactive-lanes", "MSCATTER_MASK", domain=OPERANDS, defects=defects.MISREAD_INDICES)
def inactive_scatter_lanes(t: Transition) -> Iterator[Claim]:
    """An inactive lane stores nothing, and its address cannot fault."""
    yield untouched_bytes(t, "a byte that only inactive lanes aim at keeps its value")
    yield from silent_lanes(t)


@SUITE.property("reservation", *SCATTERS, domain=OPERANDS, defects=defects.MISREAD_INDICES)
def reservation(t: Transition) -> Iterator[Claim]:
    """A reservation is lost exactly if some active lane stores into its 64-byte granule."""
    lanes, granule = Lanes(t), bits.uint(t.before.reservation) // _GRANULE
    hit = lanes.some(lambda *lane: ops.eq(bits.uint(lanes.address(*lane)) // _GRANULE, granule))
    kept = ops.and_(t.before.reserved, ops.not_(hit))
    yield same("only a store into its granule clears the reservation", t.after.reserved, kept, given=t.ok)
