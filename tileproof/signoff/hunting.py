"""The search for witnesses of a change. It comes before any proof that there is none, and proves nothing."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from random import Random

from concrete.pto.casefile import to_json
from concrete.pto.random_cases import random_case
from properties.pto.comparison import CHANGES, NARROWED, RESULT, WIDENED, Compared
from properties.pto.pairs import Pair
from symbolic.solver import OutOfTime, Solver, allowing
from symbolic.terms import Unsupported
from tileproof import engine
from tileproof.results import REFUTED, UNSUPPORTED, Result

_RANDOM_CASES = 150


def possible_changes(pair: Pair, op: str) -> list[str]:
    same_rules = not pair.changed_for(op, legality_only=True)
    return [change for change in CHANGES if not (same_rules and change in (WIDENED, NARROWED))]


def first_changes(domain: Compared, op: str, solver: Solver) -> dict[str, Result]:
    """Split by split, with a short try for each kind first, so that no hard proof holds up a witness."""
    changes = possible_changes(domain.pair, op)

    @cache
    def at_random() -> dict[str, Result]:
        return _among_random_cases(domain, op, changes, solver)

    for number, split in enumerate(domain.splits(op, domain.models)):
        unfinished = changes.copy()
        for seconds in (solver.seconds / 4, solver.seconds, math.inf):
            doubted = False
            for change in unfinished.copy():
                prop, guessing = domain.unchanged(op, change), (number, change) == (0, RESULT)
                with suppress(OutOfTime), allowing(seconds):
                    found = engine.hunt(prop, domain.models, solver, split, guessing)
                    if found and found.verdict == UNSUPPORTED:
                        return at_random()
                    if found and found.verdict == REFUTED:
                        others = [each for each in changes if each != change]
                        return {change: found} | _among_random_cases(domain, op, others, solver)
                    doubted |= found is not None
                    unfinished.remove(change)
            if (unfinished or doubted) and at_random():
                return at_random()
    return {}


def _among_random_cases(
    domain: Compared, op: str, changes: Sequence[str], solver: Solver
) -> dict[str, Result]:
    """Where two revisions store tiles differently, a solver's witness often needs bits that no case sets."""
    rng, deadline = Random(op), time.monotonic() + solver.seconds / 2
    cases = [to_json(random_case(rng, op)) for _ in range(_RANDOM_CASES)]
    found: dict[str, Result] = {}
    for case in sorted(cases, key=lambda case: len(str(case.get("tiles")))):
        for change in (change for change in changes if change not in found):
            with suppress(Unsupported):
                if result := engine.refutation_by(domain.unchanged(op, change), domain.models, solver, case):
                    found[change] = result
        if time.monotonic() > deadline:
            break
    return found
