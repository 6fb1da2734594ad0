"""The passes with which the shrinker makes a case of any instruction simpler. They need no spec."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, count, filterfalse, product

from concrete.pto import profile
from concrete.pto.case import Case, TileCase
from concrete.pto.datatypes import BITS
from concrete.pto.shapes import CELL_BYTES
from concrete.pto.vocabulary import OPS, Layout, Operand
from symbolic.asl.paths import smaller_data
from symbolic.pto.spec.operations import WORD
from symbolic.shrinking import few_smaller, parts, shrunk, smaller_numbers, without
from tileproof.search.state_moves import root
from tileproof.search.tile_moves import COLUMNS, ROWS, with_dimensions

_SMALL_REGION = 256  # elements. A larger region is only cut hard, as each try takes long
_NOTHING = re.compile("(?!)")


def shrunk_case(
    case: Case, keeps: Callable[[Case], bool | None], kept_whole: re.Pattern[str] = _NOTHING
) -> tuple[Case, bool]:
    """The globals whose paths match `kept_whole` make sense only together, so they all stay or all go."""
    passes: list[Callable[[Case], Iterable[Case]]] = [
        _fewer_tiles,
        _elements_that_fit,
        _least_storage,
        _smaller_regions,
        partial(_fewer_globals, kept_whole),
        _plainer_tiles,
    ]
    return shrunk(case, [*passes, partial(_smaller_state, kept_whole), _smaller_elements], keeps)


def _fewer_tiles(case: Case) -> Iterator[Case]:
    """An operand stays. Without it the case would be refused, which would hide why it was refused before."""
    for number in (n for n in case.tiles if case.form == WORD or n not in case.args.values()):
        own = [path for path in case.globals if path.startswith(profile.PER_TILE) and f"[{number}]" in path]
        yield replace(case, tiles=without(case.tiles, [number]), globals=without(case.globals, own))


def _elements_that_fit(case: Case) -> Iterator[Case]:
    """A solver fills all 64 bits of an element. Small numbers that differ mostly show as much."""

    def fitted(tile: TileCase) -> TileCase:
        width, numbers = BITS[tile.dtype], count(1)
        wide = {at: next(numbers) % (1 << width) for at, v in tile.elements.items() if v and v >> width}
        return replace(tile, elements=tile.elements | wide)

    yield case.with_tiles({number: fitted(tile) for number, tile in case.tiles.items()})


def _cropped(tile: TileCase, axes: Collection[int], kept: slice) -> TileCase:
    rows, columns = (
        range(n)[kept] or range(n) if axis in axes else range(n) for axis, n in enumerate(tile.valid)
    )
    values = tile.values and tuple(tuple(tile.values[r][c] for c in columns) for r in rows)
    inside = {
        (rows.index(r), columns.index(c)): v
        for (r, c), v in tile.elements.items()
        if r in rows and c in columns
    }
    return replace(tile, valid=(len(rows), len(columns)), values=values, elements=inside) if axes else tile


def _smaller_regions(case: Case) -> Iterator[Case]:
    """Operands mostly agree in shape, so all extents on one axis are cut together, or all that are alike."""
    extents = sorted(
        {extent for tile in case.tiles.values() for extent in tile.valid if extent > 1}, reverse=True
    )
    small = all(rows * columns <= _SMALL_REGION for rows, columns in (t.valid for t in case.tiles.values()))
    for extent, axes in product(extents, ([ROWS], [COLUMNS], [ROWS, COLUMNS])):
        cuts: list[slice] = [slice(1), slice(2), slice(extent // 2)]
        for kept in cuts + [slice(-1, None), slice(-2, None), slice(-1), slice(1, None)] * small:
            alike = {
                n: _cropped(t, [a for a in axes if t.valid[a] == extent], kept) for n, t in case.tiles.items()
            }
            yield (
                with_dimensions(case, case.with_tiles(alike), {extent: len(range(extent)[kept])})
                if alike != case.tiles
                else case
            )
            if small and extent == extents[0] and len(axes) == 1:
                yield case.with_tiles({n: _cropped(tile, axes, kept) for n, tile in case.tiles.items()})


def _fewer_globals(kept_whole: re.Pattern[str], case: Case) -> Iterator[Case]:
    """Whole globals first, as their parts mostly go together."""
    yield replace(case, choices=frozenset())
    yield replace(case, globals=without(case.globals, list(filter(kept_whole.match, case.globals))))
    free = list(filterfalse(kept_whole.match, case.globals))
    whole = (
        {path for path in free if root(path) in roots}
        for roots in parts(list(dict.fromkeys(map(root, free))))
    )
    yield from (replace(case, globals=without(case.globals, part)) for part in chain(whole, parts(free)))
    yield from (replace(case, choices=case.choices - part) for part in parts(sorted(case.choices)))


def _least_storage(case: Case) -> Iterator[Case]:
    """One bold step that comes early, as it makes every later try cheaper."""

    def least(tile: TileCase) -> TileCase:
        if tile.predicate or not tile.columns or tile.allocation.keys() & {"data_type", "layout"}:
            return tile
        columns = 1 << (max(tile.valid[1], 1) - 1).bit_length()
        capacity = 1 << (max(CELL_BYTES, tile.valid[0] * columns * BITS[tile.dtype] // 8) - 1).bit_length()
        inside = {
            (r, c): value
            for (r, c), value in tile.elements.items()
            if r < tile.valid[0] and c < tile.valid[1]
        }
        return replace(
            tile, layout=Layout.RowMajor, columns=columns, capacity=capacity, stale={}, elements=inside
        )

    yield with_dimensions(case, case.with_tiles({n: least(tile) for n, tile in case.tiles.items()}), {})


def _halved_columns(tile: TileCase) -> TileCase:
    has_room = tile.columns and not tile.predicate and tile.columns >= 2 * tile.valid[1] > 0
    return replace(tile, columns=(tile.columns or 0) // 2) if has_room else tile


_PLAINER: list[Callable[[TileCase], TileCase]] = [
    partial(replace, stale={}),
    partial(replace, elements={}),
    lambda tile: tile.filled_with(None),
    lambda tile: tile.filled_with(0) if tile.values else tile,
    lambda tile: tile.filled_with(1) if tile.values else tile,
    lambda tile: (
        replace(tile, layout=Layout.RowMajor)
        if tile.layout in (Layout.ColumnMajor, Layout.ZN, Layout.NZ)
        else tile
    ),
    _halved_columns,
    partial(replace, capacity=CELL_BYTES),
    lambda tile: replace(tile, capacity=max(CELL_BYTES, tile.capacity // 2)),
]


def _plainer_tiles(case: Case) -> Iterator[Case]:
    """All at once, as many guards want their tiles stored alike, and then each."""
    for plainer, chosen in product(_PLAINER, [list(case.tiles), *([number] for number in case.tiles)]):
        yield with_dimensions(case, case.with_tiles({n: plainer(case.tiles[n]) for n in chosen}), {})
    for (number, tile), name in product(case.tiles.items(), ("stale", "elements")):
        for part in parts(list(entries := getattr(tile, name))):
            yield case.with_tiles({number: replace(tile, **{name: without(entries, part)})})  # type: ignore[arg-type]


def _smaller_state(kept_whole: re.Pattern[str], case: Case) -> Iterator[Case]:
    """An integer argument may be a tile number, so it stays unless the models say that it is an offset."""
    for name, datum in case.args.items() if case.form != WORD else ():
        if type(datum) is not int or OPS.get(case.op, {}).get(name) is Operand.OFFSET:
            yield from (case.with_args({name: each}) for each in smaller_data(datum, smaller_numbers))
    for path in filterfalse(kept_whole.match, case.globals):
        yield from (case.having({path: each}) for each in smaller_data(case.globals[path], few_smaller))
    for name, picked in case.inputs.items():
        yield from (
            replace(case, inputs=case.inputs | {name: each})
            for each in few_smaller(picked)
            if not name.endswith(" tile")
        )


def _smaller_elements(case: Case) -> Iterator[Case]:
    for number, tile in case.tiles.items():
        yield from (case.with_tiles({number: each}) for each in _with_a_smaller_element(tile))


def _with_a_smaller_element(tile: TileCase) -> Iterator[TileCase]:
    width, rows = BITS[tile.dtype], tile.values or ()
    yield from (replace(tile, fill=fill) for fill in few_smaller(tile.fill or 0, width))
    for at, element in tile.elements.items():
        yield from (replace(tile, elements=tile.elements | {at: v}) for v in few_smaller(element or 0, width))
    for index, word in tile.stale.items():
        yield from (replace(tile, stale=tile.stale | {index: v}) for v in few_smaller(word) if v)
    for r, c in (
        product(*map(range, tile.valid)) if rows and len(rows) * len(rows[0]) <= _SMALL_REGION else ()
    ):
        for v in few_smaller(rows[r][c] or 0, width):
            yield replace(tile, values=(*rows[:r], (*rows[r][:c], v, *rows[r][c + 1 :]), *rows[r + 1 :]))
