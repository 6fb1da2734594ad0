"""Cases around an instruction's witnesses, from which a guess at when it differs is picked."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import TypeVar

from concrete.pto.case import Case
from symbolic import effort, shrinking
from symbolic.pto.spec.records import Area
from tileproof.search import boundaries, tile_moves
from tileproof.search.hunt import Hunt
from tileproof.search.trials import Trial

T = TypeVar("T")


class Neighbourhood(Hunt):
    def of(self, cases: Sequence[Case], count: int) -> list[Trial]:
        """The trials of these cases, of about so many variations of them, and of a few fresh ones."""
        trials = list[Trial]()

        def noted(trial: Trial) -> bool:
            trials.append(trial)
            return False  # so that none is made a witness

        self._counts, self._allowed = noted, self._steps.at_edit * self._scale
        leads = [lead for lead in map(self.attempt, cases) if lead]
        for case in (each for each in cases[:1] if each.tiles):
            # A large case takes seconds to run, so the other data types are tried on a small one.
            is_costly = any(each.steps > effort.COSTLY_CASE for each in leads[:1])
            for axis in (tile_moves.ROWS, tile_moves.COLUMNS):
                cut = self.resized(case, axis, 1)
                case = cut if is_costly else case
            self._attempt_each(tile_moves.each_type(self.mover, case), count)
        # All that a shrunk witness sets matters, so each case with less is likely not to differ.
        self._attempt_each(
            (replace(e, globals=shrinking.without(e.globals, [path])) for e in cases for path in e.globals),
            count,
        )
        if self._area is not Area.TILE:
            self._attempt_each(self.starts.draws(self.pair.old, "neighbours"), count // 3)
            self._attempt_each(
                (e for case in cases[:1] for e in boundaries.of_fields(self.mover, case)), count
            )
        cheap = [each for each in (*leads, *self.leads) if each.steps <= effort.COSTLY_CASE]
        for _ in self._while_affordable(range(count if cheap else 0), count):
            self.vary(cheap)
        return trials

    def _attempt_each(self, cases: Iterable[Case], count: int) -> None:
        for case in self._while_affordable(islice(cases, count), count):
            self.attempt(case)

    def _while_affordable(self, items: Iterable[T], count: int) -> Iterable[T]:
        end = self.meter.spent + self._steps.at_first * count // 8
        return takewhile(lambda _: self.meter.spent < end, items)
