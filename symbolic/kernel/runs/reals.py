"""Symbolic reals and strings, as uninterpreted functions of what they are computed from.

Each is known by a number of its own, like a handle. So two are equal exactly if their numbers are, and what
is proved for any functions of those numbers holds for ASL's operators.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction

from symbolic.terms import ops, values
from symbolic.terms.dag import INT, UNBOUNDED, Bool, Int, Unsupported, Value
from symbolic.terms.loop_terms import uninterpreted

LAST = (1 << 31) - 1
"""Far more numbers than a query has terms."""
_constants: dict[int, Fraction | str] = {}


def number_of(value: SymbolicReal | Fraction | str) -> Int:
    """The number that stands for a value.

    A constant's is a hash, so queries do not depend on earlier ones.
    """
    if isinstance(value, SymbolicReal):
        return value.number
    text = value if isinstance(value, str) else f"{value.numerator:x}/{value.denominator:x}"
    number = zlib.crc32(text.encode()) & LAST
    while _constants.setdefault(number, value) != value:
        number = number + 1 & LAST
    return number


def constant_of(number: int, otherwise: Fraction | str) -> Fraction | str:
    """The constant of the same type as `otherwise` that has this number, if there is one."""
    known = _constants.get(number, otherwise)
    return known if type(known) is type(otherwise) else otherwise


@contextmanager
def uninterpreted_reals() -> Iterator[None]:
    """Within this block, a symbolic real or string is allowed. Elsewhere its models could not be replayed."""
    before = values.STAND_IN.set(_computed)
    try:
        yield
    finally:
        values.STAND_IN.reset(before)


def _computed(name: str, operands: Sequence[Value], whole: bool = False) -> Value:
    given = [
        number_of(each) if isinstance(each, SymbolicReal | Fraction | str) else each for each in operands
    ]
    if name == values.CHOICE:
        return SymbolicReal(ops.ite(operands[0], given[1], given[2]))
    if whole:
        return uninterpreted(name, INT, -UNBOUNDED, UNBOUNDED)(*given)
    return SymbolicReal(uninterpreted(name, INT, 0, LAST)(*given))


def _number(value: Value) -> Int:
    return number_of(Fraction(value) if isinstance(value, int) else value)


def _symmetric(name: str, a: Value, b: Value) -> Value:
    x, y = _number(a), _number(b)
    return _computed(name, [ops.minimum(x, y), ops.maximum(x, y)])


def _less(a: Value, b: Value) -> Bool:
    """Compares reals by an uninterpreted rank. Their numbers break ties, so that the order is total."""
    rank = uninterpreted("rank of a real", INT, 0, LAST)
    x, y = _number(a), _number(b)
    return ops.ite(ops.eq(rank(x), rank(y)), ops.lt(x, y), ops.lt(rank(x), rank(y)))


class SymbolicReal(values.Encoded):
    """A symbolic real or string, with the operators of a `Fraction`. The caller checks a divisor for zero."""

    def __init__(self, number: Int) -> None:
        self.number = number

    def combine(self, a: Value, b: Value, leaf: Callable[[Value, Value], Value]) -> SymbolicReal:
        return SymbolicReal(leaf(number_of(a), number_of(b)))

    def __eq__(self, other: object) -> Value:
        return ops.eq(self.number, _number(other))

    def __ne__(self, other: object) -> Value:
        return ops.not_(self == other)

    def __lt__(self, other: Value) -> Bool:
        return _less(self, other)

    def __gt__(self, other: Value) -> Bool:
        return _less(other, self)

    def __le__(self, other: Value) -> Bool:
        return ops.not_(_less(other, self))

    def __ge__(self, other: Value) -> Bool:
        return ops.not_(_less(self, other))

    def __add__(self, other: Value) -> Value:
        return _symmetric("real +", self, other)

    def __mul__(self, other: Value) -> Value:
        return _symmetric("real *", self, other)

    def __neg__(self) -> Value:
        return self * -1

    def __sub__(self, other: Value) -> Value:
        return self + -other

    def __rsub__(self, other: Value) -> Value:
        return -self + other

    def __truediv__(self, other: Value) -> Value:
        return self * (1 / other)

    def __rtruediv__(self, other: Value) -> Value:
        inverse = _computed("real inverse", [self])
        return inverse if other == 1 else inverse * other

    def __abs__(self) -> Value:
        return values.merge(self < 0, -self, self)

    def __floor__(self) -> Value:
        return _computed("RoundDown", [self], whole=True)

    def __ceil__(self) -> Value:
        return _computed("RoundUp", [self], whole=True)

    def __trunc__(self) -> Int:
        return ops.ite(self < 0, self.__ceil__(), self.__floor__())

    def __str__(self) -> str:
        raise Unsupported("printing a real or a string that depends on a symbolic value")

    __radd__, __rmul__, __hash__ = __add__, __mul__, object.__hash__
