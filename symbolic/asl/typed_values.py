"""Values driven by their ASL types: free ones, random ones, and single ones as JSON data and as ASL text.

Nothing here knows a particular type, so a new label, field or global needs no change.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from fractions import Fraction
from random import Random
from typing import Any

from concrete.errors import InputError, show, suggestion
from symbolic.asl import types
from symbolic.asl.types import Label, Type
from symbolic.terms import arrays, bits, ops, values
from symbolic.terms.dag import (
    BOOL,
    GLOBAL,
    INT,
    Bits,
    Bool,
    Sort,
    Term,
    Unsupported,
    Value,
    variable,
)
from symbolic.terms.values import Array

Datum = Any
"""A value as JSON has it. Bit-vectors are hex text and labels are spelt out, so it fits any revision."""

_HEX = re.compile(r"-?0[xX][0-9a-fA-F]+(_[0-9a-fA-F]+)*")
_MOST_RANDOM_CELLS = 64


def free(path: str, of: Type, prefix: str = GLOBAL) -> Value:
    """Any value of a type. An integer with gaps in its range gets the gaps too; `well_typed` rules them out.

    Each variable is named by its path, which is how `from_model` reads it back.
    """
    name = prefix + path
    match of:
        case types.Boolean():
            return variable(name, BOOL)
        case types.Integer(ranges) if ranges:
            return variable(name, INT, min(lo for lo, _ in ranges), max(hi for _, hi in ranges))
        case types.Enumeration():
            return variable(name, INT, 0, len(of.labels) - 1)
        case types.BitVector(int(width)) if width > bits.WIDEST:
            return arrays.wide(variable(name, Sort("array", 1, width)))
        case types.BitVector(int(width)):
            return variable(name, Sort("bits", width))
        case types.RecordOf():
            return {field: free(f"{path}.{field}", member, prefix) for field, member in of.fields.items()}
        case types.TupleOf():
            return tuple(free(f"{path}[{n}]", item, prefix) for n, item in enumerate(of.items))
        case types.ArrayOf(int(length), types.BitVector(int(width))) if length > values.SHORT:
            return variable(name, Sort("array", width, length))
        case types.ArrayOf(int(length)) if length <= values.SHORT:
            array = Array(length, types.base_value(of.element))
            for index in range(length):
                array = array.put(index, free(f"{path}[{index}]", of.element, prefix))
            return array
    raise Unsupported(f"the global {path}, as its type, {of}, has no bounded symbolic form")


def well_typed(value: Value, of: Type) -> Bool:
    """Whether no integer in a value lies in a gap of its range."""
    match of:
        case types.Integer(ranges) if ranges and len(ranges) > 1:
            return ops.or_(*(ops.between(lo, value, hi) for lo, hi in ranges))
        case types.RecordOf():
            return ops.and_(*(well_typed(value[field], member) for field, member in of.fields.items()))
        case types.TupleOf():
            return ops.and_(*map(well_typed, value, of.items))
        case types.ArrayOf(int(length)) if not isinstance(of.element, types.BitVector):
            return ops.and_(*(well_typed(value.get(index), of.element) for index in range(length)))
    return True


def from_model(model: Mapping[Term, Value], prefix: str = GLOBAL) -> dict[str, Datum]:
    """What a solver's model says of the values that `free` made with this prefix, by path.

    A long array needs its reads and their indices in the model. Labels come as positions.
    A path that is left out may have any value.
    """
    found = {}
    for term, value in model.items():
        whole = term.args[0] if term.op == "select" else term
        if whole.op == "var" and whole.args[0].startswith(prefix) and term.sort.kind != "array":
            index = "" if whole is term else f"[{model.get(term.args[1], term.args[1])}]"
            found[whole.args[0].removeprefix(prefix) + index] = (
                hex(value.value) if type(value) is Bits else value
            )
    return dict(sorted(found.items()))


def random_bits(rng: Random, width: int) -> int:
    """Where slips hide: the ends of the signed and the unsigned range, small and aligned numbers, or any."""
    kind = rng.randrange(8)
    if kind < 3:
        return (rng.randrange(4), rng.randrange(70), 8 * rng.randrange(384))[kind] % (1 << width)
    if kind < 5 and width:
        edge = rng.choice(
            [width, width - 1, rng.randrange(width), min(width - 1, rng.choice([7, 15, 31, 32]))]
        )
        return (rng.choice([1, 1, -1]) * (1 << edge) + rng.choice([0, -1, -1, 1])) % (1 << width)
    return rng.getrandbits(width) if width else 0


def random_value(rng: Random, of: Type) -> Value:
    """The least answers of `rng` give the simplest value, so where Hypothesis makes them it shrinks."""
    match of:
        case types.Boolean():
            return bool(rng.randrange(2))
        case types.Integer(None):
            return random_bits(rng, 66) * rng.choice([1, 1, -1])
        case types.Integer(ranges) if ranges:
            lo, hi = rng.choice([(lo, hi) for lo, hi in ranges if lo <= hi])
            near = min(max(lo, 0), hi) + rng.choice([0, 1, 2, 3, -1, -2, rng.randrange(70)])
            return rng.choice([min(max(lo, near), hi)] * 5 + [lo, hi, rng.randint(lo, hi)])
        case types.Enumeration():
            position = rng.randrange(len(of.labels))
            return Label(position, of.labels[position])
        case types.BitVector(int(width)):
            return Bits(width, rng.getrandbits(width) if 0 < width <= 6 else random_bits(rng, width))
        case types.RecordOf():
            return {field: random_value(rng, member) for field, member in of.fields.items()}
        case types.TupleOf():
            return tuple(random_value(rng, item) for item in of.items)
        case types.ArrayOf(int(length)):
            array = Array(length, types.base_value(of.element))
            for index in range(min(length, _MOST_RANDOM_CELLS)):
                array = array.put(index, random_value(rng, of.element))
            return array
        case types.Real():
            return Fraction(random_value(rng, types.INTEGER), 1 + random_bits(rng, 16))
    return types.base_value(of)


def to_datum(value: Value, of: Type) -> Datum:
    """A constant as JSON. A long array has its default for all indices, then the elements that differ."""
    match of:
        case types.BitVector():
            return hex(value.value)
        case types.Enumeration():
            return of.labels[value]
        case types.RecordOf():
            return {field: to_datum(value[field], member) for field, member in of.fields.items()}
        case types.TupleOf():
            return list(map(to_datum, value, of.items))
        case types.ArrayOf() if value.length <= values.SHORT:
            return [to_datum(value.get(index), of.element) for index in range(value.length)]
        case types.ArrayOf():
            cells = {f"0..{value.length - 1}": value.default} | {
                str(n): value.get(n) for n in value.assigned()
            }
            return {index: to_datum(cell, of.element) for index, cell in cells.items()}
        case types.Real():
            return str(value)
    return value


def number_of(datum: Datum) -> Datum:
    """Hex text as the number that it spells; anything else as it is."""
    return int(datum, 16) if isinstance(datum, str) and _HEX.fullmatch(datum.strip()) else datum


def from_datum(datum: Datum, of: Type, gaps: bool = False) -> Value:
    """One scalar. A label may have any letter case, lack its prefix, or be given by its position."""
    number = number_of(datum)
    match of:
        case types.Boolean() if number in (0, 1):
            return bool(number)
        case types.Integer(ranges) if isinstance(number, int):
            if ranges is None or any(lo <= number <= hi for lo, hi in ranges):
                return int(number)
            # `free` gives the gaps too, so a stored counterexample may have a number from one.
            if gaps and min(ranges)[0] < number < max(ranges)[1]:
                return int(number)
        case types.BitVector(int(width)) if (
            isinstance(number, int) and -(1 << width) <= 2 * number < 2 << width
        ):
            return bits.const(width, int(number))
        case types.Enumeration() if isinstance(number, int) and 0 <= number < len(of.labels):
            return Label(number, of.labels[number])
        case types.Enumeration() if isinstance(number, str):
            folded = number.strip().casefold()
            for spellings in (of.labels, [label.partition("_")[2] for label in of.labels]):
                for wanted, spelt in ((number, spellings), (folded, [each.casefold() for each in spellings])):
                    if wanted and wanted in spelt:
                        return from_datum(spelt.index(wanted), of)
            raise InputError(f"{show(datum)} is no label of {of}; {suggestion(number, of.labels)}")
        case types.Real() if re.fullmatch(r"-?\d+(/0*[1-9]\d*)?", str(number)):
            return Fraction(str(number))
        case types.String() if isinstance(datum, str):
            return datum
    raise InputError(f"expected a value of type {of}, got {show(datum)}")


def literal(value: Value, of: Type) -> str:
    """One scalar as an ASL expression."""
    match of:
        case types.Boolean():
            return "TRUE" if value else "FALSE"
        case types.BitVector() if value.width <= 8:
            return f"'{value.value:0{value.width}b}'" if value.width else "''"
        case types.BitVector() if value.value.bit_count() == value.width:
            return f"Ones{{{value.width}}}"
        case types.BitVector():
            return f"Zeros{{{value.width}}}" + (f" + {value.value:#x}" if value.value else "")
        case types.Real():
            return f"{value.numerator}.0 / {value.denominator}.0"
        case types.String():
            return json.dumps(value, ensure_ascii=False)
    return str(to_datum(value, of))
