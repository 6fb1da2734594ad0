"""From a JSON object to a Case. Whether the spec can build its tiles shows only when it is run."""

from collections.abc import Collection
from dataclasses import fields
from functools import partial
from typing import Any

from concrete.errors import InputError, show
from concrete.pto import profile
from concrete.pto.ambient import AGENTS, MEMORY_BYTES, PAD_VALUE, RINGS, Ambient
from concrete.pto.case import Case, TileCase, spelt
from concrete.pto.casefile.scalars import (
    Bit,
    Bytes,
    Datum,
    HexWord,
    Number,
    Text,
    Version,
    Word,
    integer,
    key_below,
    member_of,
)
from concrete.pto.machine import Access
from concrete.pto.results import event_list, padding_list
from concrete.pto.shapes import CUBE_LAYOUTS, MODEL_ELEMENTS
from concrete.pto.vocabulary import OPS, DataType, Fault, Layout, Operand, Outcome, Pad
from concrete.validation import REQUIRED, Misfit, mapping, one_of, reader, record, refuse, validated

_MAX_REGION = 131072  # 64 KiB of four-bit elements
_Json = dict[str, Any]


def parse_case(obj: Any, place: str, operations: Collection[str] = ()) -> Case:
    """The case that `obj` describes. Raises InputError naming `place` and the key at fault.

    `operations` are those of a spec. Their arguments and labels are checked against it when the case runs.
    """
    try:
        return _case(obj if isinstance(obj, dict) else refuse(obj, "an object"), place, operations)
    except Misfit as error:
        named = isinstance(obj, dict) and isinstance(obj.get("id"), str)
        raise InputError(f"{place} ({show(obj['id'])}): {error}" if named else f"{place}: {error}") from None


def _case(obj: _Json, place: str, operations: Collection[str]) -> Case:
    # The format and the op decide what the other keys may be, so they are the better complaint.
    validated(obj.get("format"), Version | None, at="format")
    try:
        op = validated(obj.get("op"), one_of([*OPS, *operations], "op") | None, at="op")
    except Misfit as error:
        raise error if operations else Misfit(f"{error} (any other op needs a spec)") from None
    modelled = op in OPS and obj.get("form") is None
    keys: _Json = validated(obj, _ModelledCase if modelled else _SpecCase)
    if modelled:
        keys["args"] = spelt(op, validated(keys["args"], _ARGUMENTS[op], at="args"))
    elif op not in operations:
        raise Misfit(f"a case with this key needs a spec that has {op}", "form")
    elif flag := next(filter(keys.get, ("bypass_legality", "racy")), None):
        raise Misfit("only the ops that have models take this key", flag)
    keys |= {"op": op, "id": keys.get("id", place), "globals": _by_path(keys, modelled)}
    return Case(**{each.name: keys[each.name] for each in fields(Case) if each.name in keys})


def _by_path(keys: _Json, modelled: bool) -> _Json:
    """The keys that spell the ambient state, and `globals`, as one. For the models those keys come first."""
    ambient = Ambient(**{name: keys[name] for name in Ambient._fields if name in keys})
    given: _Json = keys.get("globals", {})
    if modelled and given.get(profile.HAS_ATTRIBUTES):
        given[PAD_VALUE] = hex(ambient.pad)
    return given | ambient.by_path() if modelled else ambient.by_path() | given


def _tile(obj: _Json, any_label: bool) -> TileCase:
    """With `any_label`, a type or a layout that the models lack is left for the spec to judge."""
    keys: _Json = validated(obj, _TILE_KEYS[obj.get("predicate") is True, any_label])
    keys.pop("note", None)
    for key, name, kind, known in (
        ("dtype", "data_type", DataType, _DataType),
        ("layout", "layout", Layout, _Layout),
    ):
        if any_label and key in keys:
            label = keys.pop(key)
            if label.strip().upper() in map(str.upper, kind.__members__):
                keys[key] = validated(label, known, at=key)
            else:
                keys.setdefault("allocation", {})[name] = label
    tile = TileCase(**keys)
    if tile.predicate:
        if tile.dtype != DataType.U8 or tile.layout != Layout.RowMajor:
            key = "dtype" if tile.dtype != DataType.U8 else "layout"
            raise Misfit("a predicate tile has no choice of this; leave the key out", key)
        if tile.rows is None or tile.columns is None:
            raise Misfit(REQUIRED, "rows" if tile.rows is None else "columns")
    elif tile.rows is not None:
        raise Misfit("a numeric tile's rows follow from its other keys; leave the key out", "rows")
    # Only the spec knows whether a layout of its own derives the columns.
    elif "layout" not in tile.allocation and (tile.columns is None) != (tile.layout in CUBE_LAYOUTS):
        derived = "a CUBE tile's columns follow from `valid`; leave the key out"
        raise Misfit(REQUIRED if tile.columns is None else derived, "columns")
    if tile.values is not None and len(tile.values) != tile.valid[0]:
        raise Misfit(f"expected {tile.valid[0]} rows, as `valid` says, got {len(tile.values)}", "values")
    for n, row in enumerate(tile.values or ()):
        if len(row) != tile.valid[1]:
            raise Misfit(f"expected {tile.valid[1]} columns, as `valid` says, got {len(row)}", f"values[{n}]")
    return tile


def _elements(entries: list[tuple[int, int, Any]]) -> dict[tuple[int, int], Any]:
    elements = {}
    for n, (row, column, value) in enumerate(entries):
        if (row, column) in elements:
            raise Misfit(f"row {row}, column {column} is given twice", f"[{n}]")
        elements[row, column] = value
    return elements


