"""The cases whose shapes bound a proof: some that the op's guard leads to, and their legal neighbours.

The neighbours have each data type and layout, predicate tiles, each pair of operands in one tile, and an
undefined element.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, combinations, islice, product

from concrete.errors import InputError
from concrete.pto.case import Case, TileCase
from concrete.pto.vocabulary import DataType, Layout, Outcome, Pad
from symbolic.asl import types
from symbolic.pto import profile
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import BITS
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.operations import HANDLER
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported
from tileproof.cases.runner import SpecRunner
from tileproof.search.guards import RandomCases

# What it asks of a matrix op is done on tiles that the bundle names, and the bundle is outside an op.
PAD_PRESENT, PAD_FIELD = profile.HAS_ATTRIBUTES, f"{profile.ATTRIBUTES}.pad_value"
_DRAWN, _KEPT, _REFUSED = 10, 3, 2
_LONG = (65, 1025)  # just past a word of flags, and past ten bits
_MOST_LONG_ELEMENTS = 4200
_WIDE = 64
_CELL = shapes.CELL_BYTES


def size(case: Case) -> int:
    return sum(rows * columns for rows, columns in (tile.valid for tile in case.tiles.values()))


def _fitted(tile: TileCase, dtype: DataType, layout: Layout, valid: tuple[int, int]) -> TileCase:
    """The smallest such tile, with elements that count up."""
    rows, columns = valid
    if tile.predicate:
        tile = replace(tile, rows=rows, columns=columns, capacity=-(-rows * columns // _CELL) * _CELL)
    elif layout in shapes.CUBE_LAYOUTS:
        tile = replace(tile, columns=None, capacity=tile.capacity * max(1, BITS[dtype] // BITS[tile.dtype]))
    else:
        fractal = layout in (Layout.ZN, Layout.NZ)
        width = max(1 << (columns - 1).bit_length(), 256 // BITS[dtype] * fractal, 1)
        unit = max(_CELL, width * BITS[dtype] // 8 * (16 if fractal else 1))
        tile = replace(tile, columns=width, capacity=unit * -(-rows * width * BITS[dtype] // (8 * unit)))
    return replace(tile, dtype=dtype, layout=layout, valid=valid, stale={}, elements={})


def _changed(case: Case, change: Callable[[TileCase], TileCase]) -> Case:
    return replace(case, tiles={number: change(tile) for number, tile in case.tiles.items()})


def _refilled(tile: TileCase, value: Callable[[int], int]) -> TileCase:
    if not tile.writes():
        return tile
    rows, columns = tile.valid
    modulus = 2 if tile.predicate else 1 << BITS[tile.dtype]
    grid = tuple(tuple(value(r * columns + c) % modulus for c in range(columns)) for r in range(rows))
    return replace(tile, values=grid, fill=None, elements={})


def padding_with(case: Case, pad: Pad) -> Case:
    """A case's globals override its pad value, so they have to agree with it."""
    others = {path: datum for path, datum in case.globals.items() if path not in (PAD_PRESENT, PAD_FIELD)}
    needed = (
        {PAD_PRESENT: True, PAD_FIELD: hex(pad)} if case.globals.get(PAD_PRESENT) in (True, "0x1") else {}
    )
    return replace(case, pad=pad, globals=others | needed)


