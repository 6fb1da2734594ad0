"""Use what a formula says of every iteration of a loop inside its other loops over the same iterations.

With "every lane is active" put in, a masked op and a plain one become the same terms. The fact stays
in the formula, so the result is equivalent to it.
"""

from symbolic.terms import loop_terms, ops
from symbolic.terms.dag import (
    BINDERS,
    Bool,
    Substitution,
    Term,
    Value,
    is_op,
    rebuild,
    same,
    subterms,
    support,
    transform,
)


def used_in_loops(formula: Bool) -> Bool:
    """An equivalent formula."""
    for part in ops.conjuncts(formula):
        if is_op(part, "not") and is_op(part.args[0], "found"):
            space, never, _ = part.args[0].args[0].args
            atom = never.args[0] if is_op(never, "not") else never
            varying = [term.op for term in subterms([atom], support(loop_terms.indices(space)))]
            if varying and atom.op != "and" and BINDERS.isdisjoint(varying):
                rest = ops.and_(*(other for other in ops.conjuncts(formula) if other is not part))
                formula = ops.and_(part, _given(rest, space, atom, atom is not never))
    return formula


def _given(formula: Bool, space: Term, atom: Term, truth: bool) -> Bool:
    def change(term: Term) -> Value:
        if term.op not in BINDERS or not _same_iterations(term.args[0], space):
            return term
        own = loop_terms.indices(term.args[0])
        there = loop_terms.at(space, own)(atom)
        if not support([there]) & support(own):
            return term
        known = Substitution({there: truth})
        return rebuild(term, [term.args[0], *map(known, term.args[1:])])

    return transform(formula, change)


def _same_iterations(a: Term, b: Term) -> bool:
    return len(a.args) == len(b.args) and all(
        (i.lo, i.hi) == (j.lo, j.hi) and same(first, start) and same(last, end)
        for (i, first, last), (j, start, end) in zip(
            loop_terms.dimensions(a), loop_terms.dimensions(b), strict=True
        )
    )
