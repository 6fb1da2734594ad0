"""Each way in which an op may change between two revisions of a spec, as the property that it does not.

A proof runs both revisions on matched choices, which is enough for their sets of results to agree. What the
solver finds against it is replayed by the search for witnesses, like any other case.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from symbolic.asl.operation import COMPLETED
from symbolic.claims.claim import Claim
from symbolic.claims.free_inputs import Picks
from symbolic.claims.properties import Property
from symbolic.claims.scenario import CaseData, Domain, Models, Scenario
from symbolic.kernel.changes import Change
from symbolic.pto.spec.operations import HANDLER, MODEL
from symbolic.pto.splits import Split, TileKind
from symbolic.pto.transition import Transition
from symbolic.running.choices import Choices
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops
from symbolic.terms.dag import Bool
from tileproof.proving.any_operands import AllShapes
from tileproof.proving.operands import OPERANDS
from tileproof.search import answers
from tileproof.search.hunt import Hunt
from tileproof.signoff.whole.event_recorders import Events
from tileproof.signoff.whole.final_states import NEW, OLD, OpEnding, differences
from tileproof.signoff.whole.sides import BareSide, SidePair

_SAYS = {
    Change.WIDENED: "what was illegal stays illegal",
    Change.NARROWED: "what was legal stays legal",
    Change.RESULT: "an op that completes leaves the same state and captures the same events",
    Change.FAULT: "the same operands fault, and leave the same state",
    Change.INTRODUCED: "nothing trips that did not",
    Change.REMOVED: "what tripped still trips",
}


def _breaks(change: Change, old: OpEnding, new: OpEnding, events: Events) -> tuple[Bool, list[Bool]]:
    """There is such a change where the condition holds, and any of the list. There are no other kinds."""
    a, b = old.t, new.t

    def state() -> list[Bool]:
        traces = (a.differ(a.after.trace[name], b.after.trace[name]) for name in ("count", "entries"))
        captured = [ops.and_(a.before.capture, each) for each in traces if events is not Events.BUFFERS]
        buffers = [] if events is Events.TRACES else differences(old, new, events=True)
        return [*differences(old, new, events=False), *captured, *buffers]

    match change:
        case Change.WIDENED:
            return old.refused, [new.accepted]
        case Change.NARROWED:
            return old.accepted, [new.refused]
        case Change.RESULT:
            return (ok := ops.and_(a.ok, b.ok)), [] if ok is False else state()
        case Change.FAULT:
            faulted = ops.and_(a.faulted, b.faulted)
            left = [] if faulted is False else [ops.and_(faulted, each) for each in state()]
            return ops.and_(a.ran, b.ran), [ops.and_(a.faulted, b.ok), ops.and_(a.ok, b.faulted), *left]
    sound, other = (a, b) if change is Change.INTRODUCED else (b, a)
    return ops.not_(sound.failed), [*other.legality_failures, *other.handler_failures]


class Compared(Domain):
    """The operands and pre-states that both revisions have. A scenario is the old one's, with both endings.

    With `steering`, only the new results must be among the old, and the old revision makes these choices.
    """

    def __init__(
        self, pair: SidePair, events: Events, hunt: Hunt, steering: Choices | None, solver: Solver
    ) -> None:
        self._pair, self._events, self._hunt, self._steering = pair, events, hunt, steering
        self._operands: Domain = AllShapes(solver) if isinstance(pair.sides[OLD], BareSide) else OPERANDS
        self.models = Models(pair.sides[OLD], pair.sides[OLD])
        self._scenario = shared_fact(self._build)

    def splits(self, op: str, models: Models) -> Sequence[Split]:
        """The plainest first, and each operand's kinds in turn, so that a limited search meets them all."""
        seen: dict[int, list[TileKind]] = {}

        def oddness(split: Split) -> tuple[bool, int, int, int]:
            ranks = [0]
            for number, kind in enumerate(split.kinds):
                ranks.append([*seen.setdefault(number, []), kind].index(kind))
                seen[number] += [] if kind in seen[number] else [kind]
            return split.covered is not None, -len(split.kinds), sum(map(bool, ranks)), sum(ranks)

        return sorted(self._operands.splits(op, models), key=oddness)

    def scenario(self, op: str, models: Models, split: Split, solver: Solver) -> Transition:
        return self._scenario(op, split, solver)

    def _build(self, op: str, split: Split, solver: Solver) -> Transition:
        t: Any = self._operands.scenario(op, self.models, split, solver)
        state, t.correspond = self._pair.symbolic_start(t)
        steered = self._steering and OpEnding.of(self._pair, OLD, t, t.before.state, self._steering)
        t.endings = steered or OpEnding(self._pair, OLD, t), OpEnding.of(self._pair, NEW, t, state, t.choices)
        t.cases = lambda *asked, **how: map(self._runnable, answers.find(t, *asked, **how))
        built: Transition = t
        return built

    def _runnable(self, case: Case) -> CaseData:
        """With the arguments that a case of the op has. A bare operation's are named by the handler."""
        if not isinstance(side := self._pair.sides[OLD], BareSide):
            return to_json(case) | {"form": MODEL}
        parameters = side.operations.by_name[case.op][0].parameters
        return to_json(
            replace(case, form=HANDLER, args={p.variable: case.args.get(p.name, 0) for p in parameters})
        )

    def replay(self, op: str, models: Models, case: CaseData) -> Scenario:
        replayed: Any = Scenario(op, None, Picks({}), None)
        replayed.trial = self._hunt.of_solver(parse_case(case, "case", [op]))
        replayed.possible = replayed.trial is not None
        scenario: Scenario = replayed
        return scenario

    def is_shown(self, change: Change) -> bool:
        found = self._hunt.found.get(change)
        return bool(found and not (self._steering and found.only_in == "old"))

    def unchanged(self, op: str, change: Change) -> Property:
        return Property("pto", op, change.id, partial(self._claims, change), self)

    def _claims(self, change: Change, t: Any) -> Iterator[Claim]:
        """Some input must complete on both sides. The other conditions may well hold for none."""
        if not t.prover:
            completes = all(each.transition.outcome == COMPLETED for each in (t.trial.old, t.trial.new))
            yield Claim(_SAYS[change], not self.is_shown(change), completes or change is not Change.RESULT)
            return
        given, breaks = _breaks(change, t.endings[OLD], t.endings[NEW], self._events)
        breaks = [each for each in breaks if ops.and_(given, each) is not False]
        # Matching tiles through their readers is costly, and needless for a failure that cannot happen.
        if (
            self._pair.readers_changed
            and change in (Change.INTRODUCED, Change.REMOVED)
            and given is not False
        ):
            breaks = [
                each for each in breaks if t.prover.refute(each, most_effort=2).status is not Status.UNSAT
            ]
        holds = [ops.not_(ops.and_(given, each)) for each in breaks]
        yield Claim(_SAYS[change], holds, ops.and_(t.correspond, change is not Change.RESULT or given))
