"""Tiles as a search needs them: read out of a state, and remade with another shape or type."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from concrete.pto.case import TileCase
from symbolic.pto import profile
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Value
from tileproof.search.revision import Revision
from tileproof.search.tile_plans import Plan

# By whether the tile is a predicate: what tells if an element is defined, and what reads it.
READERS = {
    False: (profile.TESTER[False], profile.READER[False]),
    True: (profile.TESTER[True], profile.READER[True]),
}
MOST_ELEMENTS = 8192
_LEAST_BITS = 1024  # of a tile
_UNWRITTEN = {"contents": ("unwritten", 0)}
_EXTENTS = ("valid_rows", "valid_columns", "rows", "columns")


class Elements(NamedTuple):
    readers: tuple[str, str]
    found: dict[tuple[int, int], int | None]
    """By row and column. None is undefined."""


def _is_predicate(side: Revision, state: Mapping[str, Value], number: int) -> bool:
    kind = f"{profile.TILES}[{number}].storage_kind"
    return side.globals.has(kind) and bool(side.globals.read(state, kind) == profile.PREDICATE_KIND)


def elements(side: Revision, state: Mapping[str, Value], number: int, padding: bool = True) -> Elements:
    """What the revision's own readers return, for the first elements of a tile that they can index."""
    tile, readers = state[profile.TILES].get(number), READERS[_is_predicate(side, state, number)]
    rows, columns = (tile[name] for name in (_EXTENTS[2:] if padding else _EXTENTS[:2]))
    found: dict[tuple[int, int], int | None] = {}
    for row, column in (divmod(n, columns) for n in range(min(rows * columns, MOST_ELEMENTS))):
        try:
            value = None
            if side.executor.call(Run(), state, readers[0], (number, row, column))[0]:
                value = side.executor.call(Run(), state, readers[1], (number, row, column))[0]
        except SpecError:
            continue
        found[row, column] = None if value is None else int(value) if type(value) is bool else value.value
    return Elements(readers, found)


def rebuilt(side: Revision, state: Mapping[str, Value], number: int) -> TileCase | None:
    """The allocation and the writes that give a tile with the same descriptor and valid region, if any do."""
    tile, maker = state[profile.TILES].get(number), side.random.tiles
    plan: Plan = {name: tile[name] for name in _EXTENTS}
    for name, labels in maker.choices.items():
        path = f"{profile.TILES}[{number}].{name}"
        plan[name] = side.globals.read(state, path) if side.globals.has(path) else labels[0]
    plan |= {"predicate": _is_predicate(side, state, number), **_UNWRITTEN}
    rows, columns = tile["valid_rows"], tile["valid_columns"]
    if rows * columns > MOST_ELEMENTS or not (built := maker.build(plan)):
        return None
    found = elements(side, state, number, padding=False).found
    values = tuple(tuple(found.get((row, column)) for column in range(columns)) for row in range(rows))
    exact = {"rows": tile["rows"], "columns": tile["columns"]} if plan["predicate"] else {}
    written = values if any(value is not None for value in found.values()) else None
    return replace(built.tile, capacity=tile["capacity_bytes"], values=written, **exact)


def label(side: Revision, tile: TileCase, trait: str) -> str:
    """One of the allocator's labels, in the spec's spelling."""
    labels = side.random.tiles.choices[trait]
    short = {"data_type": tile.dtype.name, "layout": tile.layout.name}.get(trait)
    spelt = next((each for each in labels if each.partition("_")[2] == short), labels[0])
    return str(tile.allocation.get(trait, spelt))


def width(side: Revision, tile: TileCase) -> int:
    """Of an element, in bits."""
    return 1 if tile.predicate else side.random.tiles.width(label(side, tile, "data_type"))


def remade(
    side: Revision, tiles: Mapping[int, TileCase], traits: Mapping[int, Plan], alike: bool = True
) -> dict[int, TileCase] | None:
    """The least tiles that are like these but for some traits. Their elements repeat those that they had.

    Many guards ask that tiles of one valid shape be stored in one shape. With `alike` they are, whatever
    their types.
    """
    maker, plans = side.random.tiles, dict[int, Plan]()
    for number, tile in tiles.items():
        plan: Plan = {name: label(side, tile, name) for name in maker.choices}
        given = traits.get(number, {})
        columns = 1 if "valid_columns" in given else tile.columns or 1
        plan |= dict(zip(_EXTENTS, (*tile.valid, 1, columns), strict=True))
        plans[number] = plan | {"predicate": tile.predicate, **_UNWRITTEN, **given}
    narrowest = min((maker.width(p["data_type"]) for p in plans.values() if not p["predicate"]), default=8)
    made, rows = {}, 0
    for number, plan in sorted(plans.items(), key=lambda each: each[1]["predicate"]):
        stored = 1 << (max(plan["columns"], plan["valid_columns"]) - 1).bit_length()
        plan["rows"] = max(1, _LEAST_BITS // narrowest // stored) if alike else 1
        if alike and plan["predicate"] and rows:  # it gets just the rows that it asks for
            plan["rows"] = rows
        if plan["valid_rows"] * plan["valid_columns"] > MOST_ELEMENTS or not (built := maker.build(plan)):
            return None
        made[number] = filled_like(built.tile, tiles[number]) if tiles[number].writes() else built.tile
        rows = rows or built.record["rows"]
    return {number: made[number] for number in tiles}


def filled_like(tile: TileCase, example: TileCase) -> TileCase:
    given = {(row, column): value for row, column, value in example.writes()}
    rows, columns = (max(extent, 1) for extent in example.valid)
    values = tuple(
        tuple(given.get((row % rows, column % columns)) for column in range(tile.valid[1]))
        for row in range(tile.valid[0])
    )
    return replace(tile, values=values, fill=None, elements={})
