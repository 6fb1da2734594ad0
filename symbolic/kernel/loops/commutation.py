"""Whether the steps at any two different points of a nest can be taken in either order.

The index that a step writes is mostly a product of unknowns, on which bit-vector solvers time out. So the
proof has two halves that meet in the *address*: the integer through which every written index depends on the
point. One shows that steps at different addresses commute, and the other that different points have different
addresses.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from symbolic.kernel.loops.abstraction import Abstraction, cases
from symbolic.kernel.loops.injectivity import never_holds
from symbolic.kernel.loops.nests import Nest, NestStep, without_loops
from symbolic.kernel.runs.handles import cell_function, read, without_arrays
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.arrays import Write
from symbolic.terms.dag import (
    INT,
    Bool,
    Substitution,
    Term,
    Value,
    is_op,
    subterms,
    support,
    transform,
    variable,
)


class Commutation:
    def __init__(
        self, nest: Nest, step: NestStep, reached: Bool, solver: Solver, impossible: Callable[[Bool], bool]
    ) -> None:
        """`step` is in terms of the nest's `indices`."""
        self._nest, self._reached, self._solver = nest, reached, solver
        self._impossible: Callable[[Bool], bool] = lambda formula: impossible(without_loops(formula))
        self._indices = support(nest.indices)
        # A check that does not look at the state fails in both orders or in neither, so it may be assumed.
        checks = ops.conjuncts(ops.not_(step.fails))
        self._passes = ops.and_(*(each for each in checks if not support([each]) & step.state))
        rest = ops.and_(*(each for each in checks if support([each]) & step.state))
        self._step = NestStep(step.carried, ops.not_(rest))
        self._other = _primed(nest.indices)
        apart = ops.not_(ops.and_(*(ops.eq(x, y) for x, y in self._other.items())))
        here = ops.and_(nest.inside, self._passes)
        self._two_points = ops.and_(here, Substitution(self._other)(here), apart)

    def is_proved(self) -> bool:
        addresses = self._addresses()
        if self._commute_at_different(addresses) and all(self._is_injective(*a) for a in addresses.items()):
            return True
        if any(term.op == "mul" for term in subterms(addresses, self._indices)):
            return False
        return self._impossible(ops.and_(self._reached, self._two_points, _clash(self._step, self._other)))

    def _addresses(self) -> dict[Term, Bool]:
        """One address for all arrays, or else one for each, with a condition that all its writes share."""
        each_array = [each.writes or [] for each in self._step.carried.values()]
        together = [write for each in each_array for write in each]
        found: dict[Term, list[Write]] = {}
        for group in [together] if self._address(together) is not None else each_array:
            if (address := self._address(group)) is not None:
                found.setdefault(address, []).extend(group)
        return {address: self._common_guard(group) for address, group in found.items()}

    def _address(self, group: Sequence[Write]) -> Term | None:
        """The highest integer term that lies on every path from a loop index to a written cell or offset."""

        @cache
        def on_every_way(term: Term) -> frozenset[Term]:
            return through(term.args) | {term}

        def through(values: Iterable[Value]) -> frozenset[Term]:
            ways = [on_every_way(each) for each in values if support([each]) & self._indices]
            return frozenset.intersection(*ways) if ways else frozenset()

        shared = through(part for write in group for part in (write.cell, write.offset))
        numbers = (term for term in shared if term.sort is INT and not term.support & self._step.state)
        return max(numbers, key=lambda term: term.order, default=None)

    def _common_guard(self, group: Sequence[Write]) -> Bool:
        shared = set.intersection(*(set(ops.conjuncts(write.guard)) for write in group))
        return ops.and_(*(each for each in shared if not support([each]) & self._step.state))

    def _commute_at_different(self, addresses: dict[Term, Bool]) -> bool:
        """Whether steps at different addresses commute. Addresses and written values are left free."""
        free = {a: variable(f"address {n}", INT, a.lo, a.hi) for n, a in enumerate(addresses)}
        state, kept = self._step.state, support(free.values())

        def is_detail(term: Term) -> bool:
            costly = term.op in ("lt", "eq", "mul") or term.sort.kind == "bits"
            return not term.support & state and (
                term.op in ("call", "select") or (costly and not term.support & kept)
            )

        hidden, put = Abstraction(is_detail), Substitution(free)
        step = self._step.having(free).mapped(hidden)
        checks = ops.conjuncts(put(self._passes))
        passes = hidden(ops.and_(*(each for each in checks if support([each]) & kept)))
        guards = [hidden(put(guard)) for guard in addresses.values()]
        varying = [name for term, name in hidden.names.items() if term.support & (self._indices | kept)]
        primed = self._other | _primed([*free.values(), *varying])
        other = Substitution(primed)
        apart = (
            ops.not_(ops.and_(guard, other(guard), ops.eq(address, other(address))))
            for address, guard in zip(free.values(), guards, strict=True)
        )
        clash = ops.and_(passes, other(passes), *apart, _clash(step, primed))
        clash = without_arrays(without_loops(clash))
        return all(map(self._impossible, cases(clash, [INT])))

    def _is_injective(self, address: Term, guard: Bool) -> bool:
        other = Substitution(self._other)
        collide = ops.and_(self._two_points, guard, other(guard), ops.eq(address, other(address)))
        about = [address, other(address), self._nest.inside, other(self._nest.inside)]
        return never_holds(self._solver, ops.and_(self._reached, collide), about)


def _primed(variables: Iterable[Term]) -> dict[Term, Term]:
    return {each: variable(f"other {each.args[0]}", each.sort, each.lo, each.hi) for each in variables}


def _clash(step: NestStep, other_point: dict[Term, Term]) -> Bool:
    """A formula that is satisfiable unless the steps at the two points commute."""
    other = step.having(other_point)
    overlaps = {}
    for name, each in step.carried.items():
        mine, theirs = each.writes, other.carried[name].writes
        # Writes that do not read the state commute unless they overlap and differ, which is an easier query.
        if mine and theirs and not support(part for write in mine for part in write) & step.state:
            overlaps[name] = ops.or_(*(_overlap(a, b) for a in mine for b in theirs))
    one, another = _in_turn(step, other), _in_turn(other, step)
    rest = NestStep({name: each for name, each in one.carried.items() if name not in overlaps}, one.fails)
    return ops.or_(rest.unlike(another), *overlaps.values())


def _overlap(a: Write, b: Write) -> Bool:
    meet = ops.and_(ops.lt(a.offset, b.offset + b.value.width), ops.lt(b.offset, a.offset + a.value.width))
    alike = a.value.width == b.value.width and ops.and_(ops.eq(a.offset, b.offset), ops.eq(a.value, b.value))
    return ops.and_(a.guard, b.guard, ops.eq(a.cell, b.cell), meet, ops.not_(alike))


def _in_turn(first: NestStep, second: NestStep) -> NestStep:
    then = second.having({each.variable: each.next for each in first.carried.values()})
    return NestStep(then.carried, ops.or_(first.fails, then.fails)).mapped(
        lambda t: transform(t, _read_through)
    )


def _read_through(term: Term) -> Value:
    """Resolves a read of an array against the writes that substitution has since put into it."""
    if term.op == "call" and term.args[0] is cell_function(term.width) and is_op(term.args[1], "handle of"):
        return read(term.args[1].args[0], term.args[2])
    return term
