"""A constant that is taken out of an address or an index is all put back."""

from collections.abc import Iterator
from typing import Any

from concrete.amdgpu.vocabulary import Bank, DefiningInstruction, Opcode
from properties.amdgpu.suite import SUITE, WAVES, WHOLE, pick_bank, pick_generation, pick_lanes
from symbolic.claims.claim import Claim, same
from symbolic.claims.properties import Defect
from symbolic.claims.scenario import Domain, Scenario
from symbolic.terms import bits
from symbolic.terms.bits import uint
from symbolic.terms.dag import Bool, Int, Term, Word
from symbolic.terms.ops import among, and_, eq, implies, ite, le, lt, not_, or_

_ZERO = bits.zeros(32)
_ELEMENT_SIZES = Domain((32, 64))


def _definition(s: Scenario) -> tuple[DefiningInstruction[Word, Term], Word, Bool]:
    """Any definition, its value, and whether what the compiler believes about it is true."""
    opcode = s.pick.integer("opcode", 0, int(max(Opcode)))
    left, right, zeros = (s.pick.bits(name, 32) for name in ("left", "right", "known_zeros"))
    left_constant, right_constant, nuw = map(s.pick.boolean, ("left_constant", "right_constant", "nuw"))
    combined = ite(eq(opcode, Opcode.OR), left | right, left + right)
    value = ite(among(opcode, (Opcode.OTHER, Opcode.CONSTANT)), left, combined)
    truthful = and_(eq(left & zeros, _ZERO), implies(nuw, lt(uint(left) + uint(right), 2**32)))
    return (
        DefiningInstruction(opcode, left, right, left_constant, right_constant, zeros, nuw),
        value,
        truthful,
    )


@SUITE.property("sum", "base-offset", domain=Domain(("local", "shared")))
def base_offset(s: Scenario) -> Iterator[Claim]:
    """Each getBaseWithConstantOffset returns a base and a constant that sum to its input, in 32 bits."""
    offsets, (d, value, truthful) = s.model.offsets, _definition(s)
    need_nuw = s.split == "shared" and s.pick.boolean("need_nuw")
    found = offsets.local_base_offset(d) if s.split == "local" else offsets.shared_base_offset(d, need_nuw)
    total = ite(found.has_base, found.base, _ZERO) + found.offset
    yield same("base and offset sum to the input", total, value, given=truthful)
    constants = or_(
        eq(found.offset, _ZERO),
        and_(or_(d.left_constant, eq(d.opcode, Opcode.CONSTANT)), eq(found.offset, d.left)),
        and_(d.right_constant, eq(found.offset, d.right)),
    )
    yield Claim("the offset is a constant", constants)
    plain_add = and_(eq(d.opcode, Opcode.ADD), d.right_constant, not_(need_nuw))
    yield same("an added constant is found", found.offset, d.right, given=plain_add)


@SUITE.property("immediate", "base-offset", domain=WHOLE)
def immediate(s: Scenario) -> Iterator[Claim]:
    """A buffer instruction's immediate fits its field, and with the register makes up the offset."""
    generation, (d, value, _) = pick_generation(s), _definition(s)
    register, constant = s.model.offsets.buffer_offsets(generation, d)
    yield same("register and immediate sum to the input", register + constant, value)
    yield Claim(
        "the immediate fits", lt(uint(constant), ite(le(12, generation), 2**23, 2**12)), actual=constant
    )


@SUITE.property("no-wrap", "base-offset", domain=WHOLE)
def no_wrap(s: Scenario) -> Iterator[Claim]:
    """A scalar load, which adds in 64 bits, sees the same offset after an add or an or is split."""
    d, value, truthful = _definition(s)
    s.assumptions.append("the offset is not a ptrtoint of a pointer add")
    given = and_(truthful, not_(eq(d.opcode, Opcode.POINTER_ADD)))
    total = s.model.offsets.scalar_load_offset(d)
    yield same("the 64-bit sum is the input", total, bits.zero_extend(value, 64), given=given)


@SUITE.property("same-index", "reinsert-index-add", domain=WAVES)
def reinsert(s: Scenario) -> Iterator[Claim]:
    """Looping on the base and adding inside the loop serves the same lanes with the same index."""
    bases = pick_lanes(s, "lane", s.split)
    active = s.pick.bits("exec", s.split)
    offset = s.pick.bits("offset", 32)
    first = s.model.waterfall.read_first_lane
    index = s.model.offsets.reinsert_index_add(bases, active, offset)
    yield same(
        "the index is that of a loop on the sum", index, first([base + offset for base in bases], active)
    )
    own = s.pick.bits("own", 32)  # any lane's base
    yield same(
        "a lane is served exactly if that is its index",
        eq(own, first(bases, active)),
        eq(own + offset, index),
    )


def _access(s: Scenario) -> tuple[Int, Int, Word, Word]:
    elements = s.pick.integer("elements", 2, 1024 // s.split)  # the largest register tuple has 1024 bits
    return (
        elements,
        pick_bank(s, "bank", Bank.SGPR, Bank.AGPR),
        s.pick.bits("base", 32),
        s.pick.bits("offset", 32),
    )


def _loses_offset(s: Scenario) -> Bool:
    elements, bank, _, offset = _access(s)
    not_moved = or_(eq(bank, Bank.SGPR), le(elements, uint(offset)))
    return and_(s.split == 64, not_(eq(offset, _ZERO)), not_moved)


_LOST_OFFSET = Defect(
    "lost-offset",
    "LLVM 19 drops the constant from the index of a 64-bit element, unless it moves the add into a loop.",
    _loses_offset,
)


def _right_element(s: Scenario, lowering: Any) -> Iterator[Claim]:
    elements, bank, base, offset = _access(s)
    indexing = lowering(s.split, elements, bank, base, offset)
    index = uint(base + offset)
    each = s.split // 32
    yield same("the whole element is accessed", len(indexing.dwords), each)
    for n, dword in enumerate(indexing.dwords):
        yield same(f"dword {n} is the element's", uint(dword), each * index + n, given=lt(index, elements))
    yield same("a divergent index takes a loop", indexing.waterfall, not_(eq(bank, Bank.SGPR)))


@SUITE.property("element", "vector-index", domain=_ELEMENT_SIZES, defects=[_LOST_OFFSET])
def element(s: Scenario) -> Iterator[Claim]:
    """LLVM's lowering of an extract or insert at `base + offset` accesses that element."""
    return _right_element(s, s.model.offsets.vector_index)


@SUITE.property("corrected", "vector-index", domain=_ELEMENT_SIZES)
def element_corrected(s: Scenario) -> Iterator[Claim]:
    """Keeping the whole index when the add does not move makes the lowering right for every offset."""
    return _right_element(s, s.model.offsets.vector_index_corrected)
