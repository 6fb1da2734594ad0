"""Facts about how many iterations of a loop meet a condition. Such a count is called a tally.

The solver sees the count before each iteration as an uninterpreted function. It is told only what holds of
any count: the counted iterations are numbered in order, with no gaps.
"""

from collections.abc import Callable
from functools import cache, reduce
from typing import Any

from symbolic.terms import loop_terms, ops
from symbolic.terms.dag import INT, Bool, Int, Of, Term, Unsupported, auxiliary, group, support, variable
from symbolic.terms.loop_terms import Point, uninterpreted

_MOST_COUNTED, _MOST_TALLIES = 1 << 34, 256


@cache
def _renamed(tally: Term) -> Term:
    """The tally with standard names for its indices, so that equal tallies are one term."""
    space, condition = tally.args
    names = tuple(variable(f"counted {n}", INT, i.lo, i.hi) for n, i in enumerate(loop_terms.indices(space)))
    there = loop_terms.at(space, names)
    return loop_terms.tally(there(space), there(condition))


class Tallies:
    """Tallies that count the same iterations share an identity, and so their ranks and their total."""

    def __init__(
        self,
        ground: Callable[[Of[Any]], Of[Any]],
        state: Callable[[Bool], None],
        note: Callable[[Point], None],
    ) -> None:
        self._ground, self._state, self._note = ground, state, note
        self._identities: dict[Term, Term] = {}
        self._ranked: dict[Term, dict[Term, Int]] = {}
        self._ordered: set[tuple[Term, Term, Term]] = set()
        self._unranked: set[Term] = set()

    def _counts(self, tally: Term, point: Point) -> Bool:
        return self._ground(loop_terms.holds_at(tally.args[0], tally.args[1], point))

    def _number(self, name: str, tally: Term, *args: Int) -> Int:
        return uninterpreted(name, INT, 0, _MOST_COUNTED)(self._identity(tally), *args)

    def _identity(self, tally: Term) -> Term:
        if tally not in self._identities:
            others, number = dict(self._identities), len(self._identities)
            if number >= _MOST_TALLIES or loop_terms.total(tally).hi > _MOST_COUNTED:
                raise Unsupported("too many counts in one query, or a count of too many iterations")
            self._identities[tally] = auxiliary(f"tally{number}", INT, 0, _MOST_TALLIES - 1)
            self._ranked[tally] = {}
            self._bound_total(tally)
            indices = loop_terms.indices(tally.args[0])
            for earlier, (other, identity) in enumerate(others.items()):
                theirs = loop_terms.indices(other.args[0])
                if len(theirs) == len(indices):
                    apart = tuple(
                        auxiliary(f"tally{earlier}.apart{number}.{n}", INT, min(a.lo, b.lo), max(a.hi, b.hi))
                        for n, (a, b) in enumerate(zip(indices, theirs, strict=True))
                    )
                    self._note(apart)
                    alike = ops.eq(self._counts(tally, apart), self._counts(other, apart))
                    self._state(ops.implies(alike, self._identities[tally] == identity))
        return self._identities[tally]

    def _bound_total(self, tally: Term) -> None:
        space, condition = tally.args
        total = self.total(tally)
        extents = [ops.maximum(last - first + 1, 0) for _, first, last in loop_terms.dimensions(space)]
        if not support(extents) & support(loop_terms.indices(space)):
            size = self._ground(reduce(ops.mul, extents))
            self._state(ops.eq(total, size) if condition is True else ops.le(total, size))

    def _narrowed(self, value: Int, most: int) -> Int:
        self._state(value <= most)
        return ops.narrow(value, 0, most)

    def total(self, tally: Term) -> Int:
        tally = _renamed(tally)
        return self._narrowed(self._number("total", tally), loop_terms.total(tally).hi)

    def rank(self, tally: Term, point: Point) -> Int:
        tally = _renamed(tally)
        rank = self._narrowed(self._number(f"rank{len(point)}", tally, *point), loop_terms.total(tally).hi)
        if group(*point) not in self._ranked[tally]:
            self._ranked[tally][group(*point)] = rank
            total = self.total(tally)
            self._state(ops.and_(rank <= total, ops.implies(self._counts(tally, point), rank < total)))
        return rank

    def unrank(self, tally: Term, number: Int) -> Point:
        """The counted iteration with this rank, if there is one."""
        tally, number = _renamed(tally), self._ground(number)
        indices = loop_terms.indices(tally.args[0])
        point = tuple(
            uninterpreted(f"unrank{len(indices)}.{n}", INT, min(i.lo, 0), max(i.hi, 65535))(
                self._identity(tally), number
            )
            for n, i in enumerate(indices)
        )
        if group(*point) not in self._unranked:
            self._unranked.add(group(*point))
            self._note(point)
            for known, rank in list(self._ranked[tally].items()):
                if rank is number:  # it follows from the order of the ranks, but not cheaply
                    alike = ops.and_(*map(ops.eq, point, known.args))
                    self._state(ops.implies(self._counts(tally, known.args), alike))
            numbered = ops.and_(self._counts(tally, point), ops.eq(self.rank(tally, point), number))
            self._state(ops.implies(ops.between(0, number, self.total(tally) - 1), numbered))
        return point

    def enumerate(self, points: list[Point]) -> None:
        """States the ranks of these points and the iterations of the first ranks, for an exact model."""
        for tally in list(self._identities):
            ours = [point for point in points if 3 * len(point) == len(tally.args[0].args)]
            for number, point in enumerate(ours):
                self.rank(tally, point)
                self.unrank(tally, number)
            self.unrank(tally, self.total(tally) - 1)

    def settle(self) -> None:
        """State the order of the ranks that have been asked for."""
        points = [point.args for ranked in self._ranked.values() for point in ranked]
        for tally, ranked in list(self._ranked.items()):
            for point in [point for point in points if 3 * len(point) == len(tally.args[0].args)]:
                self.rank(tally, point)
            for a, a_rank in list(ranked.items()):
                for b, b_rank in list(ranked.items()):
                    if a is not b and (tally, a, b) not in self._ordered:
                        self._ordered.add((tally, a, b))
                        earlier = ops.and_(loop_terms.before(a.args, b.args), self._counts(tally, a.args))
                        self._state(ops.implies(earlier, a_rank < b_rank))
