"""What Python's operators mean on terms and on `Bits`.

A property runs on terms for its proof and on constants for a replay, so each operator means the same on both:
on integers and conditions what Python makes of it, and on bit-vectors its unsigned form.
"""

from collections.abc import Callable

from symbolic.terms import bits, ops
from symbolic.terms.dag import (
    BUILD,
    Bits,
    Bool,
    Int,
    Term,
    Unsupported,
    Value,
    Word,
    incomparable,
    interval,
    sort_of,
)


def _kind(a: Value) -> str:
    if type(a) is Term:
        return a.sort.kind
    return "bits" if type(a) is Bits else "bool" if type(a) is bool else "int" if isinstance(a, int) else ""


def _overload(symbol: str, on_bits: Callable[..., Value], otherwise: Callable[..., Value], kind: str) -> None:
    def build(a: Value, b: Value) -> Value:
        kinds = _kind(a), _kind(b)
        if kinds == (kind, kind):
            return otherwise(a, b)
        if kinds not in (("bits", "bits"), ("bits", "int"), ("int", "bits")):
            raise TypeError(f"cannot apply {symbol} to {a!r} and {b!r}")
        return on_bits(a, b)

    BUILD[symbol] = build


def _number(a: Value) -> Int:
    return bits.uint(a) if bits.is_bits(a) else a


def _comparison(compare: Callable[[Int, Int], Bool]) -> Callable[[Word, Word], Bool]:
    def on_bits(a: Word, b: Word) -> Bool:
        if sort_of(a) != sort_of(b):
            raise incomparable(a, b)
        return compare(bits.uint(a), bits.uint(b))

    return on_bits


def _quotient(a: Int, b: Int) -> Int:
    return ops.div(a, b) if interval(b)[0] >= 0 else ops.ite(b < 0, ops.div(-a, -b), ops.div(a, b))


def _remainder(a: Int, b: Int) -> Int:
    return ops.mod(a, b) if interval(b)[0] >= 0 else ops.ite(b < 0, -ops.mod(-a, -b), ops.mod(a, b))


def _division(divide: Callable[[Int, Int], Int]) -> Callable[[Value, Value], Word]:
    def on_bits(a: Value, b: Value) -> Word:
        if bits.is_bits(a) and bits.is_bits(b) and a.width != b.width:
            raise TypeError(f"widths {a.width} and {b.width} differ")
        return bits.of_int(divide(_number(a), _number(b)), (a if bits.is_bits(a) else b).width)

    return on_bits


def _shift(shift: Callable[[Word, Int], Word]) -> Callable[[Value, Value], Word]:
    def on_bits(a: Value, amount: Value) -> Word:
        return shift(a if bits.is_bits(a) else bits.of_int(a, amount.width), _number(amount))

    return on_bits


def _power_of_two(exponent: Int) -> Int:
    """An exponent that is a term counts as zero where it is negative."""
    if type(exponent) is not Term:
        return 1 << exponent
    if exponent.hi >= bits.WIDEST // 2:
        raise Unsupported(f"a shift of an integer by an amount that may reach {bits.WIDEST // 2}")
    return bits.uint(bits.shift_left(bits.const(max(exponent.hi, 0) + 1, 1), exponent))


_overload("+", bits.add, ops.add, "int")
_overload("-", bits.sub, ops.sub, "int")
_overload("*", bits.mul, ops.mul, "int")
_overload("//", _division(_quotient), _quotient, "int")
_overload("%", _division(_remainder), _remainder, "int")
_overload("<<", _shift(bits.shift_left), lambda a, b: ops.mul(a, _power_of_two(b)), "int")
_overload(">>", _shift(bits.shift_right), lambda a, b: ops.div(a, _power_of_two(b)), "int")
_overload("<", _comparison(ops.lt), ops.lt, "int")
_overload("<=", _comparison(ops.le), ops.le, "int")
_overload("&", bits.and_, ops.and_, "bool")
_overload("|", bits.or_, ops.or_, "bool")
_overload("^", bits.xor, lambda a, b: ops.not_(ops.eq(a, b)), "bool")
