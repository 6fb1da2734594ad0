"""ASL's standard library, in Python. A failure inside it is reported at the line of the call.

Each function takes the machine, the site of the call, its parameters and then its arguments.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from symbolic.asl import integers
from symbolic.asl.index import Declaration
from symbolic.asl.machine import Code, Machine
from symbolic.asl.operators import real
from symbolic.asl.routines import Routine
from symbolic.asl.scope import GlobalNames
from symbolic.asl.slices import size
from symbolic.running.run import Site
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bits, Bool, Int, Term, Unsupported, Value, Word, interval
from symbolic.terms.values import computed, merge

Body = Callable[..., Value]
_LIBRARY: dict[str, list[tuple[Declaration, Body]]] = {}
_BAD_ARGUMENT = "assertion failed: an argument is outside the domain of this library function"


class Native(Routine):
    def __init__(self, program: GlobalNames, declaration: Declaration, body: Body) -> None:
        super().__init__(program, declaration)
        self._body = body
        # The last parameter is the width of the first argument, if that is a bit-vector.
        self._implied = bool(self.widths and self.arguments and self.arguments[0].resolve)

    def infers_width(self, given: int) -> bool:
        return self._implied and given == len(self.widths) - 1

    def compile(self, widths: list[Code], arguments: list[Code], site: Site) -> Code:
        """Compiles a call. An inferred width is not passed to the body, which reads it off the argument."""
        body, kept = self._body, len(self.widths) - self._implied
        if not widths and len(arguments) == 1:
            only = arguments[0]
            return lambda m: body(m, site, only(m))

        def call(m: Machine) -> Value:
            parameters = [code(m) for code in widths]
            given = [code(m) for code in arguments]
            sizes = [size(m, parameter, site) for parameter in parameters]
            if len(sizes) > kept and sizes.pop() != given[0].width:
                m.fail(
                    site, f"a value of bits({given[0].width}) is not of the type that {self.name} was given"
                )
            return body(m, site, *sizes, *given)

        return call


def defines(name: str) -> bool:
    return name in _LIBRARY


def natives(program: GlobalNames, name: str) -> list[Routine]:
    return [Native(program, declaration, body) for declaration, body in _LIBRARY.get(name, ())]


def _define(signature: str) -> Callable[[Body], Body]:
    name = signature.split("(")[0].split("{")[0]
    declaration = Declaration("func", name, "<stdlib>", 1, f"func {signature} begin", 0)

    def register(body: Body) -> Body:
        _LIBRARY.setdefault(name, []).append((declaration, body))
        return body

    return register


def _total(signature: str, function: Body) -> None:
    _define(signature)(lambda m, site, *given: function(*given))


def _guarded(signature: str, allowed: Callable[..., Bool], function: Body) -> None:
    def body(m: Machine, site: Site, *given: Value) -> Value:
        m.require(allowed(*given), site, _BAD_ARGUMENT)
        return function(*given)

    _define(signature)(body)


# Integers


def _by_log(x: Int, result: Callable[[int], Int]) -> Int:
    """`result(n)` for the n with 2^n <= x < 2^(n+1)."""
    lo, hi = (max(end, 1).bit_length() - 1 for end in interval(x))
    if hi - lo > bits.WIDEST:
        raise Unsupported(f"the logarithm of a symbolic integer of more than {bits.WIDEST} bits")
    value = result(hi)
    for n in range(hi - 1, lo - 1, -1):
        value = ops.ite(ops.lt(x, 2 << n), result(n), value)
    return value


def _round_down(x: Int, step: Int) -> Int:
    return ops.div(x, step) * step


def _round_up(x: Int, step: Int) -> Int:
    return _round_down(x + step - 1, step)


def _aligned(x: Int, step: Int) -> Bool:
    return ops.eq(ops.mod(x, step), 0)


_total("Min(a: integer, b: integer) => integer", ops.minimum)
_total("Max(a: integer, b: integer) => integer", ops.maximum)
_total("Abs(x: integer) => integer", lambda x: ops.maximum(x, -x))
_total("IsEven(x: integer) => boolean", lambda x: x % 2 == 0)
_total("IsOdd(x: integer) => boolean", lambda x: x % 2 == 1)
_total("IsPow2(x: integer) => boolean", lambda x: _by_log(x, lambda n: x == 1 << n))
_guarded("FloorLog2(x: integer) => integer", lambda x: x > 0, lambda x: _by_log(x, lambda n: n))
_guarded("CeilLog2(x: integer) => integer", lambda x: x > 0, lambda x: _by_log(2 * x - 1, lambda n: n))
_guarded("FloorPow2(x: integer) => integer", lambda x: x > 0, lambda x: _by_log(x, lambda n: 1 << n))
_guarded("CeilPow2(x: integer) => integer", lambda x: x >= 0, lambda x: _by_log(2 * x - 1, lambda n: 1 << n))


def _alignment(name: str, function: Body, test: bool) -> None:
    """Defines the four forms: to a size or to a power of two, of an integer or of a bit-vector."""

    def to_size(m: Machine, site: Site, x: Int, step: Int) -> Value:
        m.require(ops.and_(step > 0, test or x >= 0), site, _BAD_ARGUMENT)
        return function(x, step)

    def to_power(m: Machine, site: Site, x: Int, power: Int) -> Value:
        return to_size(m, site, x, integers.power(m, 2, power, site))

    def bits_to_size(m: Machine, site: Site, x: Word, step: Int) -> Value:
        m.require(step <= 1 << x.width, site, _BAD_ARGUMENT)
        result = to_size(m, site, bits.uint(x), step)
        return result if test else bits.of_int(result, x.width)

    def bits_to_power(m: Machine, site: Site, x: Word, power: Int) -> Value:
        m.require(ops.between(0, power, x.width), site, _BAD_ARGUMENT)
        return bits_to_size(m, site, x, integers.power(m, 2, ops.narrow(power, 0, x.width), site))

    def bits_to_bit(m: Machine, site: Site, x: Word, power: Int) -> Value:
        # The library keeps `x[N-1:power]`, which is out of bounds at N. AlignUp returns a zero before that.
        keeps_a_bit = ops.or_(power < x.width, function is _round_up and _is_zero(x))
        m.require(ops.and_(power > 0, keeps_a_bit), site, _BAD_ARGUMENT)
        return bits_to_power(m, site, x, power)

    on_integer = f"(x: integer, to_: integer) => {'boolean' if test else 'integer'}"
    on_bits = f"{{N}}(x: bits(N), to_: integer) => {'boolean' if test else 'bits(N)'}"
    _define(f"{name}Size{on_integer}")(to_size)
    _define(f"{name}P2{on_integer}")(to_power)
    _define(f"{name}Size{on_bits}")(bits_to_size)
    _define(f"{name}P2{on_bits}")(bits_to_power)
    if not test:
        _define(f"{name}{on_bits}")(bits_to_bit)


_alignment("AlignDown", _round_down, False)
_alignment("AlignUp", _round_up, False)
_alignment("IsAligned", _aligned, True)

# Reals


def _real_log(x: Fraction) -> int:
    guess = abs(x.numerator).bit_length() - x.denominator.bit_length()
    return guess if Fraction(2) ** guess <= abs(x) else guess - 1


@_define("SqrtRounded(x: real, precision: integer) => real")
def _checked_root(m: Machine, site: Site, x: Fraction, precision: Int) -> Value:
    m.require(ops.and_(x >= 0, precision > 0), site, _BAD_ARGUMENT)
    return computed("SqrtRounded", partial(_square_root, m, site), x, precision)


def _square_root(m: Machine, site: Site, x: Fraction, precision: Int) -> Fraction:
    """The root cut to `precision` significant bits, plus half the last place if that lost anything."""
    if x == 0:
        return x
    place = Fraction(2) ** (_real_log(x) // 2 - (size(m, precision, site) - 1))
    root = math.isqrt(math.floor(x / place**2)) * place
    return root if root**2 == x else root + place / 2


_total("Real(x: integer) => real", real)
_total("RoundDown(x: real) => integer", math.floor)
_total("RoundUp(x: real) => integer", math.ceil)
_total("RoundTowardsZero(x: real) => integer", math.trunc)
_total("Abs(x: real) => real", abs)
_total("Min(a: real, b: real) => real", lambda a, b: merge(b < a, b, a))
_total("Max(a: real, b: real) => real", lambda a, b: merge(a < b, b, a))
_guarded("ILog2(x: real) => integer", lambda x: x != 0, partial(computed, "ILog2", _real_log, whole=True))

# Bit-vectors


def _first_set(x: Word, positions: range, otherwise: int) -> Int:
    found: Int = otherwise
    for position in reversed(positions):
        found = ops.ite(bits.bit(x, position), position, found)
    return found


def _lowest(x: Word) -> Int:
    if type(x) is Bits:
        return (x.value & -x.value).bit_length() - 1 if x.value else x.width
    return _first_set(x, range(_narrow_width(x)), x.width)


def _highest(x: Word) -> Int:
    return x.value.bit_length() - 1 if type(x) is Bits else _first_set(x, range(_narrow_width(x))[::-1], -1)


def _count(x: Word) -> Int:
    if type(x) is Bits:
        return x.value.bit_count()
    return sum(bits.uint(bits.extract(x, position, 1)) for position in range(_narrow_width(x)))


def _narrow_width(x: Term) -> int:
    if x.width > bits.WIDEST:
        raise bits.too_wide(x)
    return x.width


def _sign_bits(x: Word) -> Int:
    rest = x.width - 1
    return rest - 1 - _highest(bits.xor(bits.extract(x, 1, rest), bits.extract(x, 0, rest)))


def _replicate(width: int, x: Word) -> Word:
    if type(x) is Bits:
        return Bits(width, x.value * (((1 << width) - 1) // ((1 << x.width) - 1)))
    if x.width == 1:
        return ops.ite(bits.bit(x, 0), bits.ones(width), bits.zeros(width))
    if width > bits.WIDEST:
        raise bits.too_wide(bits.zeros(width))
    parts: list[Word] = [bits.zeros(0), *[x] * (width // x.width)]
    return reduce(bits.concat, parts)


def _is_zero(x: Word) -> Bool:
    return ops.eq(x, bits.zeros(x.width))


def _extend(width: int, x: Word, unsigned: Bool) -> Word:
    signed = bits.sign_extend(x, width) if x.width else bits.zeros(width)
    return ops.ite(unsigned, bits.zero_extend(x, width), signed)


_TO_INTEGER, _RESIZE = "{N}(x: bits(N)) => integer", "{N, M}(x: bits(M)) => bits(N)"
_total(f"UInt{_TO_INTEGER}", bits.uint)
_total(f"SInt{_TO_INTEGER}", lambda x: bits.sint(x) if x.width else 0)
_total(f"Len{_TO_INTEGER}", lambda x: x.width)
_total(f"BitCount{_TO_INTEGER}", _count)
_total(f"LowestSetBit{_TO_INTEGER}", _lowest)
_total(f"HighestSetBit{_TO_INTEGER}", _highest)
_total(f"CountLeadingZeroBits{_TO_INTEGER}", lambda x: x.width - 1 - _highest(x))
_guarded(f"CountLeadingSignBits{_TO_INTEGER}", lambda x: x.width > 1, _sign_bits)
_guarded(f"LowestSetBitNZ{_TO_INTEGER}", lambda x: ops.not_(_is_zero(x)), _lowest)
_guarded(f"HighestSetBitNZ{_TO_INTEGER}", lambda x: ops.not_(_is_zero(x)), _highest)
_total("Zeros{N}() => bits(N)", bits.zeros)
_total("Ones{N}() => bits(N)", bits.ones)
_total(
    "ReplicateBit{N}(zero: boolean) => bits(N)", lambda n, zero: ops.ite(zero, bits.zeros(n), bits.ones(n))
)
_total("IsZero{N}(x: bits(N)) => boolean", _is_zero)
_total("IsOnes{N}(x: bits(N)) => boolean", lambda x: ops.eq(x, bits.ones(x.width)))
_guarded(f"Replicate{_RESIZE}", lambda n, x: x.width > 0 and n % x.width == 0, _replicate)
_guarded(f"ZeroExtend{_RESIZE}", lambda n, x: n >= x.width, lambda n, x: bits.zero_extend(x, n))
_guarded(f"SignExtend{_RESIZE}", lambda n, x: n >= x.width > 0, lambda n, x: bits.sign_extend(x, n))
_guarded(
    "Extend{N, M}(x: bits(M), unsigned: boolean) => bits(N)",
    lambda n, x, unsigned: ops.and_(n >= x.width, x.width > 0 or unsigned),
    _extend,
)


def _left(x: Word, amount: Int) -> Word:
    if type(x) is Bits and type(amount) is int:
        return bits.const(x.width, x.value << min(amount, x.width))
    return bits.shift_left(x, amount)


def _rotate_right(x: Word, amount: Int) -> Word:
    return bits.extract(bits.concat(x, x), amount % x.width, x.width) if x.width else x


def _shift(name: str, shift: Callable[[Word, Int], Word], carry: Callable[[Word, Int], Word]) -> None:
    """Defines a shift, and the form that also gives the last bit shifted out."""
    head = "{N}(x: bits(N), amount: integer) =>"
    least = 1 if name == "ASR" else 0  # It needs a sign bit.
    _guarded(f"{name}{head} bits(N)", lambda x, n: ops.and_(n >= 0, x.width >= least), shift)
    _guarded(
        f"{name}_C{head} (bits(N), bit)",
        lambda x, n: ops.and_(n > 0, x.width >= least),
        lambda x, n: (shift(x, n), carry(x, n) if x.width else bits.zeros(1)),
    )


def _bottom(x: Word) -> Word:
    return bits.extract(x, 0, 1)


def _top(x: Word) -> Word:
    return bits.extract(x, x.width - 1, 1)


def _arithmetic(x: Word, amount: Int) -> Word:
    return bits.shift_right(x, amount, arithmetic=True)


def _before(amount: Int) -> Int:
    return ops.maximum(amount - 1, 0)


_shift("LSL", _left, lambda x, n: _top(_left(x, _before(n))))
_shift("LSR", bits.shift_right, lambda x, n: _bottom(bits.shift_right(x, _before(n))))
_shift("ASR", _arithmetic, lambda x, n: _bottom(_arithmetic(x, _before(n))))
_shift("ROR", _rotate_right, lambda x, n: _top(_rotate_right(x, n)))
_shift("ROL", lambda x, n: _rotate_right(x, -n), lambda x, n: _bottom(_rotate_right(x, -n)))
