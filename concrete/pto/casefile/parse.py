"""From a JSON object to a Case. Whether the spec can build its tiles shows only when it is run."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from concrete.errors import InputError
from concrete.pto.case import Argument, Case, TileCase
from concrete.pto.casefile.fields import Field, show
from concrete.pto.machine import MEMORY_BYTES, Access
from concrete.pto.results import event_list, padding_list
from concrete.pto.shapes import CUBE_LAYOUTS, MODEL_ELEMENTS
from concrete.pto.vocabulary import OPS, DataType, Fault, Layout, Operand, Outcome, Pad

_MAX_REGION = 131072  # 64 KiB of four-bit elements

_OPERANDS: dict[Operand, Callable[[Field], Argument]] = {
    Operand.TILE: lambda field: field.integer(0, 63),
    Operand.WORD: Field.word,
    Operand.OFFSET: lambda field: field.integer(0, 65535),
    Operand.EXTENT: lambda field: field.integer(1, 65535),
    Operand.PAD: lambda field: field.enum(Pad, "pad value"),
    Operand.DATA_TYPE: lambda field: field.enum(DataType, "data type"),
    Operand.WORD_PER_PE: lambda field: tuple(item.word() for item in field.items(4, "words, one per PE")),
}


def parse_case(obj: Any, place: str, operations: Collection[str] = ()) -> Case:
    """The case that `obj` describes. Raises InputError naming `place` and the key at fault.

    `operations` are those of a spec. Their arguments and labels are checked against it when the case runs.
    """
    named = isinstance(obj, dict) and isinstance(obj.get("id"), str)
    root = Field(obj, f"{place} ({show(obj['id'])})" if named else place)
    # A later format may have other keys, so its number is the better complaint.
    version = root.members().get("format")
    if version is not None and version.optional(Field.number) not in (None, 1):
        version.expected("1, the only version of the format")
    keys = root.record(["format", "op", "args", "note", *_CASE_KEYS], required=["op", "args"])
    try:
        op = keys["op"].name([*OPS, *operations], "op")
    except InputError as error:
        raise error if operations else InputError(f"{error} (any other op needs a spec)") from None
    if op in OPS and "form" not in keys:
        given, converters = keys["args"].record(OPS[op], required=OPS[op]), _CASE_KEYS
        args = {name: _OPERANDS[kind](given[name]) for name, kind in OPS[op].items()}
    else:
        if op not in operations:
            keys["form"].fail(f"a case with this key needs a spec that has {op}")
        for key in keys.keys() & {"bypass_legality", "racy"}:
            if keys[key].boolean():
                keys[key].fail("only the ops that have models take this key")
        args, converters = {name: each.value for name, each in keys["args"].members().items()}, _SPEC_KEYS
    options = {key: convert(keys[key]) for key, convert in converters.items() if key in keys}
    return Case(id=options.pop("id", place), op=op, args=args, **options)


def _extent(field: Field) -> int:
    return field.integer(0, 65535)


def _valid(field: Field) -> tuple[int, int]:
    rows, columns = field.items(2, "numbers, rows and columns")
    return _extent(rows), _extent(columns)


def _bit(field: Field) -> int:
    return int(field.value) if isinstance(field.value, bool) else field.integer(0, 1)


def _elements(field: Field, convert: Callable[[Field], Any]) -> dict[tuple[int, int], Any]:
    elements = {}
    for entry in field.items():
        row, column, value = entry.items(3, "entries: row, column and value")
        at = _extent(row), _extent(column)
        if at in elements:
            entry.fail(f"row {at[0]}, column {at[1]} is given twice")
        elements[at] = value.optional(convert)
    return elements


def _tiles(field: Field, any_label: bool = False) -> dict[int, TileCase]:
    return {
        number: _tile(tile, any_label) for number, tile in field.numbered(65536 if any_label else 64).items()
    }


def _tile(field: Field, any_label: bool) -> TileCase:
    descriptor = ["capacity", "valid", "dtype", "layout", "predicate", "rows", "columns"]
    descriptor += ["allocation"] if any_label else []
    keys = field.record([*descriptor, "values", "fill", "elements", "stale", "note"], ["capacity", "valid"])
    predicate = "predicate" in keys and keys["predicate"].boolean()
    allocation = _data(keys["allocation"]) if "allocation" in keys else {}
    for key, name, kind in (("dtype", "data_type", DataType), ("layout", "layout", Layout)):
        if (
            any_label
            and key in keys
            and keys[key].text().strip().upper() not in map(str.upper, kind.__members__)
        ):
            allocation[name] = keys.pop(key).value
    dtype = keys["dtype"].enum(DataType, "data type") if "dtype" in keys else DataType.U8
    layout = keys["layout"].enum(Layout, "layout") if "layout" in keys else Layout.RowMajor
    if predicate:
        field.need(keys, "rows", "columns")
        for key, other in (("dtype", dtype != DataType.U8), ("layout", layout != Layout.RowMajor)):
            if other:
                keys[key].fail("a predicate tile has no choice of this; leave the key out")
    elif "rows" in keys:
        keys["rows"].fail("a numeric tile's rows follow from its other keys; leave the key out")
    elif "layout" in allocation:
        pass  # only the spec knows whether such a tile derives its columns
    elif layout not in CUBE_LAYOUTS:
        field.need(keys, "columns")
    elif "columns" in keys:
        keys["columns"].fail("a CUBE tile's columns follow from `valid`; leave the key out")

    valid = _valid(keys["valid"])
    convert = _bit if predicate else Field.word
    values = None
    if "values" in keys:
        values = tuple(
            tuple(item.optional(convert) for item in row.items(valid[1], "columns, as `valid` says"))
            for row in keys["values"].items(valid[0], "rows, as `valid` says")
        )
    stale = keys["stale"].numbered(MODEL_ELEMENTS) if "stale" in keys else {}
    return TileCase(
        capacity=keys["capacity"].integer(0, 262144),
        valid=valid,
        dtype=dtype,
        layout=layout,
        predicate=predicate,
        rows=_extent(keys["rows"]) if "rows" in keys else None,
        columns=_extent(keys["columns"]) if "columns" in keys else None,
        values=values,
        fill=convert(keys["fill"]) if "fill" in keys else None,
        elements=_elements(keys["elements"], convert) if "elements" in keys else {},
        stale={index: word.word() for index, word in stale.items()},
        allocation=allocation,
    )


def _memory(field: Field) -> dict[int, int]:
    memory: dict[int, int] = {}
    for start, run in field.numbered(MEMORY_BYTES).items():
        try:
            data = bytes.fromhex(run.value)
        except (TypeError, ValueError):
            run.expected('two hex digits for each byte and no 0x, such as "00ff"')
        if start + len(data) > MEMORY_BYTES:
            run.fail(f"the run ends beyond the {MEMORY_BYTES} bytes of memory")
        for address, byte in enumerate(data, start):
            if address in memory:
                run.fail(f"the run overlaps another at {address:#x}")
            memory[address] = byte
    return memory


def _named_numbers(field: Field) -> dict[str, int]:
    return {
        Field(name, member.place, member.path).text(): (
            int(member.value) if isinstance(member.value, bool) else member.number()
        )
        for name, member in field.members().items()
    }


def _data(field: Field) -> dict[str, Any]:
    """Numbers, truth values and labels by name or path. The spec says which each must be."""
    return {
        Field(name, member.place, member.path).text(): member.datum()
        for name, member in field.members().items()
    }


def _choices(field: Field) -> frozenset[tuple[int, ...]]:
    return frozenset(tuple(i.integer(0, 2**32 - 1) for i in choice.items()) for choice in field.items())


def _hex(field: Field) -> str:
    return hex(field.word())


def _expected_values(field: Field) -> Any:
    if not isinstance(field.value, dict):
        return [[item.optional(_hex) for item in row.items()] for row in field.items()]
    keys = field.record(["valid", "fill", "elements"], required=["valid"])
    rows, columns = _valid(keys["valid"])
    if rows * columns > _MAX_REGION:
        keys["valid"].fail(f"no tile has more than {_MAX_REGION} elements")
    elements = _elements(keys["elements"], _hex) if "elements" in keys else {}
    for row, column in elements:
        if row >= rows or column >= columns:
            keys["elements"].fail(f"row {row}, column {column} lies outside `valid`")
    return {
        "valid": [rows, columns],
        "fill": _hex(keys["fill"]) if "fill" in keys else None,
        "elements": [[row, column, value] for (row, column), value in sorted(elements.items())],
    }


def _padding(field: Field) -> list[str | None]:
    return padding_list(item.optional(_hex) for item in field.items())


def _event(field: Field) -> Access:
    kind, agent, address, size, value = field.items(5, "entries: kind, agent, address, size and value")
    store = kind.name(["load", "store"], "kind of event") == "store"
    return Access(store, agent.integer(0, 3), address.word(), size.integer(1, 8), value.word(), order=0)


_EXPECT_KEYS: dict[str, Callable[[Field], Any]] = {
    "outcome": lambda field: field.enum(Outcome, "outcome").name,
    "function": Field.text,
    "fault": lambda field: field.enum(Fault, "fault").name,
    "address": _hex,
    "values": _expected_values,
    "padding": _padding,
    "changed": lambda field: {
        hex(address): hex(byte.integer(-128, 255) & 0xFF)
        for address, byte in field.numbered(MEMORY_BYTES).items()
    },
    "events": lambda field: event_list(_event(item) for item in field.items()),
}


def _expect(field: Field, keys: dict[str, Callable[[Field], Any]] = _EXPECT_KEYS) -> dict[str, Any]:
    """Spelt as results are, so that equal values compare equal."""
    return {key: keys[key](member) for key, member in field.record(keys).items()}


_SPEC_EXPECT_KEYS = _EXPECT_KEYS | {
    "fault": Field.text,
    "tiles": lambda field: {
        str(number): _expect(tile, {"values": _expected_values, "padding": _padding})
        for number, tile in field.numbered(65536).items()
    },
    "returned": lambda field: field.value,
    "globals": _data,
    "storage": _data,
}


_CASE_KEYS: dict[str, Callable[[Field], Any]] = {
    "id": Field.text,
    "tiles": _tiles,
    "memory": _memory,
    "pad": _OPERANDS[Operand.PAD],
    "ring": lambda field: field.integer(0, 15),
    "capture": Field.boolean,
    "agent": lambda field: field.integer(0, 3),
    "acquire": Field.boolean,
    "release": Field.boolean,
    "reservation": Field.word,
    "globals": _data,
    "choices": _choices,
    "bypass_legality": Field.boolean,
    "racy": Field.boolean,
    "expect": _expect,
    "property": Field.text,
    "inputs": _named_numbers,
    "form": Field.text,
}
_SPEC_KEYS: dict[str, Callable[[Field], Any]] = _CASE_KEYS | {
    "tiles": partial(_tiles, any_label=True),
    "expect": partial(_expect, keys=_SPEC_EXPECT_KEYS),
}
