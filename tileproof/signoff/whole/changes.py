"""Each way in which an op may change between two revisions of a spec, as the property that it does not.

A proof runs both revisions on matched choices, which is enough for their sets of results to agree. A replay
enumerates the choices, and refutes only with a result that one revision permits and the other cannot give.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto.casefile import parse_case, to_json
from properties.pto.lane_accesses import Lanes
from symbolic.claims.properties import ANYWHERE, Claim, Property
from symbolic.claims.scenario import CaseData, Models, Scenario
from symbolic.kernel.changes import Change
from symbolic.pto.spec.binding import entry_points
from symbolic.pto.splits import Kind, Split, stores_to_memory
from symbolic.pto.transition import Transition
from symbolic.running.choices import Choices
from symbolic.solving.answers import Status
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops
from symbolic.terms.dag import Bool
from tileproof.cases import execution
from tileproof.proving.operands import OperandDomain
from tileproof.search.choices import every_run
from tileproof.signoff.whole.event_recorders import Events
from tileproof.signoff.whole.final_states import NEW, OLD, Ending, differences
from tileproof.signoff.whole.revision_pair import Pair

WIDENED, NARROWED, RESULT, FAULT, INTRODUCED, REMOVED = CHANGES = tuple(Change)
_SAME_EVENTS = "an op that completes captures the same events"
_MOST_HUNTED_SPLITS = 2


class Rule(NamedTuple):
    """`says` is broken where `given` and any of `breaks` hold."""

    change: Change
    says: str
    given: Bool
    breaks: Callable[[], Sequence[Bool]]


def rules(old: Ending, new: Ending, events: Events) -> Iterator[Rule]:
    """Together these say that the two endings are the same."""
    a, b = old.t, new.t

    def state() -> list[Bool]:
        return differences(old, new, events=False)

    def buffers() -> list[Bool]:
        if events is Events.BUFFERS:
            return differences(old, new, events=True)
        traces = (a.differ(a.after.trace[name], b.after.trace[name]) for name in ("count", "entries"))
        captured = [ops.and_(a.before.capture, each) for each in traces]
        return captured if events is Events.TRACES else [*captured, *differences(old, new, events=True)]

    yield Rule(WIDENED, "what was illegal stays illegal", old.refused, lambda: [new.accepted])
    yield Rule(NARROWED, "what was legal stays legal", old.accepted, lambda: [new.refused])
    ran, ok, faulted = ops.and_(a.ran, b.ran), ops.and_(a.ok, b.ok), ops.and_(a.faulted, b.faulted)
    yield Rule(RESULT, "an op that completes leaves the same state", ok, state)
    yield Rule(RESULT, _SAME_EVENTS, ok, buffers)
    either = [ops.and_(a.faulted, b.ok), ops.and_(a.ok, b.faulted)]
    yield Rule(FAULT, "the same operands fault", ran, lambda: either)
    yield Rule(FAULT, "a fault leaves the same state", faulted, lambda: [*state(), *buffers()])
    yield Rule(INTRODUCED, "nothing trips that did not", ops.not_(a.failed), partial(_failures, b))
    yield Rule(REMOVED, "what tripped still trips", ops.not_(b.failed), partial(_failures, a))


def _failures(t: Transition) -> list[Bool]:
    return [*t.legality_failures, *t.handler_failures]


def broken(old: Ending, new: Ending) -> set[str]:
    """In a replay, what the two endings break."""
    return {rule.says for rule in rules(old, new, Events.BUFFERS) if rule.given and any(rule.breaks())}


class Stray(NamedTuple):
    """An ending that the other revision cannot give, and the rules that stand between it and theirs."""

    ending: Ending
    says: set[str]


@dataclass
class Both:
    """The two revisions on one input, with the same choices unless a proof steers the old one."""

    old: Ending
    new: Ending
    correspond: Bool = True

    def _endings(self, first: Ending) -> tuple[list[Ending], bool]:
        spec = first.pair.sides[first.side].spec
        reached = spec.reachable(entry_points(first.t.op))
        if not any("ARBITRARY" in each.words for name in reached for each in spec.declarations[name]):
            return [first], True
        others, complete = every_run(
            partial(Ending.of, first.pair, first.side, first.t, first.t.before.state)
        )
        return others if complete else [first, *others], complete

    @cached_property
    def endings(self) -> list[tuple[list[Ending], bool]]:
        """In a replay, what each side permits, and whether that is all."""
        return [self._endings(self.old), self._endings(self.new)]

    @cached_property
    def strays(self) -> list[list[Stray]]:
        """In a replay, each side's endings that the other cannot give."""
        (olds, _), (news, _) = self.endings
        between = cache(lambda old, new: broken(olds[old], news[new]))
        return [list(self._strays(OLD, between)), list(self._strays(NEW, lambda n, o: between(o, n)))]

    def _strays(self, side: int, between: Callable[[int, int], set[str]]) -> Iterator[Stray]:
        others, complete = self.endings[1 - side]
        for own, ending in enumerate(self.endings[side][0] if complete else ()):
            # The same choices are the likeliest to give the same ending.
            nearest = sorted(range(len(others)), key=lambda other: abs(other - own))
            if all(between(own, other) for other in nearest):
                yield Stray(ending, {says for other in nearest for says in between(own, other)})


