"""Where `ARBITRARY` gets its values. A choice is named by the indices of the loops around it.

In a proof it is an uninterpreted function of those indices, so what is proved holds for every way to choose.
"""

from collections.abc import Collection
from functools import cache

from symbolic.terms import ops
from symbolic.terms.dag import BOOL, INT, Bool, Int, Sort, Term, Value, support
from symbolic.terms.loop_terms import Function, Point

MOST_POSITIONS = 1 << 20


@cache
def _choice(occurrence: int, depth: int, sort: Sort, lo: int, hi: int) -> Function:
    return Function(f"choice{occurrence}", sort, lo, hi)


def is_choice(term: Term) -> bool:
    return term.op == "call" and term.args[0].name.startswith("choice")


def _bijection(forward: Function, backward: Function) -> None:
    def facts(result: Int, count: Int, position: Int) -> Bool:
        undone = ops.and_(result < count, backward(count, result) == position)
        return ops.implies(ops.between(0, position, count - 1), undone)

    forward.facts = facts
    forward.inverse = lambda result, count, _: backward(count, result)


# For each count, some permutation of 0..count-1, and its inverse.
SHUFFLED = Function("shuffled", INT, 0, MOST_POSITIONS - 1)
UNSHUFFLED = Function("unshuffled", INT, 0, MOST_POSITIONS - 1)
_bijection(SHUFFLED, UNSHUFFLED)
_bijection(UNSHUFFLED, SHUFFLED)


class Choices:
    """Free choices. Two runs that are given these make the same ones."""

    def choose(self, occurrence: int, indices: Point, base: Value, sort: Sort, lo: int, hi: int) -> Value:
        return _choice(occurrence, len(indices), sort, lo, hi)(*indices)

    def shuffled(self, count: Int, position: Int) -> Int:
        """Which of `count` items a loop that shuffles them takes at `position`."""
        return SHUFFLED(count, position)


class Recorded(Choices):
    """TRUE at the given loop indices. Anywhere else, the base value of the type, as in ASLRef."""

    def __init__(self, true_at: Collection[tuple[int, ...]] = ()) -> None:
        self.true_at = true_at
        self.asked: list[Point] = []

    def choose(self, occurrence: int, indices: Point, base: Value, sort: Sort, lo: int, hi: int) -> Value:
        if sort is not BOOL:
            return base
        self.asked.append(indices)
        return indices in self.true_at


class TakenLast(Choices):
    """The choices that put `item` last in a shuffle: it swaps with the last item, and no other moves."""

    def __init__(self, item: Int, count: Int) -> None:
        self.item, self.last = item, count - 1

    def choose(self, occurrence: int, indices: Point, base: Value, sort: Sort, lo: int, hi: int) -> Value:
        if sort is not BOOL or len(indices) != 2 or support(indices):
            return super().choose(occurrence, indices, base, sort, lo, hi)  # a summary uses `shuffled`
        position, candidate = indices
        return ops.and_(ops.eq(position, self.item), ops.eq(candidate, self.last))

    def shuffled(self, count: Int, position: Int) -> Int:
        at_last = ops.ite(ops.eq(position, self.last), self.item, position)
        return ops.ite(ops.eq(position, self.item), self.last, at_last)
