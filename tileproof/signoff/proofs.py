"""The search for proofs that an instruction, or a definition, is the same in both revisions."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from typing import NamedTuple

from concrete.pto.profile import ATTEMPT, FIELD_READERS, LEGAL
from concrete.pto.vocabulary import OPS
from symbolic import effort
from symbolic.asl.graphs import closure
from symbolic.asl.spec import Spec
from symbolic.effort import DEEP, GLANCE, LEAN, QUICK, THOROUGH, Effort
from symbolic.equivalence.comparison import Comparison, Finding, Standing
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.changes import Change
from symbolic.kernel.equivalence import Lemma, Same
from symbolic.kernel.proof import Proof
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, Call, Check, GivenUp, Guard
from symbolic.kernel.runs.alignment import Alignment, FunctionPair
from symbolic.kernel.runs.attempt import OUTCOME, Intent
from symbolic.kernel.runs.cases import NO_INSTRUCTION, CaseSplit
from symbolic.pto.spec.entries import Dispatcher
from symbolic.pto.spec.operations import DISPATCHERS, FILE, MODEL, Operations
from symbolic.pto.spec.records import Area, TileRecord
from symbolic.pto.spec.totality import tile_op_runner
from symbolic.solving.answers import NoAnswer, OutOfWork, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Value
from tileproof.signoff.additions import Additions, Reaching
from tileproof.signoff.reach import Reach

# An instruction that commits a bundle can run any tile op, and is far too large to look into as a whole.
_AT_AN_INSTRUCTION = DEEP._replace(steps=600, work=5000, replays=False, searches=False, opens_guards=True)
_IN_A_WIDE_CHANGE = _AT_AN_INSTRUCTION._replace(attempts=3, attempts_at_loops=3, work=2000)
_OF_AN_INTENT = _AT_AN_INSTRUCTION._replace(attempts=5, attempts_at_loops=3, steps=4000, work=20_000)
_AROUND_AN_OP = DEEP._replace(replays=False, searches=False)


class Proved(NamedTuple):
    """A Finding as it passes between processes."""

    standing: Standing
    reason: str = ""
    causes: frozenset[str] = frozenset()
    distance: int = 0
    timed_out: bool = False
    proof: Proof | None = None

    @classmethod
    def of(cls, found: Finding, timed_out: bool = False) -> "Proved":
        proof = found.proof if isinstance(found.proof, Proof) else None
        return cls(found.standing, found.reason, found.causes, found.distance, timed_out, proof)


def _with_tile_ops(operations: Operations) -> Spec:
    tile_ops = [*(op for op in operations if op.area is Area.TILE), *operations.modelled.values()]
    return operations.original.with_source(FILE, "".join(op.source for op in tile_ops))


class Proofs:
    def __init__(
        self,
        reach: Reach,
        solver: Solver,
        thorough: bool,
        at_rest: bool = False,
        first: Comparison | None = None,
    ) -> None:
        """Given a `first` comparison, it speaks of that one's revisions."""
        self._reach, self.solver, self._thorough = reach, solver, thorough
        old, new = map(_with_tile_ops, reach.operations)
        self.additions = None if first else Additions.of(reach.operations, new, solver)
        new = self.additions.spec if self.additions else new
        self.revisions: Alignment = first.revisions if first else Revisions(old, new, at_rest)
        self.renumbered = self.additions.renumbered if self.additions else set()
        both = self.revisions.changed.intersection(*(spec.declarations for spec in reach.specs))
        self.is_wide = not thorough and len(both - self.renumbered) > effort.WIDE_CHANGE
        """Whether so much has changed that each part of it gets less effort."""
        self.first = first or Comparison(self.revisions, solver, LEAN if self.is_wide else QUICK)
        self.timed_out: set[str] = set()
        """The definitions at which the clock stopped a solver."""
        self.of_undecoded, self._assuming = cache(self._of_undecoded), cache(partial(self.first.given, {}))
        self._opened, self.unequal_places = cache(self._opened_below), cache(self._unequal_places)
        self._lemma = cache(self._hard_lemma)
        self._dispatcher = cache(lambda area: Dispatcher(area, reach.operations, self.first, solver))
        for area in (each for each in Area if DISPATCHERS[each] in self.revisions.affected):
            with suppress(*CANNOT_FOLLOW):  # each row reports that for itself
                self.revisions.unpaired |= self._dispatcher(area).renumbered()

    @cached_property
    def closer(self) -> Comparison:
        """For what the first look left open, once no witness was found either."""
        return self.first.closer(THOROUGH if self._thorough else QUICK if self.is_wide else DEEP)

    @cached_property
    def at_rest(self) -> "Proofs":
        """Proofs that speak only of the states in which what one revision lacks has its first value."""
        return Proofs(self._reach, self.solver, self._thorough, at_rest=True)

    def added_ops(self, name: str) -> list[str]:
        """Those that an instruction may select. No proof here speaks of a run in which it does."""
        if not self.additions:
            return []
        is_tile_op = self._reach.area(name) is Area.TILE
        selects = (
            name in self.additions.tile_ops_that_select if is_tile_op else not self._marked.glance(name).proof
        )
        return self.additions.ops * selects

    @cached_property
    def _marked(self) -> "Proofs":
        assert self.additions
        revisions = Revisions(self.additions.spec, self.additions.marked)
        return Proofs(self._reach, self.solver, False, first=Reaching(revisions, self.solver))

    @cached_property
    def synthesised(self) -> set[str]:
        written = {name for spec in self._reach.specs for name in spec.declarations}
        return {name for spec in self.revisions.specs for name in spec.declarations} - written

    @cached_property
    def dispatchers(self) -> dict[str, Area]:
        """Those whose calls are split among the instructions' rows."""
        areas = {self._reach.area(name) for name in self._reach.instructions if self.is_dispatched(name)}
        return {name: area for area, name in DISPATCHERS.items() if area in areas}

    def starts(self, name: str) -> list[str]:
        """The functions at which running an instruction, or a definition, starts."""
        area = self._reach.area(name)
        if area is None:
            return [name]
        forms = [op for side in self._reach.operations for op in side.by_name.get(name, ())]
        # A model's operation also starts with a fault pending, which a record's clears first.
        modelled = [side.modelled[name] for side in self._reach.operations if name in side.modelled]
        direct = [op.entry for op in (*forms, *modelled) if area is Area.TILE]
        # With no record, we pass the predicate its arguments by name. Its callers pass them by position.
        guard = [LEGAL + name] * (len({op.guard for op in forms if not op.record}) > 1)
        return list(dict.fromkeys([*direct, *[DISPATCHERS[area]] * self.is_dispatched(name), *guard]))

    def is_dispatched(self, name: str) -> bool:
        forms = (op for side in self._reach.operations for op in side.by_name.get(name, ()))
        encoded = (
            op for op in forms if (op.record.family if isinstance(op.record, TileRecord) else op.record)
        )
        return any(DISPATCHERS[op.area] in self.revisions.graph.mentions for op in encoded)

    def _split(self, start: str) -> CaseSplit | None:
        """A dispatcher that is the same as a whole needs none."""
        if start not in self.dispatchers or self.first.of_name(start).same:
            return None
        split: CaseSplit = self._dispatcher(self.dispatchers[start]).split
        return split

    def prepare(self) -> None:
        """What many instructions share, so that it is worked out once and not in every worker."""
        for name in sorted(self.revisions.changed - self.synthesised):
            self.of_definition(name)

    def comparison(self, closer: bool) -> Comparison:
        return self.closer if closer else self.first

    def of_definition(self, name: str, closer: bool = False) -> Finding:
        return self.guarded(name, lambda: self.comparison(closer).of_name(name))

    def guarded(self, name: str, find: Callable[[], Finding]) -> Finding:
        try:
            return find()
        except Undecided as error:
            self.timed_out.update([name] * isinstance(error, NoAnswer))
            return Finding(Standing.UNKNOWN, str(error))

    def of_function(self, name: str) -> Finding:
        """With all the effort that an edit gets, however far above the edit it is."""
        found = self.of_definition(name, closer=True)
        if found.same or found.counterexample or not self.revisions.is_routine(name):
            return found
        with suppress(*CANNOT_FOLLOW):
            call = Call.any(self.revisions.only_function(name))
            found = self._harder(call) or found
            if isinstance(found.proof, Proof):
                return self.closer.given({call: found.proof}).of_name(name)
        return found

    def _hard_lemma(self, name: str) -> dict[Call, Proof]:
        """That a function is the same, if it takes an instruction's effort to prove that."""
        with self._giving_up(name), self.solver.session.free_of_charge():
            call = Call.any(self.revisions.only_function(name))
            is_new = not self.first.of_call(call).same
            if isinstance(proof := is_new and self.first.compare(call, _AT_AN_INSTRUCTION).proof, Proof):
                return {call: proof}
        return {}

    def _lemmas(self, functions: Iterable[str]) -> dict[Call, Proof]:
        return {call: proof for each in sorted(functions) for call, proof in self._lemma(each).items()}

    def learn(self, functions: Iterable[str]) -> bool:
        """Whether `closer` has gained a proof of one. Call it before forking, so that all workers agree."""
        if lemmas := self._lemmas(functions):
            self.closer = self.closer.given(lemmas)
        return bool(lemmas)

    def _above_its_causes(self, name: str) -> set[str]:
        """An instruction's functions that are one or two calls above its edits, unless there are many."""
        graph, causes, found = self.revisions.graph, self.glance(name).causes, set[str]()
        own = graph.below(self.starts(name)[:1]) - self.synthesised - self.dispatchers.keys()
        for _ in range(2):
            more = found | {each for one in (*causes, *found) for each in graph.mentioned_by[one] & own}
            found = more if len(more) <= effort.CALLERS_TRIED_HARDER else found
        return found

    def of_overload(self, function: FunctionPair, closer: bool) -> Finding:
        """For one that has no proof, and may have a counterexample."""
        found = self.guarded(function.old.name, lambda: self.comparison(closer).of_function(function))
        harder = self._harder(Call.any(function)) if closer and not found.counterexample else None
        return harder if harder and harder.counterexample else found

    def _harder(self, call: Call) -> Finding | None:
        """None if it has had that effort already."""
        if call.function.old.widths or self.revisions.is_edited(call.name):
            return None
        return self.guarded(call.name, lambda: self.closer.compare(call, self._hardest))

    def of_change(self, name: str, call: Call, change: Change) -> Finding:
        """Whether a function that differs has this kind of change too."""
        return self.guarded(name, lambda: self.closer.compare(call, self._hardest, only=change))

    def is_all_of_it(self, call: Call) -> bool:
        """Whether a function has no other overload, width or default, and takes the same as it did."""
        alone = set(self.revisions.functions(call.name).values()) == {call.function} and not call.widths
        return alone and not self.revisions.defaults(call.name) and not self.first.rules.is_narrowed(call)

    @property
    def _hardest(self) -> Effort:
        return THOROUGH if self._thorough else DEEP

    def by_text(self, name: str) -> Proof | None:
        """If no function at which it starts reaches a change."""
        rules, starts = self.first.rules, self.starts(name)
        if self._reach.area(name) is None:
            return rules.untouched(name)
        untouched = starts and self.revisions.affected.isdisjoint(starts)
        return rules.by_parts(name, starts, lambda _: None, lambda _: None) if untouched else None

    def glance(self, name: str, closer: bool = False) -> Proved:
        return self._prove(name, self.starts(name), self.comparison(closer), GLANCE)

    def examples(self, name: str) -> list[Sequence[Value]]:
        """Arguments of its dispatcher that the two decoders take for different instructions."""
        with suppress(Undecided, *CANNOT_FOLLOW):
            for split in filter(None, map(self._split, self.starts(name))):
                return [split.examples[e.results] for e in split.of(name) if e.results in split.examples]
        return []

    def look_closer(self, name: str, edits_stand: bool) -> Proved:
        """Unless the `edits_stand`, those that were not proved the same are tried again, harder."""
        if self._thorough:
            return self._prove(name, self.starts(name), self.closer, GLANCE, _AT_AN_INSTRUCTION, THOROUGH)
        starts, is_encoded = (
            self.starts(name),
            self._reach.area(name) is not Area.TILE and self.is_dispatched(name),
        )
        lemmas = {} if is_encoded else self._lemmas(self._above_its_causes(name))
        if lemmas and (found := self._prove(name, starts, self.first.given(lemmas), GLANCE)).proof:
            return found
        closely = _IN_A_WIDE_CHANGE if self.is_wide else _AT_AN_INSTRUCTION
        found = self._prove(name, starts, self.comparison(not edits_stand), GLANCE, closely)
        if found.proof or found.timed_out or not is_encoded:
            return found
        proof = self.within(name, starts[0], None)
        return Proved.of(Finding.of(proof)) if proof else found._replace(timed_out=name in self.timed_out)

    def but_for(self, name: str, functions: frozenset[str]) -> Proved:
        """Whether an instruction is the same on the hypothesis that these functions are."""
        return self._prove(name, self.starts(name), self._assuming(functions), GLANCE)

    def _opened_below(self, start: str, in_full: bool) -> set[str]:
        """An encoded instruction is small enough to run in full, but for the tile op that it may commit.

        Otherwise a condition needs a word's fields, and the state before the dispatcher has touched it.
        """
        graph = self.revisions.graph
        if in_full and self.dispatchers.get(start, Area.TILE) is not Area.TILE:
            runner = tile_op_runner(self._reach.operations[0], graph)
            return closure([start], lambda name: graph.mentions[name] - {runner})
        readers = filter(re.compile(FIELD_READERS).fullmatch, graph.mentions)
        return {name for name in readers if not graph.writes(name)} | graph.below([ATTEMPT])

    def within(self, name: str, start: str, intent: Intent | None) -> Proof | None:
        """That an instruction is the same, with no bound, but for what the intent leaves aside."""
        opened = self._opened(start, not (intent and intent.changes_only) or start == DISPATCHERS[Area.BLOCK])

        def lemma(goal: Same) -> Lemma:
            if isinstance(goal.subject, str):
                return self.first.of_name(goal.subject).proof
            if not (intent or goal.case):
                return self.first.of_call(goal.subject).proof
            return self.first.within(goal, _OF_AN_INTENT, opened).proof

        with self._giving_up(name):
            proof = self.first.rules.by_parts(name, [start], self._split, lemma, intent)
            return proof if proof and not proof.closed().bounds else None
        return None

    def _unequal_places(self, name: str, start: str) -> list[str]:
        with self._giving_up(name):
            call, split = Call.any(self.revisions.only_function(start)), self._split(start)
            goals = (
                Same(call, each, intent=Intent(changes_only=(OUTCOME,)))
                for each in (split.of(name) if split else [None])
            )
            opened = self._opened(start, start == DISPATCHERS[Area.BLOCK])
            found = {e for goal in goals for e in self.first.unequal_places(goal, _OF_AN_INTENT, opened)}
            return sorted(_whole_records(found, self.revisions))
        return []

    @contextmanager
    def _giving_up(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Undecided, OutOfWork, GivenUp, *CANNOT_FOLLOW) as error:
            self.timed_out.update([name] * isinstance(error, NoAnswer))

    def around(self, op: str) -> Proved:
        """Whether a tile op is the same, on the hypothesis that its guard and its handler are."""
        try:
            calls = self._calls_of(op)
        except CANNOT_FOLLOW as error:
            return Proved(Standing.UNSUPPORTED, str(error))
        given = self.first.given(self.first.rules.supposing(op, *calls) if calls else {})
        return self._prove(op, self.starts(op), given, GLANCE, _AROUND_AN_OP, opened=self.synthesised)

    def _calls_of(self, op: str) -> tuple[Call, Guard] | None:
        """What the comparison of a whole op runs. None unless both revisions make just the same calls."""
        old, new = (
            side.modelled.get(op) if op in OPS else side.bare.get(op) for side in self._reach.operations
        )
        if not (old and new and old.source == new.source):
            return None
        passed, labels, free = (
            old.calls[0].arguments,
            self.revisions.specs[0].labels,
            {e.variable for e in old.parameters},
        )
        found = [self._only_overload(name, len(arguments)) for name, arguments in old.calls]
        if not (all(found) and {*passed} <= {*free, *labels, "TRUE", "FALSE"}):
            return None
        handler, *tests = filter(None, found)
        # A model's ranges are checked against its functions. A bare operation has its handler's.
        if old.form != MODEL and len({each.signature.parameter_types for each in handler}) > 1:
            return None
        label = self.revisions.programs[0].label
        constants = (
            None if each in free else label(each)[0] if each in labels else each == "TRUE" for each in passed
        )
        places = (
            tuple(passed.index(e) if e in passed else None for e in each.arguments) for each in old.calls[1:]
        )
        return Call(handler, (), tuple(constants)), Guard(tuple(map(Check, tests, places)))

    def _only_overload(self, name: str, arguments: int) -> FunctionPair | None:
        found = {each for one, each in self.revisions.functions(name).items() if len(one.names) == arguments}
        return found.pop() if len(found) == 1 else None

    def _of_undecoded(self, area: Area) -> Proved:
        """The encodings that belong to no instruction."""
        return self._prove(NO_INSTRUCTION, [DISPATCHERS[area]], self.first, GLANCE)

    def _prove(
        self,
        name: str,
        starts: Sequence[str],
        comparison: Comparison,
        *efforts: Effort,
        opened: Collection[str] = (),
    ) -> Proved:
        found = Finding(Standing.UNKNOWN)

        def lemma(goal: Same) -> Lemma:
            nonlocal found
            if isinstance(goal.subject, str):
                return (found := comparison.of_name(goal.subject)).proof
            if not goal.case and goal.subject.name in self.dispatchers:
                return (found := comparison.of_call(goal.subject)).proof
            for each in efforts:
                if (found := comparison.compare(goal.subject, each, goal.case, opened=opened)).same:
                    break
            return found.proof

        try:
            proof = comparison.rules.by_parts(name, starts, self._split, lemma)
        except Undecided as error:
            return Proved(Standing.UNKNOWN, str(error), timed_out=isinstance(error, NoAnswer))
        except CANNOT_FOLLOW as error:
            return Proved(Standing.UNSUPPORTED, str(error))
        return Proved.of(Finding.of(proof) if proof else Finding(Standing.UNKNOWN) if found.same else found)


def _whole_records(places: set[str], revisions: Alignment) -> set[str]:
    """A global stands for its fields, if all of them are there."""
    for name in {each.partition(".")[0] for each in places if "." in each}:
        if (fields := {f"{name}.{path[0]}" for path, _ in revisions.global_layout(name).slots}) <= places:
            places = places - fields | {name}
    return places
