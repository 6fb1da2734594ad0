"""From a Case to a JSON object that reads back as the same case."""

from typing import Any

from concrete.pto.ambient import split
from concrete.pto.case import Case, TileCase, spelt
from concrete.pto.vocabulary import Pad


def to_json(case: Case) -> dict[str, Any]:
    obj: dict[str, Any] = {
        "format": 1,
        "id": case.id,
        "op": case.op,
        **_present({"form": case.form}),
        "args": spelt(case.op, case.operands()) if case.is_modelled() else case.args,
        "tiles": {str(number): _tile(tile) for number, tile in sorted(case.tiles.items())},
    }
    ambient, rest = split(case.globals)
    # Each of these is falsy exactly when it has its default.
    optional = ambient._asdict() | {
        "memory": _runs({address: byte for address, byte in ambient.memory.items() if byte}),
        "pad": None if ambient.pad == Pad.Null else ambient.pad.name,
        "reservation": _hex(ambient.reservation),
        "globals": {name: hex(value) if type(value) is int else value for name, value in rest.items()},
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
