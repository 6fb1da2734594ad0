"""What holds of every op."""

from collections.abc import Iterable, Iterator

from concrete.pto.vocabulary import OPS
from properties.pto import defects
from properties.pto.lane_accesses import Lanes
from properties.pto.suite import CELL_OPS, GATHERS, MEMORY_OPS, MOVES, SCATTERS, SUITE
from symbolic.claims.claim import Claim, same
from symbolic.pto.interface import MEMORY_BYTES
from symbolic.pto.model.builtin import builtin_like
from symbolic.pto.operands import OPERANDS, Operands
from symbolic.pto.transition import RESERVATION, Transition
from symbolic.terms import ops
from symbolic.terms.dag import Bool

_PACKED_INDICES = (defects.four_bit_index, defects.packed_index)
_GATHERED = (defects.packed_destination, *_PACKED_INDICES)


@SUITE.property("total", *MOVES, "TPERMUTE", "TPACK", "TUNPACK", "TPREFETCH", domain=OPERANDS)
@SUITE.property("total", "TSHUF", domain=OPERANDS, defects=[defects.xor_lane_overflow])
@SUITE.property("total", "MGATHER", domain=OPERANDS, defects=[defects.undefined_index, *_GATHERED])
@SUITE.property("total", "MGATHER_MASK", domain=OPERANDS, defects=_GATHERED)
@SUITE.property("total", *SCATTERS, domain=OPERANDS, defects=[defects.packed_source, *_PACKED_INDICES])
def total(t: Transition) -> Iterator[Claim]:
    """Legal operands trip no assertion or range annotation, and no operands trip the legality check."""
    sound = t.truthful(only_masks=True)  # a mask's reader asserts what the mask's summary promised
    yield Claim("the legality check trips nothing", [ops.not_(each) for each in t.legality_failures])
    yield Claim(
        "legal operands trip nothing",
        [ops.not_(each) for each in t.handler_failures],
        given=ops.and_(t.legal, sound),
    )


def unchanged_but(t: Transition, says: str, allowed: Iterable[str], given: Bool) -> Claim:
    changes = {area: changed for area, changed in t.changes().items() if area not in allowed}
    names = ", ".join(area for area, changed in changes.items() if changed is True)
    holds = [ops.not_(changed) for changed in changes.values()]
    return Claim(says, holds, given, expected="no change", actual=f"a change to {names}")


@SUITE.property("frame", *MOVES, *CELL_OPS, *GATHERS, "TPREFETCH", domain=OPERANDS)
@SUITE.property("frame", *SCATTERS, domain=OPERANDS, defects=defects.MISREAD_INDICES)
def frame(t: Transition) -> Iterator[Claim]:
    """An op that completes changes only its destination's contents, or the memory that its lanes aim at."""
    allowed = ["events"] if t.op in MEMORY_OPS else []
    allowed += ["memory", RESERVATION] if t.op in SCATTERS else []
    allowed += [f"the contents of tile {t.args.destination}"] if "destination" in t.args else []
    yield unchanged_but(t, "nothing changes but what the op is for", allowed, t.ok)
    if t.op in SCATTERS:
        yield untouched_bytes(t, "a byte that no active lane aims at keeps its value")


def untouched_bytes(t: Transition, says: str) -> Claim:
    lanes, address = Lanes(t), t.pick.integer("address", 0, MEMORY_BYTES - 1)
    missed = ops.and_(t.ok, ops.not_(lanes.some(lanes.covers(address))))
    return same(says, t.after.byte(address), t.before.byte(address), given=missed, address=address)


@SUITE.property("models-agree", *OPS, domain=Operands(spec_only=True))
def models_agree(t: Transition) -> Iterator[Claim]:
    """The hand-written model and the spec's ASL give the same outcome and the same state."""
    ours = t.on(builtin_like(t.model))
    yield same("the same operands are legal", ours.legal, t.legal)
    legal = ops.and_(t.legal, ours.legal)
    trips = [ops.implies(each, t.failed) for each in ours.handler_failures]
    trips += [ops.implies(each, ours.failed) for each in t.handler_failures]
    yield Claim("the same operands trip an assertion", trips, legal, expected=t.failed, actual=ours.failed)
    ran = ops.and_(t.ran, ours.ran)
    yield same("the fault is the same", ours.after.fault, t.after.fault, given=ran)
    if t.op in MEMORY_OPS:
        fields = [ops.eq(ours.after.fields[name], t.after.fields[name]) for name in ("fault_address", "ring")]
        yield Claim("a fault leaves the same address and ring", fields, ops.and_(t.faulted, ours.faulted))
    alike = [ops.not_(each) for each in ours.ends_unlike(t)]
    yield Claim("the state is the same", alike, ops.and_(t.ok, ours.ok, t.op != "TINSERT" or t.truthful()))
