"""PTO's cases and results, laid out for reading."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from concrete.errors import InputError
from concrete.pto.case import Case, TileCase
from concrete.pto.casefile import parse_case
from concrete.pto.results import expand, start, viewer
from concrete.pto.vocabulary import OPS, Operand
from symbolic.pto.spec.operations import WORD
from tileproof.reports.document import Exhibit
from tileproof.reports.grids import Grid, Position, grid
from tileproof.text import brief

SCOPE = "A PTO op is its legality predicate and its handler. Bundle decoding and dispatch are outside it."
_OUTCOMES = {"ok": "completes", "illegal": "is illegal", "fault": "faults", "spec_error": "trips a check"}
_LABELS = {
    "function": "in",
    "changed": "memory",
    "globals": "sets",
    "storage": "stores",
    "returned": "returns",
}
_LEAST_CAPACITY = 128
_DRAWN = ("outcome", "values", "tiles")
_Result = Mapping[str, Any]  # shaped like a case's `expect`


def is_modelled(data: Mapping[str, Any]) -> bool:
    return data.get("op") in OPS and "form" not in data


def add_case(shown: Exhibit, data: Mapping[str, Any], marks: Mapping[str, Position]) -> None:
    """Add a case's operands, and the result in its `expect`."""
    if not is_modelled(data):
        return _add_any_case(shown, data, marks)
    try:
        case = parse_case(dict(data), "the case")
        scalars = {k: v for k, v in data["args"].items() if OPS[case.op].get(k) != Operand.TILE}
        result = case.expect or {}
        rest = {k: v for k, v in result.items() if v and k not in ("values", "padding")}
        shown.facts += [(name, brief(v)) for name, v in (("operands", scalars), ("result", rest)) if v]
        shown.facts += _undrawn(case)
        shown.grids += case_grids(case, marks)
        shown.grids += _result_grids("destination afterwards", case, result, marks.get("destination"))
    except InputError as error:  # another revision of the spec may allow tiles that ours does not
        shown.facts.append(("tiles", f"not drawn: {error}"))


def _undrawn(case: Case) -> Iterator[tuple[str, str]]:
    """What a grid does not show. Shrinking removes all of it that does not matter."""
    for number, tile in case.tiles.items():
        roles = [
            name for name, kind in OPS[case.op].items() if (kind, case.args[name]) == (Operand.TILE, number)
        ]
        name = " = ".join(roles) or f"tile {number}"
        if tile.capacity != _LEAST_CAPACITY:
            yield name, f"has a capacity of {tile.capacity:,} bytes"
        if tile.stale:
            words = ", ".join(f"word {index} is {word:#x}" for index, word in tile.stale.items())
            yield name, f"has stale payload from an earlier allocation: {brief(words)}"


def _add_any_case(shown: Exhibit, data: Mapping[str, Any], marks: Mapping[str, Position]) -> None:
    """Of any instruction. Only its spec knows a tile's padding, so the valid regions are drawn."""
    args, result = data["args"], data.get("expect") or {}
    if data.get("form") == WORD:
        word, length = args.values()
        shown.facts.append(("instruction", f"0x{int(word, 16):0{length // 4}x}, {length} bits"))
    elif args:
        shown.facts.append(("operands", brief(args)))
    if rest := {k: v for k, v in result.items() if v and k not in ("values", "padding", "tiles")}:
        shown.facts.append(("result", brief(rest)))
    try:
        tiles = parse_case(dict(data), "the case", [data["op"]]).tiles
    except InputError as error:
        shown.facts.append(("tiles", f"not drawn: {error}"))
        return
    for number, tile in tiles.items():
        roles = [name for name, given in args.items() if given == number and _names_a_tile(name)]
        title = (
            f"{' = '.join(roles)} (tile {number}, {_holds(tile)})"
            if roles
            else f"tile {number} ({_holds(tile)})"
        )
        if written := {(row, column): hex(value) for row, column, value in tile.writes()}:
            mark = next((marks[role] for role in roles if role in marks), None)
            rows = [[written.get((r, c)) for c in range(tile.valid[1])] for r in range(tile.valid[0])]
            shown.grids += _valid_region(title, rows, mark)
        else:
            shown.facts.append((title, f"valid {tile.valid[0]}x{tile.valid[1]}, no element defined"))
    for name, tile_after in _written(result).items():
        shown.grids += _valid_region(f"{name} afterwards", tile_after["values"], marks.get(name))


def _names_a_tile(operand: str) -> bool:
    return operand.startswith(("destination", "source"))


def _holds(tile: TileCase) -> str:
    named = {"data_type": tile.dtype.name, "layout": tile.layout.name} | tile.allocation
    return "predicate" if tile.predicate else f"{named['data_type']} {named['layout']}"


def _written(result: _Result) -> dict[str, _Result]:
    tiles = {"destination": result} | {f"tile {n}": tile for n, tile in result.get("tiles", {}).items()}
    return {name: tile for name, tile in tiles.items() if tile.get("values")}


