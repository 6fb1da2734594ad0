"""The values that a property picks, and its quantifiers: symbolic in a proof, constant in a replay."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

from symbolic.terms import bits, loop_terms, ops
from symbolic.terms.dag import (
    BOOL,
    INT,
    Bits,
    Bool,
    Int,
    Sort,
    Term,
    Value,
    Word,
    as_constant,
    interval,
    variable,
)
from symbolic.terms.loop_terms import Point

Predicate = Callable[..., Bool]


def _points(extents: Sequence[Int]) -> Iterator[tuple[int, ...]]:
    return product(*(range(as_constant(extent)) for extent in extents))


class Picks:
    def __init__(self, given: Mapping[str, int] | None = None) -> None:
        """`given` holds the values of a case to replay. One that it lacks is zero, or nearest to zero."""
        self._given = given
        self.variables: dict[str, Term] = {}
        self.points: list[Point] = []
        self.clamped: dict[str, int] = {}  # in a replay, each integer as it was used
        self._depth = 0

    def _variable(self, name: str, sort: Sort, lo: int = 0, hi: int = 0) -> Term:
        picked = variable(f"pick {name}", sort, lo, hi)
        if self.variables.setdefault(name, picked) is not picked:
            raise ValueError(f"{name!r} is picked twice, with different ranges; give one another name")
        return picked

    def boolean(self, name: str) -> Bool:
        return self._variable(name, BOOL) if self._given is None else bool(self._given.get(name))

    def integer(self, name: str, lo: int, hi: int) -> Int:
        """Any integer of lo..hi."""
        if lo > hi:
            raise ValueError(f"{name!r} is picked from the empty range {lo}..{hi}")
        if self._given is None:
            return self._variable(name, INT, lo, hi)
        self.clamped[name] = min(max(self._given.get(name, 0), lo), hi)
        return self.clamped[name]

    def bits(self, name: str, width: int) -> Word:
        if self._given is None:
            return self._variable(name, Sort("bits", width))
        return bits.const(width, self._given.get(name, 0))

    def point(self, **highest: int) -> Point:
        """Integers from zero that index a loop together, as in `point(row=65535, column=65535)`."""
        point = tuple(self.integer(name, 0, hi) for name, hi in highest.items())
        self.points.append(point)
        return point

    def inputs(self, values: Mapping[Term, Value]) -> dict[str, int]:
        """The picks of a solver's answer, for a case."""
        chosen = {name: values[picked] for name, picked in self.variables.items() if picked in values}
        return {name: value.value if type(value) is Bits else int(value) for name, value in chosen.items()}

    def _over(self, extents: Sequence[Int], predicate: Predicate) -> tuple[Term, Bool]:
        names = (f"?{self._depth + n}" for n in range(len(extents)))
        indices = [
            variable(name, INT, 0, max(interval(e)[1] - 1, 0)) for name, e in zip(names, extents, strict=True)
        ]
        self._depth += len(extents)
        try:
            condition = predicate(*indices)
        finally:
            self._depth -= len(extents)
        return loop_terms.space(*((i, 0, e - 1) for i, e in zip(indices, extents, strict=True))), condition

    def exists(self, extents: Sequence[Int], predicate: Predicate) -> Bool:
        """Whether `predicate(i, j, ...)` holds for some indices below the extents."""
        if self._given is not None:
            return any(predicate(*point) for point in _points(extents))
        return loop_terms.exists(*self._over(extents, predicate))

    def forall(self, extents: Sequence[Int], predicate: Predicate) -> Bool:
        return ops.not_(self.exists(extents, lambda *point: ops.not_(predicate(*point))))

    def count(self, extents: Sequence[Int], predicate: Predicate, before: Point | None = None) -> Int:
        """For how many indices the predicate holds: of all, or of those that come before `before`."""
        if self._given is not None:
            points = _points(extents)
            return sum(bool(predicate(*point)) for point in points if before is None or point < before)
        counted = loop_terms.tally(*self._over(extents, predicate))
        return loop_terms.total(counted) if before is None else loop_terms.rank(counted, *before)
