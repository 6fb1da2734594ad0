"""The rules that prove a definition, a call or an instruction the same in two revisions.

The same means: from equal arguments and globals, both fail, or both end with equal results, globals and
printed text. A rule asks its caller for the lemmas that it needs, and checks that each says enough.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from symbolic.asl import types
from symbolic.asl.effects import PRINTING
from symbolic.asl.index import STORAGE
from symbolic.asl.spec import Spec
from symbolic.kernel.changes import Change
from symbolic.kernel.claims import Holds
from symbolic.kernel.proof import Bound, Hypothesis, Proof, conclude
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState, Call, GivenUp, Guard, RunPlan
from symbolic.kernel.runs.alignment import Alignment, FunctionPair, changed_names
from symbolic.kernel.runs.attempt import Intent, ProofAttempt, always_fails
from symbolic.kernel.runs.cases import CaseSplit, SelectorCase
from symbolic.kernel.runs.widths import widths_of
from symbolic.running.run import Site
from symbolic.solving.answers import Answer, Status
from symbolic.solving.solver import Solver
from symbolic.terms import values
from symbolic.terms.dag import Unsupported

Lemma = Proof | Hypothesis | None
_CONFIGS = "each `config` has the value that it is declared with"
_AT_REST = Bound("states in which each field and global that only one revision has holds its first value")
_ONLY_SHARED = Bound("operands that both revisions' types allow")
_WORK_TO_SEE_VACUITY = 1000


@dataclass(frozen=True)
class Same:
    """Of a definition with all its overloads, or of a call on the arguments that both revisions take."""

    subject: str | Call
    case: SelectorCase | None = None
    only: Change | None = None  # it speaks of this kind of change alone
    guard: Guard | None = None  # and only where this passes, which is the same too
    intent: Intent | None = None  # and not of what this leaves aside


@dataclass(frozen=True)
class SameInstruction:
    name: str
    intent: Intent | None = None


@dataclass(frozen=True)
class SameOperation:
    """Its guard is the same, and so is its handler on the operands that the guard accepts."""

    name: str


class NoProof(Exception):
    """A rule does not apply, for the reason given."""


class Differs(NoProof):
    """A global's first value has changed."""


class Vacuous(NoProof):
    """Both revisions always fail, so that they agree whatever else has changed."""


