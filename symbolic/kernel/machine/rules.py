"""The rules that prove a claim for all words of an instruction, and an invariant for all programs."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import NamedTuple

from symbolic import effort
from symbolic.asl import types
from symbolic.asl.graphs import closure
from symbolic.asl.routines import Routine
from symbolic.kernel.machine.claim_run import ClaimRun, FirstStep, Region, Roles, Setting, Split
from symbolic.kernel.machine.keeping import Keeping
from symbolic.kernel.machine.words import Pattern, Words, split
from symbolic.kernel.proof import Bound, Hypothesis, Proof, conclude
from symbolic.kernel.runs.abstract_run import AlignedState, Call
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.safety import NeverFails
from symbolic.solving.answers import Answer, Status, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, Unsupported, Value

STEP_IS_TOTAL = "the step trips none of the spec's own checks, which the property `total` decides"


@dataclass(frozen=True)
class Holds:
    """No assertion of the claim fails for a word of this instruction, or with None for any input at all."""

    claim: str
    instruction: str | None


@dataclass(frozen=True)
class Always:
    """Every state that a program reaches from the reset keeps the invariant."""

    invariant: str


class Invariant(NamedTuple):
    """Three claims with no arguments but the step's. Each asserts it: now, after the reset, after a step."""

    name: str
    now: str
    after_reset: str
    after_step: str


class Rules(Setting):
    """For one spec. A claim may assume the `invariants`, and then has them as hypotheses."""

    def __init__(
        self,
        state: AlignedState,
        roles: Roles,
        solver: Solver,
        encodings: Mapping[str, Collection[Pattern]],
        invariants: Sequence[Invariant] = (),
    ) -> None:
        super().__init__(state, roles, solver)
        self.invariants = invariants
        self._kept: Sequence[Routine] | None = None
        lengths = state.revisions.only_function(roles.step).old.signature.parameter_types[1]
        if not isinstance(lengths, types.Integer) or lengths.ranges is None:
            raise Unsupported(f"the length that {roles.step} takes is no bounded integer")
        self.parts = split(encodings, [n for lo, hi in lengths.ranges for n in range(lo, hi + 1)])
        self.subject, self._region = cache(self._subject), cache(self._new_region)

    def kept(self) -> Sequence[Routine]:
        if self._kept is None:
            self._kept, (relation, havocked) = (), (self.roles.relation, self.roles.havocked)
            try:
                with self.solver.session.free_of_charge():
                    if relation and havocked and Keeping(self, *relation).holds_of(havocked):
                        self._kept = [self.state.revisions.only_function(each).old for each in relation]
            except Undecided:  # the clock must not decide what later claims may assume
                self._kept = None
                raise
        return self._kept

    def call(self, claim: str) -> Call:
        return Call.any(self.state.revisions.only_function(claim))

    def arguments(self, claim: str) -> list[Value]:
        return self.state.revisions.signature(self.call(claim).function, ()).free_arguments()

    def _subject(self, claim: str) -> Sequence[Value] | None:
        """The word and the length of the claim's first step. Failing that, such arguments of its own."""
        try:
            if self.roles.step in self.state.revisions.graph.below([claim]):
                ClaimRun(self, self.call(claim), None, {}, abstract=True)
        except FirstStep as first:
            return first.arguments if type(first.arguments[0]) is Term else None
        own, step = (self.call(each).function.old.signature for each in (claim, self.roles.step))
        return self.arguments(claim)[:2] if own.parameter_types[:2] == step.parameter_types else None

    @cached_property
    def assumed(self) -> dict[str, Bool]:
        """Each invariant, as a condition on the state before the claim."""
        serials, found = count(-1, -1), {}
        for each in self.invariants:
            run = ClaimRun(self, self.call(each.now), Region(True, serials=serials), {})
            found[each.name] = ops.or_(ops.not_(run.failed), run.unexplored)
        return found

    @cached_property
    def pinned(self) -> dict[str, tuple[str, bool]]:
        """The Boolean globals that an invariant fixes, each with its name. Runs then skip the other value."""
        graph = self.state.revisions.graph
        return {
            name: (each.name, truth)
            for each in self.invariants
            for name in sorted(graph.uses(each.now) & graph.variables)
            if self.state.layout(name).type == types.BOOLEAN
            for truth in (False, True)
            if ops.and_(self.assumed[each.name], ops.eq(self.state.free(name), not truth)) is False
        }

    def _new_region(self, words: Words, word: Value, length: Value) -> Region:
        known = {word: words.pattern.imposed_on(word)} | (
            {length: words.pattern.length} if type(length) is Term else {}
        )
        return Region(words.has(word, length), known)

    def runs(
        self,
        claim: str,
        parts: Sequence[Words] | None,
        start: Mapping[str, Value],
        abstract: bool,
        side: Side = Side.OLD,
    ) -> Iterator[tuple[Bool, ClaimRun]]:
        """Runs that cover these words, or with None all inputs, each with the inputs that it is about."""
        subject, waiting = self.subject(claim), [Region(True)]
        if parts is not None:
            assert subject
            waiting = [self._region(words, *subject) for words in parts]
        while waiting:
            if (region := waiting.pop(0)).condition is False:
                continue
            given = (region.known.get(each) if type(each) is Term else None for each in self.arguments(claim))
            try:
                run = ClaimRun(
                    self, self.call(claim)._replace(constants=tuple(given)), region, start, abstract, side
                )
            except Split as again:
                waiting += again.parts
            else:
                yield region.condition, run


