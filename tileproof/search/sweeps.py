"""Cases that differ from one that completes in a way that specs branch on, and that chance seldom finds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice, product
from random import Random

from concrete.pto.case import Case, TileCase
from concrete.pto.vocabulary import Layout, Pad
from symbolic.asl import types
from symbolic.asl.transitions import parameter_types
from symbolic.asl.typed_values import Datum
from symbolic.pto import profile
from symbolic.pto.model.shapes import CELL_BYTES
from tileproof.search import tiles
from tileproof.search.revision import Revision
from tileproof.search.shapes import padding_with
from tileproof.search.tile_plans import Plan
from tileproof.search.variations import main_tile

# Rows and columns. Between them they cross a word of lanes, and a cell in each direction.
_SHAPES = ((1, 32), (17, 2), (1, 256))
_EXPONENTS = {4: (2,), 8: (3, 4, 5), 16: (5, 8), 32: (8,), 64: (11,)}
_FEW = 32


def aligned(case: Case) -> Iterator[Case]:
    """An address or a stride that suits every width of element."""
    words = {name: d for name, d in case.args.items() if isinstance(d, str) and d.startswith("0x")}
    if "address" in words:
        yield replace(case, args=case.args | {n: hex(int(d, 16) & 0x7C0 or 0x40) for n, d in words.items()})


def by_rows(side: Revision, case: Case) -> Iterator[Case]:
    """In the spec's first layout, in which a tile may have any size."""
    return _remade(side, case, {"layout": side.random.tiles.choices["layout"][0]})


def each_pad(case: Case) -> Iterator[Case]:
    return (padding_with(case, pad) for pad in Pad)


def each_option(side: Revision, case: Case) -> Iterator[Case]:
    """Each value of each argument, or field of one, that has only a few."""
    formals = parameter_types(side.executor, side.operation(case))
    for name, of in formals.items():
        if isinstance(given := case.args[name], dict) and isinstance(of, types.Record):
            options = [given | {field: each} for field, part in of.fields.items() for each in _options(part)]
            yield from (replace(case, args=case.args | {name: each}) for each in options)
        elif isinstance(of, types.Enumeration):
            yield from (replace(case, args=case.args | {name: each}) for each in _options(of))


def each_other_type(side: Revision, case: Case) -> Iterator[Case]:
    """In one tile at a time, as a conversion or a gather needs."""
    for number, label in product(case.tiles, side.random.tiles.choices["data_type"]):
        yield from _remade(side, case, {"data_type": label}, [number]) if len(case.tiles) > 1 else ()


def each_float_format(side: Revision, case: Case, rng: Random) -> Iterator[Case]:
    """With each class of value, for each width of exponent that elements of this size are known to have."""

    def filled(tile: TileCase, exponent: int, start: int | None) -> TileCase:
        """In order from `start`, or else at random: from all classes, or from the two zeros."""
        (rows, columns), width = tile.valid, tiles.width(side, tile)
        if not tile.writes() or width <= exponent + 1:
            return tile
        pool = _classes(width, exponent)
        drawn = iter(partial(rng.choice, pool[: rng.choice((2, None))]), None)
        taken = drawn if start is None else islice(cycle(pool), start, None)
        values = tuple(tuple(islice(taken, columns)) for _ in range(rows))
        return replace(tile, values=values, fill=None, elements={})

    main = main_tile(case)
    for exponent in _EXPONENTS.get(width := tiles.width(side, main), ()):
        for start in (*range(0, len(_classes(width, exponent)), max(len(main.writes()), 1)), None, None):
            yield replace(case, tiles={n: filled(tile, exponent, start) for n, tile in case.tiles.items()})


def _classes(width: int, exponent: int) -> list[int]:
    """Zero, a subnormal, one, infinity and both kinds of NaN. Low bits stay clear, as some formats ask."""
    sign, unit = 1 << width - 1, 1 << width - 1 - exponent
    infinity = sign - unit
    sizes = (
        0,
        unit >> 1,
        infinity >> 1 & -unit,
        infinity,
        infinity | unit >> 1,
        infinity | unit >> 2,
        sign - 1 & -(unit >> 3 or 1),
    )
    return [size | each for size in sizes for each in (0, sign)]


