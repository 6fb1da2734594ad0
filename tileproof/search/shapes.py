"""The cases whose shapes bound a proof: some that the op's guard leads to, and their legal neighbours.

The neighbours have each data type and layout, predicate tiles, each pair of operands in one tile, and an
undefined element.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice, product
from random import Random

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.ambient import PAD_VALUE
from concrete.pto.case import Case
from concrete.pto.datatypes import BITS
from concrete.pto.shapes import CUBE_LAYOUTS
from concrete.pto.vocabulary import Layout, Outcome, Pad
from symbolic import effort
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.operations import HANDLER
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported
from tileproof.cases.runner import SpecRunner
from tileproof.search import state_moves, tile_moves
from tileproof.search.guards import RandomCases
from tileproof.search.hints import Hints
from tileproof.search.mover import Mover
from tileproof.search.tile_moves import COLUMNS, ROWS
from tileproof.search.tiles import EXTENTS

_LONG = (65, 1025)  # just past a word of flags, and past ten bits
_MOST_LONG_ELEMENTS = 4200


class Shapes:
    def __init__(self, runner: SpecRunner, model: OperationBinding) -> None:
        self._runner, self._model, self._random = runner, model, RandomCases(runner)
        self._hints = Hints(runner, self._random.tiles)
        self.small, self.long, self._drawn = cache(self._small), cache(self._long), cache(self._draw)

    def _mover(self) -> Mover:
        """A new one for each use, so that no case depends on what was asked before."""
        return Mover(self._runner, self._random.tiles, self._hints, Random(0))

    def _draw(self, op: str, outcome: Outcome, count: int) -> list[Case]:
        """A matrix op's post-processing is done on tiles that the bundle names, so it is left out."""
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
        """The small cases and the ones that they were chosen from, whose contents are random."""
        return [*self._drawn(op, Outcome.ok, effort.DRAWN_SHAPES), *self.small(op, False)]

    def _richest(self, op: str) -> list[Case]:
        """Those with several rows and columns, and their operands apart, come first."""

        def richness(case: Case) -> tuple[int, int, int]:
            extents = {extent for tile in case.tiles.values() for extent in tile.valid if 1 < extent <= 8}
            return len(case.tiles), min(len(extents), 2), -case.size

        return sorted(
            filter(self._is_legal, self._drawn(op, Outcome.ok, effort.DRAWN_SHAPES)),
            key=richness,
            reverse=True,
        )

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

    def _first_legal(self, cases: Iterable[Case | None]) -> Case | None:
        """With its own contents, or with ones, which suit a divisor, or with zeros, which suit an index."""
        filled = (
            e for case in cases if case for e in (case, *(tile_moves.constant(case, n) for n in (1, 0)))
        )
        return next(filter(self._is_legal, filled), None)

    def _with_extent(
        self, case: Case, old: int, new: int, axes: Sequence[int] = (ROWS, COLUMNS)
    ) -> Iterator[Case | None]:
        """In the least tiles, and then in tiles that are stored alike."""
        changes = {
            n: {EXTENTS[a]: new for a in axes if tile.valid[a] == old} for n, tile in case.tiles.items()
        }
        return (self._random.tiles.remade(case, changes, alike) for alike in (False, True))

    def _least(self, op: str) -> Case:
        """Of the cases that still have a tile of two elements, the one with the fewest."""

        def has_pair(case: Case) -> bool:
            return any(len(tile.writes()) > 1 for tile in case.tiles.values())

        def reduced(case: Case) -> Case:
            for axis, most in product((ROWS, COLUMNS), (2, 1)):
                for old in sorted({tile.valid[axis] for tile in case.tiles.values()} - {0, 1, most}):
                    smaller = self._first_legal(self._with_extent(case, old, most, [axis]))
                    case = smaller if smaller and has_pair(smaller) else case
            return case

        return min(map(reduced, self._richest(op)), key=lambda case: (not has_pair(case), case.size))

    def _small(self, op: str, least: bool) -> list[Case]:
        drawn = self._richest(op)
        drawn = [self._least(op)] if least and drawn else drawn[: effort.KEPT_SHAPES]
        found, seen = (
            [*drawn, *self._drawn(op, Outcome.illegal, effort.REFUSED_SHAPES)],
            set(map(self._kind, drawn)),
        )
        for case in (each for base in drawn for each in self._neighbours(base) if each):
            # A proof knows the widths of only those data types that the models have.
            known = all("data_type" not in tile.allocation for tile in case.tiles.values())
            if known and (kind := self._kind(case)) not in seen and (legal := self._first_legal([case])):
                seen.add(kind)
                found.append(legal)
        if profile.HAS_ATTRIBUTES in self._model.touched([op]):
            found = [state_moves.padding_with(case, Pad(n % len(Pad))) for n, case in enumerate(found)]
            left_over = {profile.HAS_ATTRIBUTES: False, PAD_VALUE: hex(Pad.Max)}  # from an earlier bundle
            found += [case.having(left_over) for case in found[:1]]
        # Of an aliasing that no case has, one that is refused.
        shared = (case for base in drawn[:1] for case in state_moves.each_aliasing(self._mover(), base))
        return found + [case for case in shared if self._kind(case) not in seen]

    def _kind(self, case: Case) -> object:
        """One case of each kind is enough."""
        numbers = [case.args[role] for role in self._model.roles(case.op)]
        tiles = [case.tiles[number] for number in numbers if number in case.tiles]
        holes = tuple(None in tile.elements.values() for tile in tiles)
        if any(holes) or len(set(numbers)) < len(numbers):
            return tuple(map(numbers.index, numbers)), holes
        if any(tile.layout not in (Layout.RowMajor, *CUBE_LAYOUTS) for tile in tiles):
            return frozenset(tile.layout for tile in tiles), BITS[tiles[0].dtype] == 4
        return tuple((tile.predicate, tile.dtype, tile.layout) for tile in tiles)

    def _neighbours(self, case: Case) -> Iterator[Case | None]:
        m = self._mover()
        if not case.tiles:
            return
        linear = [
            n for n, tile in case.tiles.items() if tile.layout not in CUBE_LAYOUTS and not tile.predicate
        ]
        plain = (
            next(
                tile_moves.with_traits(m, case, {"layout": m.tiles.choices["layout"][0]}, linear, False), case
            )
            if linear
            else case
        )
        olds = dict.fromkeys(m.tiles.label(tile) for tile in case.tiles.values() if not tile.predicate)
        for alike, old, new in product((False, True), olds, m.labels("data_type")):
            yield tile_moves.retyped(m, plain, old, new, alike)
        for layout in m.labels("layout") if linear else ():
            yield from tile_moves.with_traits(m, case, {"layout": layout}, linear, alike=False)
        yield from tile_moves.each_mask(m, case) if self._model.masks else ()
        extents, square = sorted({n for tile in case.tiles.values() for n in tile.valid if n > 1}), case
        for old in extents[1:]:
            square = next(self._with_extent(square, old, extents[0])) or square
        yield from (each for base in (case, square) for each in state_moves.each_aliasing(m, base))
        yield from (
            each
            for each in tile_moves.each_hole(m, case)
            if any(None in t.elements.values() and t.writes() for t in each.tiles.values())
        )

    def _long(self, op: str) -> list[Case]:
        """One extent at a time is long, with values that rise and that fall. These only run on constants."""
        found, m = list[Case | None](), self._mover()
        for base, new in product(self._richest(op)[:1], _LONG):
            extents = sorted({extent for tile in base.tiles.values() for extent in tile.valid} - {0, 1})
            for old in extents:
                slim, short = base, 2 if new == _LONG[0] else 1
                for other in (each for each in extents if each != old):
                    slim = self._first_legal(self._with_extent(slim, other, short)) or slim
                long = self._first_legal(
                    e for e in self._with_extent(slim, old, new) if e and e.size <= _MOST_LONG_ELEMENTS
                )
                if long:
                    ramps = tile_moves.ramps(m, long, int(tile_moves.main_tile(long).valid[COLUMNS] == new))
                    found += [self._first_legal([each, replace(each, args=long.args)]) for each in ramps]
        return list(filter(None, found))
