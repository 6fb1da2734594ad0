"""Taking a constant offset out of an address or a vector index, and putting it back."""

from collections.abc import Sequence

from concrete.amdgpu.vocabulary import Bank, DefiningInstruction, Indexing, Offset, Opcode
from symbolic.amdgpu.waterfall import read_first_lane
from symbolic.terms import bits
from symbolic.terms.dag import Bits, Bool, Int, Term, Word
from symbolic.terms.ops import among, and_, between, eq, implies, ite, lt, not_, or_

_ZERO = bits.zeros(32)


def _split(d: DefiningInstruction[Word, Term], on_right: Bool, on_left: Bool) -> Offset[Word, Term]:
    constant = eq(d.opcode, Opcode.CONSTANT)
    sums = among(d.opcode, (Opcode.ADD, Opcode.POINTER_ADD))
    whole = ite(sums, d.left + d.right, ite(eq(d.opcode, Opcode.OR), d.left | d.right, d.left))
    base = ite(on_right, d.left, ite(on_left, d.right, ite(constant, _ZERO, whole)))
    return Offset(not_(constant), base, ite(on_right, d.right, ite(or_(on_left, constant), d.left, _ZERO)))


def local_base_offset(d: DefiningInstruction[Word, Term]) -> Offset[Word, Term]:
    """The getBaseWithConstantOffset of AMDGPURegisterBankInfo.cpp."""
    add = eq(d.opcode, Opcode.ADD)
    return _split(d, and_(add, d.right_constant), and_(add, d.left_constant))


def shared_base_offset(d: DefiningInstruction[Word, Term], need_nuw: Bool) -> Offset[Word, Term]:
    """AMDGPU::getBaseWithConstantOffset."""
    add = and_(eq(d.opcode, Opcode.ADD), implies(need_nuw, d.nuw))
    disjoint = and_(eq(d.opcode, Opcode.OR), eq(d.right & d.known_zeros, d.right))
    return _split(d, and_(d.right_constant, or_(add, disjoint, eq(d.opcode, Opcode.POINTER_ADD))), False)


def buffer_offsets(generation: Int, d: DefiningInstruction[Word, Term]) -> tuple[Word, Word]:
    """The offset register and the immediate of a buffer instruction."""
    _, base, offset = local_base_offset(d)
    most = ite(lt(generation, 12), Bits(32, 0xFFF), Bits(32, 0x7FFFFF))
    rest = offset & bits.invert(most)
    negative = bits.bit(rest, 31)
    return base + ite(negative, offset, rest), ite(negative, _ZERO, offset & most)


def scalar_load_offset(d: DefiningInstruction[Word, Term]) -> Word:
    """What a scalar load adds to its address. The hardware sums the two parts in 64 bits."""
    _, base, offset = shared_base_offset(d, need_nuw=True)
    return bits.zero_extend(base, 64) + bits.zero_extend(offset, 64)


def reinsert_index_add(bases: Sequence[Word], active: Word, offset: Word) -> Word:
    """reinsertVectorIndexAdd: the index that one trip of a loop over `bases` uses."""
    return read_first_lane(bases, active) + offset


def _index(
    size: int, elements: Int, bank: Int, base: Word, offset: Word, otherwise: Word
) -> Indexing[Word, Term]:
    """`otherwise` is the index that is used when the add does not move into a loop."""
    waterfall = not_(eq(bank, Bank.SGPR))
    moved = and_(waterfall, between(1, bits.uint(offset), elements - 1))
    index = ite(moved, base + offset, otherwise)
    doubled = bits.shift_left(index, 1)
    return Indexing(waterfall, moved, (index,) if size == 32 else (doubled, doubled + 1))


def vector_index(size: int, elements: Int, bank: Int, base: Word, offset: Word) -> Indexing[Word, Term]:
    """The dwords that LLVM 19 accesses for element `base + offset`, of `size` bits."""
    return _index(size, elements, bank, base, offset, base + offset if size == 32 else base)


def vector_index_corrected(
    size: int, elements: Int, bank: Int, base: Word, offset: Word
) -> Indexing[Word, Term]:
    return _index(size, elements, bank, base, offset, otherwise=base + offset)