class Obligation:
    """One claim, for one instruction."""

    def __init__(
        self,
        rules: Rules,
        claim: str,
        instruction: str | None,
        abstract: bool,
        given: Mapping[str, Value] | None = None,
        pattern: Pattern | None = None,
    ) -> None:
        """With some globals `given`, or for one `pattern` alone, a proof is not of `Holds`."""
        self._rules, self.statement, self._is_narrowed = (
            rules,
            Holds(claim, instruction),
            bool(given or pattern),
        )
        start = {name: truth for name, (_, truth) in rules.pinned.items()} | dict(given or {})
        parts = (
            None
            if instruction is None
            else [e for e in rules.parts[instruction] if pattern in (None, e.pattern)]
        )
        self.runs = list(rules.runs(claim, parts, start, abstract))
        alarms = [(ops.and_(within, each), run) for within, run in self.runs for each in run.alarms]
        self.alarms = [ops.and_(a, ops.not_(run.havocs), ops.not_(run.unexplored)) for a, run in alarms]
        """For each check, the inputs on which it may fail, other than those that a bound may leave out."""
        self._beyond = {
            f"not where it gets to {rules.roles.havocked}": [ops.and_(a, run.havocs) for a, run in alarms],
            f"not where a command takes more than {effort.STEPS_OF_A_COMMAND} steps": [
                ops.and_(within, run.unexplored) for within, run in self.runs
            ],
        }

    def prove(self, excused: Collection[str] = ()) -> Proof | Answer:
        """For the states in which the `excused` Boolean globals are true. If not, what the solver said."""
        rules = self._rules
        given = ops.and_(*map(rules.state.free, excused))
        needed, answer = self._refute_each(given, self.alarms)
        if answer.status is not Status.UNSAT:
            return answer
        bounds = []
        for says, beyond in self._beyond.items():
            more, answer = self._refute_each(given, beyond)
            needed += more if answer.status is Status.UNSAT else ()
            bounds += [Bound(says)] * (answer.status is not Status.UNSAT)
        needed += (name for name, _ in rules.pinned.values())
        return conclude(
            ("in some states", self.statement) if excused or self._is_narrowed else self.statement,
            [Hypothesis(Always(name)) for name in needed],
            [STEP_IS_TOTAL] * any(run.steps for _, run in self.runs),
            bounds,
            reads=[self.statement.claim],
        )

    def _refute_each(self, given: Bool, formulas: Sequence[Bool]) -> tuple[list[str], Answer]:
        """One at a time, as a query is then simplified by its own path condition."""
        needed, worst = list[str](), Answer(Status.UNSAT)
        for formula in formulas:
            more, answer = self._refute(ops.and_(given, formula))
            if answer.status is Status.SAT:
                return [], answer
            needed, worst = needed + more, answer if answer.status is Status.UNKNOWN else worst
        return needed, worst

    def _refute(self, formula: Bool) -> tuple[list[str], Answer]:
        """The solver's answer, and the invariants without which it would be another."""
        assumed = self._rules.assumed

        def ask(names: Sequence[str]) -> Answer:
            return self._rules.solver.check(query(ops.and_(formula, *(assumed[each] for each in names))))

        if (answer := ask([])).status is not Status.SAT:
            return [], answer
        needed, answer = list(assumed), ask(list(assumed))
        for name in assumed if answer.status is Status.UNSAT else ():
            fewer = [each for each in needed if each != name]
            needed = fewer if ask(fewer).status is Status.UNSAT else needed
        return needed, answer


def by_replay(statement: Hashable, replays: Sequence[bool]) -> Proof | None:
    """For a statement that some inputs exist. It rests on the caller's runs of those inputs."""
    return conclude(("witnessed", statement)) if replays and all(replays) else None


def by_induction(
    rules: Rules, invariants: Collection[Invariant], proofs: Collection[Proof], established: Collection[Proof]
) -> dict[str, Proof]:
    """The invariants that the reset establishes and that each instruction keeps, given only one another.

    `established` are proofs that a claim with no inputs cannot fail.
    """
    kept, held = {each.statement: each for each in proofs}, {each.statement: each for each in established}
    lemmas = {
        each.name: [
            held.get(NeverFails(each.after_reset)),
            *(kept.get(Holds(each.after_step, op)) for op in rules.parts),
        ]
        for each in invariants
    }
    needs: dict[str, set[str]] = {
        name: {h.invariant for each in own if each for h in each.hypotheses if isinstance(h, Always)}
        for name, own in lemmas.items()
    }
    found = {}
    for name in lemmas:
        together = sorted(closure([name], lambda each: needs.get(each, ())))
        own = [each for other in together for each in lemmas.get(other, [None])]
        if all(own):
            said = [f"the state keeps {each}, which is proved by induction" for each in together]
            proof = conclude(Always(name), filter(None, own), said)
            for other in together:
                proof = conclude(Always(name), [proof], discharging=Always(other))
            found[name] = proof
    return found
