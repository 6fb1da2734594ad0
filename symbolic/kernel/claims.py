"""The rule that proves a property: no input of any split breaks a claim, and some input tests each one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symbolic.claims.claim import Claim
from symbolic.claims.properties import Defect, Property
from symbolic.claims.scenario import CaseData, Models, Scenario
from symbolic.effort import WORK_PER_SPLIT
from symbolic.kernel.proof import Bound, Proof, conclude
from symbolic.solving.answers import Answer, Status
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool


@dataclass(frozen=True)
class Holds:
    """The statement that a property holds of an op."""

    op: str
    property: str


class Region(NamedTuple):
    """The inputs inside one known defect, if one is given, and outside some others."""

    inside: Defect | None
    outside: Sequence[Defect]

    def condition(self, scenario: Scenario) -> Bool:
        within = self.inside.condition(scenario) if self.inside else True
        if within is False:
            return False
        return ops.and_(within, *(ops.not_(defect.condition(scenario)) for defect in self.outside))


class Goal(NamedTuple):
    """One claim in one split."""

    scenario: Scenario
    claim: Claim
    given: Bool


class Obligations:
    """All that must be shown of a property in a region."""

    def __init__(self, prop: Property, models: Models, solver: Solver, region: Region) -> None:
        self._prop, self._models, self._solver = prop, models, solver
        self._region = region
        self.premises: dict[str, None] = {}
        self.bounds: dict[Bound, None] = {}
        self.tested: dict[str, bool] = {}  # by claim: whether an input that reaches it has replayed
        self.untested: list[Goal] = []
        self.doubt: str | None = None
        """Why there is no proof, though the property may hold."""

    def goals(self) -> Iterator[Goal]:
        prop = self._prop
        for split in prop.domain.splits(prop.op, self._models):
            self._solver.session.charge(WORK_PER_SPLIT)
            scenario = prop.domain.scenario(prop.op, self._models, split, self._solver)
            if (region := self._region.condition(scenario)) is False:
                continue
            claims = list(scenario.gathered(prop.check(scenario)))
            self.premises |= dict.fromkeys(scenario.assumptions)
            self.bounds |= dict.fromkeys(map(Bound, scenario.prover.bounds if scenario.prover else ()))
            self.bounds |= dict.fromkeys(Bound(each, stated=True) for each in scenario.stated_bounds)
            for claim in claims:
                self.tested.setdefault(claim.says, False)
                if (given := ops.and_(region, claim.given)) is not False:
                    yield Goal(scenario, claim, given)

    def prove(self, gives_up: Callable[[Goal, Bool, Answer], bool]) -> Proof | None:
        """The proof, or None. `gives_up` gets each query that is not UNSAT, and may seek a counterexample."""
        for goal in self.goals():
            scenario, claim, given = goal
            for part in claim.parts:
                formula = scenario.formula(given, ops.not_(part))
                if (answer := self.refute(scenario, formula)).status is not Status.UNSAT:
                    why = answer.reason or "the solver's counterexample does not replay"
                    self.doubt = self.doubt or f"{claim.says}: {why}"
                    if gives_up(goal, formula, answer):
                        return None
            if not self._region.inside and not self.tested[claim.says]:
                self._test(goal)
        if self.doubt or self._region.inside or not (self.tested and all(self.tested.values())):
            return None
        return conclude(Holds(self._prop.op, self._prop.id), (), self.premises, self.bounds)

    def refute(self, scenario: Scenario, formula: Bool) -> Answer:
        return (scenario.prover or Prover(self._solver)).refute(formula, scenario.pick.points)

    def replay(self, case: CaseData) -> Scenario | None:
        scenario = self._prop.domain.replay(self._prop.op, self._models, case)
        return scenario if scenario.possible and self._region.condition(scenario) else None

    def _test(self, goal: Goal) -> None:
        """Guards against vacuity: replays inputs that may reach the claim, and notes each claim reached."""
        for case in goal.scenario.cases(goal.scenario.formula(goal.given), self._solver, smallest=False):
            replayed = self.replay(case)
            for reached in [each for each in self._prop.check(replayed) if each.given] if replayed else ():
                self.tested[reached.says] = True
                if not all(reached.parts):
                    self.doubt = self.doubt or f"{reached.says}: it fails in a replay of {case}"
            if self.tested[goal.claim.says]:
                return
        self.untested.append(goal)
