"""Storage indices, replaced in queries by uninterpreted functions and a lemma.

An index is a product of unknowns, on which bit-vector solvers time out. So each index function is run once on
a symbolic descriptor, and proved over the integers to be total, injective and in range on sound descriptors.
Queries then see an uninterpreted function with those facts, or with none if the lemma is not proved.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from concrete.pto.vocabulary import DataType, Layout
from symbolic.pto.interface import PACKED_ELEMENTS, PAYLOAD_WORDS, PREDICATE_INDICES, Record
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import element_bits
from symbolic.running.choices import Choices
from symbolic.running.run import Run, Site
from symbolic.solving.prover import proves_by_cases, solver_of
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops
from symbolic.terms.dag import (
    INT,
    Bool,
    Int,
    Of,
    Substitution,
    Term,
    Value,
    interval,
    sort_of,
    substitute,
    subterms,
    support,
    variable,
)
from symbolic.terms.loop_terms import Function
from symbolic.terms.tables import one_of

Index = Callable[[Run, Record, Int, Int], Int]

_RANGES = {
    "layout": max(Layout),
    "data_type": max(DataType),
    "valid_rows": 65535,
    "valid_columns": 65535,
    "capacity_bytes": 262144,
    "rows": 65535,
    "columns": 65535,
}
_MOST_ELEMENTS = 2 * shapes.LARGEST_CAPACITY
TILE = Record({name: variable(f"index {name}", INT, 0, int(hi)) for name, hi in _RANGES.items()})
ROW, COLUMN, _OTHER_ROW, _OTHER_COLUMN = (variable(f"index at {n}", INT, 0, 65535) for n in range(4))
# CUBE_N8 is a kind of its own: its lemma is the hardest, and only the storage lemmas need it.
_CUBES = {"cube": (Layout.CUBE_M16, Layout.CUBE_M32), "cube-n8": (Layout.CUBE_N8,)}
_CASES = (TILE.layout, TILE.data_type)


def _sound_cube(tile: Record) -> Bool:
    rows, columns = shapes.cube_shape(tile)
    return ops.and_(
        shapes.is_cube(tile.layout),
        shapes.cube_supports(tile.data_type),
        ops.between(1, tile.valid_rows, tile.rows),
        tile.valid_columns >= 1,
        ops.eq(tile.rows, rows),
        ops.eq(tile.columns, columns),
    )


def _within_capacity(tile: Record) -> Bool:
    size = tile.rows * tile.columns * element_bits(tile.data_type)
    return ops.and_(tile.capacity_bytes <= shapes.LARGEST_CAPACITY, size <= 8 * tile.capacity_bytes)


def _sound(kind: str, words: int, tile: Record) -> Bool:
    """The descriptors that the lemma speaks of, for a kind of index and a payload of so many words."""
    size = tile.rows * tile.columns
    match kind:
        case "linear":
            return ops.and_(shapes.is_linear(tile), size <= words)
        case "packed":
            return ops.and_(shapes.is_linear(tile), _within_capacity(tile))
        case "cube" | "cube-n8":
            return ops.and_(ops.among(tile.layout, _CUBES[kind]), _sound_cube(tile), size <= words)
    return size <= PREDICATE_INDICES


class _Formula:
    """A term over the descriptor and the position, as a function of just the fields that it needs."""

    def __init__(self, name: str, body: Value, lo: int = 0, hi: int = 0) -> None:
        needed = support([TILE.rows, TILE.columns, body])
        self.body, self.fields = (
            body,
            [field for field, parameter in TILE.items() if parameter.support & needed],
        )
        self._parameters = [*(TILE[field] for field in self.fields), ROW, COLUMN]
        self.function = Function(name, sort_of(body), lo, hi, self._define, made_from=(body,))

    def _define(self, _: Bool, *args: Int) -> Value:
        return substitute(self.body, dict(zip(self._parameters, args, strict=True)))

    def __call__(self, certain: Bool, tile: Record, row: Int, column: Int) -> Of[Any]:
        return self.function(certain, *(tile[field] for field in self.fields), row, column)


@cache
def _failure(kind: str, fails: Bool) -> _Formula:
    """When the index fails. It is cached, so that revisions which fail alike get the very same terms."""
    return _Formula(f"{kind} index fails", fails)


def _bounded(index: Int, certain: Bool, *args: Int) -> Bool:
    rows, columns, row, column = args[-4:]
    inside = ops.and_(certain, ops.between(0, row, rows - 1), ops.between(0, column, columns - 1))
    return ops.implies(inside, index < _MOST_ELEMENTS)


@cache
def _placement(kind: str, value: Int) -> _Formula:
    formula = _Formula(f"{kind} index", value, *interval(value))
    formula.function.facts, formula.function.placement = _bounded, True
    return formula


def _position(run: Run, tile: Record, row: Int, column: Int) -> Int:
    run.check(ops.and_(shapes.is_linear(tile), row < tile.rows, column < tile.columns), Site("position"))
    return ops.narrow(shapes.position(tile, row, column), 0, PACKED_ELEMENTS - 1)


def _is_last(tile: Record, row: Int, column: Int) -> Bool:
    return ops.and_(ops.eq(row, tile.rows - 1), ops.eq(column, tile.columns - 1))


def _holds(solver: Solver, claim: Bool) -> bool:
    return proves_by_cases(solver, claim, _CASES).decided("a lemma about a storage index")


class OpaqueIndex:
    def __init__(
        self, solver: Solver, kind: str, words: int, value: Int, fails: Bool, like: Sequence["OpaqueIndex"]
    ) -> None:
        self._solver, self._value, self._kind, self._words = solver, value, kind, words
        self._fails: _Formula = _failure(kind, fails)
        given = ops.and_(_sound(kind, words, TILE), TILE.rows > ROW, TILE.columns > COLUMN)
        # It must fail exactly outside the shape, so that no index from out there is ever used.
        total = ops.implies(_sound(kind, words, TILE), ops.eq(given, ops.not_(fails)))
        # An index that is proved equal to another shares its uninterpreted function, so that models compare
        # at once.
        for other in like:
            if words <= other._words and _holds(solver, ops.or_(fails, ops.eq(value, other._index.body))):
                self._index: _Formula = other._index
                self._proved: bool = other._proved and _holds(solver, total)
                if kind not in _CUBES:  # two revisions may write the same failure differently
                    alike = (each._fails for each in like if _holds(solver, ops.eq(fails, each._fails.body)))
                    self._fails = next(alike, self._fails)
                return
        self._index = _placement(kind, value)
        self._proved = _holds(solver, total) and self._lemma(solver, given, value, fails)

    def _lemma(self, solver: Solver, given: Bool, value: Int, fails: Bool) -> bool:
        in_range = ops.and_(value >= 0, value < TILE.rows * TILE.columns, value < _MOST_ELEMENTS)
        good = ops.and_(ops.not_(fails), in_range)
        other = Substitution({ROW: _OTHER_ROW, COLUMN: _OTHER_COLUMN})
        collide = ops.and_(given, good, other(ops.and_(given, good)), ops.eq(value, other(value)))
        injective = ops.implies(collide, ops.and_(ROW == _OTHER_ROW, COLUMN == _OTHER_COLUMN))
        return all(
            _holds(solver, claim)
            for claim in (ops.implies(ops.and_(given, ops.not_(fails)), good), injective)
        )

    def _outgrows(self, tile: Record) -> Bool:
        large = ops.and_(_within_capacity(tile), tile.rows * tile.columns > self._words)
        return self._kind == "linear" and large

    @cached_property
    def _unbounded(self) -> "OpaqueIndex | None":
        """For a tile with more elements than the payload has words: the same index without the range check.

        None unless this one is proved to equal that, and to fail exactly where that is too large.
        """
        wide = hide(self._solver, "packed", _position, self._words)
        assert wide
        beyond = ops.or_(wide._fails.body, _is_last(TILE, ROW, COLUMN), wide._value >= self._words)
        alike = [ops.eq(self._fails.body, beyond), ops.or_(beyond, ops.eq(self._value, wide._value))]
        claims = (ops.implies(self._outgrows(TILE), each) for each in alike)
        return wide if all(_holds(self._solver, claim) for claim in claims) else None

    def goes_by_rows(self, linear: "OpaqueIndex") -> bool:
        """Whether, on a RowMajor tile, `linear` succeeds with the same value wherever this index succeeds."""
        by_rows = Substitution({TILE.layout: int(Layout.RowMajor)})
        alike = ops.and_(ops.eq(self._value, linear._value), ops.not_(linear._fails.body))
        return _holds(self._solver, by_rows(ops.or_(self._fails.body, alike)))

    def __call__(self, run: Run, site: Site, tile: Record, row: Int, column: Int) -> Int:
        assert run.reasoner
        given = [*((tile[name], parameter) for name, parameter in TILE.items()), (row, ROW), (column, COLUMN)]
        run.check(ops.and_(*(ops.between(p.lo, argument, p.hi) for argument, p in given)), site)
        *fields, row, column = (ops.narrow(argument, p.lo, p.hi) for argument, p in given)
        tile = Record(zip(TILE, fields, strict=True))
        if run.decide(self._outgrows(tile)) is True and self._unbounded:
            index = self._unbounded(run, site, tile, row, column)
            run.check(ops.and_(index < self._words, ops.not_(_is_last(tile, row, column))), site)
            return ops.narrow(index, 0, self._words - 1)
        sound = self._proved and _sound(self._kind, self._words, tile)
        certain = run.reasoner.decide(sound) if type(sound) is Term else sound
        safe = ops.and_(certain, row < tile.rows, column < tile.columns)
        run.check(ops.or_(safe, ops.not_(self._fails(False, tile, row, column))), site)
        return self._index(certain, tile, row, column)


@shared_fact
def hide(
    solver: Solver, kind: str, index: Index, words: int, *like: OpaqueIndex | None
) -> OpaqueIndex | None:
    """The uninterpreted form of `index`, or None if it depends on more than the descriptor and the position.

    It shares the function of any in `like` that it is proved to equal.
    """
    run = Run(choices=Choices())
    layouts = [each if each in _CUBES.get(kind, Layout) else _CUBES[kind][0] for each in Layout]
    value = index(
        run, TILE.having(layout=one_of(TILE.layout, layouts)) if kind in _CUBES else TILE, ROW, COLUMN
    )
    parts = [value, run.failed]
    if type(value) is not Term or support(parts) & ~support([*TILE.values(), ROW, COLUMN]):
        return None
    if any(term.op == "call" for term in subterms(parts)):
        return None
    return OpaqueIndex(solver, kind, words, value, run.failed, list(filter(None, like)))


def through(
    run: Run,
    kind: str,
    tile: Record,
    hidden: Callable[[str, Solver], OpaqueIndex | None],
    call: Callable[[OpaqueIndex], Int],
    body: Callable[[], Int],
) -> Int:
    """In a proof, uses `call` on the tiles that the uninterpreted index covers. Elsewhere it runs `body`."""
    if kind == "cube" and ops.eq(tile.layout, Layout.CUBE_N8) is True:
        kind = "cube-n8"
    index = (solver := solver_of(run)) and hidden(kind, solver)
    if not index:
        return body()
    applies = (
        ops.among(tile.layout, _CUBES[kind]) if kind in _CUBES else kind != "predicate" or tile.predicate
    )
    return run.branch(applies, lambda: call(index), body)


@dataclass(frozen=True)
class Opaque:
    """An index function of the hand-written model, which is uninterpreted whenever a proof calls it."""

    kind: str
    site: Site
    index: Index

    def hidden(self, kind: str, solver: Solver) -> OpaqueIndex | None:
        return hide(solver, kind, self.index, PAYLOAD_WORDS)

    def __call__(self, run: Run, tile: Record, row: Int, column: Int) -> Int:
        at = (tile, row, column)
        return through(
            run,
            self.kind,
            tile,
            self.hidden,
            lambda index: index(run, self.site, *at),
            lambda: self.index(run, *at),
        )


def opaque(kind: str, site: Site) -> Callable[[Index], Opaque]:
    return partial(Opaque, kind, site)