def _memory(runs: dict[int, bytes]) -> dict[int, int]:
    memory: dict[int, int] = {}
    for start, data in runs.items():
        if start + len(data) > MEMORY_BYTES:
            raise Misfit(f"the run ends beyond the {MEMORY_BYTES} bytes of memory", hex(start))
        for address, byte in enumerate(data, start):
            if address in memory:
                raise Misfit(f"the run overlaps another at {address:#x}", hex(start))
            memory[address] = byte
    return memory


def _expected_values(given: Any) -> Any:
    if not isinstance(given, dict):
        return validated(given, list[list[HexWord | None]])
    keys: _Json = validated(given, _CompactValues)
    (rows, columns), elements = keys["valid"], keys.get("elements", {})
    if rows * columns > _MAX_REGION:
        raise Misfit(f"no tile has more than {_MAX_REGION} elements", "valid")
    for row, column in elements:
        if row >= rows or column >= columns:
            raise Misfit(f"row {row}, column {column} lies outside `valid`", "elements")
    listed = [[row, column, value] for (row, column), value in sorted(elements.items())]
    return {"valid": [rows, columns], "fill": keys.get("fill"), "elements": listed}


def _events(events: list[tuple[str, int, int, int, int]]) -> list[list[Any]]:
    return event_list(Access(event[0] == "store", *event[1:], order=0) for event in events)


def _tile_keys(element: Any, any_label: bool) -> Any:
    labels = {"dtype": _DataType, "layout": _Layout}
    return record(
        {"capacity": integer(0, 262144), "valid": tuple[_Extent, _Extent]},
        **({"dtype": Text, "layout": Text, "allocation": _Data} if any_label else labels),
        predicate=bool,
        rows=_Extent,
        columns=_Extent,
        values=tuple[tuple[element | None, ...], ...],
        fill=element,
        elements=reader(_elements, list[tuple[_Extent, _Extent, element | None]]),
        stale=mapping(key_below(MODEL_ELEMENTS), Word),
        note=Any,
    )


def _case_keys(tile_count: int, any_label: bool, expect: _Json) -> Any:
    return record(
        {"op": Any, "args": _Json},
        **dict.fromkeys(["format", "note", "config", "placeholder"], Any),
        **dict.fromkeys(["id", "property", "form"], Text),
        **dict.fromkeys(["capture", "acquire", "release", "bypass_legality", "racy"], bool),
        tiles=mapping(key_below(tile_count), reader(partial(_tile, any_label=any_label), _Json)),
        memory=reader(_memory, mapping(key_below(MEMORY_BYTES), Bytes)),
        pad=_OPERANDS[Operand.PAD],
        ring=integer(0, RINGS - 1),
        agent=_Agent,
        reservation=Word,
        globals=_Data,
        choices=frozenset[tuple[_LoopIndex, ...]],
        expect=record({}, **expect),
        inputs=mapping(Text, Number),
    )


_Extent: Any = integer(0, 65535)
_Agent: Any = integer(0, AGENTS - 1)
_LoopIndex: Any = integer(0, 2**32 - 1)
_EventKind: Any = one_of(["load", "store"], "kind of event")
_EventSize: Any = integer(1, 8)
_DataType, _Layout, _Data = (
    member_of(DataType, "data type"),
    member_of(Layout, "layout"),
    mapping(Text, Datum),
)
_OPERANDS = {
    Operand.TILE: integer(0, 63),
    Operand.WORD: Word,
    Operand.OFFSET: _Extent,
    Operand.EXTENT: integer(1, 65535),
    Operand.PAD: member_of(Pad, "pad value"),
    Operand.DATA_TYPE: _DataType,
    Operand.WORD_PER_PE: tuple[Word, Word, Word, Word],
}
_ARGUMENTS = {op: record({name: _OPERANDS[kind] for name, kind in OPS[op].items()}) for op in OPS}
_TILE_KEYS = {
    (predicate, any_label): _tile_keys(Bit if predicate else Word, any_label)
    for predicate in (False, True)
    for any_label in (False, True)
}

# What is expected is spelt as results are, so that equal values compare equal.
_CompactValues = record(
    {"valid": tuple[_Extent, _Extent]},
    fill=HexWord,
    elements=reader(_elements, list[tuple[_Extent, _Extent, HexWord | None]]),
)
_SHOWN_TILE = {"values": reader(_expected_values), "padding": reader(padding_list, list[HexWord | None])}
_EXPECT = _SHOWN_TILE | {
    "outcome": one_of(Outcome.__members__, "outcome"),
    "function": Text,
    "fault": one_of(Fault.__members__, "fault"),
    "address": HexWord,
    "changed": mapping(
        reader(hex, key_below(MEMORY_BYTES)), reader(lambda byte: hex(byte & 0xFF), integer(-128, 255))
    ),
    "events": reader(_events, list[tuple[_EventKind, _Agent, Word, _EventSize, Word]]),
}
_SPEC_EXPECT = _EXPECT | {
    "fault": Text,
    "tiles": mapping(reader(str, key_below(65536)), record({}, **_SHOWN_TILE)),
    "returned": Any,
    "globals": _Data,
    "storage": _Data,
}
_ModelledCase, _SpecCase = _case_keys(64, False, _EXPECT), _case_keys(65536, True, _SPEC_EXPECT)
