"""The rules by which a loop of the new revision is proved to end as one of the old does."""

from collections.abc import Callable

from symbolic.equivalence.iterations import Iteration, Rule
from symbolic.terms.dag import Bool


def in_lockstep(old: Iteration, new: Iteration, impossible: Callable[[Bool], bool]) -> bool:
    return impossible(old.unlike(new))


RULES: list[Rule] = [in_lockstep]
