"""Taking a constant offset out of an address or a vector index, and putting it back."""

from collections.abc import Sequence

from concrete.amdgpu.vocabulary import Bank, DefiningInstruction, Indexing, Offset, Opcode
from concrete.amdgpu.waterfall import read_first_lane

_WORD = 2**32


def _unsplit(d: DefiningInstruction) -> Offset:
    if d.opcode == Opcode.CONSTANT:
        return Offset(False, 0, d.left)
    if d.opcode == Opcode.OTHER:
        return Offset(True, d.left, 0)
    return Offset(True, d.left | d.right if d.opcode == Opcode.OR else (d.left + d.right) % _WORD, 0)


def local_base_offset(d: DefiningInstruction) -> Offset:
    """The getBaseWithConstantOffset of AMDGPURegisterBankInfo.cpp."""
    if d.opcode == Opcode.ADD and d.right_constant:
        return Offset(True, d.left, d.right)
    if d.opcode == Opcode.ADD and d.left_constant:
        return Offset(True, d.right, d.left)
    return _unsplit(d)


def shared_base_offset(d: DefiningInstruction, need_nuw: bool) -> Offset:
    """AMDGPU::getBaseWithConstantOffset."""
    splits: dict[int, bool] = {
        Opcode.ADD: d.nuw or not need_nuw,
        Opcode.OR: d.right & ~d.known_zeros == 0,
        Opcode.POINTER_ADD: True,
    }
    return Offset(True, d.left, d.right) if d.right_constant and splits.get(d.opcode) else _unsplit(d)


def buffer_offsets(generation: int, d: DefiningInstruction) -> tuple[int, int]:
    """The offset register and the immediate of a buffer instruction."""
    _, base, offset = local_base_offset(d)
    immediate = 0 if offset >= 2**31 else offset % (2**12 if generation < 12 else 2**23)
    return (base + offset - immediate) % _WORD, immediate


def scalar_load_offset(d: DefiningInstruction) -> int:
    """What a scalar load adds to its address. The hardware sums the two parts in 64 bits."""
    _, base, offset = shared_base_offset(d, need_nuw=True)
    return base + offset


def reinsert_index_add(bases: Sequence[int], active: int, offset: int) -> int:
    """reinsertVectorIndexAdd: the index that one trip of a loop over `bases` uses."""
    return (read_first_lane(bases, active) + offset) % _WORD


def vector_index(size: int, elements: int, bank: Bank, base: int, offset: int) -> Indexing:
    """The dwords that LLVM 19 accesses for element `base + offset`, of `size` bits."""
    indexing = vector_index_corrected(size, elements, bank, base, offset)
    if size == 64 and not indexing.add_in_loop:
        return vector_index_corrected(size, elements, bank, base, 0)
    return indexing


def vector_index_corrected(size: int, elements: int, bank: Bank, base: int, offset: int) -> Indexing:
    waterfall, each = bank != Bank.SGPR, size // 32
    dwords = tuple(((base + offset) * each + n) % _WORD for n in range(each))
    return Indexing(waterfall, waterfall and 0 < offset < elements, dwords)