def each_setting(side: Revision, case: Case, path: str) -> Iterator[Case]:
    """With each value of one global, if it has only a few."""
    options = _options(side.globals.place(path).type)
    return (replace(case, globals=case.globals | {path: each}) for each in options)


def _options(of: types.Type) -> Sequence[Datum]:
    match of:
        case types.Boolean():
            return False, True
        case types.Enumeration():
            return of.labels[:_FEW]
        case types.BitVector(width) if width and 1 << width <= _FEW:
            return [hex(number) for number in range(1 << width)]
        case types.Integer(ranges) if ranges and ranges[-1][1] - ranges[0][0] < _FEW:
            return [number for lo, hi in ranges for number in range(lo, hi + 1)]
    return ()


def each_layout(side: Revision, case: Case) -> Iterator[Case]:
    """In all tiles at once."""
    for layout in side.random.tiles.choices["layout"]:
        yield from _remade(side, case, {"layout": layout})


def each_odd_tile(side: Revision, case: Case) -> Iterator[Case]:
    """One tile at a time is missing, empty, unwritten, a predicate, or of another type, layout or shape."""
    for number, tile in case.tiles.items():
        yield replace(case, tiles={n: each for n, each in case.tiles.items() if n != number})
        blank = replace(tile, values=None, fill=None, elements={})
        unindexed = replace(blank, layout=Layout.ImplementationDefined)  # the maker would try to write it
        for odd in (blank, unindexed, replace(tile, elements={(0, 0): None})):
            yield replace(case, tiles=case.tiles | {number: odd})
        traits: list[Plan] = [{"predicate": not tile.predicate}, {"columns": 2 * (tile.columns or 1)}]
        traits += [{name: label} for name, labels in side.random.tiles.choices.items() for label in labels]
        for name, extent in zip(("valid_rows", "valid_columns"), tile.valid, strict=True):
            traits += [{name: other} for other in {0, 1, max(extent - 1, 0), extent + 1}]
        for each in traits:
            yield from _remade(side, case, each, [number])


def each_shape(side: Revision, case: Case) -> Iterator[Case]:
    """Whether or not the op takes them, as its guard looks at tiles that it refuses too."""
    for (rows, columns), layout in product(_SHAPES, side.random.tiles.choices["layout"]):
        traits = {"layout": layout, "valid_rows": rows, "valid_columns": columns}
        for made in _remade(side, case, traits):
            roomier = {
                n: replace(tile, capacity=tile.capacity + CELL_BYTES) for n, tile in made.tiles.items()
            }
            yield from (made, replace(made, tiles=roomier)) if main_tile(made).columns is None else [made]


def outgrowing_the_payload(side: Revision, case: Case) -> Iterator[Case]:
    """With more elements than a payload has words, so that several share one: all tiles, and then each."""
    words = side.reset[profile.TILES].get(0)["payload"].length

    narrowest = min(tiles.width(side, tile) for tile in case.tiles.values())

    def grown(tile: TileCase, like: TileCase | None) -> TileCase:
        """It outgrows the payload itself, or gets as many rows as a tile that does."""
        if tile.predicate or not tile.columns or not (columns := (like or tile).columns):
            return tile
        whole = 8 * CELL_BYTES // narrowest  # so many rows fill whole cells, even of one column
        rows = words // columns + (whole if like else max(1, whole // columns))
        return replace(tile, capacity=rows * tile.columns * tiles.width(side, tile) // 8)

    written = [number for number, tile in case.tiles.items() if tile.writes()]
    unwritten = [number for number in case.tiles if number not in written]
    ways = [(case.tiles, None), (case.tiles, main_tile(case)), (written, None), (unwritten, None)]
    for chosen, like in (*ways, *(([number], None) for number in written[1:])):
        if chosen:
            yield replace(case, tiles=case.tiles | {n: grown(case.tiles[n], like) for n in chosen})


def _remade(side: Revision, case: Case, traits: Plan, only: Sequence[int] = ()) -> Iterator[Case]:
    made = tiles.remade(side, case.tiles, dict.fromkeys(only or case.tiles, traits))
    if made and made != case.tiles:
        yield replace(case, tiles=made)
