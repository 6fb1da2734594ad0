"""From a property to its verdicts. Nothing here knows any one system.

`proved` takes a proof of the kernel's, and `refuted` a case that replays with no solver. This file holds the
search for such a case, and its shrinking.
"""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice
from typing import Any

from symbolic import effort
from symbolic.claims.claim import Claim
from symbolic.claims.properties import Defect, Property
from symbolic.claims.scenario import CaseData, Models, Scenario
from symbolic.kernel.claims import Goal, Obligations, Region
from symbolic.shrinking import at_most
from symbolic.solving.answers import Answer, NoAnswer, Status, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bits, Bool, Unsupported, Value, as_constant
from tileproof.proving.results import PROVED, REFUTED, UNKNOWN, UNSUPPORTED, VACUOUS, Result, Verdict


def check(prop: Property, models: Models, solver: Solver, elsewhere: Sequence[Result] = ()) -> list[Result]:
    """One result for each known defect that is there, then one for all other inputs.

    `elsewhere` is what the property gave on other models. Its counterexamples are replayed before any search.
    """
    leads = {result.known: result.counterexample for result in elsewhere if result.counterexample}
    results, present = [], []
    for defect in prop.defects:
        others = [other for other in prop.defects if other is not defect]
        if result := _Check(prop, models, solver, Region(defect, others)).search(lead=leads.get(defect.id)):
            results.append(replace(result, known=defect.id, description=defect.summary))
            present.append(defect)
    rest = _Check(prop, models, solver, Region(None, present)).run(lead=leads.get(None))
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
    return _Check(prop, models, solver, Region(None, prop.defects)).run()


def refutation_by(
    prop: Property, models: Models, solver: Solver, case: CaseData, outside: Sequence[Defect] = ()
) -> Result | None:
    """If the case refutes the property, that verdict, with the case shrunk."""
    check = _Check(prop, models, solver, Region(None, outside))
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

    sides = zip(("expected", "actual"), (claim.expected, claim.actual), claim.defined, strict=True)
    values = {name: value if is_defined else "undefined" for name, value, is_defined in sides}
    described = {name: shown(value) for name, value in values.items() if value is not None}
    if claim.element:
        described["element"] = list(claim.element)
    if claim.address is not None:
        described["address"] = hex(as_constant(claim.address))
    return described


class _Check:
    def __init__(self, prop: Property, models: Models, solver: Solver, region: Region) -> None:
        self.prop, self.models, self.solver, self.region = prop, models, solver, region
        self.obligations = Obligations(prop, models, solver, region)

    def run(self, lead: CaseData | None = None) -> Result:
        result = self.search(lead=lead)
        assert result, "only a search inside a defect can end with nothing to report"
        return result

    def search(self, lead: CaseData | None = None) -> Result | None:
        """None if it is inside a defect, and every goal there is met."""
        started = time.monotonic()
        try:
            result = self._follow(lead) or self._guess() or self._decide()
        except Unsupported as error:
            result = self._result(UNSUPPORTED, reason=str(error))
            if site := getattr(error, "site", None):
                result.where = site._asdict()
        except Undecided as error:
            result = self._result(UNKNOWN, reason=str(error), timed_out=isinstance(error, NoAnswer))
        return result and replace(result, seconds=round(time.monotonic() - started, 2))

    def _result(self, verdict: Verdict, **fields: Any) -> Result:
        prop, found = self.prop, self.obligations
        return Result(prop.system, prop.op, prop.id, verdict, **fields).within(found.bounds, found.premises)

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
        first_split = next(groupby(self.obligations.goals(), key=lambda each: each[0]), (None, ()))[1]
        for scenario, claim, given in islice(first_split, effort.GUESSED_CLAIMS):
            formula = scenario.formula(given, ops.not_(ops.and_(*claim.parts)))
            for case in scenario.guesses(formula, self.solver):
                if self._refuted_by(case, claim.says):
                    return self._shrunk_refutation(case, claim.says)
        return None

    def _decide(self) -> Result | None:
        refuted: list[Result] = []

        def gives_up(goal: Goal, formula: Bool, answer: Answer) -> bool:
            for case in goal.scenario.cases(formula, self.solver, smallest=True):
                if self._refuted_by(case, goal.claim.says):
                    refuted.append(self._shrunk_refutation(case, goal.claim.says))
                    return True
            return self.prop.domain.tentative

        if proof := self.obligations.prove(gives_up):
            return self._result(UNKNOWN).proved_by(proof)
        if refuted or self.obligations.doubt:
            return refuted[0] if refuted else self._result(UNKNOWN, reason=self.obligations.doubt)
        return None if self.region.inside else self._untested()

    def _untested(self) -> Result:
        """`vacuous` is a finding about the property, so the solver must show it. A failed search is none."""
        found = self.obligations
        if not found.tested:
            return self._result(VACUOUS, reason="it claims nothing")
        says = next(says for says, tested in found.tested.items() if not tested)
        for scenario, _, given in (each for each in found.untested if each.claim.says == says):
            if found.refute(scenario, scenario.formula(given)).status is not Status.UNSAT:
                why = f"an input that tests the claim was neither found nor ruled out: {says}"
                return self._result(UNKNOWN, reason=why)
        return self._result(VACUOUS, reason=f"no input tests the claim: {says}")

    def _refuted_by(self, case: CaseData, says: str | None = None) -> Claim | None:
        scenario = self.obligations.replay(case)
        return refuted_claim(self.prop, scenario, says) if scenario else None

    def _shrunk_refutation(self, case: CaseData, says: str) -> Result:
        domain, keeps = self.prop.domain, partial(self._refuted_by, says=says)
        case, is_least = domain.shrunk(case, at_most(effort.SHRINKING_REPLAYS, keeps, domain.replay_cost))
        return replace(self._refutation(case, says), partly_shrunk=not is_least)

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
