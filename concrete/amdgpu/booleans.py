"""The values of booleans: bit 0 of a register whose other bits are junk, or one bit of a mask."""

from collections.abc import Sequence


def vector_to_vcc(lanes: Sequence[int], active: int) -> int:
    """A compare writes zero for an inactive lane."""
    return sum(1 << lane for lane, value in enumerate(lanes) if value % 2) & active


def scalar_to_vcc(lanes: int, value: int, active: int) -> int:
    return vector_to_vcc([value] * lanes, active)


def any_lane(mask: int, active: int) -> bool:
    """The condition of a branch on a mask."""
    return mask & active != 0


def logic(op: str, a: int, b: int) -> int:
    """An s1 operation, widened to s32."""
    return {"and": a & b, "or": a | b, "xor": a ^ b}[op]


def scalar_select(condition: int, a: int, b: int) -> int:
    return a if condition % 2 else b
