"""The helpers on low-level types. As in a release build of LLVM, none checks its preconditions."""

from concrete.amdgpu.vocabulary import Loads, LowLevelType


def _total(ty: LowLevelType) -> int:
    return (ty.elements or 1) * ty.size


def _part(ty: LowLevelType, total: int) -> LowLevelType:
    if not ty.elements:
        return LowLevelType(0, total)
    elements = total // ty.size
    return LowLevelType(0 if elements == 1 else elements, ty.size)


def half(ty: LowLevelType) -> LowLevelType:
    """getHalfSizedType."""
    return _part(ty, _total(ty) // 2)


def split_unequal(ty: LowLevelType, first: int) -> tuple[LowLevelType, LowLevelType]:
    """splitUnequalType."""
    return _part(ty, first), _part(ty, _total(ty) - first)


def widen(ty: LowLevelType) -> LowLevelType:
    """widen96To128."""
    return LowLevelType(128 // ty.size, ty.size) if ty.elements else LowLevelType(0, 128)


def load96(generation: int, ty: LowLevelType, align: int) -> Loads:
    """The loads that a uniform 96-bit load becomes."""
    if generation >= 12:
        return Loads(ty)
    return Loads(widen(ty)) if align >= 16 else Loads(*split_unequal(ty, 64), second_offset=8)


def read96(generation: int, ty: LowLevelType, align: int, memory: int) -> int:
    """What those loads yield, from the 16 little-endian bytes at the address."""
    loads, data = load96(generation, ty, align), memory.to_bytes(16, "little")
    parts = data[: _total(loads.first) // 8] + data[loads.second_offset :][: _total(loads.second) // 8]
    return int.from_bytes(parts[:12], "little")
