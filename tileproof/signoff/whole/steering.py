"""Choices with which a proof steers the old revision, to show that it can give each result of the new."""

from collections.abc import Sequence

from symbolic.running.choices import Choices
from symbolic.terms.dag import Int, Sort, Value, support
from symbolic.terms.loop_terms import Point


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


def steering(follows: Sequence[bool]) -> Choices:
    """A guess from one witness, which says of each new result whether the old revision's plainest is it."""
    return InOrder() if all(follows) else Choices() if any(follows) else Backwards()
