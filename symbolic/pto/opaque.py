"""Storage indices, hidden from the solver behind a lemma.

An index is a product of unknowns, which no bit-vector query survives. So each index function is run once
on a symbolic descriptor, and proved over the integers to be total, injective and in range on sound
descriptors. Queries then see an unknown function with those facts. If the lemma is not proved, they see
one with no facts.
"""

from collections.abc import Callable
from functools import cache

from concrete.pto.vocabulary import DataType, Layout
from symbolic import ops
from symbolic.binders import Function
from symbolic.choices import Choices
from symbolic.prover import proves_by_cases
from symbolic.pto import shapes
from symbolic.pto.datatypes import element_bits
from symbolic.pto.model import PAYLOAD_WORDS, Record
from symbolic.run import Run, Site
from symbolic.solver import Solver
from symbolic.terms import (
    BOOL,
    INT,
    Bool,
    Int,
    Term,
    Value,
    interval,
    substitute,
    subterms,
    support,
    variable,
)

Index = Callable[[Run, Record, Int, Int], Int]

_RANGES = {
    "layout": max(Layout),
    "data_type": max(DataType),
    "rows": 65535,
    "columns": 65535,
    "valid_rows": 65535,
    "valid_columns": 65535,
    "capacity_bytes": 262144,
}
TILE = Record({name: variable(f"index {name}", INT, 0, int(hi)) for name, hi in _RANGES.items()})
ROW, COLUMN, _OTHER_ROW, _OTHER_COLUMN = (variable(f"index at {n}", INT, 0, 65535) for n in range(4))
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
        tile.rows * tile.columns <= PAYLOAD_WORDS,
    )


# For each kind of index, the descriptors that the lemma speaks of.
_SOUND: dict[str, Callable[[Record], Bool]] = {
    "linear": lambda tile: ops.and_(shapes.is_linear(tile), tile.rows * tile.columns <= PAYLOAD_WORDS),
    "packed": lambda tile: ops.and_(
        shapes.is_linear(tile),
        tile.rows * tile.columns * element_bits(tile.data_type) <= tile.capacity_bytes * 8,
    ),
    "cube": _sound_cube,
    "predicate": lambda tile: tile.rows * tile.columns <= PAYLOAD_WORDS // 2,  # the rest has no index
}


class OpaqueIndex:
    def __init__(self, solver: Solver, kind: str, value: Int, fails: Bool) -> None:
        self._value, self._fails, self._sound = value, fails, _SOUND[kind]
        needed = support([TILE.layout, TILE.data_type, TILE.rows, TILE.columns, value, fails])
        needed |= support([self._sound(TILE)])
        self._fields = [name for name, parameter in TILE.items() if parameter.support & needed]
        self._parameters = [*(TILE[name] for name in self._fields), ROW, COLUMN]
        self._index = Function(f"{kind} index", INT, *interval(value), self._defined(value))
        self._failure = Function(f"{kind} index fails", BOOL, definition=self._defined(fails))
        self._coordinates = [Function(f"{kind} {name}", INT, 0, 65535) for name in ("row", "column")]
        self._index.inverse = self._inverse
        if self._lemma(solver):
            self._index.facts, self._failure.facts = self._injective, self._total

    def _defined(self, body: Value) -> Callable[..., Value]:
        return lambda *args: substitute(body, dict(zip(self._parameters, args, strict=True)))

    def _lemma(self, solver: Solver) -> bool:
        other = {ROW: _OTHER_ROW, COLUMN: _OTHER_COLUMN}
        given = ops.and_(self._sound(TILE), TILE.rows > ROW, TILE.columns > COLUMN)
        in_range = ops.and_(ops.not_(self._fails), ops.between(0, self._value, TILE.rows * TILE.columns - 1))
        both = ops.and_(given, in_range, substitute(ops.and_(given, in_range), other))
        collide = ops.and_(both, ops.eq(self._value, substitute(self._value, other)))
        injective = ops.implies(collide, ops.and_(ROW == _OTHER_ROW, COLUMN == _OTHER_COLUMN))
        return all(
            proves_by_cases(solver, claim, _CASES) for claim in (ops.implies(given, in_range), injective)
        )

    def _covered(self, args: tuple[Int, ...]) -> tuple[Bool, Record]:
        """Whether the lemma speaks of these arguments."""
        tile, (row, column) = Record(zip(self._fields, args, strict=False)), args[-2:]
        declared = (ops.between(p.lo, a, p.hi) for a, p in zip(args, self._parameters, strict=True))
        return ops.and_(*declared, self._sound(tile), row < tile.rows, column < tile.columns), tile

    def _inverse(self, index: Int, *args: Int) -> tuple[Int, ...]:
        return tuple(coordinate(*args[:-2], index) for coordinate in self._coordinates)

    def _injective(self, index: Int, *args: Int) -> Bool:
        (covered, tile), (row, column) = self._covered(args), self._inverse(index, *args)
        return ops.implies(
            covered, ops.and_(index < tile.rows * tile.columns, row == args[-2], column == args[-1])
        )

    def _total(self, fails: Bool, *args: Int) -> Bool:
        return ops.implies(self._covered(args)[0], ops.not_(fails))

    def agrees(self, solver: Solver, value: Int, fails: Bool) -> bool:
        same = ops.and_(ops.eq(fails, self._fails), ops.or_(fails, ops.eq(value, self._value)))
        return proves_by_cases(solver, same, _CASES)

    def __call__(self, run: Run, site: Site, tile: Record, row: Int, column: Int) -> Int:
        given = list(
            zip([*(tile[name] for name in self._fields), row, column], self._parameters, strict=True)
        )
        run.check(ops.and_(*(ops.between(p.lo, argument, p.hi) for argument, p in given)), site)
        args = [ops.narrow(argument, p.lo, p.hi) for argument, p in given]
        run.check(ops.not_(self._failure(*args)), site)
        return self._index(*args)


_known: dict[tuple[Solver, str], list[OpaqueIndex]] = {}


@cache
def hide(solver: Solver, kind: str, index: Index) -> OpaqueIndex | None:
    """None if `index` depends on more than the descriptor.

    Functions that are proved equal become one, so that two models can be compared without looking inside.
    """
    run = Run(choices=Choices())
    value = index(run, TILE, ROW, COLUMN)
    fails = run.failed
    if type(value) is not Term or support([value, fails]) & ~support([*TILE.values(), ROW, COLUMN]):
        return None
    if any(term.op == "call" for term in subterms([value, fails])):
        return None
    known = _known.setdefault((solver, kind), [])
    for each in known:
        if each.agrees(solver, value, fails):
            return each
    known.append(OpaqueIndex(solver, kind, value, fails))
    return known[-1]


def opaque(kind: str, site: Site) -> Callable[[Index], Index]:
    """Hide an index function whenever it is called in a proof."""

    def decorate(index: Index) -> Index:
        def call(run: Run, tile: Record, row: Int, column: Int) -> Int:
            hidden = run.reasoner and hide(run.reasoner.solver, kind, index)
            return hidden(run, site, tile, row, column) if hidden else index(run, tile, row, column)

        return call

    return decorate
