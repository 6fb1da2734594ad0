"""Keep products of two unknowns, which solvers handle badly, out of a query.

A product becomes an unknown value that obeys the order laws of multiplication. The true product is one such
value, so nothing that satisfied the formula is lost.
"""

from collections.abc import Callable, Iterable, Iterator

from symbolic.terms import ops
from symbolic.terms.dag import (
    HUGE,
    INT,
    Bool,
    Int,
    Substitution,
    Term,
    Value,
    auxiliary,
    is_op,
    substitute,
    subterms,
    support,
    transform,
    variable,
)
from symbolic.terms.loop_terms import Point

_FEW = 64


class Products:
    """Replaces products by variables, and passes to `state` the order laws that hold between them."""

    def __init__(self, state: Callable[[Bool], None]) -> None:
        self._state = state
        self._values: dict[Term, Int] = {}

    def abstract(self, product: Term) -> Int:
        a, b = product.args
        if a.lo < 0 or b.lo < 0:
            return product
        if product not in self._values:
            # A factor with few values makes the product a choice among constant multiples.
            cheap = any(factor.op == "table" or factor.hi < _FEW for factor in (a, b))
            value = (
                product if cheap else auxiliary(f"product{len(self._values)}", INT, product.lo, product.hi)
            )
            if not cheap:
                for x, y in ((a, b), (b, a)):
                    self._state(ops.implies(x == 0, value == 0))
                    self._state(ops.implies(x == 1, value == y))
                    self._state(ops.implies(x > 0, value >= y))
                    self._state(ops.implies(x <= _FEW, value <= _FEW * y))
            for other, other_value in self._values.items():
                if not cheap or other_value is not other:
                    self._order(product, value, other, other_value)
                    self._order(other, other_value, product, value)
            self._values[product] = value
        return self._values[product]

    def multiples(self, factor: Int) -> Iterator[tuple[Int, Int]]:
        """For each product so far that has this factor: its other factor, and what stands for it."""
        for product, value in list(self._values.items()):
            yield from ((a, value) for a, b in (product.args, product.args[::-1]) if b is factor)

    def abstract_all(self, formula: Bool) -> Bool:
        def abstract(term: Term) -> Value:
            return self.abstract(term) if term.op == "mul" else term

        return transform(formula, abstract)

    def _order(self, small: Term, small_value: Int, large: Term, large_value: Int) -> None:
        a, b = small.args
        for c, d in (large.args, large.args[::-1]):
            gap = ops.ite(a < c, b, ops.ite(b < d, a, 0))
            self._state(ops.implies(ops.and_(a <= c, b <= d), small_value + gap <= large_value))


def _new(formula: Bool, name: str, lo: int, hi: int) -> Term:
    """An integer variable that the formula does not have. Two that differ only in range may share a name."""
    taken = set(subterms([formula]))
    while (found := variable(name, INT, lo, hi)) in taken:
        name += "'"
    return found


def solved(formula: Bool) -> Bool:
    """An equisatisfiable formula, with its equations substituted and its lower bounds in the variables."""
    for equation in ops.conjuncts(formula):
        if is_op(equation, "not") and is_op(equation.args[0], "lt"):
            name, least = equation.args[0].args
            if is_op(name, "var") and type(least) is int and abs(least) < HUGE:
                return solved(substitute(formula, {name: _new(formula, name.args[0], least, name.hi)}))
        for name, value in (equation.args, equation.args[::-1]) if is_op(equation, "eq") else ():
            if is_op(name, "var") and name.sort is INT and not support([value]) & name.support:
                return solved(ops.and_(ops.fits(value, name), substitute(formula, {name: value})))
    return formula


def merged(formula: Bool, points: Iterable[Point]) -> tuple[Bool, list[Point]]:
    """An equisatisfiable formula, and its points, with one variable for any two that it equates."""
    points = list(points)
    for equation in ops.conjuncts(formula):
        if is_op(equation, "eq") and all(is_op(side, "var") and side.sort is INT for side in equation.args):
            kept, dropped = sorted(equation.args, key=lambda name: name.args[0])
            rename = Substitution({dropped: kept})
            renamed = ops.and_(ops.fits(kept, dropped), rename(formula))
            return merged(renamed, (tuple(map(rename, point)) for point in points))
    return formula, points


def in_digits(formula: Bool) -> Bool:
    """An equisatisfiable formula with no variable divided by a constant, and no sum inside a product.

    A variable that is divided by k becomes k * quotient + remainder, so the products that a tiled layout
    makes of quotients and of whole extents become the same few.
    """
    for term in subterms([formula]):
        if term.op not in ("div", "mod") or type(divisor := term.args[1]) is not int:
            continue
        constant, parts = ops.linear(term.args[0])
        name = next(iter(parts))
        if name.op == "var" and list(parts.values()) == [1]:
            ends = (name.lo + constant) // divisor, (name.hi + constant) // divisor
            remainder = _new(formula, f"{name.args[0]}%{divisor}", 0, divisor - 1)
            whole = divisor * _new(formula, f"{name.args[0]}/{divisor}", *ends) + remainder - constant
            return in_digits(ops.and_(ops.fits(whole, name), substitute(formula, {name: whole})))
    return transform(_with_upper_bounds(formula), _distribute)


def _with_upper_bounds(formula: Bool) -> Bool:
    """Moves upper bounds into the variables' intervals, so that range checks around them fold away."""
    for bound in ops.conjuncts(formula):
        if is_op(bound, "lt") and type(limit := bound.args[1]) is int:
            constant, parts = ops.linear(bound.args[0])
            name, factor = next(iter(parts.items()))
            most = (limit - constant - 1) // factor
            if len(parts) == 1 and name.op == "var" and factor > 0 and abs(most) < HUGE:
                bounded = _new(formula, name.args[0], name.lo, most)
                return _with_upper_bounds(substitute(formula, {name: bounded}))
    return formula


def _distribute(term: Term) -> Value:
    if term.op != "mul":
        return term
    left, right = (list[tuple[Int, int]]([(1, k), *parts.items()]) for k, parts in map(ops.linear, term.args))
    return sum(a * b * (j * k) for a, j in left for b, k in right)
