"""From a Case to a JSON object that reads back as the same case."""

from typing import Any

from concrete.pto.case import Argument, Case, TileCase
from concrete.pto.vocabulary import OPS, DataType, Operand, Pad


def to_json(case: Case) -> dict[str, Any]:
    obj: dict[str, Any] = {
        "format": 1,
        "id": case.id,
        "op": case.op,
        **_present({"form": case.form}),
        "args": _arguments(case),
        "tiles": {str(number): _tile(tile) for number, tile in sorted(case.tiles.items())},
    }
    # Each of these is falsy exactly when it has its default.
    optional = {
        "memory": _runs(case.memory),
        "pad": None if case.pad == Pad.Null else Pad(case.pad).name,
        "ring": case.ring,
        "capture": case.capture,
        "agent": case.agent,
        "acquire": case.acquire,
        "release": case.release,
        "reservation": _hex(case.reservation),
        "globals": {
            name: hex(value) if type(value) is int else value for name, value in case.globals.items()
        },
        "choices": [list(choice) for choice in sorted(case.choices)],
        "bypass_legality": case.bypass_legality,
        "racy": case.racy,
        "inputs": {name: hex(value) for name, value in case.inputs.items()},
    }
    obj |= {key: value for key, value in optional.items() if value}
    return obj | _present({"property": case.property, "expect": case.expect})


def _present(obj: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in obj.items() if value is not None}


def _hex(value: int | None) -> str | None:
    return None if value is None else hex(value)


def _arguments(case: Case) -> dict[str, Any]:
    if not case.is_modelled():
        return case.args
    return {name: _argument(kind, case.args[name]) for name, kind in OPS[case.op].items()}


def _argument(kind: Operand, value: Argument) -> Any:
    if isinstance(value, tuple):
        return [hex(word) for word in value]
    if kind == Operand.PAD:
        return Pad(value).name
    if kind == Operand.DATA_TYPE:
        return DataType(value).name
    return hex(value) if kind == Operand.WORD else value


def _tile(tile: TileCase) -> dict[str, Any]:
    kind = {"predicate": True} if tile.predicate else {"dtype": tile.dtype.name, "layout": tile.layout.name}
    others = dict(tile.allocation)
    kind |= {
        key: others.pop(name)
        for name, key in (("data_type", "dtype"), ("layout", "layout"))
        if name in others
    }
    return _present(
        {
            **kind,
            "allocation": others or None,
            "capacity": tile.capacity,
            "rows": tile.rows,
            "columns": tile.columns,
            "valid": list(tile.valid),
            "values": None if tile.values is None else [[_hex(v) for v in row] for row in tile.values],
            "fill": _hex(tile.fill),
            "elements": [[r, c, _hex(value)] for (r, c), value in tile.elements.items()] or None,
            "stale": {str(index): hex(word) for index, word in sorted(tile.stale.items())} or None,
        }
    )


def _runs(memory: dict[int, int]) -> dict[str, str]:
    runs: dict[int, bytearray] = {}
    start = 0
    for address in sorted(memory):
        if address - 1 not in memory:
            start = address
        runs.setdefault(start, bytearray()).append(memory[address])
    return {hex(start): run.hex() for start, run in runs.items()}
