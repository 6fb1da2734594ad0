"""A plainer case that shows the same kind of change."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from concrete.pto.case import Case, TileCase
from symbolic.asl.paths import Data, shrunk
from symbolic.pto import profile
from symbolic.pto.spec.operations import WORD
from tileproof.search.effort import Meter
from tileproof.search.guards import ALLOCATED
from tileproof.search.trials import Pair, Trial
from tileproof.search.variations import COLUMNS, ROWS, Variations, root

_MOST_SINGLE_ELEMENTS = 12


class Shrinker:
    def __init__(self, pair: Pair, variations: Variations, trial: Trial, meter: Meter, steps: int) -> None:
        self._pair, self._variations, self._meter = pair, variations, meter
        self.best, self._end = trial, meter.spent + steps

    def run(self) -> Trial:
        self._drop_tiles()
        while self._has_steps() and any(map(self._keeps, self._cropped(self.best.case))):
            pass
        self._shrink_globals()
        for number in self.best.case.tiles:
            self._shrink_elements(number)
        if self.best.case.form != WORD:
            words = {name: datum for name, datum in self.best.case.args.items() if isinstance(datum, str)}
            case = self.best.case
            shrunk(words, lambda data: self._keeps(replace(case, args=case.args | data)), False)
        return self.best

    def _has_steps(self) -> bool:
        return self._meter.spent + self.best.steps <= self._end

    def _keeps(self, case: Case | None) -> bool:
        trial = self._pair.trial(case, self._meter) if case and self._has_steps() else None
        if trial is None or trial.change != self.best.change:
            return False
        self.best = trial
        return True

    def _drop_tiles(self) -> None:
        for number in self.best.case.tiles:
            case = self.best.case
            others = {n: tile for n, tile in case.tiles.items() if n != number}
            data = {
                p: d
                for p, d in case.globals.items()
                if not (p.startswith(profile.PER_TILE) and f"[{number}]" in p)
            }
            # An operand that is missing gets the case refused, which would hide why it was refused before.
            if number not in case.args.values() or case.form == WORD:
                self._keeps(replace(case, tiles=others, globals=data))

    def _cropped(self, case: Case) -> Iterator[Case | None]:
        for axis in (ROWS, COLUMNS):
            for extent in sorted({tile.valid[axis] for tile in case.tiles.values()}, reverse=True):
                for size in sorted({n for n in (1, 2, extent // 2, extent - 1) if 0 < n < extent}):
                    yield (cropped := self._variations.reshaped(case, axis, extent, size))
                    if cropped and size <= 2:  # what matters may be at the far end
                        ends = {n: _far_end(cropped.tiles[n], tile) for n, tile in case.tiles.items()}
                        yield replace(cropped, tiles=ends)

    def _shrink_globals(self) -> None:
        """Whole globals first, as their parts mostly go together. What only allocators may set stays."""
        case = self.best.case
        fixed = {path: datum for path, datum in case.globals.items() if ALLOCATED.match(path)}
        free = {path: datum for path, datum in case.globals.items() if path not in fixed}
        if fixed and self._keeps(replace(case, globals=free)):
            fixed = {}

        def keeps(data: Data) -> bool:
            return self._keeps(replace(case, globals=fixed | data))

        def within(roots: Data) -> Data:
            return {path: datum for path, datum in free.items() if root(path) in roots}

        roots = shrunk(dict.fromkeys(map(root, free)), lambda roots: keeps(within(roots)))
        shrunk(within(roots), keeps)

    def _shrink_elements(self, number: int) -> None:
        def keeps(**changes: Any) -> bool:
            case = self.best.case
            return self._keeps(
                replace(case, tiles=case.tiles | {number: replace(case.tiles[number], **changes)})
            )

        if (tile := self.best.case.tiles[number]).elements:
            keeps(elements={})
        if not tile.values or any(keeps(values=None, fill=fill) for fill in (None, 0, 1)):
            return
        rows = [list(row) for row in tile.values]
        places = [(r, c) for r, row in enumerate(rows) for c, value in enumerate(row) if value]
        for r, c in places if len(places) <= _MOST_SINGLE_ELEMENTS else ():
            value = rows[r][c] or 0
            for smaller in (n for n in dict.fromkeys([0, 1, 1 << value.bit_length() - 1]) if n < value):
                rows[r][c] = smaller
                if keeps(values=tuple(map(tuple, rows))):
                    break
                rows[r][c] = value


def _far_end(cropped: TileCase, whole: TileCase) -> TileCase:
    if not whole.values or not all(cropped.valid):
        return cropped
    rows, columns = cropped.valid
    return replace(cropped, values=tuple(row[-columns:] for row in whole.values[-rows:]))
