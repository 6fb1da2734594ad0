"""The search for proofs that definitions and calls are the same, on demand and from the callees up.

It chooses which of the kernel's rules to try and how hard, remembers the answers, and looks for
counterexamples. Nothing here can make a wrong proof.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import count

from symbolic.asl.routines import Routine
from symbolic.asl.tokens import significant
from symbolic.effort import (
    BRIEF,
    GLANCE,
    MOST_CLOSED,
    QUERIES_PER_COMPARISON,
    QUICK,
    Effort,
)
from symbolic.equivalence import counterexamples
from symbolic.equivalence.counterexamples import Counterexample
from symbolic.equivalence.refinement import refine, unmatched_loops
from symbolic.kernel.changes import Change
from symbolic.kernel.equivalence import Differs, Equivalence, Lemma, NoProof, Same, Vacuous
from symbolic.kernel.proof import Hypothesis, Proof, cut
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, Call, GivenUp, RunPlan
from symbolic.kernel.runs.alignment import LOOPS, Alignment, FunctionPair
from symbolic.kernel.runs.attempt import SPEC_ERROR, MetChange
from symbolic.kernel.runs.cases import SelectorCase
from symbolic.kernel.runs.handles import without_arrays
from symbolic.running.run import Site
from symbolic.solving.answers import OutOfWork, Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Term


class Standing(StrEnum):
    SAME = "equivalent"
    DIFFERS = "differs"
    UNKNOWN = "unknown"
    VACUOUS = "vacuous"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Finding:
    """What came of comparing a definition or a call: a proof, a counterexample, or why there is neither."""

    standing: Standing
    reason: str = ""
    counterexample: Counterexample | None = None
    site: Site | None = None
    causes: frozenset[str] = frozenset()
    """Some of the edited functions that it reaches and that were not proved the same."""
    distance: int = 0
    """How many calls down the nearest of them is."""
    proof: Lemma = None

    @classmethod
    def of(cls, proof: Proof | Hypothesis) -> Finding:
        return cls(Standing.SAME, proof=proof)

    @classmethod
    def refused(cls, error: Exception) -> Finding:
        """The finding for a rule that did not apply, or for ASL that could not be followed."""
        if not isinstance(error, NoProof):
            return cls(Standing.UNSUPPORTED, str(error), site=getattr(error, "site", None))
        standings = {Differs: Standing.DIFFERS, Vacuous: Standing.VACUOUS}
        return cls(standings.get(type(error), Standing.UNKNOWN), str(error))

    @property
    def same(self) -> bool:
        return self.proof is not None


class Comparison:
    def __init__(
        self, revisions: Alignment, solver: Solver, effort: Effort = QUICK, rules: Equivalence | None = None
    ) -> None:
        self.revisions, self._solver, self._effort = revisions, solver, effort
        self.rules = rules or Equivalence(revisions, solver)
        self.state = self.rules.state
        self._found: dict[str | Call, Finding] = {}
        # Those now being decided, and whether each has called itself.
        self._supposed: dict[str | Call, bool] = {}
        self._lemmas: dict[Call, Finding] = {}  # these come first, as one may speak of a guard too
        self._assumed: Collection[str] = ()
        self._base: Comparison | None = None  # it answers for all but the names that are `_own`
        self._own: Collection[str] = ()

    def closer(self, effort: Effort) -> Comparison:
        """A comparison with another effort, which keeps this one's proofs and counterexamples."""
        closer = Comparison(self.revisions, self._solver, effort, self.rules)
        closer._lemmas = self._lemmas
        closer._found = {
            key: found for key, found in self._found.items() if found.same or found.counterexample
        }
        return closer

    def given(self, lemmas: Mapping[Call, Proof], assumed: Collection[str] = ()) -> Comparison:
        """A comparison that also has these proofs, and the hypotheses that these functions are the same.

        The proofs that it finds inherit their hypotheses. What reaches neither is not compared again.
        """
        given = Comparison(self.revisions, self._solver, self._effort, self.rules)
        given._lemmas = self._lemmas | {call: Finding.of(proof) for call, proof in lemmas.items()}
        given._found = {key: found for key, found in self._found.items() if found.same}
        given._assumed, given._base = assumed, self
        given._own = self.revisions.graph.above([*assumed, *(call.name for call in lemmas)])
        return given

    def of_name(self, name: str) -> Finding:
        """Compares a definition, with all its overloads."""
        if name in self._assumed:
            return Finding.of(Hypothesis(Same(name)))
        if self._base and name not in self._own:
            return self._base.of_name(name)
        if proof := self.rules.untouched(name):
            return Finding.of(proof)
        return self._once(name, lambda: self._name(name))

    def of_call(self, call: Call) -> Finding:
        if call in self._lemmas:
            return self._lemmas[call]
        if call.name not in self.revisions.affected or call.name in self._assumed:
            return self.of_name(call.name)
        if self._base and call.name not in self._own:
            return self._base.of_call(call)
        general = Call.any(call.function, call.widths)
        if call != general and (found := self.of_call(general)).same:
            return found
        return self._once(call, lambda: self._call(call))

    def of_overloads(self, rule: Callable[[Callable[[Call], Lemma]], Proof]) -> Finding:
        """Applies a rule that needs a proof for some calls. If one has none, that is the finding."""
        asked: list[Finding] = []

        def lemma(call: Call) -> Lemma:
            asked.append(self.of_call(call))
            return asked[-1].proof

        try:
            return Finding.of(rule(lemma))
        except (NoProof, *CANNOT_FOLLOW) as error:
            failed = [each for each in asked if not each.same] or [Finding.refused(error)]
            return max(failed, key=lambda each: each.counterexample is not None)

    def of_function(self, function: FunctionPair) -> Finding:
        """Compares one overload, at every width."""
        return self.of_overloads(lambda lemma: self.rules.by_widths(function, lemma))

    def _once(self, key: str | Call, decide: Callable[[], Finding]) -> Finding:
        """Decides `key` once. A recursive call met meanwhile is assumed the same, as a hypothesis.

        Findings made under that hypothesis are kept only if `key` is then proved, which discharges it.
        """
        if key in self._supposed:
            self._supposed[key] = True
            return Finding.of(Hypothesis(Same(key)))
        if key not in self._found:
            known, self._supposed[key] = len(self._found), False
            found = None
            try:
                found = decide()
            finally:
                for other in list(self._found)[known:] if self._supposed.pop(key) else ():
                    rested = self._found[other].proof
                    if not (found and isinstance(found.proof, Proof)):
                        del self._found[other]
                    elif isinstance(rested, Proof) and Same(key) in rested.hypotheses:
                        self._found[other] = Finding.of(cut(rested, found.proof))
            self._found[key] = found
        return self._found[key]

    def _lemma(self, name: str) -> Lemma:
        return self.of_name(name).proof

    def _name(self, name: str) -> Finding:
        revisions = self.revisions
        old, new = (spec.declarations.get(name) for spec in revisions.specs)
        if not old or not new:
            return Finding(Standing.UNKNOWN, f"only the {'old' if old else 'new'} revision has it")
        try:
            if not revisions.is_routine(name):
                return Finding.of(self.rules.by_value(name, self._lemma))
            if name in revisions.unpaired:
                return Finding(Standing.UNKNOWN, "it takes a number that means something else now")
            if proof := self.rules.by_text(name, self._lemma):
                return Finding.of(proof)
            found = self.of_overloads(lambda lemma: self.rules.by_overloads(name, lemma))
            # The rule stops at the first overload that has no proof, and a later one may be shown to differ.
            others = () if found.same else filter(None, dict.fromkeys(revisions.functions(name).values()))
            return next((each for each in map(self.of_function, others) if each.counterexample), found)
        except (NoProof, *CANNOT_FOLLOW) as error:
            return Finding.refused(error)

    @cached_property
    def _near(self) -> set[str]:
        """The edited functions and their direct callers. Only these are worth a solver's time."""
        edited = set(filter(self.revisions.is_edited, self.revisions.affected))
        return edited.union(*(self.revisions.graph.mentioned_by[name] for name in edited))

    def _call(self, call: Call) -> Finding:
        if proof := self.rules.by_text(call, self._lemma):
            return Finding.of(proof)
        if self.revisions.is_edited(call.name):
            return self.compare(call, self._effort)
        found = self.compare(call, GLANCE)
        return found if found.same or call.name not in self._near else self.compare(call, BRIEF)

    def compare(
        self,
        call: Call,
        effort: Effort,
        case: SelectorCase | None = None,
        only: Change | None = None,
        opened: Collection[str] = (),
    ) -> Finding:
        """Runs both revisions, entering more callees each time, while the effort lasts.

        Those that are `opened` are entered from the first. It is not memoised.
        """
        below: list[Finding] = []

        def lemma(callee: Call) -> Lemma:
            found = self._callee(callee)
            below.extend([] if found.same else [found])
            return found.proof

        goal, found = Same(call, case, only), Finding(Standing.UNKNOWN)
        if effort.attempts and len({_loops_in(each) for each in call.function}) > 1:  # fused, or split
            sliced = RunPlan(effort.steps, follows_changes=True, slices=True)
            found = self._attempts(goal, effort._replace(attempts_at_loops=effort.attempts), lemma, sliced)
        if not (found.same or found.counterexample):
            found = self._attempts(goal, effort, lemma, _plan(effort, opened))
        general = all(each is None for each in call.constants)
        if effort.searches and general and not (case or found.same or found.counterexample):
            with suppress(OutOfWork), self._solver.budget(effort.work):
                shown = counterexamples.search(self.state, call, self._solver, effort.steps, only)
                found = Finding(Standing.DIFFERS, counterexample=shown) if shown else found
        if found.standing is Standing.UNKNOWN:
            found = next((each for each in below if each.standing is Standing.VACUOUS), found)
        own = {call.name} if self.revisions.is_edited(call.name) else set()
        causes = frozenset(own).union(*(each.causes for each in below))
        distance = 0 if own else 1 + min((each.distance for each in below), default=0)
        return found if found.same else replace(found, causes=causes, distance=distance)

    def _callee(self, call: Call) -> Finding:
        """It has its own budget, so the result does not depend on which caller asks first."""
        with self._solver.session.free_of_charge():
            return self.of_call(call)

    def _of_callee(self, call: Call) -> Lemma:
        return self._callee(call).proof

    def within(self, goal: Same, effort: Effort, opened: Collection[str]) -> Finding:
        """For a goal with an intent. The functions that are `opened` are entered from the first."""
        return self._attempts(
            goal, effort, self._of_callee, RunPlan(effort.steps, opened={*opened}, follows_changes=True)
        )

    def unequal_places(self, goal: Same, effort: Effort, opened: Collection[str]) -> list[str]:
        """Those that two attempts do not show to end alike: a guess at an intent's `changes_only`."""
        plan = RunPlan(effort.steps, opened={*opened}, follows_changes=True)
        solver = self._solver.limited(effort.work // 10)
        attempt = self.rules.by_run(goal, plan, self._of_callee, solver)[1]
        with suppress(GivenUp, *CANNOT_FOLLOW):
            if (
                attempt.places.get(SPEC_ERROR) is not False
                and not unmatched_loops(attempt)
                and refine(attempt)
            ):
                attempt = self.rules.by_run(goal, plan, self._of_callee, solver)[1]
        # One model mostly shows many places at once.
        left = {place: without_arrays(each) for place, each in attempt.places.items() if each is not False}
        shown = [place for place, each in left.items() if each is True]
        while left := {place: each for place, each in left.items() if place not in shown}:
            answer = attempt.ask(ops.or_(*left.values()), list(left.values()))
            if not (
                more := [
                    place for place, each in left.items() if type(each) is Term and answer.values.get(each)
                ]
            ):
                break
            shown += more
        return shown + [place for place, each in left.items() if attempt.ask(each).status is not Status.UNSAT]

    def _attempts(self, goal: Same, effort: Effort, lemma: Callable[[Call], Lemma], plan: RunPlan) -> Finding:
        solver, attempts, call = self._solver.limited(effort.work), count(1), goal.subject
        assert isinstance(call, Call)
        enough: float = solver.session.spent + QUERIES_PER_COMPARISON * effort.work
        while True:
            try:
                with solver.budget(max(enough - solver.session.spent, 0)):
                    proof, attempt, answer = self.rules.by_run(goal, plan, lemma, solver)
                    looks = answer.status is Status.SAT and effort.replays
                    if looks and (shown := counterexamples.from_model(self.state, call, attempt, goal.only)):
                        return Finding(Standing.DIFFERS, counterexample=shown)
                if proof:
                    return Finding.of(proof)
                if attempt.rules.look_closer():  # a reordered nest: that is rare, and mostly ends in a proof
                    enough = math.inf
                    continue
                most = effort.attempts_at_loops if unmatched_loops(attempt) else effort.attempts
                if answer.status is Status.UNKNOWN or next(attempts) >= most or not refine(attempt):
                    for reached, refusal in (each for run in attempt.runs for each in run.refused):
                        if attempt.ask(reached).status is Status.SAT:
                            return Finding.refused(refusal)
                    return Finding(
                        Standing.UNKNOWN, answer.reason or "no proof was found, and no counterexample"
                    )
            except Vacuous as error:
                return Finding.refused(error)
            except MetChange:
                brief = BRIEF._replace(steps=QUICK.steps)
                return self._attempts(goal, brief, lemma, _plan(brief, plan.opened))
            except OutOfWork:
                return Finding(Standing.UNKNOWN, "no proof was found within the work allowed for it")
            except GivenUp as error:
                return Finding(Standing.UNKNOWN, str(error))
            except CANNOT_FOLLOW as error:
                # If the function was entered only to refine the proof, try again with it left uninterpreted.
                found = Finding.refused(error)
                culprit = found.site.function if found.site else call.name
                chosen = culprit in plan.opened | plan.unrolled or (
                    plan.follows_changes and culprit != call.name
                )
                if not chosen or culprit in plan.closed or len(plan.closed) == MOST_CLOSED:
                    return found
                plan.closed.add(culprit)
                plan.unrolled.discard(culprit)


def _plan(effort: Effort, opened: Collection[str]) -> RunPlan:
    glances = not effort.attempts
    return RunPlan(effort.steps, opened={*opened}, glances=glances, opens_guards=effort.opens_guards)


def _loops_in(routine: Routine) -> int:
    return sum(token in LOOPS for token in significant(routine.declaration.text))
