"""The values of booleans: bit 0 of a register whose other bits are junk, or one bit of a mask."""

from collections.abc import Iterable, Sequence
from functools import reduce

from symbolic.terms import bits
from symbolic.terms.dag import Bool, Word
from symbolic.terms.ops import eq, ite, not_


def join(parts: Iterable[Word]) -> Word:
    """The first part goes in the low bits."""
    return reduce(lambda low, high: bits.concat(high, low), parts)


def nonzero(value: Word) -> Bool:
    return not_(eq(value, bits.zeros(value.width)))


def ballot(conditions: Iterable[Bool], active: Word) -> Word:
    """A compare writes zero for an inactive lane."""
    return join(map(bits.from_bool, conditions)) & active


def vector_to_vcc(lanes: Sequence[Word], active: Word) -> Word:
    return ballot([nonzero(lane & 1) for lane in lanes], active)


def scalar_to_vcc(lanes: int, value: Word, active: Word) -> Word:
    return ballot([nonzero(value & 1)] * lanes, active)


def any_lane(mask: Word, active: Word) -> Bool:
    """The condition of a branch on a mask."""
    return nonzero(mask & active)


def logic(op: str, a: Word, b: Word) -> Word:
    """An s1 operation, widened to s32."""
    return {"and": bits.and_, "or": bits.or_, "xor": bits.xor}[op](a, b)


def scalar_select(condition: Word, a: Word, b: Word) -> Word:
    return ite(nonzero(bits.zero_extend(bits.extract(condition, 0, 1), 32)), a, b)
