"""One case on both revisions, and whether it shows a change. Whatever is called a witness passes here."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from concrete.errors import InputError
from concrete.pto.case import Case
from symbolic.asl import types
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.operation import COMPLETED, FAULTED, REFUSED
from symbolic.asl.paths import Data, flattened
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import Difference, Transition, differences
from symbolic.pto import profile
from symbolic.pto.spec.operations import DISPATCHED, WORD, PtoOperation
from symbolic.terms.dag import Unsupported, Value
from symbolic.terms.values import Array, at, same_constants
from tileproof.cases.runner import STORAGE
from tileproof.search.choices import every_run
from tileproof.search.edits import Edits
from tileproof.search.effort import A_CASE, A_TILE, AN_ELEMENT, Meter
from tileproof.search.revision import Revision, Side, TooLong, Trace
from tileproof.search.tiles import MOST_ELEMENTS, READERS, elements

WIDENED, NARROWED, RESULT, FAULT = "legality widened", "legality narrowed", "result", "fault"
INTRODUCED, REMOVED = "spec error introduced", "spec error removed"

State = Mapping[str, Value]


@dataclass(frozen=True)
class Trial:
    case: Case
    old: Side
    new: Side
    differences: list[Difference]
    steps: int

    @property
    def change(self) -> str | None:
        old, new = self.old.transition, self.new.transition
        if not self.differences:
            return None
        if old.error or new.error:
            return REMOVED if old.error else INTRODUCED
        # A word that takes another fault in place of being illegal has not been accepted.
        accepted = (COMPLETED,) if self.case.form == WORD else (COMPLETED, FAULTED)
        if old.outcome == REFUSED and new.outcome in accepted:
            return WIDENED
        if new.outcome == REFUSED and old.outcome in accepted:
            return NARROWED
        return RESULT if old.outcome == new.outcome == COMPLETED else FAULT

    @property
    def completes(self) -> bool:
        return self.old.transition.outcome == COMPLETED

    @property
    def met_a_choice(self) -> bool:
        return self.old.trace.met_a_choice or self.new.trace.met_a_choice


class Pair:
    def __init__(self, old: Spec, new: Spec, suspects: Collection[str]) -> None:
        self.graph, self.suspects = CallGraph(old, new), suspects
        self.old = Revision(old, Edits(old, new, suspects), self.graph)
        self.new = Revision(new, Edits(new, old, suspects), self.graph)
        self.sides = self.old, self.new

    @cached_property
    def stores_tiles_differently(self) -> bool:
        """Then tiles are compared by what each revision's own readers return, and not bit by bit."""
        readers = self.graph.below(name for pair in READERS.values() for name in pair)
        labelled = {each.name for side in self.sides for each in side.operations.original.labels.values()}
        return profile.TILES in self.graph.variables and not (readers - labelled).isdisjoint(self.suspects)

    @cached_property
    def _pinned(self) -> Data:
        """What the two resets set differently. Cases set it alike, or a new reset would pass for a change."""
        pinned: Data = {}
        for name in sorted(
            {*self.old.reset, *self.new.reset} | self.graph.variables.intersection(self.suspects)
        ):
            if name.endswith("Tiles") or not all(side.globals.type_of(name) for side in self.sides):
                continue
            blank = [{name: _blank(side, name)} for side in self.sides]
            old, new = (
                side.globals.changes(start, {name: side.reset[name]}, runs=False)
                for side, start in zip(self.sides, blank, strict=True)
            )
            for path in old | new:
                if all(side.globals.has(path) for side in self.sides):
                    ours, theirs = (side.globals.read(side.reset, path) for side in self.sides)
                    pinned |= {path: ours} if ours != theirs and self.fits(path, ours) else {}
        return pinned

    def fits(self, path: str, datum: object) -> bool:
        """Whether both revisions have this place, and this value for it."""
        try:
            return all(list(side.globals.assignments({path: datum})) for side in self.sides)
        except InputError:
            return False

    def portable(self, side: Revision, case: Case) -> Case:
        """A case of one revision as both read it, with all but its tiles set by path."""
        dispatched = all(each.operations.indirect(case.op) for each in self.sides)
        case = side.portable(case, dispatched) if case.form not in (WORD, DISPATCHED) else case
        data = {path: d for path, d in flattened(side.other_data(case)).items() if self.fits(path, d)}
        return Case(case.id, case.op, case.args, case.tiles, form=case.form, globals=data)

    def free_reads(self, case: Case, most_steps: int) -> list[str]:
        """What either revision reads, of the places that both have."""
        paths = dict.fromkeys(path for side in self.sides for path in side.free_reads(case, most_steps))
        return [path for path in paths if all(side.globals.has(path) for side in self.sides)]

    def trial(self, case: Case, meter: Meter) -> Trial | None:
        """None if a revision cannot build the state or run the case, or if it takes too long."""
        case = replace(case, globals=self._pinned | case.globals)
        traces = Trace(meter.most_for_a_run), Trace(meter.most_for_a_run)
        written = sum(len(tile.writes()) for tile in case.tiles.values())
        steps = A_CASE + A_TILE * len(case.tiles) + AN_ELEMENT * written
        try:
            old, new = (side.traced(case, trace) for side, trace in zip(self.sides, traces, strict=True))
        except (InputError, Unsupported, TooLong):
            return None
        finally:
            steps += sum(trace.steps for trace in traces)
            meter.spent += steps
        if self.stores_tiles_differently and not _plainly_alike(old.transition, new.transition):
            # Then each revision's readers go over each tile, before the run and after it.
            tiles = [old.transition.after[profile.TILES].get(number) for number in case.tiles]
            reading = 4 * AN_ELEMENT * sum(min(t["rows"] * t["columns"], MOST_ELEMENTS) for t in tiles)
            steps, meter.spent = steps + reading, meter.spent + reading
        return Trial(case, old, new, self.differences(old.transition, new.transition), steps)

    def differences(self, old: Transition, new: Transition) -> list[Difference]:
        """There are none unless both runs start from the same tiles. A changed allocator may prevent it."""
        if _plainly_alike(old, new):
            return []
        resets, befores = [side.reset for side in self.sides], [old.before, new.before]
        built = self._changes_to_tiles(resets, befores)
        stored = [each for each in built if STORAGE.match(each.path)]
        if len(stored) < len(built):
            return []
        if self.stores_tiles_differently and not any(self._as_read(resets, befores)):
            found = [each for each in differences(old, new) if not STORAGE.match(each.path)]
            return (
                found if old.error or new.error else [*found, *self._as_read(befores, [old.after, new.after])]
            )
        return [] if stored else differences(old, new)

    def _changes_to_tiles(self, starts: Sequence[State], ends: Sequence[State]) -> list[Difference]:
        """Where the revisions' tiles end up unlike, among the places that both have and either has set."""
        if not all(side.globals.type_of(profile.TILES) for side in self.sides):
            return []
        paths: Data = {}
        for side, start, end in zip(self.sides, starts, ends, strict=True):
            paths |= side.globals.changes(
                {profile.TILES: start[profile.TILES]}, {profile.TILES: end[profile.TILES]}, runs=False
            )
        compared = (
            Difference(path, self.old.globals.read(ends[0], path), self.new.globals.read(ends[1], path))
            for path in paths
            if self.old.globals.has(path) and self.new.globals.has(path)
        )
        return [each for each in compared if each.old != each.new]

    def _as_read(self, starts: Sequence[State], ends: Sequence[State]) -> Iterator[Difference]:
        """The same for elements. The path of such a difference is the call that reads the element."""
        touched = {
            n
            for a, b in zip(starts, ends, strict=True)
            for n in a[profile.TILES].differences(b[profile.TILES])
        }
        for number in sorted(touched):
            ours, theirs = (elements(side, end, number) for side, end in zip(self.sides, ends, strict=True))
            for place in (place for place in ours.found if place in theirs.found):
                if (a := ours.found[place]) != (b := theirs.found[place]):
                    defined, value = (f"{name}({number}, {place[0]}, {place[1]})" for name in ours.readers)
                    yield (
                        Difference(defined, a is not None, b is not None)
                        if a is None or b is None
                        else Difference(value, hex(a), hex(b))
                    )

    def beyond_choice(self, trial: Trial, meter: Meter) -> bool:
        """Whether the revisions still part, whatever ARBITRARY gives in either. False if that is unknown."""
        if not trial.met_a_choice:
            return True

        def endings(side: Revision) -> tuple[list[Transition], bool]:
            runs, complete = every_run(lambda choices: side.traced(trial.case, Trace(most, choices)))
            meter.spent += sum(run.trace.steps + A_CASE for run in runs)
            distinct = {repr((t.outcome, t.result, t.printed, t.changes())): t for t, _ in reversed(runs)}
            return list(distinct.values()), complete

        most = meter.most_for_a_run
        try:
            (ours, all_ours), (theirs, all_theirs) = map(endings, self.sides)
        except (InputError, Unsupported, TooLong):
            return False
        return all_ours and all_theirs and all(self.differences(a, b) for a in ours for b in theirs)

    def belongs(self, case: Case) -> bool:
        """Whether either revision's records give a word to the case's instruction, and to no other."""
        if case.form != WORD:
            return True
        word, length = word_of(case)
        return any(each.name == case.op for side in self.sides for each in owners(side, word, length))


