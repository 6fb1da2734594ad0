"""Decide formulas with loops in them, and serve a symbolic run: its assumptions, branches and summaries."""

from collections.abc import Iterable, Sequence
from itertools import product

from symbolic import grounding, ops, summary
from symbolic.binders import Point
from symbolic.grounding import Grounding
from symbolic.run import Body, Run, Site, Span, Step
from symbolic.smtlib import only_integers
from symbolic.solver import Answer, Solver
from symbolic.terms import Bool, Substitution, Term, Value, substitute, support, variable


def refute(
    solver: Solver, formula: Bool, points: Iterable[Point] = (), most_effort: int = grounding.MOST_EFFORT
) -> Answer:
    """Try to show that nothing satisfies `formula`. A `sat` may be due only to too little effort."""
    grounded = Grounding(formula, points)
    grounded.deepen(1)
    answer = solver.check(grounded.formula)
    for effort in range(2, most_effort + 1):
        if answer.status == "sat" and grounded.deepen(effort):
            answer = solver.check(grounded.formula)
    return answer


_proved: dict[tuple[Solver, Term], bool] = {}


def proves(solver: Solver, claim: Bool) -> bool:
    """Whether the claim was shown to hold always. False says only that it was not shown."""
    if type(claim) is not Term:
        return bool(claim)
    if (solver, claim) not in _proved:
        _proved[solver, claim] = refute(solver, ops.not_(claim), most_effort=2).status == "unsat"
    return _proved[solver, claim]


def proves_by_cases(solver: Solver, claim: Bool, keys: Sequence[Term]) -> bool:
    """Prove a claim of nonlinear arithmetic over the integers, for each value of some small variables."""
    cases = product(*(range(key.lo, key.hi + 1) for key in keys))
    claims = dict.fromkeys(substitute(claim, dict(zip(keys, case, strict=True))) for case in cases)
    for each in claims:
        if (solver, each) not in _proved:
            denial = Grounding(ops.not_(each), exact=True).formula
            _proved[solver, each] = solver.check(denial, integers=only_integers(denial)).status == "unsat"
        if not _proved[solver, each]:
            return False
    return True


class _Domain:
    """What is assumed of a few variables, such as one tile's descriptor, and what follows from it."""

    def __init__(self, solver: Solver, assumption: Bool, names: Sequence[Term]) -> None:
        self._solver, self._assumption, self._names = solver, assumption, names
        self._samples: list[Substitution] = []
        self._decided: dict[Term, bool | None] = {}

    def decide(self, condition: Term) -> bool | None:
        if condition not in self._decided:
            possible = [truth for truth in (True, False) if self._can_be(condition, truth)]
            self._decided[condition] = possible[0] if len(possible) == 1 else None
        return self._decided[condition]

    def _can_be(self, condition: Term, truth: bool) -> bool:
        if any(sample(condition) is truth for sample in self._samples):
            return True
        answer = self._solver.check(
            Grounding(ops.and_(self._assumption, ops.eq(condition, truth))).formula, self._names
        )
        if answer.status == "sat":
            self._samples.append(Substitution(answer.values))
        return answer.status != "unsat"


_domains: dict[tuple[Solver, Bool], _Domain] = {}


class Prover:
    """The assumptions of one obligation. A run that has one of these summarises its loops."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.assumptions: list[Bool] = []
        self.bounds: list[str] = []
        self._domains: list[tuple[int, Substitution, _Domain]] = []

    def assume(self, condition: Bool) -> None:
        self.assumptions.append(condition)

    def fork(self) -> "Prover":
        forked = Prover(self.solver)
        forked.assumptions, forked.bounds, forked._domains = (
            [*self.assumptions],
            [*self.bounds],
            [*self._domains],
        )
        return forked

    def assume_of_few(self, condition: Bool, prefix: str, names: Sequence[Term]) -> None:
        """Assume something of a few variables, and let it prune the branches that depend on them alone."""
        self.assume(condition)
        # Without their names' prefix, domains that differ only in it share what they have found out.
        rename = Substitution(
            {v: variable(v.args[0].removeprefix(prefix) + "'", v.sort, v.lo, v.hi) for v in names}
        )
        key = (self.solver, rename(condition))
        if key not in _domains:
            _domains[key] = _Domain(*key, [rename(name) for name in names])
        self._domains.insert(0, (support(names), rename, _domains[key]))

    def bound(self, condition: Bool, description: str) -> None:
        self.assume(condition)
        if description not in self.bounds:
            self.bounds.append(description)

    def decide(self, condition: Term) -> Bool:
        if not any(condition.support & mask for mask, _, _ in self._domains):
            return condition
        if condition.op == "not":
            return ops.not_(self.decide(condition.args[0]))
        for mask, rename, domain in self._domains:
            if not condition.support & ~mask:
                renamed = rename(condition)
                decided = domain.decide(renamed) if type(renamed) is Term else renamed
                return condition if decided is None else decided
        return ops.and_(*map(self.decide, condition.args)) if condition.op == "and" else condition

    def proves(self, claim: Bool) -> bool:
        return proves(self.solver, claim) or proves(
            self.solver, ops.implies(ops.and_(*self.assumptions), claim)
        )

    def summarise(self, run: Run, site: Site, span: Span, state: Value, body: Body, nest: bool) -> Step:
        return summary.summarise(self.proves, run, site, span, state, body, nest)
