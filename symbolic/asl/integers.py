"""The integer operators that can fail or blow up: division, shifts and powers."""

from collections.abc import Callable
from functools import reduce

from symbolic.asl.machine import Machine
from symbolic.asl.slices import MAX_BITS
from symbolic.running.run import Site
from symbolic.terms import ops
from symbolic.terms.dag import Int, Term, Unsupported, interval, is_bounded

MAX_SYMBOLIC_EXPONENT = 256


def floor_divide(m: Machine, a: Int, b: Int, site: Site) -> Int:
    if type(a) is int and type(b) is int and b > 0:
        return a // b
    m.require(ops.lt(0, b), site, "division by a number that is not positive")
    return ops.div(a, b)


def remainder(m: Machine, a: Int, b: Int, site: Site) -> Int:
    if type(a) is int and type(b) is int and b > 0:
        return a % b
    m.require(ops.lt(0, b), site, "division by a number that is not positive")
    return ops.mod(a, b)


def divide(m: Machine, a: Int, b: Int, site: Site) -> Int:
    m.require(ops.eq(remainder(m, a, b, site), 0), site, "division with DIV is not exact")
    return ops.div(a, b)


def power(m: Machine, base: Int, exponent: Int, site: Site) -> Int:
    m.require(ops.le(0, exponent), site, "a negative exponent or shift")
    if type(exponent) is Term:
        return _for_each(m, exponent, lambda value: power(m, base, value, site))
    if type(base) is Term:
        if exponent > MAX_SYMBOLIC_EXPONENT:
            raise Unsupported(f"a power above {MAX_SYMBOLIC_EXPONENT} of a symbolic value")
        factors: list[Int] = [1, *[base] * exponent]
        return reduce(ops.mul, factors)
    if (abs(base).bit_length() - 1) * exponent > MAX_BITS:
        raise Unsupported(f"an integer of more than {MAX_BITS} bits")
    return 1 << exponent if base == 2 else base**exponent


def _for_each(m: Machine, exponent: Term, result: Callable[[int], Int]) -> Int:
    lo, hi = interval(exponent)
    if hi > MAX_SYMBOLIC_EXPONENT:
        hi = MAX_SYMBOLIC_EXPONENT
        if m.run.decide(ops.le(exponent, hi)) is not True:
            raise Unsupported(f"a symbolic exponent or shift that may be above {hi}")
    value = result(max(hi, 0))
    for candidate in range(hi - 1, max(lo, 0) - 1, -1):
        value = ops.ite(ops.eq(exponent, candidate), result(candidate), value)
    return value


def shift_left(m: Machine, a: Int, amount: Int, site: Site) -> Int:
    return a * power(m, 2, amount, site)


def shift_right(m: Machine, a: Int, amount: Int, site: Site) -> Int:
    m.require(ops.le(0, amount), site, "a negative exponent or shift")
    if not is_bounded(a):
        return ops.div(a, power(m, 2, amount, site))
    # Once every bit is gone, shifting further changes nothing.
    enough = max(abs(end) for end in interval(a)).bit_length()
    amount = ops.narrow(ops.minimum(amount, enough), 0, enough)
    if type(amount) is Term:
        return _for_each(m, amount, lambda value: ops.div(a, 1 << value))
    return ops.div(a, 1 << amount)
