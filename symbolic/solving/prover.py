"""Decide formulas with loops in them, and serve a symbolic run: its assumptions, branches and summaries.

Every step here only weakens a formula, by grounding it or by leaving assumptions out, or splits it into
cases that cover it. So UNSAT holds of the formula itself, and SAT is a candidate until it has been replayed.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import product
from math import prod
from typing import Self

from symbolic.effort import BIT_VECTOR_WORK, INTEGER_WORK, MOST_ARITHMETIC_CASES
from symbolic.running import loop_summary
from symbolic.running.run import Body, NoSummary, Run, Site, Span, Step
from symbolic.solving import arithmetic, grounding
from symbolic.solving.answers import Answer, Status, Validity
from symbolic.solving.grounding import Grounding
from symbolic.solving.loop_facts import used_in_loops
from symbolic.solving.smtlib import only_integers
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops
from symbolic.terms.dag import (
    BINDERS,
    Bool,
    Substitution,
    Term,
    Unsupported,
    Value,
    is_op,
    substitute,
    subterms,
    support,
    variable,
)
from symbolic.terms.loop_terms import Point
from symbolic.terms.tables import one_of

_Decider = tuple[int, Callable[[Term], Bool]]


def refute(
    solver: Solver, formula: Bool, points: Iterable[Point] = (), most_effort: int = grounding.MOST_EFFORT
) -> Answer:
    """Try to show that nothing satisfies `formula`. A `sat` may be due only to too little effort."""
    # Two revisions of a spec ask much the same, and grounding costs as much as solving.
    question = (solver, formula, tuple(points), most_effort)
    return solver.session.recall((refute, *question), partial(_refute, *question))


def _refute(solver: Solver, formula: Bool, points: Iterable[Point], most_effort: int) -> Answer:
    formula, points = arithmetic.merged(grounding.propagate(formula), points)
    formula = used_in_loops(formula)
    grounded = Grounding(formula, points)
    grounded.deepen(1)
    answer = solver.check(grounded.formula)
    for effort in range(2, most_effort + 1):
        if answer.status is Status.SAT and grounded.deepen(effort):
            answer = solver.check(grounded.formula)
    return answer


def proves(solver: Solver, claim: Bool) -> Validity:
    """Whether the claim always holds."""
    if type(claim) is not Term:
        return Validity.YES if claim else Validity.NO
    return refute(solver, ops.not_(claim), most_effort=2).refutes


@shared_fact
def _proves_arithmetic(solver: Solver, claim: Bool) -> Validity:
    """Proves a claim with products abstracted to their order laws, and failing that with exact products."""
    denial = arithmetic.in_digits(arithmetic.solved(grounding.propagate(ops.not_(claim))))
    lawful = Grounding(denial).formula
    nonlinear = only_integers(denial) and any(term.op == "mul" for term in subterms([denial]))
    # Integers mostly answer at once. Where they do not, bit-vectors tend to.
    attempts = [
        (solver.limited(INTEGER_WORK), True),
        (solver.limited(BIT_VECTOR_WORK), False),
        (solver, True),
    ]
    for asked, integers in [*attempts * nonlinear, (solver, False)]:
        if (proof := asked.check(lawful, integers=integers).refutes) is Validity.YES:
            return proof
        if proof is Validity.NO:
            break
    return solver.check(Grounding(denial, exact=True).formula, integers=nonlinear).refutes


def proves_by_cases(solver: Solver, claim: Bool, keys: Sequence[Term]) -> Validity:
    """Prove a claim of nonlinear arithmetic over the integers, for each value of some small variables."""
    cases = product(*(range(key.lo, key.hi + 1) for key in keys))
    claims = dict.fromkeys(substitute(claim, dict(zip(keys, case, strict=True))) for case in cases)
    proofs = (_proves_arithmetic(solver, each) for each in claims)
    return next((proof for proof in proofs if proof is not Validity.YES), Validity.YES)


def _refutes_by_cases(solver: Solver, formula: Bool) -> bool:
    """Refutes a formula of pure integer arithmetic with products, for each data type and layout in turn."""
    terms = list(subterms([formula]))
    if not only_integers(formula) or any(term.op in ("call", *BINDERS) for term in terms):
        return False
    keys = list({term.args[0]: None for term in terms if term.op == "table" and term.args[0].op == "var"})
    few = prod(key.hi - key.lo + 1 for key in keys) <= MOST_ARITHMETIC_CASES
    if not few or not any(term.op == "mul" for term in terms):
        return False
    return proves_by_cases(solver, ops.not_(formula), keys) is Validity.YES


class _Domain:
    """What is assumed of a few variables, such as one tile's descriptor, and what follows from it.

    A condition is settled only by an UNSAT for its opposite. Samples spare the queries that would be SAT.
    """

    def __init__(self, solver: Solver, assumption: Bool, names: Sequence[Term]) -> None:
        self._solver, self._assumption, self._names = solver, assumption, names
        self._samples: list[Substitution] = []
        self._decided: dict[Term, bool | None] = {}
        self.is_empty = not self._can_be(True, True)

    def decide(self, condition: Term) -> bool | None:
        if condition not in self._decided:
            possible = [truth for truth in (True, False) if self._can_be(condition, truth)]
            self._decided[condition] = possible[0] if len(possible) == 1 else None
        return self._decided[condition]

    def _can_be(self, condition: Bool, truth: bool) -> bool:
        if any(sample(condition) is truth for sample in self._samples):
            return True
        query = Grounding(ops.and_(self._assumption, ops.eq(condition, truth))).formula
        with self._solver.session.free_of_charge():
            answer = self._solver.check(query, self._names)
        # The query knows products only by their laws, so its answer need not be a true sample.
        if answer.status is Status.SAT and (sample := Substitution(answer.values))(self._assumption) is True:
            self._samples.append(sample)
        return not answer.refutes.decided("whether a branch can be taken")


@shared_fact
def _domain(solver: Solver, assumption: Bool, names: tuple[Term, ...]) -> _Domain:
    return _Domain(solver, assumption, names)


class Prover:
    """The assumptions of one obligation. A run that has one of these summarises its loops."""

    may_havoc = False  # whether a summary may havoc; the counterexamples of one that does seldom replay

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.assumptions: list[Bool] = []
        self.bounds: list[str] = []
        self.dispensable: set[Bool] = set()  # costly and seldom needed, so a proof first goes without
        # For some sets of variables, what settles a condition that depends on them alone.
        self._deciders: list[_Decider] = []
        self._decided: dict[Term, Bool] = {}

    def assume(self, condition: Bool) -> None:
        self.assumptions.append(condition)

    @property
    def impossible(self) -> bool:
        return any(assumption is False for assumption in self.assumptions)

    def include(self, other: "Prover") -> None:
        self.assumptions += other.assumptions
        self.bounds += [bound for bound in other.bounds if bound not in self.bounds]
        self.dispensable |= other.dispensable
        self._add_deciders(*other._deciders)

    def _add_deciders(self, *deciders: _Decider) -> None:
        self._deciders, self._decided = [*deciders, *self._deciders], {}

    def fork(self) -> Self:
        forked = type(self)(self.solver)
        forked.include(self)
        return forked

    def assume_of_few(self, condition: Bool, prefix: str, names: Sequence[Term]) -> None:
        """Assume something of a few variables, and let it prune the branches that depend on them alone."""
        # Without their names' prefix, domains that differ only in it share what they have found out.
        rename = Substitution(
            {v: variable(v.args[0].removeprefix(prefix) + "'", v.sort, v.lo, v.hi) for v in names}
        )
        domain = _domain(self.solver, rename(condition), tuple(map(rename, names)))

        def decide(asked: Term) -> Bool:
            renamed = rename(asked)
            decided = domain.decide(renamed) if type(renamed) is Term else renamed
            return asked if decided is None else decided

        self.assume(False if domain.is_empty else condition)
        self._add_deciders((support(names), decide))

    def assume_as_spelt(self, facts: Sequence[Term], names: Sequence[Term]) -> None:
        """Assumes these facts, and settles the branches that test the very same terms, with no query."""
        known = Substitution({(f.args[0] if f.op == "not" else f): f.op != "not" for f in facts})
        otherwise = self.fork()

        def decide(asked: Term) -> Bool:
            rest = known(asked)
            return otherwise.decide(rest) if type(rest) is Term else rest

        self.assume(ops.and_(*facts))
        self._deciders, self._decided = [*self._deciders, (support(names), decide)], {}  # as a last resort

    def assume_by_cases(self, selector: Term, cases: Sequence["Prover"]) -> None:
        """Where `selector` is n, assumes what `cases[n]` does. The selector must have no other values."""
        mask = selector.support
        for number, case in enumerate(cases):
            for part in ops.conjuncts(ops.and_(*case.assumptions)):
                self.assume(conditional := ops.implies(selector == number, part))
                if part in case.dispensable:
                    self.dispensable.add(conditional)
            for own, _ in case._deciders:
                mask |= own
        settings = [Substitution({selector: number}) for number in range(len(cases))]
        otherwise = self.fork()

        @cache
        def decide(asked: Term) -> Bool:
            each = [there(asked) for there in settings]
            each = [case.decide(c) if type(c) is Term else c for case, c in zip(cases, each, strict=True)]
            # A condition that a case leaves untouched may be about variables that all cases share.
            each = [otherwise.decide(asked) if c is asked else c for c in each]
            chosen: Bool = each[-1]
            for condition in dict.fromkeys(each[:-1]):
                chosen = ops.ite(one_of(selector, [other is condition for other in each]), condition, chosen)
            return chosen

        self._add_deciders((mask, decide))

    def bound(self, condition: Bool, description: str) -> None:
        self.assume(condition)
        if description not in self.bounds:
            self.bounds.append(description)

    def decide(self, condition: Term) -> Bool:
        """A condition that is equivalent under the assumptions: True or False, if they settle it."""
        if condition not in self._decided:
            self._decided[condition] = self._decide(condition)
        return self._decided[condition]

    def _decide(self, condition: Term) -> Bool:
        if not any(condition.support & mask for mask, _ in self._deciders):
            return condition
        if condition.op == "not":
            return ops.not_(self.decide(condition.args[0]))
        if condition.op == "and":  # mostly settled part by part, and the parts come up again
            parts = ops.and_(*map(self.decide, condition.args))
            if not is_op(parts, "and"):
                return parts
            condition = parts
        return next(
            (decide(condition) for mask, decide in self._deciders if not condition.support & ~mask), condition
        )

    def decide_jointly(self, condition: Bool) -> Bool:
        """`decide`, which also takes together the conjuncts that are about the same few variables."""
        for mask, decide in self._deciders:
            parts = ops.conjuncts(condition)
            own = ops.and_(*(part for part in parts if type(part) is Term and not part.support & ~mask))
            if type(own) is Term:
                condition = ops.and_(decide(own), *(part for part in parts if support([part]) & ~mask))
        return condition

    def lean(self, formula: Bool) -> Bool:
        """The formula without its dispensable conjuncts, be they stated outright or under a condition."""

        def needed(part: Bool) -> bool:
            denied = ops.conjuncts(ops.not_(part))
            return part not in self.dispensable and self.dispensable.isdisjoint(map(ops.not_, denied))

        return ops.and_(*filter(needed, ops.conjuncts(formula)))

    def refute(
        self, formula: Bool, points: Sequence[Point] = (), most_effort: int = grounding.MOST_EFFORT
    ) -> Answer:
        """Try to show that nothing satisfies both the assumptions and `formula`."""
        whole = ops.and_(*self.assumptions, formula)
        lean = self.lean(whole)
        if lean is not whole and (answer := refute(self.solver, lean, points, 2)).status is Status.UNSAT:
            return answer
        answer = refute(self.solver, whole, points, most_effort)
        last_resort = answer.status is Status.SAT and most_effort == grounding.MOST_EFFORT
        return Answer(Status.UNSAT) if last_resort and _refutes_by_cases(self.solver, whole) else answer

    def refute_leanly(self, formula: Bool, points: Sequence[Point] = (), most_effort: int = 1) -> Answer:
        return refute(self.solver, self.lean(ops.and_(*self.assumptions, formula)), points, most_effort)

    def learn(self, fact: Bool, prefix: str) -> None:
        """Assume a fact of nonlinear arithmetic, if it follows from what is assumed of its variables."""
        assumed = ops.and_(*self.assumptions)
        if _refutes_by_cases(self.solver, ops.and_(assumed, ops.not_(fact))):
            names = [term for term in subterms([assumed, fact]) if term.op == "var"]
            self.assume_of_few(ops.and_(assumed, fact), prefix, names)

    def proves(self, claim: Bool) -> Validity:
        """Whether the claim follows from the assumptions."""
        if proves(self.solver, claim) is Validity.YES:
            return Validity.YES
        return self.refute(ops.not_(claim), most_effort=2).refutes

    def summarise(self, run: Run, site: Site, span: Span, state: Value, body: Body, nest: bool) -> Step:
        def holds(claim: Bool) -> bool:
            """A loop with no summary is bounded, and "don't know" must not become a bound."""
            return self.proves(claim).decided(f"what the loop in {site.function} does")

        return loop_summary.summarise(holds, run, site, span, state, body, nest, self.may_havoc)


class Summarising(Prover):
    """For a run that must cover all shapes. Loops may be havocked, and one with no summary is unsupported."""

    may_havoc = True

    def summarise(self, run: Run, site: Site, span: Span, state: Value, body: Body, nest: bool) -> Step:
        try:
            return super().summarise(run, site, span, state, body, nest)
        except NoSummary as refusal:
            raise Unsupported(f"the loop in {site.function} ({site.file}:{site.line}): {refusal}") from None


class Unrolling(Prover):
    """For a run whose shapes are constants. It summarises no loop, so each iteration is known exactly."""

    def summarise(self, run: Run, site: Site, span: Span, state: Value, body: Body, nest: bool) -> Step:
        raise NoSummary("its length depends on the contents")


def solver_of(run: Run) -> Solver | None:
    """The solver of a run that is part of a proof. None for a run with no prover."""
    return run.reasoner.solver if isinstance(run.reasoner, Prover) else None
