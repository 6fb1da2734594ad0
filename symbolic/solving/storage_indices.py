"""Storage indices in a query: for each shape, an unknown injective function of the row and the column.

Keeping the shapes apart spares the solver most comparisons. `relate` adds what that leaves out. Injectivity
and the range are stated only of calls marked certain, for which whoever made the function has proved them.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations

from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, group
from symbolic.terms.loop_terms import Function


@cache
def specialised(function: Function, fixed: Term) -> Function:
    """An uninterpreted function that stands for `function` with some of its arguments fixed."""
    return Function(
        f"{function.name} in part", function.sort, function.lo, function.hi, made_from=(function, fixed)
    )


def _within(call: Term) -> Bool:
    certain, (rows, columns, row, column) = call.args[1], call.args[-4:]
    return ops.and_(certain, ops.between(0, row, rows - 1), ops.between(0, column, columns - 1))


class Placements:
    def __init__(self, state: Callable[[Bool], None]) -> None:
        self._state = state
        self._calls: dict[Term, Term] = {}
        self.origins: dict[Term, Term] = {}  # the call that each value stands for
        self._related: set[tuple[Term, Term]] = set()

    def value(self, call: Term) -> Term:
        if call not in self._calls:
            value = specialised(call.args[0], group(*call.args[2:-2]))(*call.args[-2:])
            for other, other_value in self._calls.items():
                if other_value.args[0] is value.args[0] and other_value is not value:
                    alike = ops.and_(*map(ops.eq, value.args[1:], other_value.args[1:]))
                    self._state(
                        ops.implies(ops.and_(_within(call), _within(other), value == other_value), alike)
                    )
            self._calls[call] = value
            self.origins.setdefault(value, call)
        return self._calls[call]

    def relate(self) -> None:
        """Equal shapes have equal indices, and an index lies below the size of its shape."""
        for call, value in self._calls.items():
            if (call, call) not in self._related:
                self._related.add((call, call))
                self._state(ops.implies(_within(call), value < call.args[-4] * call.args[-3]))
        for (a, x), (b, y) in combinations(self._calls.items(), 2):
            if a.args[0] is b.args[0] and x.args[0] is not y.args[0] and (a, b) not in self._related:
                self._related.add((a, b))
                alike = ops.and_(*map(ops.eq, a.args[-2:], b.args[-2:]))
                shaped = ops.and_(*map(ops.eq, a.args[2:-2], b.args[2:-2]))
                self._state(
                    ops.implies(
                        shaped, ops.ite(alike, x == y, ops.not_(ops.and_(_within(a), _within(b), x == y)))
                    )
                )
