"""Write one model's loops as another's, where the solver shows that they do the same in every iteration.

That takes a small query for each loop. Comparing the two results as they stand takes a very large one.
"""

from collections.abc import Iterable

from symbolic.solving.answers import Status
from symbolic.solving.grounding import MOST_EFFORT
from symbolic.solving.prover import Prover
from symbolic.terms import loop_terms, ops
from symbolic.terms.dag import (
    BINDERS,
    INT,
    Bool,
    Substitution,
    Term,
    Value,
    bound_variables,
    rebuild,
    same,
    subterms,
    variable,
)


class LoopAlignment:
    """Rewrites a term to use the loops of `reference`.

    The two are equal under `given` and the assumptions.
    """

    def __init__(self, prover: Prover, given: Bool, reference: Iterable[Value], persist: bool = True) -> None:
        """Without `persist`, a loop is not tried if it uses the result of one that had no counterpart."""
        self._prover, self._given, self._persist = prover, given, persist
        self._unmatched: set[Term] = set()
        self._loops = dict.fromkeys(term for term in subterms(reference) if term.op in BINDERS)
        self._indices = {index for loop in self._loops for index in bound_variables(loop)}
        self._done: dict[Term, Value] = {}

    def __call__(self, value: Value) -> Value:
        if type(value) is not Term:
            return value
        if value not in self._done:
            if value.op in BINDERS:
                self._indices.update(bound_variables(value))
            built = rebuild(value, [self(argument) for argument in value.args])
            if type(built) is Term and built.op in BINDERS and built not in self._loops:
                if self._persist or self._unmatched.isdisjoint(subterms([built])):
                    built = self._counterpart(built)
                if built not in self._loops:
                    self._unmatched.add(built)
            self._done[value] = built
        return self._done[value]

    def _counterpart(self, own: Term) -> Term:
        """A reference loop that is proved equal to this one, or else this one. Only the nearest are tried."""
        claims = {loop: claim for loop in self._loops if (claim := _same_iteration(loop, own)) is not False}
        distances = {loop: (loop.support ^ own.support).bit_count() for loop in claims}
        nearest = (loop for loop in claims if distances[loop] == min(distances.values()))
        return next((loop for loop in nearest if self._proves(claims[loop], loop)), own)

    def _proves(self, claim: Bool, loop: Term) -> bool:
        any_value = Substitution({i: variable(f"any{i.args[0]}", INT, i.lo, i.hi) for i in self._indices})
        denial = any_value(ops.and_(loop_terms.inside(loop.args[0]), ops.not_(claim)))
        point = tuple(map(any_value, bound_variables(loop)))
        effort = MOST_EFFORT if loop.op == "written" else 2  # two writes to one array nearly always match
        return (
            self._prover.refute_leanly(ops.and_(self._given, denial), [point], effort).status is Status.UNSAT
        )


def _same_iteration(a: Term, b: Term) -> Bool:
    if a.op != b.op or a.args[0] is not b.args[0] or len(a.args) != len(b.args):
        return False
    if a.op != "written":
        return all(map(same, a.args[2:], b.args[2:])) and ops.eq(a.args[1], b.args[1])
    writes = [(x.args, y.args) for x, y in zip(a.args[2:], b.args[2:], strict=True)]
    if a.args[1] is not b.args[1] or any(x[-1].width != y[-1].width for x, y in writes):
        return False
    return ops.and_(
        *(
            ops.and_(ops.eq(x[0], y[0]), ops.implies(x[0], ops.and_(*map(ops.eq, x[1:], y[1:]))))
            for x, y in writes
        )
    )