class Equivalence:
    def __init__(self, revisions: Alignment, solver: Solver) -> None:
        self.revisions, self.state, self._solver = revisions, AlignedState(revisions), solver
        self._always_fails = cache(self._fails_at_every_width)
        self._configured = cache(lambda: revisions.graph.above(revisions.graph.configs))

    def untouched(self, name: str) -> Proof | None:
        """No changed definition can be reached from it."""
        return None if name in self.revisions.affected else conclude(Same(name), reads=[name])

    def by_text(self, subject: str | Call, lemma: Callable[[str], Lemma]) -> Proof | None:
        """Its own text means what it did, and all that it mentions is the same."""
        name, revisions = subject if isinstance(subject, str) else subject.name, self.revisions
        if revisions.is_edited(name) or name in revisions.unpaired or not revisions.is_routine(name):
            return None
        lemmas = _all(
            (Same(n), lemma(n)) for n in sorted(revisions.graph.mentions[name] & revisions.affected)
        )
        return None if lemmas is None else conclude(Same(subject), lemmas, reads=[name])

    def by_run(
        self,
        statement: Same,
        plan: RunPlan,
        lemma: Callable[[Call], Lemma],
        solver: Solver,
    ) -> tuple[Proof | None, ProofAttempt, Answer]:
        """Both revisions are run as far as the plan says, and no input tells them apart or is in doubt."""
        call, lemmas = statement.subject, list[Proof | Hypothesis]()
        assert isinstance(call, Call) and not statement.guard

        def is_same(callee: Call) -> bool | Guard:
            said = (found := lemma(callee)) and found.statement
            general = Call.any(callee.function, callee.widths)
            if not isinstance(said, Same) or said.case or said.only or said.intent:
                return False
            if not found or said.subject not in (callee, general, callee.name):
                return False
            lemmas.append(found)
            return said.guard or True

        attempt = ProofAttempt(
            self.state, call, plan, is_same, solver, statement.case, statement.only, statement.intent
        )
        answer = attempt.ask(attempt.formula)
        if answer.status is not Status.UNSAT:
            return None, attempt, answer
        if not statement.only and not statement.intent:
            self._refuse_if_vacuous(call, attempt)
        premises = [_CONFIGS] * (call.name in self._configured())
        bounds = [_AT_REST] * self.revisions.at_rest
        return conclude(statement, lemmas, premises, bounds, reads=[call.name]), attempt, answer

    def _refuse_if_vacuous(self, call: Call, attempt: ProofAttempt) -> None:
        """A call with some arguments fixed may well always fail. A function that does is no function."""
        revisions, solver = self.revisions, self._solver.limited(_WORK_TO_SEE_VACUITY)
        met = {revisions.functions(each.name).get(each) for run in attempt.runs for each in run.called}
        edited = (each for each in filter(None, met) if each.old.name in revisions.changed)
        with solver.session.free_of_charge():
            for function in filter(self._always_fails, sorted(edited, key=lambda each: each.old.site)):
                raise Vacuous(f"{function.old.name} fails on every input, in both revisions")
            if call == Call.any(call.function) and attempt.always_fails(solver):
                raise Vacuous("it fails on every input, in both revisions")

    def _fails_at_every_width(self, function: FunctionPair) -> bool:
        with suppress(GivenUp, *CANNOT_FOLLOW):
            tried = widths_of(self.revisions.programs[0], function.old).tried
            solver = self._solver.limited(_WORK_TO_SEE_VACUITY)
            return all(always_fails(self.state, Call.any(function, each), solver) for each in tried)
        return False

    def by_overloads(self, name: str, lemma: Callable[[Call], Lemma]) -> Proof:
        """Each overload has a counterpart that takes the same arguments, and is the same at every width."""
        functions = self.revisions.functions(name)
        lemmas = [self.by_widths(each, lemma) for each in dict.fromkeys(functions.values()) if each]
        if not functions or None in functions.values():
            raise NoProof("its signature changed")
        return conclude(Same(name), lemmas, reads=[name])

    def by_widths(self, function: FunctionPair, lemma: Callable[[Call], Lemma]) -> Proof:
        old, new = map(widths_of, self.revisions.programs, function)
        calls = [Call.any(function, each) for each in old.tried if each in new.tried]
        if (lemmas := _all((Same(each), lemma(each)) for each in calls)) is None:
            raise NoProof("no proof was found")
        alike = not function.old.widths or self.revisions.is_called_alike(function.old.name)
        if not (calls and old.complete and old == new and alike):
            raise NoProof("it is the same for the widths tried, which are not all that it takes")
        formals = [each.signature.parameter_types for each in function]
        if formals[0] != formals[1] or (not function.old.widths and self.is_narrowed(calls[0])):
            raise NoProof("it takes other arguments, and is the same on those that both take")
        return conclude(("every width", function), lemmas, reads=[function.old.name])

    def is_narrowed(self, call: Call) -> bool:
        """Whether one revision takes arguments that the other does not."""
        return any(each.narrowed for each in self.revisions.signature(call.function, call.widths).arguments)

    def by_value(self, name: str, lemma: Callable[[str], Lemma]) -> Proof:
        """A type has the same text and parts. A global has the same form and first value."""
        revisions, graph = self.revisions, self.revisions.graph
        kinds = [[each.kind for each in spec.declarations.get(name, ())] for spec in revisions.specs]
        if kinds[0] != kinds[1] or len(kinds[0]) > 1 or revisions.is_routine(name):
            raise NoProof("it is another kind of definition")
        if kinds[0][0] not in STORAGE:
            parts = ((Same(each), lemma(each)) for each in sorted(graph.mentions[name]))
            if name in revisions.changed or (lemmas := _all(parts)) is None:
                raise NoProof("the type changed")
            return conclude(Same(name), lemmas, reads=[name])
        if name in revisions.racing:
            raise Unsupported("its initialiser has an effect, and ASL leaves open when it runs")
        if graph.uses(name) - graph.variables or graph.writes(name):
            raise NoProof("its initial value is computed with a side effect or a choice")
        of = [program.global_type(name, Site(name)) for program in revisions.programs]
        if not types.alike(of[0], of[1]):
            raise NoProof("its type changed")
        if (kinds[0] == ["var"] or not isinstance(of[0], types.Integer)) and revisions.layout(*of).sealed:
            raise NoProof("its size changed")
        old, new = (program.initial(name) for program in revisions.programs)
        if not values.same_constants(old, new):
            shown = f": {old!r} before, {new!r} now" if isinstance(old, int) else ""
            raise Differs(f"its {'initial ' * (kinds[0] == ['var'])}value changed{shown}")
        return conclude(Same(name), premises=[_CONFIGS] * (name in self._configured()), reads=[name])

    def by_parts(
        self,
        name: str,
        starts: Sequence[str],
        split: Callable[[str], CaseSplit | None],
        lemma: Callable[[Same], Lemma],
        intent: Intent | None = None,
    ) -> Proof | None:
        """An instruction is the functions at which it starts, or of a dispatcher the cases that it owns."""
        if not starts:
            raise Unsupported(f"{name} has no record and no legality predicate")
        lemmas, bounds = list[Proof | Hypothesis](), list[Bound]()
        for start in (each for each in starts if each in self.revisions.affected):
            call, cases = Call.any(self.revisions.only_function(start)), split(start)
            parts = [Same(call, each, intent=intent) for each in (cases.of(name) if cases else [None])]
            if cases and not cases.is_plain:  # then it has only the cases in which both decode alike
                parts.append(Same(cases.selector))
            if (found := _all((each, lemma(each)) for each in parts)) is None:
                return None
            lemmas += found
            bounds += [_ONLY_SHARED] * self.is_narrowed(call)
        return conclude(SameInstruction(name, intent), lemmas, bounds=bounds, reads=starts)

    def supposing(self, op: str, handler: Call, guard: Guard) -> dict[Call, Proof]:
        """What follows if the operation is the same. `same_operation` discharges that.

        The operation is that call of its handler, behind that guard.
        """
        if any(self.revisions.graph.writes(each.function.old.name) for each in guard.checks):
            return {}
        return {handler: conclude(Same(handler, guard=guard), [Hypothesis(SameOperation(op))])}


