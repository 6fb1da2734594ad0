"""Every way in which a run on constants can resolve its ARBITRARY booleans."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from symbolic import effort
from symbolic.running.choices import Recorded
from symbolic.terms.dag import BOOL, Sort, Value, as_constant
from symbolic.terms.loop_terms import Point

_T = TypeVar("_T")


class _Scripted(Recorded):
    """Gives these answers in turn, and then FALSE."""

    def __init__(self, script: Sequence[bool]) -> None:
        self._true_at: set[tuple[int, ...]] = set()
        super().__init__(self._true_at)
        self._script, self.only_booleans = script, True

    def choose(self, occurrence: int, indices: Point, base: Value, sort: Sort, lo: int, hi: int) -> Value:
        if sort is not BOOL:
            self.only_booleans = False
            return base
        answer = len(self.asked) < len(self._script) and self._script[len(self.asked)]
        self.asked.append(indices)
        if answer:
            self._true_at.add(tuple(map(as_constant, indices)))
        return answer


def every_run(run: Callable[[Recorded], _T]) -> tuple[list[_T], bool]:
    """The run under each sequence of choices, the plainest first, and whether that is all of them."""
    results: list[_T] = []
    pending: list[list[bool]] = [[]]
    while pending and len(results) < effort.RUNS_OF_ALL_CHOICES:
        script = pending.pop(0)
        results.append(run(choices := _Scripted(script)))
        if not choices.only_booleans or len(choices.asked) > effort.CHOICES_IN_A_RUN:
            return results, False
        pending += [[*script, *[False] * n, True] for n in range(len(choices.asked) - len(script))]
    return results, not pending
