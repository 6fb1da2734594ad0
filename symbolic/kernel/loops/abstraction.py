"""Two ways to make a query easier: free variables in place of irrelevant subterms, and case splits."""

from collections.abc import Callable, Collection

from symbolic.effort import MOST_ADDRESS_CASES
from symbolic.solving.grounding import propagate
from symbolic.terms.dag import Bool, Sort, Term, Value, rebuild, substitute, subterms, variable
from symbolic.terms.tables import MOST_ENTRIES


class Abstraction:
    """Replaces each outermost subterm that `is_detail` accepts by a free variable.

    The result is weaker, so if it is UNSAT then so is the original. Two of these in one query need different
    names.
    """

    def __init__(self, is_detail: Callable[[Term], bool], name: str = "detail") -> None:
        self._is_detail, self._name = is_detail, name
        self.names: dict[Term, Term] = {}
        self._done: dict[Term, Value] = {}

    def __call__(self, value: Value) -> Value:
        if type(value) is not Term:
            return value
        if value not in self._done:
            if self._is_detail(value):
                name = variable(f"{self._name} {len(self.names)}", value.sort, value.lo, value.hi)
                self._done[value] = self.names[value] = name
            else:
                self._done[value] = rebuild(value, list(map(self, value.args)))
        return self._done[value]


def cases(formula: Bool, sorts: Collection[Sort]) -> list[Bool]:
    """Splits a formula on each value of the keys of its tables of these sorts.

    It is satisfiable exactly if some case is. In a case most divisors and factors are constants, and many
    values give the very same formula.
    """
    found = [propagate(formula)]
    keys = {term.args[0]: None for term in subterms(found) if term.op == "table" and term.sort in sorts}
    for key in sorted(keys, key=lambda each: each.hi - each.lo):
        if key.op == "var" and key.hi - key.lo < MOST_ENTRIES:
            split = (
                propagate(substitute(each, {key: n})) for each in found for n in range(key.lo, key.hi + 1)
            )
            parts: list[Bool] = [part for part in dict.fromkeys(split) if part is not False]
            found = parts if len(parts) <= MOST_ADDRESS_CASES else found
    return found
