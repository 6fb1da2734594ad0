"""Choices for comparing ops that use ARBITRARY: every one in a replay, and particular ones in a proof."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from symbolic.running.choices import Choices, Recorded
from symbolic.terms.dag import BOOL, Int, Sort, Value, as_constant, support
from symbolic.terms.loop_terms import Point

_T = TypeVar("_T")
# Enough for the orders of four lanes.
_MOST_RUNS, _MOST_QUESTIONS = 150, 10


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
    while pending and len(results) < _MOST_RUNS:
        script = pending.pop(0)
        results.append(run(choices := _Scripted(script)))
        if not choices.only_booleans or len(choices.asked) > _MOST_QUESTIONS:
            return results, False
        pending += [[*script, *[False] * n, True] for n in range(len(choices.asked) - len(script))]
    return results, not pending


class InOrder(Choices):
    """Leaves the items of a shuffle where they are."""

    def choose(self, occurrence: int, indices: Point, base: Value, sort: Sort, lo: int, hi: int) -> Value:
        # In a summarised loop the choice must stay free, or the loop is not seen to be a shuffle.
        return super().choose(occurrence, indices, base, sort, lo, hi) if support(indices) else base

    def shuffled(self, count: Int, position: Int) -> Int:
        return position


class Backwards(Choices):
    """Takes the items of a summarised shuffle from the last to the first."""

    def shuffled(self, count: Int, position: Int) -> Int:
        return count - 1 - position
