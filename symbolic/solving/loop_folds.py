"""Facts about a word that each iteration of a loop works out from its value in the one before.

The solver sees the value before each iteration as an uninterpreted function, and compares two folds by
induction: if they ever differ, then they do so at the start, or after an iteration before which they agreed.
"""

from collections.abc import Callable
from itertools import combinations
from typing import Any

from symbolic.effort import MOST_FOLDS_COMPARED
from symbolic.terms import bits, loop_terms, ops
from symbolic.terms.dag import BOOL, INT, Bool, Int, Of, Term, Word, auxiliary, group, substitute
from symbolic.terms.loop_terms import uninterpreted


class Folds:
    def __init__(self, ground: Callable[[Of[Any]], Of[Any]], state: Callable[[Bool], None]) -> None:
        self._ground, self._state = ground, state
        self._numbers: dict[Term, int] = {}
        self._asked: dict[tuple[Term, Term], None] = {}  # each fold, with an index at which it is used
        self._differ: dict[tuple[Term, Term], Bool] = {}
        self._settled: set[tuple[Term, Term, Term]] = set()

    def value(self, fold: Term, index: Int) -> Word:
        if fold not in self._numbers:
            earlier = list(self._numbers)
            self._numbers[fold] = len(earlier)
            for other in earlier if len(earlier) < MOST_FOLDS_COMPARED else ():
                if other.args[1].sort == fold.args[1].sort:
                    self._compare(other, fold)
        if (fold, group(index)) not in self._asked:
            self._asked[fold, group(index)] = None
            self._start(fold, index)
        return self._before(fold, index)

    def _before(self, fold: Term, index: Int) -> Word:
        return uninterpreted(f"fold{self._numbers[fold]}", fold.args[1].sort)(index)

    def _span(self, fold: Term) -> tuple[Int, Int]:
        """The first iteration, and the one past the last."""
        ((_, first, last),) = loop_terms.dimensions(fold.args[0])
        return self._ground(first), self._ground(last + 1)

    def _start(self, fold: Term, index: Int) -> None:
        initial = self._ground(fold.args[2])
        self._state(ops.implies(index <= self._span(fold)[0], ops.eq(self._before(fold, index), initial)))

    def _step(self, fold: Term, index: Int) -> None:
        space, carried, _, step, _ = fold.args
        new = substitute(step, {loop_terms.indices(space)[0]: index, carried: self._before(fold, index)})
        runs = self._ground(loop_terms.holds_at(space, True, (index,)))
        self._state(ops.implies(runs, ops.eq(self._before(fold, index + 1), self._ground(new))))

    def _agree(self, one: Term, other: Term, index: Int) -> Bool:
        mask = self._ground(one.args[4] & other.args[4])
        apart = (self._before(one, index) ^ self._before(other, index)) & mask
        return ops.eq(apart, bits.zeros(apart.width))

    def _compare(self, one: Term, other: Term) -> None:
        """States the induction step: if two folds differ, there is a first index at which they do."""
        name, index = f"fold{self._numbers[one]}.{self._numbers[other]}", loop_terms.indices(one.args[0])[0]
        self._differ[one, other] = differ = auxiliary(name, BOOL)
        at, (first, end) = auxiliary(f"{name}.at", INT, index.lo, index.hi + 1), self._span(one)
        earliest = ops.or_(at <= first, self._agree(one, other, at - 1))
        there = ops.and_(ops.between(first, at, end), ops.not_(self._agree(one, other, at)), earliest)
        self._state(ops.implies(differ, there))
        for fold in (one, other):
            self._start(fold, at)
            self._step(fold, at - 1)

    def settle(self) -> None:
        """States that two folds which never differ agree at each index where either is used."""
        for one, other in (pair for pair in combinations(self._numbers, 2) if pair in self._differ):
            ((index, _, _),), (first, end) = loop_terms.dimensions(one.args[0]), self._span(one)
            for point in [point for fold, point in self._asked if fold is one or fold is other]:
                if (one, other, point) not in self._settled:
                    self._settled.add((one, other, point))
                    at = point.args[0]
                    inside = ops.and_(ops.between(first, at, end), first >= index.lo, end <= index.hi + 1)
                    self._state(
                        ops.or_(self._differ[one, other], ops.not_(inside), self._agree(one, other, at))
                    )
