"""A spec's globals by path, such as `_TrapContexts[1].tpc`: made free for a proof, or set from a case."""

import re

from concrete.errors import InputError
from symbolic.asl import types
from symbolic.terms import arrays, bits, values
from symbolic.terms.dag import BOOL, GLOBAL, INT, Bits, Sort, Unsupported, Value, variable
from symbolic.terms.values import Array


def free(path: str, of: types.Type) -> Value:
    """Any value of a type. An integer with gaps in its range gets the gaps too."""
    name = GLOBAL + path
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
        case types.Record():
            return {field: free(f"{path}.{field}", member) for field, member in of.fields.items()}
        case types.TupleOf():
            return tuple(free(f"{path}[{n}]", item) for n, item in enumerate(of.items))
        case types.ArrayOf(int(length), types.BitVector(int(width))) if length > values.SHORT:
            return variable(name, Sort("array", width, length))
        case types.ArrayOf(int(length)) if length <= values.SHORT:
            array = Array(length, types.base_value(of.element))
            for index in range(length):
                array = array.put(index, free(f"{path}[{index}]", of.element))
            return array
    raise Unsupported(f"the global {path}, as its type, {of}, has no bounded symbolic form")


def stored(state: Value, path: str, number: int) -> Value:
    """`state` with the scalar at `path` set."""
    keys: list[Value] = [int(key) if key.isdigit() else key for key in re.findall(r"\w+", path)]
    try:
        whole = values.at(state, tuple(keys[:-1]))
        if type(whole) is Bits and 0 <= keys[-1] < whole.width:
            return values.replace(
                state, tuple(keys[:-1]), bits.insert(whole, keys[-1], bits.const(1, number))
            )
        old = values.at(state, tuple(keys))
    except (KeyError, IndexError, TypeError):
        old = None
    if type(old) is Bits:
        return values.replace(state, tuple(keys), bits.const(old.width, number))
    if isinstance(old, int):
        return values.replace(state, tuple(keys), bool(number) if type(old) is bool else number)
    raise InputError(f"globals: the spec has no single value at {path!r}")