def _as_bytes(tile: TileCase) -> TileCase:
    """With rows so long that each has payload words of its own, even as bits."""
    columns = max(_WIDE, 1 << (tile.valid[1] - 1).bit_length())
    capacity = -(-max(tile.valid[0], 1) * columns // _CELL) * _CELL
    wide = TileCase(capacity, tile.valid, columns=columns, values=tile.values, fill=tile.fill)
    return tile if tile.predicate else _refilled(wide, lambda n: n + 1)


def _as_mask(tile: TileCase) -> TileCase:
    rows = tile.rows or tile.capacity // (tile.columns or 1)
    return _refilled(replace(tile, predicate=True, rows=rows), lambda n: n + 1)


def _cut(axis: int, old: int, new: int, tile: TileCase) -> TileCase:
    if tile.valid[axis] != old:
        return tile
    valid = (new, tile.valid[1]) if axis == 0 else (tile.valid[0], new)
    return _refilled(replace(tile, valid=valid), lambda _: 1)


class Shapes:
    def __init__(self, runner: SpecRunner, model: OperationBinding) -> None:
        self._runner, self._model, self._random = runner, model, RandomCases(runner)
        self.small, self.long, self._drawn = cache(self._small), cache(self._long), cache(self._draw)

    def _draw(self, op: str, outcome: Outcome, count: int) -> list[Case]:
        found = islice(self._random.draw(self._model.operation(op), 0, outcome), count)
        cases = (replace(self._runner.portable(case), form=HANDLER) for case, _ in found)
        return [
            replace(
                case,
                globals={k: v for k, v in case.globals.items() if not k.startswith(profile.POST_PROCESSING)},
            )
            for case in cases
        ]

    def trials(self, op: str) -> list[Case]:
        """Those and the ones that they were chosen from, whose contents are random."""
        return [*self._drawn(op, Outcome.ok, _DRAWN), *self.small(op, False)]

    def _richest(self, op: str) -> list[Case]:
        """Those with several rows and columns, and their operands apart, come first."""

        def richness(case: Case) -> tuple[int, int, int]:
            extents = {extent for tile in case.tiles.values() for extent in tile.valid if 1 < extent <= 8}
            return len(case.tiles), min(len(extents), 2), -size(case)

        return sorted(filter(self._is_legal, self._drawn(op, Outcome.ok, _DRAWN)), key=richness, reverse=True)

    def _is_legal(self, case: Case) -> bool:
        """A guard that trips is of interest too."""
        operation = self._model.operation(case.op)
        with suppress(InputError, Unsupported):
            state, args = self._runner.load(case), self._runner.arguments(operation, case)
            try:
                return bool(self._runner.executor.call(Run(), state, operation.guard_function, args)[0])
            except SpecError:
                return True
        return False

    def _first_legal(self, case: Case) -> Case | None:
        """With its own contents, or with ones, which suit a divisor, or with zeros, which suit an index."""
        filled = (_changed(case, lambda tile, n=n: _refilled(tile, lambda _: n)) for n in (1, 0))  # type: ignore[misc]
        return next(filter(self._is_legal, chain([case], filled)), None)

    def _least(self, op: str) -> Case:
        """Of the cases that still have a tile of two elements, the one with the fewest."""

        def has_pair(case: Case) -> bool:
            return any(len(tile.writes()) > 1 for tile in case.tiles.values())

        def reduced(case: Case) -> Case:
            for axis, most in product((0, 1), (2, 1)):
                for old in sorted({tile.valid[axis] for tile in case.tiles.values()} - {0, 1, most}):
                    smaller = self._first_legal(_changed(case, partial(_cut, axis, old, most)))
                    case = smaller if smaller and has_pair(smaller) else case
            return case

        return min(map(reduced, self._richest(op)), key=lambda case: (not has_pair(case), size(case)))

    def _small(self, op: str, least: bool) -> list[Case]:
        drawn = self._richest(op)
        drawn = [self._least(op)] if least and drawn else drawn
        found = [*drawn[:_KEPT], *self._drawn(op, Outcome.illegal, _REFUSED)]
        seen = {self._kind(case) for case in drawn[:_KEPT]}
        for base in drawn[:_KEPT]:
            for case in self._neighbours(base):
                if (kind := self._kind(case)) not in seen and (legal := self._first_legal(case)):
                    seen.add(kind)
                    found.append(legal)
        if PAD_PRESENT in self._model.touched([op]):
            found = [padding_with(case, Pad(n % len(Pad))) for n, case in enumerate(found)]
            left_over = {PAD_PRESENT: False, PAD_FIELD: hex(Pad.Max)}  # from an earlier bundle
            found += [replace(case, pad=Pad.Null, globals=case.globals | left_over) for case in found[:1]]
        # Of an aliasing that no case has, one that is refused.
        shared = (case for base in drawn[:1] for case in self._aliased(base))
        return found + [case for case in shared if self._kind(case) not in seen]

    def _kind(self, case: Case) -> object:
        """One case of each kind is enough."""
        numbers = [case.args[role] for role in self._model.roles(case.op)]
        tiles = [case.tiles[number] for number in numbers if number in case.tiles]
        holes = tuple(None in tile.elements.values() for tile in tiles)
        aliasing = tuple(map(numbers.index, numbers))
        if any(holes) or len(set(numbers)) < len(numbers):
            return aliasing, holes
        if any(tile.layout not in (Layout.RowMajor, *shapes.CUBE_LAYOUTS) for tile in tiles):
            return frozenset(tile.layout for tile in tiles), BITS[tiles[0].dtype] == 4
        return tuple((tile.predicate, tile.dtype, tile.layout) for tile in tiles)

    def _neighbours(self, case: Case) -> Iterator[Case]:
        def refitted(of: Case, dtypes: dict[DataType, DataType], layout: Layout | None) -> Case:
            def change(tile: TileCase) -> TileCase:
                if tile.predicate:
                    return tile
                linear = layout is not None and tile.layout not in shapes.CUBE_LAYOUTS
                dtype = dtypes.get(tile.dtype, tile.dtype)
                return _fitted(
                    tile, dtype, layout if linear and layout is not None else tile.layout, tile.valid
                )

            return _changed(of, change)

        for old in dict.fromkeys(tile.dtype for tile in case.tiles.values() if not tile.predicate):
            yield from (refitted(case, {old: new}, Layout.RowMajor) for new in self._model.data_types)
        linear = (each for each in self._model.layouts if each not in shapes.CUBE_LAYOUTS)
        yield from (refitted(case, {}, each) for each in linear if each != Layout.ImplementationDefined)
        yield from self._with_masks(case)
        side = min((extent for tile in case.tiles.values() for extent in tile.valid if extent > 1), default=1)
        square = _changed(
            case, lambda tile: self._resized(tile, lambda extent: min(extent, side), lambda n: 1)
        )
        yield from chain(self._aliased(case), self._aliased(square))
        for number, tile in case.tiles.items():
            if tile.writes():
                yield replace(case, tiles=case.tiles | {number: replace(tile, elements={(0, 0): None})})

    def _with_masks(self, case: Case) -> Iterator[Case]:
        """A predicate tile passes for one of U8, so each tile becomes one in turn, and then all do."""
        numbers = list(case.tiles) if self._model.masks else []
        narrowed = _changed(case, _as_bytes)
        for base, number in product((case, narrowed), numbers):
            yield replace(base, tiles=base.tiles | {number: _as_mask(narrowed.tiles[number])})
        yield from [_changed(narrowed, _as_mask)] if numbers else []

    def _aliased(self, case: Case) -> Iterator[Case]:
        for first, second in combinations(self._model.roles(case.op), 2):
            args = case.args | {first: case.args[second]}
            used = {args[role] for role in self._model.roles(case.op)}
            yield replace(case, args=args, tiles={n: tile for n, tile in case.tiles.items() if n in used})

    def _resized(self, tile: TileCase, extent: Callable[[int], int], value: Callable[[int], int]) -> TileCase:
        valid = extent(tile.valid[0]), extent(tile.valid[1])
        return _refilled(_fitted(tile, tile.dtype, tile.layout, valid), value)

    def _long(self, op: str) -> list[Case]:
        """One extent at a time is long, with values that rise and that fall. These only run on constants."""
        found: list[Case] = []
        for base in self._richest(op)[:1]:
            widest = {
                name: of.ranges[-1][1]
                for name, of in self._model.formals(op).items()
                if isinstance(of, types.Integer) and of.ranges and name not in self._model.roles(op)
            }
            for old in sorted({extent for tile in base.tiles.values() for extent in tile.valid} - {1}):
                for new, step in ((_LONG[0], 1), (_LONG[0], -1), (_LONG[1], 1)):
                    case = self._stretched(base, old, new, step)
                    options = [replace(case, args=case.args | widest)] * (new == _LONG[0]) + [case]
                    if size(case) <= _MOST_LONG_ELEMENTS:
                        found += islice(filter(None, map(self._first_legal, options)), 1)
        return found

    def _stretched(self, case: Case, old: int, new: int, step: int) -> Case:
        def extent(now: int) -> int:
            return new if now == old else min(now, 2 if new == _LONG[0] else 1)

        return _changed(case, lambda tile: self._resized(tile, extent, lambda n: 100 + step * (n % 97)))