def word_of(case: Case) -> tuple[int, int]:
    word, length = case.args.values()
    return int(word, 16), length


def owners(side: Revision, word: int, length: int) -> Sequence[PtoOperation]:
    """Where one encoding is carved out of another, a word goes to the one with more fixed bits."""
    matching = [each for each in side.encodings.get(length, ()) if word & each.pattern[0] == each.pattern[1]]
    most = {
        area: max(each.pattern[0].bit_count() for each in matching if each.area is area)
        for area in {each.area for each in matching}
    }
    return [each for each in matching if each.pattern[0].bit_count() == most[each.area]]


def _blank(side: Revision, name: str) -> object:
    of = side.globals.type_of(name)
    assert of
    return types.base_value(of)


def _alike_where_shared(a: Value, b: Value) -> bool:
    if isinstance(a, dict) and a.keys() != b.keys():
        return all(_alike_where_shared(a[key], b[key]) for key in a.keys() & b.keys())
    return same_constants(a, b)


def _plainly_alike(old: Transition, new: Transition) -> bool:
    """A shortcut for nearly every trial. Where a type has changed it may be wrong, and so lose a case."""
    if (old.outcome, old.result, old.printed) != (new.outcome, new.result, new.printed):
        return False
    try:
        for t, name in ((each, name) for each in (old, new) for name in each.after):
            before, after = t.before[name], t.after[name]
            if after is not before:
                places = [(name, n) for n in before.differences(after)] if type(after) is Array else [(name,)]
                if not all(_alike_where_shared(at(old.after, p), at(new.after, p)) for p in places):
                    return False
    except (LookupError, ValueError, TypeError, AttributeError):
        return False
    return True
