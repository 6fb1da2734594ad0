"""The integer expressions that types are made of: widths, lengths and the bounds of ranges.

A `Number` is an `int` only where ASL's type system holds a literal. That matters, because ASL reduces
`2 ^ 3` but not `2 ^ (1 + 2)`. None is a number of which nothing is known, and which no check refuses.
"""

from __future__ import annotations

import hashlib
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any

_WIDEST, _MOST_OPERATORS, _MOST_VARIABLES = 4096, 100, 6
UNBOUNDED = (-(1 << 256), 1 << 256)
"""Stands for the ends of a variable that has none. ASL draws no bound from such a variable."""

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "DIV": lambda a, b: a // b if b > 0 and a % b == 0 else None,
    "DIVRM": lambda a, b: a // b if b > 0 else None,
    "MOD": lambda a, b: a % b if b > 0 else None,
    "<<": lambda a, b: a << b if 0 <= b <= _WIDEST else None,
    ">>": lambda a, b: a >> b if b >= 0 else None,
    "^": lambda a, b: a**b if b >= 0 and b * (abs(a).bit_length() - 1) <= _WIDEST else None,
}
"""Each gives None where it fails, or where its result would be very large."""
# The formula `x as 0` marks an x that is held in a variable of a narrower type. Its value is x. ASL takes its
# bounds from x inside a polynomial, and from the variable's type anywhere else.
_RATIONAL = OPERATORS | {"as": operator.add, "DIV": lambda a, b: Fraction(a, b) if b else None}
_SAMPLED = OPERATORS | {
    "as": operator.add,
    "^": lambda a, b: OPERATORS["^"](a, 256 if b >= UNBOUNDED[1] >> 64 else b),
}


@dataclass(frozen=True)
class Variable:
    name: str
    ends: tuple[int, ...]
    """The least and the greatest value that its type is known to hold. Empty if none is known."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Formula:
    operator: str
    left: int | Variable | Formula
    right: int | Variable | Formula
    polynomial: bool = field(compare=False)
    size: int = field(compare=False)

    def __str__(self) -> str:
        sides = [f"({side})" if type(side) is Formula else side for side in (self.left, self.right)]
        return f"{sides[0]} {self.operator} {sides[1]}"


Number = int | Variable | Formula | None
OPAQUE = Variable("...", UNBOUNDED)
"""Any expression with a call, a field or an element in it. ASL neither reduces nor bounds one."""


def is_polynomial(number: Number) -> bool:
    return number.polynomial if type(number) is Formula else number is not None and number is not OPAQUE


def formula(symbol: str, left: Number, right: Number) -> Number:
    if left is None or right is None:
        return None
    if right is OPAQUE or (left is OPAQUE and symbol != "MOD"):  # A remainder is bounded by its divisor.
        return OPAQUE
    if symbol == "<<" and type(right) is int and right >= 0:
        return formula("*", left, OPERATORS["<<"](1, right))
    if symbol in ("DIVRM", "MOD", ">>", "^") and type(left) is int and type(right) is int:
        return reducible(OPERATORS[symbol](left, right))
    size = 1 + sum(side.size for side in (left, right) if type(side) is Formula)
    polynomial = symbol in ("+", "-", "*", "DIV", "as") and is_polynomial(left) and is_polynomial(right)
    return Formula(symbol, left, right, polynomial, size) if size <= _MOST_OPERATORS else None


def reducible(number: Number) -> Number:
    """The same number as a formula, for a place where ASL does not see a literal."""
    return formula("+", number, 0) if type(number) is int else number


def substituted(number: Number, given: Mapping[str, Number]) -> Number:
    if type(number) is Formula:
        return formula(number.operator, substituted(number.left, given), substituted(number.right, given))
    return given.get(number.name, number) if type(number) is Variable else number


def _value(number: Any, of: Callable[[Variable], int | None], operators: dict[str, Any] = _RATIONAL) -> Any:
    if type(number) is not Formula:
        return of(number) if type(number) is Variable else number
    left, right = _value(number.left, of, operators), _value(number.right, of, operators)
    known = left is not None and right is not None and number.operator in operators
    return operators[number.operator](left, right) if known else None


@lru_cache(maxsize=4096)
def _scattered(variable: Variable, seed: bytes = b"") -> int:
    """A pseudo-random 128-bit value. Polynomials that agree on such values are taken to be the same."""
    return int.from_bytes(hashlib.blake2b(variable.name.encode(), digest_size=16, salt=seed).digest())


def normal(number: Number) -> Number:
    """A literal in place of a polynomial that is constant."""
    if type(number) is Formula and number.polynomial:
        value = _value(number, _scattered)
        if value is not None and value % 1 == 0 and value == _value(number, lambda v: _scattered(v, b"2")):
            return int(value) if int(value).bit_length() <= _WIDEST else None
    return number


def _parts(number: Number) -> list[Number]:
    return [number, *_parts(number.left), *_parts(number.right)] if type(number) is Formula else [number]


def samples(number: Number) -> list[int]:
    """Values that ASL counts among those of a number: what it is at the ends of its variables' ranges."""
    if type(number) is int:
        return [number]
    parts = _parts(number)
    variables = list({part for part in parts if type(part) is Variable})
    symbols = {part.operator for part in parts if type(part) is Formula}
    # ASL bounds a remainder by its divisor alone, and divides each term of a sum by itself.
    unclear = "MOD" in symbols or ("DIV" in symbols and len(variables) > 1)
    if unclear or len(variables) > _MOST_VARIABLES or ("as" in symbols and not is_polynomial(number)):
        return []
    corners = (dict(zip(variables, ends, strict=True)) for ends in product(*(v.ends for v in variables)))
    return [value for each in corners if (value := _value(number, each.get, _SAMPLED)) is not None]


def constant(number: Number) -> Any:
    """The value of a number that depends on no variable, whatever its operators; or else None."""
    return _value(normal(number), lambda _: None, OPERATORS)


def differ(a: Number, b: Number) -> bool:
    """Whether ASL certainly holds two numbers to be unequal."""
    if type(a) is int and type(b) is int:
        return a != b
    if a == b or a is None or b is None:
        return False
    gap = formula("-", a, b)
    return gap is OPAQUE or (bool(_value(gap, _scattered)) if is_polynomial(gap) else any(samples(gap)))