class Compared(OperandDomain):
    """The operands and pre-states that both revisions have. A scenario is the old one's, with `both` added.

    With `steering`, only the new results must be among the old, and the old revision makes these choices.
    """

    def __init__(self, pair: Pair, events: Events, steering: Choices | None = None) -> None:
        super().__init__()
        self.pair, self.events, self.steering = pair, events, steering
        self.models = Models(pair.sides[OLD], pair.sides[OLD])
        self._scenario, self._races = shared_fact(self._build), shared_fact(self._find_races)
        self._replayed = lru_cache(maxsize=4)(self._replay)  # a large witness is slow, and is replayed often

    def splits(self, op: str, models: Models) -> Sequence[Split]:
        """The plainest first, and each operand's kinds in turn, so that a limited search meets them all."""
        seen: dict[int, list[Kind]] = {}

        def oddness(split: Split) -> tuple[bool, int, int, int]:
            ranks = [0]
            for number, kind in enumerate(split.kinds):
                ranks.append([*seen.setdefault(number, []), kind].index(kind))
                seen[number] += [] if kind in seen[number] else [kind]
            return split.covered is not None, -len(split.kinds), sum(map(bool, ranks)), sum(ranks)

        return sorted(super().splits(op, models), key=oddness)

    def scenario(self, op: str, models: Models, split: Split, solver: Solver) -> Transition:
        return self._scenario(op, split, solver)

    def _build(self, op: str, split: Split, solver: Solver) -> Transition:
        t: Any = super().scenario(op, self.models, split, solver)
        state, correspond = self.pair.symbolic_start(t)
        old = Ending(self.pair, OLD, t)
        if self.steering:
            old = Ending.of(self.pair, OLD, t, t.before.state, self.steering)
        t.both = Both(old, Ending.of(self.pair, NEW, t, state, t.choices), correspond)
        if stores_to_memory(op):
            t.guesses = lambda formula, _: () if formula is False else self._races(op, solver)
        built: Transition = t
        return built

    def _find_races(self, op: str, solver: Solver) -> list[CaseData]:
        """Two lanes with different values, at two addresses and at one.

        These show most changes to a commit order, on which a direct query times out.
        """
        plain = (each for each in self.splits(op, self.models) if len(each.kinds) == len(each.numbers))
        found: list[CaseData] = []
        for t in (OperandDomain.scenario(self, op, self.models, split, solver) for split in islice(plain, 1)):
            lanes, two = Lanes(t), [(0, 0), (0, 1)]
            stored, addresses = [lanes.value(*lane) for lane in two], [lanes.address(*lane) for lane in two]
            shows = [ops.not_(ops.eq(v, t.before.load(a, lanes.size))) for v in stored for a in addresses]
            shows += [*(lanes.active(*lane) for lane in two), ops.not_(ops.eq(*stored))]
            for race in (ops.not_(ops.eq(*addresses)), ops.eq(*addresses)):
                found += islice(t.guesses(t.formula(t.ok, race, *shows), solver), 1)
        return found

    def replay(self, op: str, models: Models, case: CaseData) -> Scenario:
        inputs = {key: value for key, value in case.items() if key not in ("id", "property", "expect")}
        return self._replayed(op, json.dumps(inputs, sort_keys=True))

    def _replay(self, op: str, inputs: str) -> Scenario:
        parsed, (old, new) = parse_case(json.loads(inputs), "case"), self.pair.sides
        t: Any = super().replay(op, self.models, to_json(old.admitting(parsed)))
        replayed: Scenario = t
        if not t.possible:
            return replayed
        try:
            state, t.possible = self.pair.constant_start(
                t, parsed, execution.load(new, new.admitting(parsed))
            )
        except InputError:
            t.possible = False
        if t.possible:
            t.both = Both(Ending(self.pair, OLD, t), Ending.of(self.pair, NEW, t, state, t.choices))
            t.locate = lambda _: None  # the changed definitions say where better than a replay can
        return replayed

    def claims(self, change: Change, t: Any) -> Iterator[Claim]:
        both: Both = t.both
        sides = (NEW,) if self.steering else (NEW, OLD)
        failing = (
            set() if t.prover else {s for side in sides for stray in both.strays[side] for s in stray.says}
        )
        for rule in rules(both.old, both.new, self.events):
            if rule.change != change:
                continue
            # Some input must complete on both sides. The other premises may well hold for none.
            given = ops.and_(both.correspond, change != RESULT or rule.given)
            if not t.prover:
                yield Claim(rule.says, rule.says not in failing, given or rule.says in failing)
            else:
                yield Claim(rule.says, [ops.not_(each) for each in self._open_breaks(rule, t.prover)], given)

    def _open_breaks(self, rule: Rule, prover: Prover) -> Iterator[Bool]:
        """Matching tiles through their readers is costly, and needless for a failure that cannot happen."""
        one_sided = self.pair.readers_changed and rule.change in (INTRODUCED, REMOVED)
        for each in () if rule.given is False else rule.breaks():
            both = ops.and_(rule.given, each)
            if (
                not one_sided
                or both is False
                or prover.refute(each, most_effort=2).status is not Status.UNSAT
            ):
                yield both

    def unchanged(self, op: str, change: Change) -> Property:
        # A failed proof of equal results costs far more than a guess at a small case.
        expected = (ANYWHERE,) if change == RESULT else ()
        return Property("pto", op, Change(change).id, partial(self.claims, change), self, expected)


class Captured(Compared):
    """For recorders not proved alike: a search for a small case whose buffers differ. It proves nothing."""

    def splits(self, op: str, models: Models) -> Sequence[Split]:
        return [each for each in super().splits(op, models) if each.covered is None][:_MOST_HUNTED_SPLITS]

    def claims(self, change: Change, t: Any) -> Iterator[Claim]:
        if not t.prover:
            yield from (claim for claim in super().claims(change, t) if claim.says == _SAME_EVENTS)
            return
        trace, given = t.after.trace, ops.and_(t.both.correspond, t.ok, t.before.capture)
        # What a recorder works out depends mostly on the earlier events at the same address.
        collide = ops.and_(trace.count > 1, ops.eq(t.after.access(0).address, t.after.access(1).address))
        yield Claim(_SAME_EVENTS, [trace.count < 1, ops.not_(collide)], given)
