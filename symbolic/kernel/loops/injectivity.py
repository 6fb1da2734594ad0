"""Lemmas about the arithmetic of an address, proved over the integers and case by case."""

from collections.abc import Iterator, Sequence

from symbolic.effort import INTEGER_WORK
from symbolic.kernel.loops.abstraction import Abstraction, cases
from symbolic.solving import arithmetic, grounding
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, INT, Bool, Term, Value, is_op, substitute, support


def never_holds(solver: Solver, formula: Bool, about: Sequence[Value]) -> bool:
    """Whether the formula is UNSAT, judged only by its conjuncts about the integers in `about`."""
    unknowns = Abstraction(_is_unknown, "number")
    formula, relevant = unknowns(formula), support(map(unknowns, about))
    formula = grounding.propagate(formula)
    formula = substitute(formula, dict(_aliases(formula, relevant)))
    foreign = Abstraction(
        lambda term: term.op in ("lt", "eq", "table") and _is_foreign(term, relevant), "test"
    )
    formula = ops.and_(*(each for each in ops.conjuncts(foreign(formula)) if _bears_on(each, relevant)))
    return all(_is_refuted(solver, each) for each in cases(formula, (BOOL, INT)))


def _is_unknown(term: Term) -> bool:
    """The subterms to replace by fresh variables. Variables count too, since globals share a support bit."""
    arithmetical = all(type(each) is not Term or each.sort in (BOOL, INT) for each in term.args)
    return term.sort in (BOOL, INT) and (term.op in ("var", "call") or not arithmetical)


def _aliases(formula: Bool, relevant: int) -> Iterator[tuple[Term, Term]]:
    """Each irrelevant variable that the formula equates with a relevant one, paired with that one."""
    for part in ops.conjuncts(formula):
        if is_op(part, "eq") and all(is_op(side, "var") for side in part.args):
            for alias, name in (part.args, part.args[::-1]):
                if name.support & relevant and not alias.support & relevant:
                    yield alias, name


def _is_foreign(test: Term, relevant: int) -> bool:
    return test.sort is BOOL and bool(test.support & ~relevant)


def _bears_on(part: Bool, relevant: int) -> bool:
    return part is False or bool(support([part]) & relevant)


def _is_refuted(solver: Solver, formula: Bool) -> bool:
    """Tries the formula with products abstracted, over integers and then bit-vectors, and last exactly."""
    formula = arithmetic.in_digits(arithmetic.solved(formula))
    lawful = grounding.Grounding(formula).formula
    status = solver.limited(INTEGER_WORK).check(lawful, integers=True).status
    if status is Status.UNKNOWN:
        status = solver.check(lawful).status
    if status is Status.SAT:
        status = solver.limited(INTEGER_WORK).check(formula, integers=True).status
    return status is Status.UNSAT
