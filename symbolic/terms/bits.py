"""Bit-vector operators."""

import operator
from collections.abc import Callable
from functools import cache

from symbolic.terms import ops
from symbolic.terms.dag import (
    BUILD,
    HUGE,
    INT,
    Bits,
    Bool,
    Int,
    Sort,
    Term,
    Unsupported,
    Value,
    Word,
    builds,
    interval,
    is_op,
    node,
    same,
)
from symbolic.terms.tables import has_constant_arm, tabulate

# Wider vectors, such as a tile's definedness, are held as arrays of single bits once they are symbolic.
WIDEST = 1024


def const(width: int, value: int) -> Bits:
    return Bits(width, value & ((1 << width) - 1))


def zeros(width: int) -> Bits:
    return Bits(width, 0)


def ones(width: int) -> Bits:
    return const(width, -1)


def too_wide(a: Word) -> Unsupported:
    return Unsupported(f"a symbolic operation on all of a {a.width}-bit vector")


def _node(op: str, args: tuple[Value, ...], width: int) -> Term:
    return node(op, args, Sort("bits", width))


def _is_zero(a: Word) -> bool:
    return type(a) is Bits and a.value == 0


@builds("concat")
def concat(high: Word, low: Word) -> Word:
    if type(high) is Bits and type(low) is Bits:
        return Bits(high.width + low.width, high.value << low.width | low.value)
    if not high.width or not low.width:
        return high if high.width else low
    if is_op(high, "concat"):
        return concat(high.args[0], concat(high.args[1], low))
    if type(high) is Bits and is_op(low, "concat") and type(low.args[0]) is Bits:
        return concat(concat(high, low.args[0]), low.args[1])
    if (folded := tabulate(concat, [high, low])) is not None:
        return folded
    return _node("concat", (high, low), high.width + low.width)


def zero_extend(a: Word, width: int) -> Word:
    return concat(zeros(width - a.width), a)


def sign_extend(a: Word, width: int) -> Word:
    extra = width - a.width
    return concat(ops.ite(bit(a, a.width - 1), ones(extra), zeros(extra)), a)


def bit(a: Word, position: Int) -> Bool:
    """Whether that bit is set."""
    return ops.eq(extract(a, position, 1), Bits(1, 1))


def from_bool(flag: Bool) -> Word:
    return ops.ite(flag, Bits(1, 1), Bits(1, 0))


@builds("extract")
def extract(a: Word, offset: Int, width: int) -> Word:
    """`a[offset +: width]`. An offset out of bounds counts as the nearest one within them."""
    offset = ops.narrow(offset, 0, a.width - width)
    if type(a) is Bits and type(offset) is not Term:
        return Bits(width, a.value >> offset & ((1 << width) - 1))
    if width == a.width:
        return a
    if width == 0 or _is_zero(a):
        return zeros(width)
    if a.width > WIDEST:
        return BUILD["wide extract"](a, offset, width)
    return _extract(a, offset, width)


@cache
def _extract(a: Word, offset: Int, width: int) -> Word:
    if (folded := tabulate(extract, [a, offset, width], type(a) is Bits)) is not None:
        return folded
    first, last = interval(offset)
    if type(a) is not Term:
        return _node("extract", (a, offset, width), width)
    match a.op:
        case "ite":
            return ops.ite(a.args[0], extract(a.args[1], offset, width), extract(a.args[2], offset, width))
        case "extract":
            return extract(a.args[0], a.args[1] + offset, width)
        case "concat":
            high, low = a.args
            if last + width <= low.width:
                return extract(low, offset, width)
            if first >= low.width:
                return extract(high, offset - low.width, width)
            if first == last:
                below = low.width - first
                return concat(extract(high, 0, width - below), extract(low, first, below))
        case "insert":
            old, at, new = a.args
            near, far = interval(offset - at)
            if near >= 0 and far + width <= new.width:
                return extract(new, offset - at, width)
            if near >= new.width or far + width <= 0:
                return extract(old, offset, width)
        case "of_int" if last == 0:
            return of_int(a.args[0], width)
    return _node("extract", (a, offset, width), width)


