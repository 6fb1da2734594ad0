"""Slightly simpler cases, the boldest steps first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from concrete.pto.case import Case, TileCase
from concrete.pto.vocabulary import OPS, Layout, Operand
from symbolic.claims.scenario import smaller_numbers
from symbolic.pto.model.datatypes import BITS

_PLAIN = Case("", "", {})
_MOST_CROPPED_ELEMENTS = 256
_AMBIENT = (
    "globals",
    "memory",
    "choices",
    "reservation",
    "pad",
    "ring",
    "capture",
    "agent",
    "acquire",
    "release",
)


def _smaller(value: int, width: int = 64) -> list[int]:
    cut = value & (1 << width) - 1
    return [
        smaller
        for smaller in dict.fromkeys([0, 1, cut, *islice(smaller_numbers(value), 6)])
        if smaller < value
    ]


def _without_each(entries: dict[Any, Any]) -> Iterator[dict[Any, Any]]:
    if entries:
        yield {}
    for key in entries if len(entries) > 1 else ():
        yield {other: value for other, value in entries.items() if other != key}


def _plainer_tiles(tile: TileCase) -> Iterator[TileCase]:
    yield from (replace(tile, stale=stale) for stale in _without_each(tile.stale))
    yield from (replace(tile, elements=elements) for elements in _without_each(tile.elements))
    if tile.values is not None:
        yield replace(tile, values=None)
    if tile.layout in (Layout.ColumnMajor, Layout.ZN, Layout.NZ):
        yield replace(tile, layout=Layout.RowMajor)
    if tile.capacity > 128:
        yield replace(tile, capacity=128)
    if tile.columns and not tile.predicate and tile.columns >= 2 * tile.valid[1] > 0:
        yield replace(tile, columns=tile.columns // 2)


def _smaller_values(tile: TileCase) -> Iterator[TileCase]:
    width = BITS[tile.dtype]
    yield from (replace(tile, fill=fill) for fill in _smaller(tile.fill or 0, width))
    for position, element in tile.elements.items():
        yield from (
            replace(tile, elements=tile.elements | {position: v}) for v in _smaller(element or 0, width)
        )
    for index, word in tile.stale.items():
        yield from (replace(tile, stale=tile.stale | {index: v}) for v in _smaller(word) if v)
    rows = tile.values or ()
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            for v in _smaller(value or 0, width):
                yield replace(tile, values=(*rows[:r], (*row[:c], v, *row[c + 1 :]), *rows[r + 1 :]))


def _cropped(tile: TileCase, part: tuple[slice, slice]) -> TileCase:
    rows, columns = (
        range(extent)[kept] or range(extent) for extent, kept in zip(tile.valid, part, strict=True)
    )
    return replace(
        tile,
        valid=(len(rows), len(columns)),
        values=tile.values and tuple(tuple(tile.values[r][c] for c in columns) for r in rows),
        elements={
            (rows.index(r), columns.index(c)): value
            for (r, c), value in tile.elements.items()
            if r in rows and c in columns
        },
    )


def _smaller_regions(case: Case) -> Iterator[Case]:
    """All tiles at once, as an op's operands mostly agree in shape. The solver has minimised a large one."""
    sizes = [tile.valid[0] * tile.valid[1] for tile in case.tiles.values()]
    if not 2 < max(sizes, default=0) <= _MOST_CROPPED_ELEMENTS:
        return
    for cut in (slice(1), slice(2), slice(-2, None), slice(-1), slice(1, None)):
        for part in ((cut, slice(None)), (slice(None), cut)):
            tiles = {number: _cropped(tile, part) for number, tile in case.tiles.items()}
            if any(tiles[number].valid != tile.valid for number, tile in case.tiles.items()):
                yield replace(case, tiles=tiles)


def simpler(case: Case) -> Iterator[Case]:
    yield from _smaller_regions(case)
    for name in _AMBIENT:
        if getattr(case, name) != getattr(_PLAIN, name):
            yield replace(case, **{name: getattr(_PLAIN, name)})
    for number, tile in case.tiles.items():
        yield from (replace(case, tiles=case.tiles | {number: each}) for each in _plainer_tiles(tile))
    yield from (replace(case, memory=memory) for memory in _without_each(case.memory))
    yield from (replace(case, globals=stored) for stored in _without_each(case.globals))
    for path, number in (each for each in case.globals.items() if isinstance(each[1], int)):
        yield from (replace(case, globals=case.globals | {path: v}) for v in _smaller(number) if v)
    for name, value in case.args.items():
        if isinstance(value, tuple):
            for pe, word in enumerate(value):
                options = ((*value[:pe], v, *value[pe + 1 :]) for v in _smaller(word))
                yield from (replace(case, args=case.args | {name: words}) for words in options)
        elif not case.is_modelled():
            words = smaller_numbers(int(value, 0)) if str(value).startswith("0x") else ()
            yield from (replace(case, args=case.args | {name: hex(v)}) for v in words)
        elif OPS[case.op][name] in (Operand.WORD, Operand.OFFSET):
            yield from (replace(case, args=case.args | {name: v}) for v in smaller_numbers(value))
    for number, tile in case.tiles.items():
        yield from (replace(case, tiles=case.tiles | {number: each}) for each in _smaller_values(tile))
    for address, byte in case.memory.items():
        if byte > 1:
            yield replace(case, memory=case.memory | {address: 1})
    for name, picked in case.inputs.items():
        if not name.endswith(" tile"):
            yield from (replace(case, inputs=case.inputs | {name: v}) for v in _smaller(picked))
