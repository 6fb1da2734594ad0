"""Products of two unknowns, which a bit-vector solver cannot reason about, replaced by their order laws."""

from collections.abc import Callable

from symbolic import ops
from symbolic.terms import INT, Bool, Int, Term, Value, transform, variable


class Products:
    def __init__(self, state: Callable[[Bool], None]) -> None:
        self._state = state
        self._values: dict[Term, Int] = {}

    def abstract(self, product: Term) -> Int:
        a, b = product.args
        if a.lo < 0 or b.lo < 0:
            return product
        if product not in self._values:
            # A table has few values, so a product with one is a choice among constant multiples.
            cheap = "table" in (a.op, b.op)
            value = product if cheap else variable(f"product{len(self._values)}", INT, product.lo, product.hi)
            if not cheap:
                for x, y in ((a, b), (b, a)):
                    self._state(ops.implies(x == 0, value == 0))
                    self._state(ops.implies(x == 1, value == y))
                    self._state(ops.implies(x > 0, value >= y))
            for other, other_value in self._values.items():
                if not cheap or other_value is not other:
                    self._order(product, value, other, other_value)
                    self._order(other, other_value, product, value)
            self._values[product] = value
        return self._values[product]

    def abstract_all(self, formula: Bool, exact: bool) -> Bool:
        def abstract(term: Term) -> Value:
            return self.abstract(term) if term.op == "mul" else term

        return formula if exact else transform(formula, abstract)

    def _order(self, small: Term, small_value: Int, large: Term, large_value: Int) -> None:
        a, b = small.args
        for c, d in (large.args, large.args[::-1]):
            gap = ops.ite(a < c, b, ops.ite(b < d, a, 0))
            self._state(ops.implies(ops.and_(a <= c, b <= d), small_value + gap <= large_value))
