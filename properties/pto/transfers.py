"""Faults and events of the five memory ops, and what a gather leaves in its destination."""

from collections.abc import Iterator

from concrete.pto.vocabulary import Fault
from properties.pto import defects
from properties.pto.defects import MISREAD_INDICES
from properties.pto.destinations import padded, placed
from properties.pto.every_op import unchanged_but
from properties.pto.lane_accesses import Lanes, groups
from properties.pto.suite import GATHERS, MEMORY_OPS, SCATTERS, SUITE
from symbolic.claims.claim import Claim, same
from symbolic.pto.model.datatypes import is_signed, low_bits
from symbolic.pto.operands import OPERANDS
from symbolic.pto.transition import TRAP_STATE, Transition
from symbolic.terms import ops, values
from symbolic.terms.dag import Int


@SUITE.property("fault-atomicity", *MEMORY_OPS, domain=OPERANDS)
def fault_atomicity(t: Transition) -> Iterator[Claim]:
    """After a fault, all but the trap state is as before: tiles, definedness, memory and events."""
    yield unchanged_but(t, "a fault changes only the trap state", [TRAP_STATE], t.faulted)


@SUITE.property("first-fault", "TPREFETCH", domain=OPERANDS)
@SUITE.property("first-fault", *GATHERS, *SCATTERS, domain=OPERANDS, defects=MISREAD_INDICES)
def first_fault(t: Transition) -> Iterator[Claim]:
    """The op faults exactly if an active lane fails its probe, and the fault is the first such lane's."""
    lane, after = t.position(), t.after
    passed = t.ran
    for lanes in groups(t):
        first = ops.and_(
            passed, lanes.active(*lane), lanes.fails(*lane), ops.not_(lanes.some(lanes.fails, lane))
        )
        address, trapped = lanes.address(*lane), ops.eq(after.ring, ops.minimum(t.before.ring, 1))
        holds = ops.and_(
            ops.eq(after.fault, lanes.fault(*lane)), ops.eq(after.fault_address, address), trapped
        )
        says = "the fault is the first failing lane's" + ("" if lanes.pe is None else f", on PE {lanes.pe}")
        at = ("indices", *lane) if lanes.pe is None else None
        yield Claim(says, holds, first, address, after.fault_address, at)
        passed = ops.and_(passed, ops.not_(lanes.some(lanes.fails)))
    yield same("if no active lane fails there is no fault", after.fault, Fault.NoFault, given=passed)


@SUITE.property("events", "TPREFETCH", domain=OPERANDS)
@SUITE.property("events", *GATHERS, domain=OPERANDS, defects=MISREAD_INDICES)
def load_events(t: Transition) -> Iterator[Claim]:
    """Each active lane reports one load, in order, with its agent, address, size, value and memory order."""
    lane = t.position()
    earlier: Int = 0
    for lanes in groups(t):
        reported, expected = t.after.access(earlier + lanes.count(lane)), lanes.access(*lane)
        says = "each lane reports its load in turn" + ("" if lanes.pe is None else f", on PE {lanes.pe}")
        given = ops.and_(t.ok, lanes.active(*lane))
        yield Claim(says, values.equal(reported, expected), given, expected.address, reported.address)
        earlier += lanes.count()
    yield same("there are as many loads as active lanes", t.after.trace.count, earlier, given=t.ok)


@SUITE.property("placement", *GATHERS, domain=OPERANDS, defects=[*MISREAD_INDICES, defects.predicate_data])
def gather_placement(t: Transition) -> Iterator[Claim]:
    """Each active lane's element is the memory at the base plus its index, extended as its type asks."""
    lanes, (row, column), result = Lanes(t), t.position(), t.result
    loaded, active = t.before.load(lanes.address(row, column), lanes.size), lanes.active(row, column)
    word = low_bits(loaded, result.bits, is_signed(result.data_type))
    at, given = ("destination", row, column), ops.and_(t.ok, active)
    yield same(
        "each element has the right value", result.element(row, column)[0], word, given=given, element=at
    )
    yield from list(placed(t, row, column, loaded, active))[1:]


@SUITE.property("padding", *GATHERS, domain=OPERANDS, defects=[defects.predicate_data])
def gather_padding(t: Transition) -> Iterator[Claim]:
    """The padding is the pad value, and for Null a defined zero."""
    row, column = t.position()
    yield padded(
        t, "the padding is the pad value", row, column, t.args.pad_value, t.result.is_padding(row, column)
    )


@SUITE.property("inactive-lanes", "MGATHER_MASK", domain=OPERANDS, defects=[defects.predicate_data])
def inactive_gather_lanes(t: Transition) -> Iterator[Claim]:
    """An inactive lane gets the pad value. It loads nothing, and its address cannot fault."""
    lanes, (row, column) = Lanes(t), t.position()
    inactive = ops.and_(lanes.exists(row, column), ops.not_(lanes.enabled(row, column)))
    yield padded(t, "an inactive lane gets the pad value", row, column, t.args.pad_value, inactive)
    yield from silent_lanes(t)


def silent_lanes(t: Transition) -> Iterator[Claim]:
    lanes = Lanes(t)
    yield same("only active lanes access memory", t.after.trace.count, lanes.count(), given=t.ok)
    idle = ops.and_(t.ran, ops.not_(lanes.some(lambda *_: True)))
    yield same("with no active lane there is no fault", t.after.fault, Fault.NoFault, given=idle)
