"""A boolean in a register is its bit 0, whatever the other bits hold."""

from collections.abc import Iterator

from properties.amdgpu.suite import SUITE, WAVES, WHOLE, pick_lanes
from symbolic.claims.claim import Claim, same
from symbolic.claims.scenario import Scenario
from symbolic.terms.bits import bit, zeros
from symbolic.terms.ops import and_, eq, ite, not_, or_


@SUITE.property("junk-bits", "copy-to-vcc", domain=WAVES)
def copy_to_vcc(s: Scenario) -> Iterator[Claim]:
    """A copy to VCC sets the bit of each active lane whose source has bit 0 set, and no other."""
    booleans, lanes = s.model.booleans, s.split
    active, scalar, vector = s.pick.bits("exec", lanes), s.pick.bits("sgpr", 32), pick_lanes(s, "lane", lanes)
    expected = ite(bit(scalar, 0), active, zeros(lanes))
    yield same(
        "an SGPR's bit 0 goes to each active lane", booleans.scalar_to_vcc(lanes, scalar, active), expected
    )
    mask = booleans.vector_to_vcc(vector, active)
    right = (eq(bit(mask, lane), and_(bit(active, lane), bit(own, 0))) for lane, own in enumerate(vector))
    yield Claim("each active lane gets its own bit 0", and_(*right), actual=mask)


@SUITE.property("active-lanes", "vcc-branch", domain=WAVES)
def branch(s: Scenario) -> Iterator[Claim]:
    """A branch on a mask looks only at the active lanes."""
    mask, active = s.pick.bits("mask", s.split), s.pick.bits("exec", s.split)
    some = or_(*(and_(bit(mask, lane), bit(active, lane)) for lane in range(s.split)))
    yield same("it is taken if some active lane is true", s.model.booleans.any_lane(mask, active), some)


@SUITE.property("junk-bits", "widened-bool", domain=WHOLE)
def widened(s: Scenario) -> Iterator[Claim]:
    """Logic and selects on booleans that are widened to s32 go by bit 0 alone."""
    a, b, c = (s.pick.bits(name, 32) for name in "abc")
    x, y = bit(a, 0), bit(b, 0)
    for op, expected in {"and": and_(x, y), "or": or_(x, y), "xor": not_(eq(x, y))}.items():
        yield same(f"bit 0 of a widened {op} is right", bit(s.model.booleans.logic(op, a, b), 0), expected)
    yield same("a scalar select tests bit 0", s.model.booleans.scalar_select(a, b, c), ite(x, b, c))
