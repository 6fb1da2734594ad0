"""Whether the properties notice one mutant.

A kill takes a case outside the property's known defects that refutes a claim on the mutant and not on the
original. Replays find most such cases in a moment, so the solver comes second.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from symbolic.asl.edits import Edit
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.claims.scenario import CaseData, Models
from symbolic.pto.profile import ALLOCATORS, RECORDERS, SETUP
from symbolic.pto.spec.binding import entry_points
from symbolic.pto.splits import accesses_memory, stores_to_memory
from symbolic.pto.transition import Transition
from symbolic.solving.solver import Solver
from tileproof.mutation.record import EQUIVALENT, KILLED, OPEN, SURVIVED, Fate
from tileproof.mutation.sampling import run_if_loadable, shuffled_edits, trial_runs
from tileproof.proving import broken_by_change, engine, systems
from tileproof.proving import pto_suite as pto
from tileproof.proving.own import Own
from tileproof.proving.results import PROVED, REFUTED
from tileproof.signoff.whole import verdicts
from tileproof.signoff.whole.revision_pair import Pair

_STORAGE, _TRAP_PROPERTY = "STORAGE", "trap-entry"
# Replays and a comparison take only the tiles that both can allocate, and miss an edit to that.
# An op's own properties look at the events that it reports, and not at how the spec files them.
_EARLY_LEMMAS = {
    "allocation": ALLOCATORS,
    "event-ties": tuple(RECORDERS.values()),
    "event-capture": tuple(RECORDERS.values()),
}
_FIRST_CASES, _MOST_EXAMINED_CASES = 60, 24


class Finding(NamedTuple):
    status: Fate
    reason: str | None = None
    killed_by: str | None = None
    counterexample: CaseData | None = None
    timed_out: bool = False


def prove_each(props: Iterable[Property], original: Models, mutant: Models, solver: Solver) -> Finding:
    found = Finding(SURVIVED)
    for prop in props:
        result = engine.check_outside_defects(prop, mutant, solver)
        case = result.counterexample
        if result.verdict == REFUTED and case and broken_by_change.held(prop, original, case):
            return Finding(KILLED, result.reason, prop.id, case)
        if result.verdict != PROVED:
            verdict = "refuted on the original too" if case else result.verdict
            found = Finding(OPEN, f"{prop.id} is {verdict}: {result.reason}", timed_out=result.timed_out)
        if found.timed_out:
            break
    return found


class Original:
    """An op of the unedited spec, with what all of its mutants are held against."""

    def __init__(self, spec: Spec, op: str, solver: Solver, own: Own | None = None) -> None:
        self.spec, self.op, self.solver, self.models = spec, op, solver, pto.models(spec)
        self.side = Pair(spec, spec).sides[0]  # whose symbolic runs every comparison starts from
        wanted = [
            prop
            for prop in systems.properties_of(systems.PTO, own)
            if prop.op in (op, _STORAGE) or (prop.id == _TRAP_PROPERTY and accesses_memory(op))
        ]
        self.properties = [
            prop for prop in wanted if prop.id != "models-agree" and prop.domain.applies(prop.op, self.models)
        ]
        replayed = dict.fromkeys(prop.op for prop in self.properties if prop.op != _STORAGE)
        self.runs = {each: trial_runs(self.models.symbolic, each) for each in replayed}

    def edits(self, seed: int) -> list[Edit]:
        return shuffled_edits(self.side, self.op, self.solver, seed)

    def trial(self, mutated: Spec) -> "Trial":
        return Trial(self, mutated)


class Trial:
    def __init__(self, original: Original, mutated: Spec) -> None:
        self._original, self._op, self._solver = original, original.op, original.solver
        self._pair, self._models = Pair(original.spec, mutated, original.side), pto.models(mutated)

    def screen(self) -> Finding:
        """The checks that are cheaper than a comparison. Most kills come within the first few cases."""
        found = self.replay(slice(_FIRST_CASES))
        if found.status == KILLED:
            return found
        lemmas = [
            prop
            for prop in self._original.properties
            if prop.id in _EARLY_LEMMAS and self._pair.changed_under(_EARLY_LEMMAS[prop.id])
        ]
        rules = self._prove(lemmas)
        return found if rules.status == SURVIVED else rules

    def replay(self, part: slice) -> Finding:
        """Look among the trial runs. A mutant that differs on one and is not killed survives so far."""
        found = Finding(OPEN)
        for op, runs in self._original.runs.items():
            props = [prop for prop in self._replayable if prop.op == op]
            if op != self._op and not self._pair.changed_for(op):
                continue
            for case, old, new in islice(self._differing(runs[part]), _MOST_EXAMINED_CASES):
                if kill := self._examine(props, case, old, new):
                    return kill
                # Other choices may give a scatter the old result, which only a comparison can tell.
                if op == self._op and not stores_to_memory(op) and found.status == OPEN:
                    found = Finding(SURVIVED, "it differs on a random case", None, to_json(case))
        return found

    def compare(self) -> Finding:
        with self._solver.budget(self._solver.most_work):  # a hard comparison gives way to the properties
            verdict = verdicts.compare(self._pair, self._op, self._solver, in_detail=False)
        if verdict.proof and not verdict.proof.bounds:
            return Finding(EQUIVALENT)
        if not verdict.findings:
            why = verdict.reason or f"equivalent only within bounds: {verdict.bounds[0]}"
            return Finding(OPEN, why, timed_out=verdict.timed_out)
        props = [prop for prop in self._replayable if prop.op == self._op]
        for case in (parse_case(finding.witness, "witness") for finding in verdict.findings):
            old, new = (run_if_loadable(case, m.concrete) for m in (self._original.models, self._models))
            if old and new and (kill := self._examine(props, case, old, new)):
                return kill
        return Finding(SURVIVED, f"changed: {', '.join(verdict.changes)}", None, verdict.findings[0].witness)

    def prove(self) -> Finding:
        """The other trial runs come first, and then the lemmas, if the edit is under them."""
        if (found := self.replay(slice(_FIRST_CASES, None))).status == KILLED:
            return found
        under_lemmas = self._pair.changed_under([*SETUP, *entry_points(_STORAGE)])
        props = [prop for prop in self._original.properties if prop.op != _STORAGE or under_lemmas]
        return self._prove(sorted(props, key=lambda prop: (prop.op != _STORAGE, prop.op == self._op)))

    def _prove(self, props: Iterable[Property]) -> Finding:
        return prove_each(props, self._original.models, self._models, self._solver)

    @cached_property
    def _replayable(self) -> list[Property]:
        """Those that need nothing but a case for their op."""
        return [
            prop
            for prop in self._original.properties
            if prop.op != _STORAGE and len(systems.ops_of(prop)) == 1
        ]

    def _differing(
        self, runs: Iterable[tuple[Case, Transition]]
    ) -> Iterator[tuple[Case, Transition, Transition]]:
        for case, old in runs:
            new = run_if_loadable(case, self._models.concrete)
            if new and broken_by_change.ends_differently(old, new):
                yield case, old, new

    def _examine(
        self, props: Sequence[Property], case: Case, old: Transition, new: Transition
    ) -> Finding | None:
        for prop, claim, found in broken_by_change.broken(props, self._original.models, case, old, new):
            return Finding(KILLED, claim.says, prop.id, found | {"property": prop.id})
        return None