@builds("insert")
def insert(a: Word, offset: Int, new: Word) -> Word:
    """`a` with `new` at `offset`, which is held within bounds as for `extract`."""
    offset = ops.narrow(offset, 0, a.width - new.width)
    if type(a) is Bits and type(new) is Bits and type(offset) is not Term:
        old = a.value >> offset & ((1 << new.width) - 1)
        return a if old == new.value else Bits(a.width, a.value ^ (old ^ new.value) << offset)
    if new.width in (0, a.width):
        return new if new.width else a
    if a.width > WIDEST:
        return BUILD["wide insert"](a, offset, new)
    unchanged = is_op(new, "extract") and new.args[0] is a and same(new.args[1], offset)
    if unchanged:
        return a
    if type(offset) is not Term and (type(a) is Bits or a.op == "concat"):
        end = offset + new.width
        return concat(extract(a, end, a.width - end), concat(new, extract(a, 0, offset)))
    return _node("insert", (a, offset, new), a.width)


def _merge(condition: Term, a: Word, b: Word) -> Word | None:
    """Turn a chain of lane cases back into one access at a computed offset."""
    if a.width > WIDEST:
        return BUILD["wide merge"](condition, a, b)
    if type(a) is not Term or type(b) is not Term or a.op != b.op or not same(a.args[0], b.args[0]):
        return None
    if a.op == "concat":
        return concat(a.args[0], ops.ite(condition, a.args[1], b.args[1]))
    if a.op == "extract":
        return extract(a.args[0], ops.ite(condition, a.args[1], b.args[1]), a.width)
    if a.op == "insert" and a.args[2].width == b.args[2].width:
        offset, new = (ops.ite(condition, a.args[n], b.args[n]) for n in (1, 2))
        return insert(a.args[0], offset, new)
    return None


ops.MERGE_RULES["bits"] = _merge


def shift_right(a: Word, amount: Int, arithmetic: bool = False) -> Word:
    """A negative amount counts as zero."""
    extend = sign_extend if arithmetic else zero_extend
    return extract(extend(a, 2 * a.width), ops.minimum(amount, a.width), a.width)


def shift_left(a: Word, amount: Int) -> Word:
    return extract(concat(a, zeros(a.width)), a.width - ops.minimum(amount, a.width), a.width)


@builds("uint")
def uint(a: Word) -> Int:
    if type(a) is Bits:
        return a.value
    if (folded := tabulate(uint, [a])) is not None:
        return folded
    if a.op == "concat" and _is_zero(a.args[0]):
        return uint(a.args[1])
    if a.op == "of_int" and a.args[0].lo >= 0 and a.args[0].hi < min(1 << a.width, HUGE):
        number: Int = a.args[0]
        return number
    if has_constant_arm(a):
        return ops.ite(a.args[0], uint(a.args[1]), uint(a.args[2]))
    return node("uint", (a,), INT, 0, (1 << a.width) - 1)


def sint(a: Word) -> Int:
    return uint(extract(a, 0, a.width - 1)) - (1 << a.width - 1) * uint(extract(a, a.width - 1, 1))


@builds("of_int")
def of_int(number: Int, width: int) -> Word:
    """The low `width` bits of an integer in two's complement."""
    if width == 0:
        return zeros(0)
    if type(number) is not Term:
        return const(width, number)
    if (folded := tabulate(const, [width, number])) is not None:
        return folded
    if number.op == "uint":
        word = number.args[0]
        return extract(word, 0, width) if width <= word.width else zero_extend(word, width)
    return _node("of_int", (number, width), width)


def _binary(op: str, fold: Callable[[int, int], int], neutral: int) -> Callable[[Word, Word | Int], Word]:
    commutes = op != "bvsub"

    @builds(op)
    def build(left: Value, right: Value) -> Word:
        a: Word = left if is_bits(left) else of_int(left, right.width)
        b: Word = right if is_bits(right) else of_int(right, a.width)
        if a.width != b.width:
            raise TypeError(f"widths {a.width} and {b.width} differ")
        if type(a) is Bits and type(b) is Bits:
            return const(a.width, fold(a.value, b.value))
        if commutes and (type(a) is Bits or (type(b) is Term and b.order < a.order)):
            a, b = b, a
        if same(b, const(a.width, neutral)):
            return a
        if _is_zero(b) and op in ("bvand", "bvmul"):
            return b
        folded = tabulate(build, [a, b])
        return _node(op, (a, b), a.width) if folded is None else folded

    return build


def is_bits(a: Value) -> bool:
    return type(a) is Bits or (type(a) is Term and a.sort.kind == "bits")


# One operand may be an integer, as in ASL's `Zeros{64} + 1`.
add = _binary("bvadd", operator.add, 0)
sub = _binary("bvsub", operator.sub, 0)
mul = _binary("bvmul", operator.mul, 1)
and_ = _binary("bvand", operator.and_, -1)
or_ = _binary("bvor", operator.or_, 0)
xor = _binary("bvxor", operator.xor, 0)


def invert(a: Word) -> Word:
    return xor(a, ones(a.width))