def _valid_region(title: str, values: Any, mark: Position | None) -> list[Grid]:
    rows = expand(values)
    if not rows or not rows[0]:
        return []

    def element(row: int, column: int) -> tuple[int, bool]:
        value = rows[row][column]
        return (0, False) if value is None else (int(value, 16), True)

    return [replace(grid(title, (len(rows), len(rows[0])) * 2, element, mark), padded=False)]


def _unequal_tiles(old: _Result, new: _Result) -> Iterator[Grid]:
    before, after = _written(old), _written(new)
    for name in {**before, **after}:
        pair = before.get(name, {}), after.get(name, {})
        if pair[0].get("values") != pair[1].get("values"):
            for side, tile in zip(("old", "new"), pair, strict=True):
                yield from _valid_region(f"{side} {name}", tile.get("values", []), _first_difference(*pair))


def without_agreement(old: _Result, new: _Result) -> tuple[_Result, _Result]:
    """Of the places that each result lists by name, only those that the other does not list alike."""

    def own(ours: _Result, theirs: _Result) -> _Result:
        listed = (key for key in ("globals", "storage", "changed") if key in ours)
        return {**ours} | {
            key: {path: value for path, value in ours[key].items() if theirs.get(key, {}).get(path) != value}
            for key in listed
        }

    return own(old, new), own(new, old)


def add_step(shown: Exhibit, data: Mapping[str, Any], step: Mapping[str, Any], mark: Position | None) -> None:
    """Add the op that a law runs after the case's own, and what it gave."""
    shown.facts.append(("then", f"{step['op']} with {brief(step['args'])}"))
    with suppress(InputError):  # `add_case` has said why
        case = replace(parse_case(dict(data), "the case"), args=step["args"])
        shown.grids += _result_grids(f"result of {step['op']}", case, step["result"], mark)


def add_results(shown: Exhibit, data: Mapping[str, Any], old: _Result, new: _Result) -> None:
    """Add what two revisions make of a case. What they agree on is left out."""
    old, new = without_agreement(old, new)
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key) and key not in _DRAWN]
    if old["outcome"] != new["outcome"]:  # then only one has a destination, and it is drawn
        keys = [key for key in keys if key != "padding"]
    if old["outcome"] != new["outcome"] or keys:
        shown.sides = {"old": _described(old, keys), "new": _described(new, keys)}
    if not is_modelled(data):
        shown.grids += _unequal_tiles(old, new)
        return
    try:
        case, mark = parse_case(dict(data), "the case"), _first_difference(old, new)
        before, after = (_result_grids("", case, result, mark) for result in (old, new))
    except InputError:
        return  # `add_case` has said why
    if before != after:
        shown.grids += [replace(each, title="old result") for each in before]
        shown.grids += [replace(each, title="new result") for each in after]


def _described(result: _Result, keys: list[str]) -> str:
    given = (key for key in keys if result.get(key) not in (None, [], {}))
    details = (f"{_LABELS.get(key, key)} {_in_words(result[key])}" for key in given)
    return ", ".join([_OUTCOMES.get(result["outcome"], str(result["outcome"])), *details])


def _in_words(value: object) -> str:
    parts = value if isinstance(value, list) else [value]
    return brief(" and ".join("undefined" if part is None else brief(part) for part in parts))


def _first_difference(old: _Result, new: _Result) -> Position | None:
    rows = enumerate(zip(expand(old.get("values", [])), expand(new.get("values", [])), strict=False))
    return next(
        ((r, c) for r, pair in rows for c, (a, b) in enumerate(zip(*pair, strict=False)) if a != b), None
    )


def case_grids(case: Case, marks: Mapping[str, Position] | None = None) -> list[Grid]:
    """The operand tiles before the op runs. `marks` goes by operand name; aliased operands share a grid."""
    state, marks = start(case), marks or {}
    roles: dict[int, list[str]] = {}
    for role, kind in OPS[case.op].items():
        number = case.args[role]
        if kind == Operand.TILE and isinstance(number, int):
            roles.setdefault(number, []).append(role)
    grids = []
    for number, names in roles.items():
        tile = state.tile(number)
        holds = "predicate" if tile.predicate else f"{tile.dtype.name} {tile.layout.name}"
        title = f"{' = '.join(names)} (tile {number}, {holds if tile.allocated else 'unallocated'})"
        # Aliased operands with different marks need a window each.
        wanted: list[Position | None] = [*dict.fromkeys(marks[name] for name in names if name in marks)]
        grids += [grid(title, tile.shape, viewer(tile), mark) for mark in wanted or [None]]
    return grids


def _result_grids(title: str, case: Case, result: _Result, mark: Position | None) -> list[Grid]:
    """The destination in a result, if it has one."""
    values, number = expand(result.get("values") or []), case.args.get("destination")
    if not values or not isinstance(number, int):
        return []
    valid = len(values), len(values[0])
    # A result lists the padding's values but not their places, so it can be drawn only if all alike.
    padding = result.get("padding") or []
    physical = start(case).tile(number).shape[:2] if len(padding) == 1 else valid

    def element(row: int, column: int) -> tuple[int, bool]:
        value = values[row][column] if row < valid[0] and column < valid[1] else padding[0]
        return (0, False) if value is None else (int(value, 16), True)

    return [grid(title, (*physical, *valid), element, mark)]
