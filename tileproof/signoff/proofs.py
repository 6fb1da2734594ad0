"""Proofs that an instruction, or a definition, is the same in both revisions, function by function."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from symbolic.asl.spec import Spec
from symbolic.equivalence.abstract_run import CANNOT_FOLLOW, Call
from symbolic.equivalence.comparison import (
    DEEP,
    GLANCE,
    LEAN,
    QUICK,
    THOROUGH,
    Comparison,
    Effort,
    Finding,
    Standing,
)
from symbolic.equivalence.revisions import Function, Revisions
from symbolic.pto.spec.entries import NO_INSTRUCTION, Dispatcher, Entry, only_function
from symbolic.pto.spec.functions import argument_order, entry_points
from symbolic.pto.spec.operations import DISPATCHERS, FILE, LEGAL, Operations
from symbolic.pto.spec.records import Area, TileRecord
from symbolic.solving.answers import NoAnswer, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported, Value
from tileproof.signoff.reach import Reach

SAME = Finding(Standing.SAME)
# An instruction that commits a bundle can run any tile op, and is far too large to look into as a whole.
_AT_AN_INSTRUCTION = DEEP._replace(steps=600, work=5000, replays=False, searches=False, opens_guards=True)
_IN_A_WIDE_CHANGE = _AT_AN_INSTRUCTION._replace(attempts=3, attempts_at_loops=3, work=2000)
_MOST_EDITS = 12


class Proved(NamedTuple):
    """A Finding as it passes between processes."""

    standing: Standing
    reason: str = ""
    causes: frozenset[str] = frozenset()
    distance: int = 0
    narrowed: bool = False  # one revision takes operands that the other does not
    timed_out: bool = False


def _with_tile_ops(operations: Operations) -> Spec:
    return operations.original.with_source(
        FILE, "".join(op.source for op in operations if op.area is Area.TILE)
    )


class Proofs:
    def __init__(self, reach: Reach, solver: Solver, thorough: bool, at_rest: bool = False) -> None:
        self._reach, self.solver, self._thorough = reach, solver, thorough
        old, new = map(_with_tile_ops, reach.operations)
        self.revisions = Revisions(old, new, at_rest)
        both = self.revisions.changed.intersection(*(spec.declarations for spec in reach.specs))
        self.is_wide = not thorough and len(both) > _MOST_EDITS
        """Whether so much has changed that each part of it gets less effort."""
        self.first = Comparison(self.revisions, solver, LEAN if self.is_wide else QUICK)
        self.timed_out: set[str] = set()
        """The definitions at which the clock stopped a solver."""
        self.of_undecoded = cache(self._of_undecoded)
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

    @cached_property
    def synthesised(self) -> set[str]:
        return {each.name for spec in self.revisions.specs for each in spec.declared_in(FILE)}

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
        direct = [
            op.entry
            for side in self._reach.operations
            for op in side.by_name.get(name, ())
            if area is Area.TILE
        ]
        dispatched = [DISPATCHERS[area]] * self.is_dispatched(name)
        return list(dict.fromkeys([*direct, *dispatched]))

    def is_dispatched(self, name: str) -> bool:
        forms = (op for side in self._reach.operations for op in side.by_name.get(name, ()))
        encoded = (
            op for op in forms if (op.record.family if isinstance(op.record, TileRecord) else op.record)
        )
        return any(DISPATCHERS[op.area] in self.revisions.graph.mentions for op in encoded)

    def entries(self, name: str) -> list[Entry]:
        """The calls that a change can reach, of all that make up an instruction."""
        found: list[Entry] = []
        area = self._reach.area(name)
        for start in (each for each in self.starts(name) if each in self.revisions.affected):
            if area and start == DISPATCHERS[area]:
                found += self._cases(area, name)
            else:
                found.append(Entry(Call.any(only_function(self.revisions, start))))
        # With no record, we pass the predicate its arguments by name. Its callers pass them by position.
        guards = {
            op.guard for side in self._reach.operations for op in side.by_name.get(name, ()) if not op.record
        }
        if len(guards) > 1:
            found.append(Entry(Call.any(only_function(self.revisions, LEGAL + name))))
        return found

    def _cases(self, area: Area, name: str) -> list[Entry]:
        if self.first.of_name(DISPATCHERS[area]).same:
            return []
        found: list[Entry] = self._dispatcher(area).entries.get(name, [])
        if not found and name != NO_INSTRUCTION:
            raise Unsupported(f"the decoder of {DISPATCHERS[area]} never selects it")
        return found

    def prepare(self) -> None:
        """What many instructions share, so that it is worked out once and not in every worker."""
        for name in sorted(self.revisions.changed - self.synthesised):
            self.of_definition(name)

    def of_definition(self, name: str, closer: bool = False) -> Finding:
        try:
            return (self.closer if closer else self.first).of_name(name)
        except Undecided as error:
            return self._undecided(name, error)

    def _undecided(self, name: str, error: Undecided) -> Finding:
        if isinstance(error, NoAnswer):
            self.timed_out.add(name)
        return Finding(Standing.UNKNOWN, str(error))

    def above(self, changed: str, closer: bool = False) -> Iterator[tuple[str, Finding]]:
        """It and, nearest first, what mentions one of these, unless that is proved the same."""
        seen, pending = {changed}, deque([changed])
        while pending:
            name = pending.popleft()
            if not (found := self.of_definition(name, closer)).same:
                yield name, found
                if name in self.dispatchers:  # what calls it runs instructions, and those have rows
                    continue
                callers = sorted(self.revisions.graph.mentioned_by[name] - seen)
                seen.update(callers)
                pending += callers

    def of_function(self, name: str) -> Finding:
        """With all the effort that an edit gets, however far above the edit it is."""
        found = self.of_definition(name, closer=True)
        if found.same or found.counterexample or not self.revisions.is_routine(name):
            return found
        try:
            call = Call.any(only_function(self.revisions, name))
            if call.function.old.widths or self.revisions.is_edited(name):
                return found
            return self.closer.compare(call, THOROUGH if self._thorough else DEEP)
        except Undecided as error:
            return self._undecided(name, error)
        except CANNOT_FOLLOW:
            return found

    def glance(self, name: str, closer: bool = False) -> Proved:
        return self._prove(name, self.closer if closer else self.first, GLANCE)

    def examples(self, name: str) -> list[Sequence[Value]]:
        """Arguments of its dispatcher that the two decoders take for different instructions."""
        with suppress(Undecided, *CANNOT_FOLLOW):
            return [entry.example for entry in self.entries(name) if entry.example]
        return []

    def look_closer(self, name: str, edits_stand: bool) -> Proved:
        """Unless the `edits_stand`, those that were not proved the same are tried again, harder."""
        if self._thorough:
            return self._prove(name, self.closer, GLANCE, _AT_AN_INSTRUCTION, THOROUGH)
        effort = _IN_A_WIDE_CHANGE if self.is_wide else _AT_AN_INSTRUCTION
        return self._prove(name, self.first if edits_stand else self.closer, GLANCE, effort)

    def around(self, op: str) -> Proved:
        """Whether an op that is modelled twice is the same, if its predicate and its handler are."""
        try:
            compared = [each for name in entry_points(op) if (each := self._bound_overload(name))]
        except CANNOT_FOLLOW as error:
            return Proved(Standing.UNSUPPORTED, str(error))
        return self._prove(op, self.first.trusting(compared), GLANCE, QUICK)

    def _bound_overload(self, name: str) -> Function | None:
        """The one that the comparison of a whole op runs. That says nothing of the others."""
        functions, bound = self.revisions.functions(name), []
        for program, spec in zip(self.revisions.programs, self._reach.specs, strict=True):
            known = set(argument_order(spec, name))
            fitting = (r for r in functions if r.scope.program is program and known.issuperset(r.names))
            bound.append(max(fitting, key=lambda each: len(each.names), default=None))
        return next((each for each in functions.values() if each and list(each) == bound), None)

    def _of_undecoded(self, area: Area) -> Proved:
        """The encodings that belong to no instruction."""
        if DISPATCHERS[area] not in self.revisions.affected:
            return Proved(Standing.SAME)
        return self._prove(NO_INSTRUCTION, self.first, GLANCE, area=area)

    def _prove(self, name: str, comparison: Comparison, *efforts: Effort, area: Area | None = None) -> Proved:
        narrowed = False
        try:
            if not area and not self.starts(name):
                raise Unsupported(f"{name} has no record and no legality predicate")
            for entry in self._cases(area, name) if area else self.entries(name):
                found = SAME
                for effort in efforts:
                    if (found := comparison.compare(entry.call, effort, entry.case)).same:
                        break
                if not found.same:
                    return Proved(found.standing, found.reason, found.causes, found.distance)
                narrowed |= comparison.is_narrowed(entry.call)
        except Undecided as error:
            return Proved(Standing.UNKNOWN, str(error), timed_out=isinstance(error, NoAnswer))
        except CANNOT_FOLLOW as error:
            return Proved(Standing.UNSUPPORTED, str(error))
        return Proved(Standing.SAME, narrowed=narrowed)
