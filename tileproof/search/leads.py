"""The cases that a search goes on from: those that came nearer to an edit than others, or by another way."""

from __future__ import annotations

import math
from dataclasses import dataclass
from random import Random

from concrete.pto.case import Case
from symbolic.asl.operation import COMPLETED, REFUSED
from tileproof.search.trials import Trial

_DRIFT, _LONGEST_DRIFT = 0.5, 40


@dataclass
class Lead:
    trial: Trial
    rank: int
    origin: Trial
    reads: list[str] | None = None
    varied: int = 0
    solved: bool = False
    swept: bool = False
    seeded: bool = False

    def drift_to(self, trial: Trial, rng: Random) -> None:
        """Some changes show only after several variations, none of which goes a new way."""
        if not trial.case.tiles and _rank(trial) >= self.rank and rng.random() < _DRIFT:
            same = _selectors(trial.case) == _selectors(self.trial.case)
            self.trial, self.reads = trial, self.reads if same else None


class Leads:
    def __init__(self) -> None:
        self.all: list[Lead] = []
        self._seen: set[object] = set()

    def offer(self, trial: Trial) -> None:
        rank, tiles = _rank(trial), trial.case.tiles.values() if trial.completes else ()
        kinds = ((rank, tile.dtype, tile.layout, min(tile.valid) > 1) for tile in tiles)
        features = {*trial.old.trace.on_the_way, *trial.new.trace.on_the_way, rank, *kinds}
        if not features <= self._seen:
            self._seen |= features
            self.all.append(Lead(trial, rank, trial))

    @property
    def complete(self) -> bool:
        return any(each.trial.completes for each in self.all)

    @property
    def reach_an_edit(self) -> bool:
        return any(each.trial.old.trace.edited for each in self.all)

    def to_vary(self, rng: Random) -> Lead:
        """Mostly a near, cheap and little used one."""
        weights = [3**each.rank / (math.sqrt(each.trial.steps) * (8 + each.varied)) for each in self.all]
        [lead] = rng.choices(self.all, weights)
        lead.varied += 1
        if lead.varied % _LONGEST_DRIFT == 0 and lead.trial is not lead.origin:
            lead.trial, lead.reads = lead.origin, None  # it may have drifted to where nothing can show
        return lead

    def to_solve(self) -> Lead | None:
        near = (each for each in self.all if each.trial.old.trace.entered and not each.trial.case.tiles)
        fresh = (each for each in near if not each.solved)
        if lead := max(fresh, key=lambda each: (each.rank, -each.trial.steps), default=None):
            lead.solved = True
        return lead

    def to_seed(self) -> Lead | None:
        near = (each for each in self.all if each.trial.completes and each.trial.old.trace.entered)
        fresh = (each for each in near if not each.seeded)
        if lead := max(fresh, key=lambda each: (each.rank, -each.trial.steps), default=None):
            lead.seeded = True
        return lead

    def to_sweep_fields(self) -> Lead | None:
        near = (each for each in self.all if each.trial.completes and each.trial.old.trace.edited)
        if lead := next((each for each in near if not each.swept and not each.trial.case.tiles), None):
            lead.swept = True
        return lead

    def to_sweep(self) -> Trial | None:
        """One with tiles that completes, best at an edit and with extents that tell rows from columns."""

        def merit(lead: Lead) -> tuple[int, ...]:
            shapes = (tile.valid for tile in lead.trial.case.tiles.values())
            telling = any(1 < rows != columns > 1 for rows, columns in shapes)
            return bool(lead.trial.old.trace.edited), telling, lead.rank, -lead.trial.steps

        done = [each for each in self.all if each.trial.case.tiles and each.trial.completes]
        return max(done, key=merit).trial if done else None


def _selectors(case: Case) -> object:
    """All but the elements of arrays: what mostly decides which registers a case reads."""
    return case.args, {path: datum for path, datum in case.globals.items() if not path.endswith("]")}


def _rank(trial: Trial) -> int:
    """Higher the nearer a case is to showing a change."""
    old, new = trial.old.trace, trial.new.trace
    outcomes = {trial.old.transition.outcome, trial.new.transition.outcome}
    nearness = (
        (old.entered or new.entered) + 2 * bool(old.edited or new.edited) + 2 * (old.returned != new.returned)
    )
    return nearness + (COMPLETED in outcomes) + (outcomes != {REFUSED})
