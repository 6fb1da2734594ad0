"""What an operation makes of its elements. Integers are stated here; floats go to the spec's own functions.

Operands are stored words, which may have any bits above the element. Only a result's own bits count.
"""

from collections.abc import Callable, Iterator

from concrete.pto import profile
from symbolic.claims.claim import Claim, same
from symbolic.pto.any_op import AnyOp
from symbolic.pto.model.datatypes import is_integer, is_signed, low_bits
from symbolic.pto.model.memory import multiply
from symbolic.pto.spec.intrinsics.arithmetic import QUOTIENT
from symbolic.pto.transition import Tile
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Value, Word

BINARY = "ADD|SUB|MUL|DIV|REM|MAX|MIN|AND|OR|XOR|SHL|SHR"
ZERO = bits.zeros(64)


def word(tile: Tile, row: Int, column: Int) -> Word:
    return tile.element(row, column)[0]


def extended(tile: Tile, stored: Word) -> Word:
    """An integer element as a 64-bit number."""
    return low_bits(stored, tile.bits, is_signed(tile.data_type))


def by_type(t: AnyOp, tile: Tile, integer: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
    return t.new_run().branch(is_integer(tile.data_type), integer, otherwise)


def own_bits(tile: Tile) -> Word:
    """A mask of the bits of a stored word that an operation may depend on.

    For a float that is all of them.
    """
    every = bits.invert(ZERO)
    return ops.ite(is_integer(tile.data_type), low_bits(every, tile.bits), every)


def less(tile: Tile, left: Word, right: Word) -> Bool:
    a, b = extended(tile, left), extended(tile, right)
    return ops.ite(is_signed(tile.data_type), bits.sint(a) < bits.sint(b), bits.uint(a) < bits.uint(b))


def is_negative(tile: Tile, stored: Word) -> Bool:
    return ops.and_(is_signed(tile.data_type), bits.bit(extended(tile, stored), 63))


def _quotient(tile: Tile, a: Word, b: Word) -> Word:
    """Rounded towards zero."""
    signs = [is_negative(tile, each) for each in (a, b)]
    size = QUOTIENT(*(ops.ite(sign, ZERO - each, each) for sign, each in zip(signs, (a, b), strict=True)))
    return ops.ite(ops.eq(*signs), size, ZERO - size)


def _remainder(tile: Tile, a: Word, b: Word) -> Word:
    """It has the divisor's sign."""
    rest = a - multiply(_quotient(tile, a, b), b)
    opposed = ops.and_(is_signed(tile.data_type), ops.not_(ops.eq(bits.bit(rest, 63), bits.bit(b, 63))))
    return ops.ite(ops.and_(opposed, ops.not_(ops.eq(rest, ZERO))), rest + b, rest)


def _integer(name: str, tile: Tile, left: Word, right: Word) -> Word:
    a, b = extended(tile, left), extended(tile, right)
    count = bits.uint(bits.extract(b & bits.of_int(tile.bits - 1, 64), 0, 6))
    operations: dict[str, Callable[[], Word]] = {
        "ADD": lambda: a + b,
        "SUB": lambda: a - b,
        "MUL": lambda: multiply(a, b),
        "DIV": lambda: _quotient(tile, a, b),
        "REM": lambda: _remainder(tile, a, b),
        "MAX": lambda: ops.ite(less(tile, a, b), b, a),
        "MIN": lambda: ops.ite(less(tile, b, a), b, a),
        "AND": lambda: a & b,
        "OR": lambda: a | b,
        "XOR": lambda: a ^ b,
        "SHL": lambda: bits.shift_left(a, count),
        "SHR": lambda: ops.ite(
            is_signed(tile.data_type), *(bits.shift_right(a, count, s) for s in (True, False))
        ),
    }
    return operations[name]()


def binary(t: AnyOp, name: str, tile: Tile, left: Word, right: Word) -> Word:
    if name in ("AND", "OR", "XOR"):  # the bits of any type
        return _integer(name, tile, left, right)
    result: Word = by_type(
        t,
        tile,
        lambda: _integer(name, tile, left, right),
        lambda: t.call(profile.BINARY, f"{profile.BINARY_}{name}", t.type_of(tile), left, right)[0],
    )
    return result


def placed(t: AnyOp, expected: Callable[[Int, Int], Word]) -> Iterator[Claim]:
    """Each element of the result's valid region has the low bits of this word."""
    result, role = t.result, t.destinations[0]
    for at in t.positions(*result.valid):
        where, wanted = ops.and_(t.ok, result.is_valid(*at)), low_bits(expected(*at), result.bits)
        says, defined = "each element has the right value", (True, result.defined(*at))
        yield same(says, result.value(*at), wanted, given=where, element=(role, *at), defined=defined)
