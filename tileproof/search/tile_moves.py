"""Moves that change the tiles of a case: their contents, their types, their layouts and their shapes.

A move yields cases near a given one. Most stay legal, and trying one costs less than finding out.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

from concrete.pto import profile
from concrete.pto.case import Case, TileCase
from concrete.pto.shapes import CELL_BYTES
from concrete.pto.vocabulary import DataType, Layout
from symbolic import effort
from symbolic.asl import types
from symbolic.asl.typed_values import number_of
from tileproof.search.contents import boundary_values, filled_like, float_classes
from tileproof.search.mover import Mover
from tileproof.search.tiles import EXTENTS, Traits

ROWS, COLUMNS = 0, 1
_SHAPES = (
    (1, 32),
    (17, 2),
    (1, 256),
)  # between them they cross a word of lanes, and a cell in each direction
_EXPONENTS = {4: (2,), 8: (3, 4, 5), 16: (5, 8), 32: (8,), 64: (11,)}  # by the width of a float
_WORD_BITS, _MOST_CORNERS = 64, 5


def main_tile(case: Case) -> TileCase:
    """The first of the largest that hold values, and numbers if any does."""
    return max(
        case.tiles.values(),
        key=lambda tile: (bool(tile.writes()), not tile.predicate, tile.valid[0] * tile.valid[1]),
    )


# Contents.


def refilled(m: Mover, case: Case, element: Callable[[int, int, int], int], share: float = 1) -> Case:
    """In the tiles that hold values. `element` gets the tile's turn, its width and the element's place."""

    def one(turn: int, tile: TileCase) -> TileCase:
        width = m.tiles.bits(tile)
        return tile.holding(
            lambda row, column: element(turn, width, row * tile.valid[1] + column) % (1 << width)
        )

    written = enumerate(number for number, tile in case.tiles.items() if tile.writes())
    return case.with_tiles(
        {n: one(turn, case.tiles[n]) for turn, n in written if share == 1 or m.rng.random() < share}
    )


def mixed(m: Mover, case: Case) -> Case:
    return refilled(m, case, lambda _, width, __: m.mixed(width))


def constant(case: Case, value: int) -> Case:
    return case.with_tiles({n: tile.filled_with(value) for n, tile in case.tiles.items() if tile.writes()})


def cornered(m: Mover, case: Case, start: int = 0) -> Case:
    """With the boundary values, so that two tiles hold them in every pairing, from that one on."""

    def element(turn: int, width: int, at: int) -> int:
        values = boundary_values(width)
        return values[(start + at) // (len(values) if turn % 2 else 1) % len(values)]

    return refilled(m, case, element)


def each_corner(m: Mover, case: Case) -> Iterator[tuple[str, Case]]:
    """Enough cases for all those pairings, and for each such value in a scalar operand. Each has a name."""
    main, scalars = main_tile(case), [name for name in m.parameters(case)[0] if name.startswith("scalar")]
    values, size = boundary_values(m.tiles.bits(main)), max(len(main.writes()), 1)
    is_binary = sum(bool(tile.writes()) for tile in case.tiles.values()) > 1
    for start in range(0, len(values) ** (1 + is_binary), size)[:_MOST_CORNERS]:
        yield f"corners from {start}", cornered(m, case, start)
    for name, (number, value) in product(scalars[:1] * ("address" not in case.args), enumerate(values)):
        yield f"corners, scalar {number}", cornered(m, case).with_args({name: hex(value)})


def other_elements(m: Mover, case: Case) -> Iterator[Case]:
    """Few distinct values make ties, within a tile and between tiles."""
    distinct, value = m.rng.choice([2, 3, 6, 40, 40]), m.rng.choice([m.special, m.bits, m.mixed])
    pools = cache(lambda width: [value(width) for _ in range(distinct)])
    yield refilled(m, case, lambda _, width, __: m.rng.choice(pools(width)), m.rng.choice([0.5, 1, 1]))


def each_float_format(m: Mover, case: Case) -> Iterator[Case]:
    """Each class of value in turn, and then at random, for each width of exponent that such elements have."""
    width, count = m.tiles.bits(main := main_tile(case)), max(len(main.writes()), 1)

    def element(classes: list[int], start: int | None, _: int, of: int, at: int) -> int:
        drawn = (
            m.rng.choice(classes[: m.rng.choice((2, None))])
            if start is None
            else classes[(start + at) % len(classes)]
        )
        return drawn if of == width else m.special(of)

    for classes in (float_classes(width, exponent) for exponent in _EXPONENTS.get(width, ())):
        for start in (*range(0, len(classes), count), None, None):
            yield refilled(m, case, partial(element, classes, start))


def ramps(m: Mover, case: Case, axis: int) -> Iterator[Case]:
    """With values that rise along an axis and that fall, and the counts among the arguments as large as it.

    A ramp has its extremes at the two ends, so stopping short or wrapping round gives another result.
    """
    counts = {
        name: min(main_tile(case).valid[axis], max(hi for _, hi in of.ranges))
        for name, of in m.parameters(case)[0].items()
        if isinstance(of, types.Integer) and of.ranges and min(of.ranges)[0] > 0
    }

    def ramp(tile: TileCase, step: int) -> TileCase:
        extent, most = tile.valid[axis], (1 << max(m.tiles.bits(tile) - 1, 1)) - 1
        heights = [1 + n * min(most, extent) // extent for n in range(extent)][::step]
        return tile.holding(lambda *at: heights[at[axis]])

    for step in (1, -1):
        yield case.with_args(counts).with_tiles(
            {n: ramp(t, step) for n, t in case.tiles.items() if t.writes()}
        )


def imitation(m: Mover, case: Case) -> Iterator[Case]:
    """With the type, the shape and the elements of one of the examples."""
    ours = [number for number, tile in case.tiles.items() if tile.writes()]
    examples = ([tile for tile in each.tiles.values() if tile.writes()] for each in m.options(m.examples))
    for theirs in filter(None, examples if ours else ()):
        first = case.tiles[ours[0]]
        like = retyped(m, case, m.tiles.label(first), m.tiles.label(theirs[0])) or case
        for axis in (axis for axis in (ROWS, COLUMNS) if theirs[0].valid[axis] > first.valid[axis]):
            like = _reshaped(m, like, axis, first.valid[axis], theirs[0].valid[axis], loosely=True) or like
        copied = zip(ours, m.rng.choice([theirs, theirs, theirs[::-1]]), strict=False)
        yield like.with_tiles({n: filled_like(like.tiles[n], tile) for n, tile in copied})


# Types, layouts and other traits.


def with_traits(
    m: Mover, case: Case, traits: Traits, only: Sequence[int] = (), alike: bool = True
) -> Iterator[Case]:
    """The case with these traits in all its tiles, or in some, if the spec can build them."""
    made = m.tiles.remade(case, dict.fromkeys(only or case.tiles, traits), alike)
    return iter([made] if made and made != case else [])


def retyped(m: Mover, case: Case, old: str, new: str, alike: bool = True) -> Case | None:
    """With another data type in the tiles, the arguments and the globals that had one."""
    codes = {table[old]: table[new] for table in m.hints.type_codes if old in table and new in table}
    case = case.having({path: codes.get(d, d) for path, d in case.globals.items() if "type" in path})
    case = case.with_args({name: new for name, datum in case.args.items() if datum == old})
    changes = {n: {"data_type": new} for n, tile in case.tiles.items() if m.tiles.label(tile) == old}
    return m.tiles.remade(case, changes, alike)


def each_type(m: Mover, case: Case) -> Iterator[Case]:
    old = m.tiles.label(m.rng.choice(list(case.tiles.values())) if m.at_random else main_tile(case))
    return (mixed(m, each) for new in m.labels("data_type") if (each := retyped(m, case, old, new)))


def each_lone_type(m: Mover, case: Case) -> Iterator[Case]:
    """In one tile at a time, as a conversion or a gather needs."""
    for number, label in product(m.options(case.tiles) if len(case.tiles) > 1 else (), m.labels("data_type")):
        yield from with_traits(m, case, {"data_type": label}, [number])


def each_trait(m: Mover, case: Case) -> Iterator[Case]:
    """Each layout or the like, and more columns of padding, in all tiles at once."""
    options: list[Traits] = [
        {name: label} for name in m.tiles.choices if name != "data_type" for label in m.labels(name)
    ]
    for traits in m.options([*options, {"columns": 2 * (main_tile(case).columns or 1)}]):
        yield from with_traits(m, case, traits)


def each_hole(m: Mover, case: Case) -> Iterator[Case]:
    """One element of one tile is undefined, or one in its padding has a value."""
    for number, tile in m.options(case.tiles.items()):
        rows, columns = (max(extent, 1) for extent in tile.valid)
        row, column = (m.rng.randrange(rows), m.rng.randrange(columns)) if m.at_random else (0, 0)
        outside = (row, columns) if columns < (tile.columns or 0) else (rows, column)
        for at, value in m.options([((row, column), None), (outside, m.bits(m.tiles.bits(tile)))]):
            yield case.with_tiles({number: replace(tile, elements=tile.elements | {at: value})})


def each_odd_tile(m: Mover, case: Case) -> Iterator[Case]:
    """One tile at a time is missing, empty, unwritten, a predicate, or of another type, layout or shape."""
    for number, tile in m.options(case.tiles.items()):
        if not m.at_random:
            yield replace(case, tiles={n: each for n, each in case.tiles.items() if n != number})
            # No element of such a tile can be written, so the maker would refuse it.
            for layout in (tile.layout, Layout.ImplementationDefined):
                yield case.with_tiles({number: replace(tile.filled_with(None), layout=layout)})
        options: list[Traits] = [{"predicate": not tile.predicate}, {"columns": 2 * (tile.columns or 1)}]
        options += [{name: label} for name, labels in m.tiles.choices.items() for label in labels]
        for name, extent in zip(EXTENTS, tile.valid, strict=False):
            options += [{name: other} for other in {0, 1, max(extent - 1, 0), extent + 1}]
        for traits in m.options(options):
            yield from with_traits(m, case, traits, [number])


def each_mask(m: Mover, case: Case) -> Iterator[Case]:
    """A predicate tile passes for one of bytes, so each tile becomes one in turn, and then all do.

    Their rows are so long that each has payload words of its own, even as bits.
    """
    plain = {"data_type": profile.DATA_TYPE_ + DataType.U8.name, "layout": m.tiles.choices["layout"][0]}
    for wide in with_traits(m, case, plain | {"columns": _WORD_BITS}):
        masks = m.tiles.remade(wide, {n: {"predicate": True} for n in case.tiles})
        for number, tile in refilled(m, masks, lambda _, __, at: at + 1).tiles.items() if masks else ():
            yield from (each.with_tiles({number: tile}) for each in (case, wide))
        yield from [refilled(m, masks, lambda _, __, at: at + 1)] if masks else []


# Shapes.


def _reshaped(
    m: Mover, case: Case, axis: int, extent: int, size: int, loosely: bool = False, but: int | None = None
) -> Case | None:
    """The extents that are alike change together, in the tiles and in the globals that repeat them.

    Two may be alike by chance. So some are left as they are if it goes `loosely`, and so is the tile `but`.
    """

    def chance(probability: float) -> bool:
        return m.rng.random() < probability if loosely else probability > 0.5

    ambiguous = any(tile.valid == (extent, extent) for tile in case.tiles.values())
    across, some = chance(0.2 if ambiguous else 0.7), chance(0.3)
    changes = {
        number: {
            name: size
            for at, name in enumerate(EXTENTS[:2])
            if tile.valid[at] == extent and (across or at == axis) and not (some and chance(0.5))
        }
        for number, tile in case.tiles.items()
        if number != but
    }
    made = m.tiles.remade(case, changes, alike=chance(0.8))
    return made and with_dimensions(case, made, {extent: size}, lambda: not ambiguous or chance(0.6))


def with_dimensions(
    old: Case, new: Case, extents: Mapping[int, int], is_meant: Callable[[], bool] = lambda: True
) -> Case:
    """A bundle repeats its tiles' extents and columns. `new` gets them as they are now."""
    columns = {
        t.columns: new.tiles[n].columns for n, t in old.tiles.items() if t.columns != new.tiles[n].columns
    }
    numbers: dict[Any, int | None] = columns | dict(extents.items())
    repeating = {
        path: number_of(d) for path, d in old.globals.items() if path.startswith(f"{profile.DIMENSIONS}[")
    }
    return new.having(
        {path: hex(numbers[n] or 0) for path, n in repeating.items() if n in numbers and is_meant()}
    )


