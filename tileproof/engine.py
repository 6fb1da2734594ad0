"""From a property to its verdicts. Nothing here knows any one system.

`proved` takes an unsatisfiable negation in every split, and for each claim a witness that replays.
`refuted` takes a case that replays with no solver. Anything else is not success.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any

from symbolic.claims.properties import ANYWHERE, Claim, Defect, Property
from symbolic.claims.scenario import CaseData, Models, Scenario
from symbolic.solving.answers import Answer, NoAnswer, Status, Undecided
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bits, Bool, Unsupported, Value, as_constant
from tileproof.results import PROVED, REFUTED, UNKNOWN, UNSUPPORTED, VACUOUS, Result, Scope, Verdict

_SHRINKING_BUDGET = 400  # in replays of a small case
_WORK_PER_SPLIT = 100  # what a budget is charged for a symbolic run, of which no solver counts anything
_MOST_GUESSED_CLAIMS = 4


@dataclass
class _Region:
    """The inputs inside one known defect, if one is given, and outside some others."""

    inside: Defect | None
    outside: Sequence[Defect]

    def condition(self, scenario: Scenario) -> Bool:
        within = self.inside.condition(scenario) if self.inside else True
        if within is False:
            return False
        return ops.and_(within, *(ops.not_(defect.condition(scenario)) for defect in self.outside))


@dataclass
class _Findings:
    bounds: dict[str, None] = field(default_factory=dict)
    stated_bounds: dict[str, None] = field(default_factory=dict)
    assumptions: dict[str, None] = field(default_factory=dict)
    doubt: str | None = None
    reached: dict[str, bool] = field(default_factory=dict)  # by claim
    missed: list[tuple[str, Scenario, Bool]] = field(default_factory=list)  # where no witness was found


def check(prop: Property, models: Models, solver: Solver, elsewhere: Sequence[Result] = ()) -> list[Result]:
    """One result for each known defect that is there, then one for all other inputs.

    `elsewhere` is what the property gave on other models. Its counterexamples are replayed before any search.
    """
    leads = {result.known: result.counterexample for result in elsewhere if result.counterexample}
    results, present = [], []
    for defect in prop.defects:
        others = [other for other in prop.defects if other is not defect]
        result = _Check(prop, models, solver, _Region(defect, others)).run(lead=leads.get(defect.id))
        if result.verdict != PROVED:
            results.append(replace(result, known=defect.id, description=defect.summary))
            present.append(defect)
    rest = _Check(prop, models, solver, _Region(None, present)).run(lead=leads.get(None))
    if prop.origin is not None and rest.verdict == PROVED:
        # In a user's code `is` and `isinstance` see a term and not its value, so constants get a try too.
        tried = (refutation_by(prop, models, solver, case, present) for case in prop.domain.samples(prop.op))
        rest = next(filter(None, tried), rest)
    rest.outside = [defect.id for defect in present]
    if rest.verdict == PROVED:
        rest.fixed = [defect.id for defect in prop.defects if defect not in present]
    return [*results, rest]


def check_outside_defects(prop: Property, models: Models, solver: Solver) -> Result:
    """The one result for the inputs outside all known defects, whether or not they are there."""
    return _Check(prop, models, solver, _Region(None, prop.defects)).run()


def hunt(prop: Property, models: Models, solver: Solver, split: Any, guessing: bool) -> Result | None:
    """A refutation in one split, or why one may have been missed. None is no proof.

    The caller searches on from what this finds, so a time-out is raised and not returned.
    """
    result = _Check(prop, models, solver, _Region(ANYWHERE, ()), [split]).run(guessing)
    if result.timed_out:
        raise NoAnswer(result.reason)
    return None if result.verdict == PROVED else result


def refutation_by(
    prop: Property, models: Models, solver: Solver, case: CaseData, outside: Sequence[Defect] = ()
) -> Result | None:
    """If the case refutes the property, that verdict, with the case shrunk."""
    check = _Check(prop, models, solver, _Region(None, outside))
    claim = check._refuted_by(case)
    return check._shrunk_refutation(case, claim.says) if claim else None


def refuted_claim(prop: Property, scenario: Scenario, says: str | None = None) -> Claim | None:
    """In a replay, the first claim that does not hold."""
    claims = (claim for claim in prop.check(scenario) if says in (None, claim.says))
    return next((claim for claim in claims if claim.given and not all(claim.parts)), None)


def detail(claim: Claim) -> dict[str, Any]:
    def shown(value: Value) -> Any:
        return (
            hex(value.value) if type(value) is Bits else value if type(value) in (bool, str) else int(value)
        )

    values = {"expected": claim.expected, "actual": claim.actual}
    described = {name: shown(value) for name, value in values.items() if value is not None}
    if claim.element:
        described["element"] = list(claim.element)
    if claim.address is not None:
        described["address"] = hex(as_constant(claim.address))
    return described


class _Check:
    def __init__(
        self, prop: Property, models: Models, solver: Solver, region: _Region, splits: Sequence[Any] = ()
    ) -> None:
        self.prop, self.models, self.solver, self.region = prop, models, solver, region
        self.splits, self.found = splits, _Findings()

    def run(self, guessing: bool = True, lead: CaseData | None = None) -> Result:
        started = time.monotonic()
        try:
            result = self._follow(lead) or (self._guess() if guessing else None) or self._decide()
        except Unsupported as error:
            result = self._result(UNSUPPORTED, reason=str(error))
            if site := getattr(error, "site", None):
                result.where = site._asdict()
        except Undecided as error:
            result = self._result(UNKNOWN, reason=str(error), timed_out=isinstance(error, NoAnswer))
        result.seconds = round(time.monotonic() - started, 2)
        return result

    def _result(self, verdict: Verdict, **fields: Any) -> Result:
        prop, bounds = self.prop, list(self.found.bounds | self.found.stated_bounds)
        fields["stated_bounds"] = list(self.found.stated_bounds)
        scope = Scope.within(bounds)
        return Result(
            prop.system, prop.op, prop.id, verdict, scope, bounds, list(self.found.assumptions), **fields
        )

    def _follow(self, lead: CaseData | None) -> Result | None:
        """The case is small already, and these models may well be unable to build it."""
        if not lead or lead.get("split") not in (None, *self.prop.domain.splits(self.prop.op, self.models)):
            return None
        case = {key: value for key, value in lead.items() if key not in ("property", "expect")}
        claim = self._refuted_by(case)
        return self._refutation(case, claim.says) if claim else None

    def _guess(self) -> Result | None:
        """Inside a known defect a counterexample is likely, and far cheaper than an attempt at a proof."""
        if not self.region.inside:
            return None
        first_split = next(groupby(self._claims(), key=lambda each: each[0]), (None, ()))[1]
        for scenario, claim, given in islice(first_split, _MOST_GUESSED_CLAIMS):
            formula = scenario.formula(given, ops.not_(ops.and_(*claim.parts)))
            for case in scenario.guesses(formula, self.solver):
                if self._refuted_by(case, claim.says):
                    return self._shrunk_refutation(case, claim.says)
        return None

    def _decide(self) -> Result:
        for scenario, claim, given in self._claims():
            for part in claim.parts:
                formula = scenario.formula(given, ops.not_(part))
                answer = self._refute(scenario, formula)
                if answer.status is Status.UNSAT:
                    continue
                for case in scenario.cases(formula, self.solver, smallest=True):
                    if self._refuted_by(case, claim.says):
                        return self._shrunk_refutation(case, claim.says)
                why = answer.reason or "the solver's counterexample does not replay"
                self.found.doubt = self.found.doubt or f"{claim.says}: {why}"
                # A hunt does not sit out every hard query, nor does an attempt that another can replace.
                if self.prop.domain.tentative or (self.splits and answer.status is Status.UNKNOWN):
                    return self._result(UNKNOWN, reason=self.found.doubt)
            if not self.region.inside and not self.found.reached[claim.says]:
                self._witness(scenario, claim, given)
        if self.found.doubt:
            return self._result(UNKNOWN, reason=self.found.doubt)
        return self._result(PROVED) if self.region.inside else self._unless_vacuous()

    def _refute(self, scenario: Scenario, formula: Bool) -> Answer:
        return (scenario.prover or Prover(self.solver)).refute(formula, scenario.pick.points)

    def _unless_vacuous(self) -> Result:
        """`vacuous` is a finding about the property, so it takes a proof. A search that failed is none."""
        if not self.found.reached:
            return self._result(VACUOUS, reason="it claims nothing")
        says = next((says for says, reached in self.found.reached.items() if not reached), None)
        if says is None:
            return self._result(PROVED)
        for scenario, given in [each[1:] for each in self.found.missed if each[0] == says]:
            if self._refute(scenario, scenario.formula(given)).status is not Status.UNSAT:
                why = f"an input that tests the claim was neither found nor ruled out: {says}"
                return self._result(UNKNOWN, reason=why)
        return self._result(VACUOUS, reason=f"no input tests the claim: {says}")

    def _claims(self) -> Iterator[tuple[Scenario, Claim, Bool]]:
        prop = self.prop
        for split in self.splits or prop.domain.splits(prop.op, self.models):
            self.solver.session.charge(_WORK_PER_SPLIT)
            scenario = prop.domain.scenario(prop.op, self.models, split, self.solver)
            region = self.region.condition(scenario)
            if region is False:
                continue
            claims = list(scenario.gathered(prop.check(scenario)))
            self.found.assumptions |= dict.fromkeys(scenario.assumptions)
            self.found.bounds |= dict.fromkeys(scenario.prover.bounds if scenario.prover else ())
            self.found.stated_bounds |= dict.fromkeys(scenario.stated_bounds)
            for claim in claims:
                self.found.reached.setdefault(claim.says, False)
                if (given := ops.and_(region, claim.given)) is not False:
                    yield scenario, claim, given

    def _replay(self, case: CaseData) -> Scenario | None:
        scenario = self.prop.domain.replay(self.prop.op, self.models, case)
        return scenario if scenario.possible and self.region.condition(scenario) else None

    def _witness(self, scenario: Scenario, claim: Claim, given: Bool) -> None:
        """Look for an input that reaches the claim. It counts for each claim that it reaches in a replay."""
        for case in scenario.cases(scenario.formula(given), self.solver, smallest=False):
            replayed = self._replay(case)
            for reached in [each for each in self.prop.check(replayed) if each.given] if replayed else ():
                self.found.reached[reached.says] = True
                if not all(reached.parts):
                    self.found.doubt = self.found.doubt or f"{reached.says}: it fails in a replay of {case}"
            if self.found.reached[claim.says]:
                return
        self.found.missed.append((claim.says, scenario, given))

    def _refuted_by(self, case: CaseData, says: str | None = None) -> Claim | None:
        scenario = self._replay(case)
        return refuted_claim(self.prop, scenario, says) if scenario else None

    def _shrunk_refutation(self, case: CaseData, says: str) -> Result:
        domain, spent = self.prop.domain, 0
        failed: list[CaseData] = []
        candidates = domain.simpler(case)
        while (simpler := next(candidates, None)) is not None:
            if simpler in failed:
                continue
            if spent >= _SHRINKING_BUDGET:
                return replace(self._refutation(case, says), partly_shrunk=True)
            spent += domain.replay_cost(simpler)
            if self._refuted_by(simpler, says):
                case, candidates = simpler, domain.simpler(simpler)
            else:
                failed.append(simpler)
        return self._refutation(case, says)

    def _refutation(self, case: CaseData, says: str) -> Result:
        scenario = self.prop.domain.replay(self.prop.op, self.models, case)
        claim = refuted_claim(self.prop, scenario, says)
        assert claim is not None
        inside = self.region.inside
        name = "-".join([self.prop.name, *([inside.id] if inside else [])]).lower()
        case = {"format": 1, "id": name} | {k: v for k, v in scenario.recorded(case).items() if k != "id"}
        site = scenario.locate(claim)
        return self._result(
            REFUTED,
            reason=says,
            counterexample=case | {"property": self.prop.id},
            detail=(inside.explained(scenario) if inside else {}) | detail(claim) | scenario.explained(),
            where=site._asdict() if site else None,
        )
