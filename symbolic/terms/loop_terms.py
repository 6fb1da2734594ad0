"""Terms that range over the iterations of a loop, and functions that the solver sees only by their facts.

There are four: the first or last iteration that meets a condition, the number that do, an array after every
iteration's writes, and a word that each iteration works out from the last one's. Each has an exact meaning.
Summarised loops and quantified claims are made of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from symbolic.terms import ops
from symbolic.terms.arrays import Write
from symbolic.terms.dag import (
    BOOL,
    GROUP,
    INT,
    Bool,
    Int,
    Of,
    Sort,
    Substitution,
    Term,
    Value,
    Word,
    builds,
    group,
    interval,
    node,
    order_of,
    support,
)

Point = tuple[Int, ...]


def space(*dimensions: tuple[Term, Int, Int]) -> Term:
    """The iterations of a loop nest: for each index its variable, first value and last value."""
    return group(*(item for dimension in dimensions for item in dimension))


def dimensions(iterations: Term) -> list[tuple[Term, Int, Int]]:
    items = iterations.args
    return list(zip(items[::3], items[1::3], items[2::3], strict=True))


def indices(iterations: Term) -> tuple[Term, ...]:
    return iterations.args[::3]


def inside(iterations: Term) -> Bool:
    return ops.and_(*(ops.between(first, index, last) for index, first, last in dimensions(iterations)))


def at(iterations: Term, point: Point) -> Substitution:
    """Turns what holds of an iteration in general into what holds of this one."""
    return Substitution(dict(zip(indices(iterations), point, strict=True)))


def holds_at(iterations: Term, condition: Bool, point: Point) -> Bool:
    """Whether `point` is an iteration that meets `condition`."""
    # Terms were simplified for indices within their intervals, so they say nothing of a point outside.
    within = (ops.fits(x, i) for i, x in zip(indices(iterations), point, strict=True))
    return ops.and_(*within, at(iterations, point)(ops.and_(inside(iterations), condition)))


def before(a: Point, b: Point, or_equal: bool = False) -> Bool:
    """Whether iteration `a` runs before iteration `b`."""
    if len(a) == 1:
        return ops.le(a[0], b[0]) if or_equal else ops.lt(a[0], b[0])
    return ops.or_(ops.lt(a[0], b[0]), ops.and_(ops.eq(a[0], b[0]), before(a[1:], b[1:], or_equal)))


@builds("search")
def search(iterations: Term, condition: Bool, backwards: bool = False) -> Term:
    """The first iteration, or the last, that meets `condition`. `found` and `witness` read the answer."""
    return node("search", (iterations, condition, backwards), Sort("group", 0, condition is False))


@builds("found")
def found(sought: Term) -> Bool:
    iterations, condition, _ = sought.args
    if ops.and_(inside(iterations), condition) is False:
        return False
    return node("found", (sought,), BOOL)


@builds("witness")
def _coordinate(sought: Term, position: int) -> Int:
    index = indices(sought.args[0])[position]
    return node("witness", (sought, position), INT, index.lo, index.hi)


def witness(sought: Term) -> Point:
    """The iteration that was found. If none was, any point."""
    return tuple(_coordinate(sought, position) for position in range(len(indices(sought.args[0]))))


def exists(iterations: Term, condition: Bool) -> Bool:
    """Whether some iteration meets `condition`. What is the same for all of them stays outside the search."""
    bound = support(indices(iterations))
    fixed = [part for part in ops.conjuncts(condition) if not support([part]) & bound]
    varying = [part for part in ops.conjuncts(condition) if support([part]) & bound]
    return ops.and_(*fixed, found(search(iterations, ops.and_(*varying))))


@builds("written")
def _written(iterations: Term, array: Term, *writes: Term) -> Term:
    kept = tuple(write for write in writes if write.args[0] is not False)
    return node("written", (iterations, array, *kept), array.sort) if kept else array


def written(iterations: Term, array: Term, writes: Sequence[Write]) -> Term:
    """`array` after each iteration, in order, has made these writes."""
    return _written(iterations, array, *(group(*write) for write in writes))


@builds("tally")
def tally(iterations: Term, condition: Bool) -> Term:
    """A count of the iterations that meet `condition`. `total` and `rank` read it."""
    return node("tally", (iterations, condition), GROUP)


def _most(counted: Term) -> int:
    most = 1
    for _, first, last in dimensions(counted.args[0]):
        most *= max(interval(last - first)[1] + 1, 1)
    return most


@builds("total")
def total(counted: Term) -> Term[int]:
    return node("total", (counted,), INT, 0, _most(counted))


@builds("rank")
def rank(counted: Term, *point: Int) -> Int:
    """How many of the counted iterations come before `point`."""
    return node("rank", (counted, *point), INT, 0, _most(counted))


@builds("fold")
def fold(iterations: Term, carried: Term, initial: Word, step: Word, mask: Word) -> Term:
    """Over one index, `carried` starts as `initial` and becomes `step`. `folded` reads it.

    `mask` is only a hint: the bits in which another fold may be expected to agree.
    """
    return node("fold", (iterations, carried, initial, step, mask), GROUP)


@builds("folded")
def folded(carrying: Term, index: Int) -> Word:
    """The word after the iterations that come before `index`."""
    return node("folded", (carrying, index), carrying.args[1].sort)


@dataclass(eq=False, repr=False)
class Function:
    """An uninterpreted function. The solver knows only the `facts` that are stated at each of its calls."""

    name: str
    sort: Sort
    lo: int = 0
    hi: int = 0
    # Its meaning, if it has one. Without one it is a free choice.
    definition: Callable[..., Of[Any]] | None = None
    # Given a call and its arguments, what is true of it. Whoever supplies this has proved it.
    facts: Callable[..., Bool] | None = None
    # Only a hint: given a result and the arguments, the last argument that would lead to that result.
    inverse: Callable[..., Int] | None = None
    # A placement takes (certain, shape..., rows, columns, row, column). Where `certain` holds, different
    # positions within one shape have different values. `certain` has no bearing on the value.
    placement: bool = False
    made_from: tuple[Value, ...] = ()  # what tells it from others of its name

    @cached_property
    def order(self) -> int:
        return order_of(self.name, self.sort.width, self.lo, self.hi, *self.made_from) % (1 << 64)

    def __call__(self, *args: Value) -> Of[Any]:
        return _call(self, *args)

    def __repr__(self) -> str:
        return self.name


@cache
def uninterpreted(name: str, sort: Sort, lo: int = 0, hi: int = 0) -> Function:
    """The one function of this name and result, of which nothing is known. The name must fix its arity."""
    return Function(name, sort, lo, hi)


@builds("call")
def _call(function: Function, *args: Value) -> Of[Any]:
    if function.definition and not any(type(argument) is Term for argument in args):
        return function.definition(*args)
    plain = (int(a) if isinstance(a, int) and type(a) is not bool else a for a in args)
    return node("call", (function, *plain), function.sort, function.lo, function.hi)