def resized(m: Mover, case: Case, axis: int, size: int) -> Iterator[Case]:
    """Some ways to give the main tile this extent, of which a legal one is likely to come early."""
    extent, made = main_tile(case).valid[axis], [case]
    ways = [(False, None), *[(True, None)] * effort.WAYS_TO_RESIZE, *((False, n) for n in case.tiles)]
    for loosely, but in ways if extent != size else ():
        other = _reshaped(m, case, axis, extent, size, loosely, but)
        if other and other not in made and main_tile(other).valid[axis] == size:
            made.append(other)
            yield other


def other_shape(m: Mover, case: Case) -> Iterator[Case]:
    axis = m.rng.choice([ROWS, COLUMNS])
    extent = m.rng.choice(list(case.tiles.values())).valid[axis]
    size = m.rng.choice([1, 2, 3, 3, 4, 5, 7, 8, 9, 17, extent + 1])
    if reshaped := _reshaped(m, case, axis, extent, size, loosely=True):
        yield from other_elements(m, reshaped) if m.rng.random() < 0.7 else [reshaped]


def each_shape(m: Mover, case: Case) -> Iterator[Case]:
    """Whether or not the op takes them, as its guard looks at tiles that it refuses too."""
    for shape, layout in product(_SHAPES, m.labels("layout")):
        for made in with_traits(m, case, {"layout": layout, **dict(zip(EXTENTS, shape, strict=False))}):
            roomier = {n: replace(t, capacity=t.capacity + CELL_BYTES) for n, t in made.tiles.items()}
            yield from (made, made.with_tiles(roomier)) if main_tile(made).columns is None else [made]


def outgrowing_the_payload(m: Mover, case: Case) -> Iterator[Case]:
    """With more elements than a payload has words, so that several share one: all tiles, and then each."""
    words = m.runner.reset[profile.TILES].get(0)["payload"].length
    whole = 8 * CELL_BYTES // min(map(m.tiles.bits, case.tiles.values()))  # rows that fill whole cells

    def grown(tile: TileCase, like: TileCase | None) -> TileCase:
        """It outgrows the payload itself, or gets as many rows as a tile that does."""
        if tile.predicate or not tile.columns or not (columns := (like or tile).columns):
            return tile
        rows = words // columns + (whole if like else max(1, whole // columns))
        return replace(tile, capacity=rows * tile.columns * m.tiles.bits(tile) // 8)

    written = [number for number, tile in case.tiles.items() if tile.writes()]
    unwritten = [number for number in case.tiles if number not in written]
    ways = [(case.tiles, None), (case.tiles, main_tile(case)), (written, None), (unwritten, None)]
    for chosen, like in (*ways, *(([number], None) for number in written[1:])):
        if chosen:
            yield case.with_tiles({n: grown(case.tiles[n], like) for n in chosen})