def same_operation(op: str, old: Spec, new: Spec, handler: str, guard: str, proofs: Sequence[Proof]) -> Proof:
    """There is a proof against each kind of change that the text allows.

    Those proofs compare states and outcomes, so the op must neither print nor throw.
    """
    changed = changed_names(old, new)
    guarding, both = (old.reachable(each) | new.reachable(each) for each in ([guard], [guard, handler]))
    needed = [] if changed.isdisjoint(both) else list(Change)
    if changed.isdisjoint(guarding):
        needed = [each for each in needed if each not in (Change.WIDENED, Change.NARROWED)]
    words = {w for spec in (old, new) for n in both for d in spec.declarations.get(n, ()) for w in d.words}
    if needed and (effects := words & {*PRINTING, "throw"}):
        raise Unsupported(f"`{min(effects)}` in an op that is compared as a whole")
    if not {each.statement for each in proofs} >= {Holds(op, change.id) for change in needed}:
        raise NoProof("some kind of change was not ruled out")
    return conclude(SameOperation(op), proofs, reads=[handler, guard])


def _all(offered: Iterable[tuple[Hashable, Lemma]]) -> list[Proof | Hypothesis] | None:
    """The lemmas, if each has the statement that stands beside it. It asks for no more after one has not."""
    found = []
    for statement, lemma in offered:
        if lemma is None or lemma.statement != statement:
            return None
        found.append(lemma)
    return found
