"""The search for witnesses of a change. It comes before any proof that there is none, and proves nothing."""

import math
from contextlib import suppress
from functools import cached_property
from itertools import zip_longest
from random import Random
from typing import cast

from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from symbolic.kernel.changes import Change
from symbolic.pto.splits import PREDICATE, Split
from symbolic.solving.answers import OutOfWork
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported
from tileproof.proving import engine
from tileproof.proving.results import REFUTED, UNKNOWN, UNSUPPORTED, Result, Verdict
from tileproof.search.sketches import random_case
from tileproof.signoff.whole.changes import CHANGES, NARROWED, RESULT, WIDENED, Compared
from tileproof.signoff.whole.revision_pair import Pair

LEFT_OPEN = "not every kind of change was decided within the budget for it"
_DRAWN_CASES = 800
# In replays of a small case: for one split, for a sweep over all, and for other kinds once one is shown.
_TRIED_CASES, _SWEPT_CASES, _FURTHER_CASES = 60, 400, 12


def possible_changes(pair: Pair, op: str) -> list[Change]:
    same_rules = not pair.changed_for(op, legality_only=True)
    return [change for change in CHANGES if not (same_rules and change in (WIDENED, NARROWED))]


def first_changes(domain: Compared, op: str, solver: Solver, thorough: bool) -> dict[Change, Result]:
    """Split by split, with a short try for each kind first, so that no hard proof holds up a witness.

    The result has the kinds that are shown or, failing those, the ones that a split left unknown.
    """
    sample = _Sample(domain, op, solver, thorough)
    if not domain.steering:  # most changes show on one of the first few
        sample.try_cases(None)
    if not sample.shown and domain.pair.stores_differently(solver):  # then every split is hard
        sample.sweep()
    if sample.shown:
        return sample.shown
    doubts: dict[Change, Result] = {}
    tries: list[float] = [solver.most_work // 4, solver.most_work]
    enough = math.inf
    if not domain.steering:  # with steering a difference is known already, and only `refines` is at stake
        tries.append(math.inf)
    for number, split in enumerate(domain.splits(op, domain.models)):
        if doubts:  # there will be no proof, so the other splits get only a quick look
            tries, enough = tries[:1], min(enough, solver.session.spent + 2 * solver.most_work)
        if solver.session.spent > enough:
            break
        unfinished = sample.changes.copy()
        for work in tries:
            for change in unfinished.copy():
                prop, guessing = domain.unchanged(op, change), (number, change) == (0, RESULT)
                verdict: Verdict | None = UNKNOWN
                with suppress(OutOfWork), solver.budget(work):
                    found = engine.hunt(prop, domain.models, solver, split, guessing)
                    verdict = found.verdict if found else None
                    sample.shown |= {change: found} if found and verdict == REFUTED else {}
                    doubts |= {change: found} if found and verdict == UNKNOWN else {}
                    unfinished.remove(change)
                if verdict == UNKNOWN:
                    sample.try_cases(split)
                    sample.sweep()
                if sample.shown or verdict == UNSUPPORTED:
                    sample.try_cases(None)
                    return sample.shown
        if domain.steering and unfinished:
            return {change: Result("pto", op, change, UNKNOWN, reason=LEFT_OPEN) for change in unfinished}
    return doubts


class _Sample:
    """Random cases. If the revisions store tiles differently, a solver may use bits that no case sets."""

    def __init__(self, domain: Compared, op: str, solver: Solver, thorough: bool) -> None:
        self._domain, self._op, self._solver = domain, op, solver
        self.changes = possible_changes(domain.pair, op)
        self._tried: set[Split | None] = set()
        self._swept = False
        self._further = _SWEPT_CASES // 2 if thorough else _FURTHER_CASES
        self.shown: dict[Change, Result] = {}

    @cached_property
    def _cases(self) -> list[Case]:
        rng = Random(self._op)
        return [random_case(rng, self._op) for _ in range(_DRAWN_CASES)]

    def try_cases(self, split: Split | None) -> None:
        """Those with the split's data types, or any."""
        if split in self._tried:
            return
        self._tried.add(split)
        left = min(_TRIED_CASES, self._further) if self.shown else _TRIED_CASES
        for case in (case for case in self._cases if not split or _is_like(case, split)):
            if (left := left - self._try(case)) <= 0:
                return

    def sweep(self) -> None:
        """Once one split is hard, so are the next. A witness in any of them is then the cheapest answer."""
        if self._swept:
            return
        self._swept, left = True, _SWEPT_CASES
        splits = self._domain.splits(self._op, self._domain.models)
        alike = ([n for n, case in enumerate(self._cases) if _is_like(case, split)] for split in splits)
        for number in dict.fromkeys(n for turn in zip_longest(*alike) for n in turn if n is not None):
            if RESULT in self.shown or left <= 0:
                return
            left -= self._try(self._cases[number])
            if self.shown:  # a changed result is the most telling witness, and worth a short further look
                left = min(left, self._further)

    def _try(self, case: Case) -> int:
        """Gives what it cost."""
        domain, stored = self._domain, to_json(case)
        for change in self.changes:
            prop = domain.unchanged(self._op, change)
            with suppress(Unsupported):
                if change not in self.shown and (
                    found := engine.refutation_by(prop, domain.models, self._solver, stored)
                ):
                    self.shown[change] = found
        return domain.replay_cost(stored)


def _is_like(case: Case, split: Split) -> bool:
    pairs = (
        (case.tiles.get(cast(int, case.args[role])), split.kinds[number]) for role, number in split.numbers
    )
    return all(
        tile and tile.dtype in kind.data_types and tile.predicate == (kind == PREDICATE)
        for tile, kind in pairs
    )
