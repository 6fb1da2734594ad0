"""ASL's types with their names resolved.

The same classes describe what is known of an expression before it runs. There, and in the signature of a
function with parameters, a width, a length or a set of ranges that is not yet known is None.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from symbolic.terms.dag import Bits, Term, Unsupported, Value
from symbolic.terms.values import Array


class Label(int):
    """An enumeration's value: its position, with the name for printing."""

    name: str

    def __new__(cls, position: int, name: str = "") -> Label:
        label = super().__new__(cls, position)
        label.name = name
        return label

    def __repr__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Boolean:
    def __str__(self) -> str:
        return "boolean"


@dataclass(frozen=True)
class Real:
    def __str__(self) -> str:
        return "real"


@dataclass(frozen=True)
class String:
    def __str__(self) -> str:
        return "string"


@dataclass(frozen=True)
class Integer:
    ranges: tuple[tuple[Value, Value], ...] | None = None
    """Both ends of each range are included, and may depend on a symbolic argument. None is any integer."""

    def __str__(self) -> str:
        if self.ranges is None:
            return "integer"
        ranges = (f"{lo}" if f"{lo}" == f"{hi}" else f"{lo}..{hi}" for lo, hi in self.ranges)
        return f"integer {{{', '.join(ranges)}}}"


@dataclass(frozen=True)
class BitField:
    spans: tuple[tuple[int, int], ...]
    """The lowest bit and the length of each piece, most significant piece first."""
    type: BitVector


@dataclass(frozen=True)
class BitVector:
    width: int | None = None
    fields: Mapping[str, BitField] = field(default_factory=dict, hash=False)
    rechecks: tuple[Callable[[Any], object], ...] = field(default=(), compare=False)
    """Parts of the width's expression that may fail if ASL evaluates it again, as `UInt(x)` does."""

    def __str__(self) -> str:
        return "bits" if self.width is None else f"bits({self.width})"


@dataclass(frozen=True)
class Enumeration:
    name: str
    labels: tuple[str, ...]
    first: int = 0
    """The position of the label declared first. It is 0 unless labels were renumbered for a comparison."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class RecordOf:
    """Also an exception or a collection. Overloads and `catch` tell records apart by name alone."""

    name: str
    fields: Mapping[str, Type] = field(hash=False)
    foreign: frozenset[str] = field(default=frozenset(), compare=False)
    """Fields that only another revision declares. This one's code never reads them."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class ArrayOf:
    length: int | None
    element: Type

    def __str__(self) -> str:
        return f"array {'' if self.length is None else f'[[{self.length}]] '}of {self.element}"


@dataclass(frozen=True)
class TupleOf:
    items: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.items))})"


Type = Boolean | Real | String | Integer | BitVector | Enumeration | RecordOf | ArrayOf | TupleOf
BOOLEAN, REAL, STRING, INTEGER, BITS = Boolean(), Real(), String(), Integer(), BitVector()


def alike(a: Type, b: Type) -> bool:
    """Whether two types differ at most in widths, lengths and ranges. Overloads must differ in more."""
    match a, b:
        case ArrayOf(), ArrayOf():
            return alike(a.element, b.element)
        case TupleOf(), TupleOf():
            return len(a.items) == len(b.items) and all(map(alike, a.items, b.items))
        case (RecordOf(), RecordOf()) | (Enumeration(), Enumeration()):
            return str(a) == str(b)
    return type(a) is type(b)


def same_form(a: Type, b: Type) -> bool:
    """Like `alike`, but records of different names may stand for each other if their fields are the same."""
    match a, b:
        case ArrayOf(), ArrayOf():
            return same_form(a.element, b.element)
        case TupleOf(), TupleOf():
            return len(a.items) == len(b.items) and all(map(same_form, a.items, b.items))
        case RecordOf(), RecordOf() if a.name != b.name:
            return a.fields.keys() == b.fields.keys() and all(
                same_form(x, y) and within(x, y) and within(y, x)
                for x, y in ((x, b.fields[name]) for name, x in a.fields.items())
            )
    return alike(a, b)


def within(a: Type, b: Type) -> bool:
    """Whether every value of `a` fits the ranges and widths of `b`, so that it needs no check at run time."""
    match a, b:
        case Integer(), Integer() if b.ranges is not None:
            return a.ranges is not None and all(
                any(least <= lo and hi <= most for least, most in b.ranges) for lo, hi in a.ranges
            )
        case BitVector(), BitVector():
            return b.width in (None, a.width)
        case ArrayOf(), ArrayOf():
            return b.length in (None, a.length) and within(a.element, b.element)
        case TupleOf(), TupleOf():
            return all(map(within, a.items, b.items))
    return True


def common(a: Type, b: Type) -> Type:
    """A type that holds the values of two that are alike."""
    match a, b:
        case Integer(), Integer():
            return Integer(a.ranges + b.ranges) if a.ranges and b.ranges else INTEGER
        case BitVector(), BitVector():
            width = a.width if a.width == b.width else None
            return BitVector(width, a.fields if a == b else {}, a.rechecks + b.rechecks)
        case ArrayOf(), ArrayOf():
            return ArrayOf(a.length if a.length == b.length else None, common(a.element, b.element))
        case TupleOf(), TupleOf():
            return TupleOf(tuple(map(common, a.items, b.items)))
    return a


def widened(a: Type) -> Type:
    """The type of a `var` that starts as a value of type `a`: ranges are not inferred."""
    if isinstance(a, TupleOf):
        return TupleOf(tuple(map(widened, a.items)))
    return INTEGER if isinstance(a, Integer) else a


def base_value(of: Type) -> Value:
    """What a variable with no initialiser holds. Raises ValueError if the type is empty."""
    match of:
        case Boolean():
            return False
        case Integer(None):
            return 0
        case Integer(ranges) if ranges is not None:
            if any(type(end) is Term for pair in ranges for end in pair):
                raise Unsupported("the base value of a range with a symbolic bound")
            nearest = [min(max(lo, 0), hi) for lo, hi in ranges if lo <= hi]
            return min(nearest, key=lambda value: (abs(value), value < 0))
        case BitVector(int(width)):
            return Bits(width, 0)
        case Enumeration():
            return Label(of.first, of.labels[of.first])
        case RecordOf():
            return {name: base_value(member) for name, member in of.fields.items()}
        case ArrayOf(int(length)):
            return Array(length, base_value(of.element))
        case TupleOf():
            return tuple(map(base_value, of.items))
        case Real():
            return Fraction(0)
        case String():
            return ""
    raise Unsupported(f"the base value of {of}, whose size is not known")


def could_be(value: Any, of: Type) -> bool:
    """Whether a value from outside has the general form of a type. Ranges and widths are not looked at."""
    kind = value.sort.kind if type(value) is Term else None
    match of:
        case Boolean():
            return type(value) is bool or kind == "bool"
        case Integer():
            return type(value) is int or kind == "int"
        case Enumeration() if type(value) is Label:
            return value.name in of.labels
        case Enumeration():
            return kind == "int" or (isinstance(value, int) and type(value) is not bool)
        case BitVector():
            return type(value) is Bits or kind == "bits"
        case RecordOf():
            return isinstance(value, dict) and value.keys() == of.fields.keys()
        case ArrayOf():
            return type(value) is Array or kind == "array"
        case TupleOf():
            return (
                type(value) is tuple and len(value) == len(of.items) and all(map(could_be, value, of.items))
            )
    return type(value) is (Fraction if of == REAL else str)
