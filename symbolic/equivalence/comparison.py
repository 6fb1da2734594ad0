"""Which definitions and calls are the same in two revisions, worked out on demand and from the callees up.

The same means: from equal arguments and globals, both fail, or both end with equal results and globals.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import count
from typing import NamedTuple

from symbolic.asl import types
from symbolic.asl.index import STORAGE
from symbolic.equivalence import counterexamples
from symbolic.equivalence.abstract_run import CANNOT_FOLLOW, Call, GivenUp, Plan, State
from symbolic.equivalence.attempt import Attempt, MetChange
from symbolic.equivalence.cases import Case
from symbolic.equivalence.counterexamples import Counterexample
from symbolic.equivalence.revisions import Function, Revisions
from symbolic.equivalence.widths import widths_of
from symbolic.running.run import Site
from symbolic.solving.answers import OutOfWork, Status
from symbolic.solving.solver import Solver
from symbolic.terms import values


class Standing(StrEnum):
    SAME = "equivalent"
    DIFFERS = "differs"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Finding:
    standing: Standing
    reason: str = ""
    counterexample: Counterexample | None = None
    site: Site | None = None
    causes: frozenset[str] = frozenset()
    """Edited functions that it may reach in a way that differs. There may be more."""
    distance: int = 0
    """How many calls down the nearest of them is."""

    @property
    def same(self) -> bool:
        return self.standing is Standing.SAME


class Effort(NamedTuple):
    """All of it is counted, so a finding does not depend on the machine."""

    attempts: int
    attempts_at_loops: int  # where some loop has no match, which is mostly a true difference
    steps: int  # calls and iterations in one run
    work: int  # of the solver, for one query
    replays: bool = True  # whether it tries the solver's models as counterexamples
    searches: bool = True  # whether it also looks for one in other ways
    opens_guards: bool = False


GLANCE = Effort(0, 0, 5000, 1, False, False)  # only whether what is constant keeps a change out of reach
BRIEF = Effort(2, 2, 300, 1000, False, False)
LEAN = Effort(3, 1, 600, 1500, searches=False)
QUICK = Effort(4, 2, 1000, 4000)
DEEP = Effort(9, 9, 3000, 10_000)
THOROUGH = Effort(16, 16, 30_000, 60_000)
_SAME = Finding(Standing.SAME)
_NEAR = 1  # so many calls above an edit, a function is worth a solver's time
_MOST_CLOSED = 8
_QUERIES_IN_ALL = 2  # one comparison gets as much work as so many of its hardest queries


class Comparison:
    def __init__(
        self, revisions: Revisions, solver: Solver, effort: Effort = QUICK, state: State | None = None
    ) -> None:
        self.revisions, self._solver, self._effort = revisions, solver, effort
        self.state = state or State(revisions)
        self._found: dict[str | Call, Finding] = {}
        self._assumed: dict[str | Call, bool] = {}  # those now being decided, and whether they recurred

    def closer(self, effort: Effort) -> Comparison:
        """A comparison that tries harder at the edits themselves, and keeps all that this one has settled."""
        closer = Comparison(self.revisions, self._solver, effort, self.state)
        closer._found = {
            key: found for key, found in self._found.items() if found.same or found.counterexample
        }
        return closer

    def trusting(self, functions: Collection[Function]) -> Comparison:
        """A comparison for which these functions are the same, because that was shown in another way."""
        trusting = self.closer(self._effort)
        trusting._found = {key: found for key, found in trusting._found.items() if found.same}
        for function in functions:
            trusting._found[Call.any(function)] = _SAME
            if set(self.revisions.functions(function.old.name).values()) == {function}:
                trusting._found[function.old.name] = _SAME
        return trusting

    def of_name(self, name: str) -> Finding:
        """Of a definition, with all its overloads."""
        return self._once(name, lambda: self._name(name)) if name in self.revisions.affected else _SAME

    def of_call(self, call: Call) -> Finding:
        if call.name not in self.revisions.affected:
            return _SAME
        general = Call.any(call.function, call.widths)
        if call != general and self.of_call(general).same:
            return _SAME
        return self._once(call, lambda: self._call(call))

    def is_narrowed(self, call: Call) -> bool:
        """Whether one revision takes arguments that the other does not. No comparison speaks of those."""
        return any(each.narrowed for each in self.revisions.signature(call.function, call.widths).arguments)

    def _takes_other_arguments(self, function: Function) -> bool:
        changed = function.old.signature.parameter_types != function.new.signature.parameter_types
        return changed or (not function.old.widths and self.is_narrowed(Call.any(function)))

    def _once(self, key: str | Call, decide: Callable[[], Finding]) -> Finding:
        """A recursive call is assumed the same, which is induction on the depth of the calls."""
        if key in self._assumed:
            self._assumed[key] = True
            return _SAME
        if key not in self._found:
            known, self._assumed[key] = len(self._found), False
            found = None
            try:
                found = decide()
            finally:
                if self._assumed.pop(key) and not (found and found.same):
                    for rested_on_it in list(self._found)[known:]:
                        del self._found[rested_on_it]
            self._found[key] = found
        return self._found[key]

    def _by_text(self, name: str) -> bool:
        revisions = self.revisions
        callees = sorted(revisions.graph.mentions[name] & revisions.affected)
        return not revisions.is_edited(name) and all(self.of_name(callee).same for callee in callees)

    def _name(self, name: str) -> Finding:
        revisions = self.revisions
        old, new = (spec.declarations.get(name) for spec in revisions.specs)
        if not old or not new:
            return Finding(Standing.UNKNOWN, f"only the {'old' if old else 'new'} revision has it")
        try:
            if not revisions.is_routine(name):
                return self._value_or_type(name)
            if name in revisions.unpaired:
                return Finding(Standing.UNKNOWN, "it takes a number that means something else now")
            if self._by_text(name):
                return _SAME
            functions = list(dict.fromkeys(revisions.functions(name).values()))
            found = [self._for_every_width(each) for each in functions if each]
            if all(each.same for each in found):
                if len(found) < len(functions):
                    return Finding(Standing.UNKNOWN, "its signature changed")
                if any(each and self._takes_other_arguments(each) for each in functions):
                    return Finding(
                        Standing.UNKNOWN, "it takes other arguments, and is the same on those that both take"
                    )
        except CANNOT_FOLLOW as error:
            return _unsupported(error)
        return max(found, key=lambda each: (each.counterexample is not None, not each.same))

    def _for_every_width(self, function: Function) -> Finding:
        if not function.old.widths:
            return self.of_call(Call.any(function))
        old, new = map(widths_of, self.revisions.programs, function)
        for widths in (each for each in old.tried if each in new.tried):
            if not (found := self.of_call(Call.any(function, widths))).same:
                return found
        if old.complete and old == new and self.revisions.is_called_alike(function.old.name):
            return _SAME
        return Finding(
            Standing.UNKNOWN, "it is the same for the widths tried, which are not all that it takes"
        )

    def _value_or_type(self, name: str) -> Finding:
        revisions, site = self.revisions, Site(name)
        kinds = [[each.kind for each in spec.declarations[name]] for spec in revisions.specs]
        if kinds[0] != kinds[1] or len(kinds[0]) > 1:
            return Finding(Standing.UNKNOWN, "it is another kind of definition")
        if kinds[0][0] not in STORAGE:
            alike = name not in revisions.changed and all(
                self.of_name(n).same for n in revisions.graph.mentions[name]
            )
            return _SAME if alike else Finding(Standing.UNKNOWN, "the type changed")
        called = [each for each in revisions.graph.mentions[name] if revisions.is_routine(each)]
        if revisions.graph.uses(name) - revisions.graph.variables or any(map(revisions.graph.writes, called)):
            return Finding(Standing.UNKNOWN, "its initial value is computed with a side effect or a choice")
        of = [program.global_type(name, site) for program in revisions.programs]
        if not types.alike(of[0], of[1]):
            return Finding(Standing.UNKNOWN, "its type changed")
        if (kinds[0] == ["var"] or not isinstance(of[0], types.Integer)) and revisions.layout(*of).sealed:
            return Finding(Standing.UNKNOWN, "its size changed")
        old, new = (program.initial(name) for program in revisions.programs)
        if values.same_constants(old, new):
            return _SAME
        shown = f": {old!r} before, {new!r} now" if isinstance(old, int) else ""
        return Finding(Standing.DIFFERS, f"its {'initial ' * (kinds[0] == ['var'])}value changed{shown}")

    @cached_property
    def _near(self) -> set[str]:
        graph = self.revisions.graph
        near = {name for name in self.revisions.affected if self.revisions.is_edited(name)}
        for _ in range(_NEAR):
            near |= {caller for name in near for caller in graph.mentioned_by[name]}
        return near

    def _call(self, call: Call) -> Finding:
        if self._by_text(call.name):
            return _SAME
        if self.revisions.is_edited(call.name):
            return self.compare(call, self._effort)
        found = self.compare(call, GLANCE)
        return found if found.same or call.name not in self._near else self.compare(call, BRIEF)

    def compare(self, call: Call, effort: Effort, case: Case | None = None) -> Finding:
        """Run both revisions, and look closer for as long as the effort allows. Nothing is remembered."""
        doubted: list[Call] = []

        def is_same(callee: Call) -> bool:
            with self._solver.session.free_of_charge():  # it has a budget of its own, whoever asks first
                same = self.of_call(callee).same
            doubted.extend([] if same else [callee])
            return same

        found = self._attempts(call, effort, case, is_same)
        general = all(each is None for each in call.constants)
        if effort.searches and general and not (case or found.same or found.counterexample):
            with suppress(OutOfWork), self._solver.budget(effort.work):
                shown = counterexamples.search(self.state, call, self._solver, effort.steps)
                found = Finding(Standing.DIFFERS, counterexample=shown) if shown else found
        own = {call.name} if self.revisions.is_edited(call.name) else set()
        below = [self._found.get(each, _SAME) for each in doubted]
        causes = frozenset(own).union(*(each.causes for each in below))
        distance = 0 if own else 1 + min((each.distance for each in below), default=0)
        return found if found.same else replace(found, causes=causes, distance=distance)

    def _attempts(
        self, call: Call, effort: Effort, case: Case | None, is_same: Callable[[Call], bool]
    ) -> Finding:
        plan = Plan(effort.steps, glances=not effort.attempts, opens_guards=effort.opens_guards)
        solver, attempts = self._solver.limited(effort.work), count(1)
        enough: float = solver.session.spent + _QUERIES_IN_ALL * effort.work
        while True:
            try:
                with solver.budget(max(enough - solver.session.spent, 0)):
                    attempt = Attempt(self.state, call, plan, is_same, solver, case)
                    answer = attempt.ask(attempt.formula)
                    looks = answer.status is Status.SAT and effort.replays
                    if looks and (shown := counterexamples.from_model(self.state, call, attempt)):
                        return Finding(Standing.DIFFERS, counterexample=shown)
                if answer.status is Status.UNSAT:
                    return _SAME
                if attempt.rules.look_closer():  # which is rare, and mostly ends in a proof
                    enough = math.inf
                    continue
                most = effort.attempts_at_loops if attempt.lone_loops else effort.attempts
                if answer.status is Status.UNKNOWN or next(attempts) >= most or not attempt.refine():
                    return Finding(
                        Standing.UNKNOWN, answer.reason or "no proof was found, and no counterexample"
                    )
            except MetChange:
                return self._attempts(call, BRIEF._replace(steps=QUICK.steps), case, is_same)
            except OutOfWork:
                return Finding(Standing.UNKNOWN, "no proof was found within the work allowed for it")
            except GivenUp as error:
                return Finding(Standing.UNKNOWN, str(error))
            except CANNOT_FOLLOW as error:
                # What was only looked into for a closer view can stay shut.
                found = _unsupported(error)
                culprit = found.site.function if found.site else call.name
                chosen = culprit in plan.opened | plan.unrolled or (
                    plan.follows_changes and culprit != call.name
                )
                if not chosen or culprit in plan.closed or len(plan.closed) == _MOST_CLOSED:
                    return found
                plan.closed.add(culprit)
                plan.unrolled.discard(culprit)


def _unsupported(error: Exception) -> Finding:
    return Finding(Standing.UNSUPPORTED, str(error), site=getattr(error, "site", None))
