"""Whether the properties notice one mutant.

A kill takes a case outside the property's known defects that refutes a claim on the mutant and not on the
original. Replays find most such cases in a moment, so the solver comes second.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from concrete.pto import profile
from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from concrete.pto.profile import ALLOCATORS, RECORDERS
from symbolic import effort
from symbolic.asl.checking.checker import Checker
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.claims.scenario import CaseData
from symbolic.pto.spec.functions import entry_points
from symbolic.pto.spec.revisions import TextChanges
from symbolic.pto.transition import Transition
from symbolic.solving.answers import OutOfWork
from tileproof.mutation.originals import STORAGE, Original, Runs
from tileproof.mutation.record import EQUIVALENT, KILLED, OPEN, SURVIVED, Fate
from tileproof.proving import broken_by_change, engine, systems
from tileproof.proving.any_operands import AllShapes
from tileproof.proving.operands import OPERANDS, parsed
from tileproof.proving.results import PROVED, REFUTED
from tileproof.signoff.run import row_of
from tileproof.specs.revisions import Revision

# Replays and a comparison take only the tiles that both can allocate, and miss an edit to that.
# An op's own properties look at the events that it reports, and not at how the spec files them.
_EARLY_LEMMAS = {
    "allocation": ALLOCATORS,
    "event-ties": tuple(RECORDERS.values()),
    "event-capture": tuple(RECORDERS.values()),
}


class Judgement(NamedTuple):
    status: Fate
    reason: str | None = None
    killed_by: str | None = None
    counterexample: CaseData | None = None
    timed_out: bool = False


class MutantTrial:
    """Its stages are `screen`, `compare` and `prove`, the cheapest first."""

    def __init__(self, original: Original, mutated: Spec) -> None:
        self._original, self._op, self._mutated = original, original.op, mutated
        self._text, self._models = TextChanges(original.spec, mutated), original.models_of(mutated)

    def screen(self) -> Judgement:
        Checker(self._mutated, lenient=True).check(self._text.changed)
        if (found := self.replay(self._original.first_runs)).status == KILLED:
            return found
        early = (
            prop
            for prop in self._original.properties
            if self._text.changed_under(_EARLY_LEMMAS.get(prop.id, ()))
        )
        rules = self._prove(early)
        return found if rules.status == SURVIVED else rules

    def replay(self, runs: Runs) -> Judgement:
        """A mutant that differs on one of these and is not killed survives so far."""
        found, original = Judgement(OPEN), self._original
        for op, own in groupby(runs, lambda run: run[0].op):
            differing = broken_by_change.differing(original.domain, self._models, own)
            for case, old, new in islice(differing, effort.EXAMINED_MUTANT_CASES):
                if kill := self._kill(case, old, new):
                    return kill
                # Other choices may give the old result, which only a comparison can tell.
                if (
                    op == self._op
                    and not case.choices
                    and not getattr(old.choices, "asked", ())
                    and found.status == OPEN
                ):
                    found = Judgement(SURVIVED, "it differs on a random case", None, to_json(case))
        return found

    def compare(self) -> Judgement:
        original, solver = self._original, self._original.solver
        revisions = Revision("old", original.spec, ""), Revision("new", self._mutated, "")
        try:
            with solver.budget(effort.WORK_FOR_A_WHOLE_OP):  # a hard comparison gives way to the properties
                row = row_of(self._op, *revisions, solver)
        except OutOfWork:
            return Judgement(OPEN, "the comparison takes more than its budget")
        if row.proof and not row.proof.bounds:
            return Judgement(EQUIVALENT)
        if not row.findings:
            why = row.reason or f"equivalent only within bounds: {row.bounds[0]}"
            return Judgement(OPEN, f"not proved equivalent: {why}", timed_out=row.timed_out)
        cases = [parsed(each.witness) for each in row.findings]
        cases = [case for case in cases if case.is_modelled() == (original.domain is OPERANDS)]
        for each in broken_by_change.differing(original.domain, self._models, original.runs(cases), cases):
            if kill := self._kill(*each):
                return kill
        return Judgement(SURVIVED, f"changed: {', '.join(row.changes)}", None, row.findings[0].witness)

    def prove(self) -> Judgement:
        """The other trial runs come first, and then the lemmas, if the edit is under them."""
        if (found := self.replay(self._original.later_runs())).status == KILLED:
            return found
        under_lemmas = self._text.changed_under([*profile.SETUP, *entry_points(STORAGE)])
        props = [prop for prop in self._original.properties if prop.op != STORAGE or under_lemmas]
        found = self._prove(sorted(props, key=lambda prop: (prop.op != STORAGE, prop.op == self._op)))
        is_bounded = found.status == SURVIVED and self._original.domain is not OPERANDS
        return next(self._kills_on_any_shape(props), found) if is_bounded else found

    def _kills_on_any_shape(self, props: Iterable[Property]) -> Iterator[Judgement]:
        """With the budget that `prove` has, so that a mutant which `prove` refutes is killed."""
        solver = self._original.solver
        for prop in props:
            with suppress(OutOfWork), solver.budget(effort.WORK_FOR_ALL_SHAPES):
                found = self._prove([replace(prop, domain=AllShapes(solver))])
                yield from [found] * (found.status == KILLED or found.timed_out)

    def _prove(self, props: Iterable[Property]) -> Judgement:
        found, original = Judgement(SURVIVED), self._original
        for prop in props:
            if found.timed_out:
                break
            result = engine.check_outside_defects(prop, self._models, original.solver)
            case = result.counterexample
            if result.verdict == REFUTED and case and broken_by_change.held(prop, original.models, case):
                return Judgement(KILLED, result.reason, prop.id, case)
            if result.verdict != PROVED:
                verdict = "refuted on the original too" if case else result.verdict
                found = Judgement(
                    OPEN, f"{prop.id} is {verdict}: {result.reason}", timed_out=result.timed_out
                )
        return found

    def _kill(self, case: Case, old: Transition, new: Transition) -> Judgement | None:
        """By a property that needs nothing but a case for its op."""
        props = [prop for prop in self._original.properties if systems.ops_of(prop) == [case.op]]
        for prop, claim, found in broken_by_change.broken(props, self._original.models, case, old, new):
            return Judgement(KILLED, claim.says, prop.id, found | {"property": prop.id})
        return None
