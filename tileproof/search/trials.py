"""One case on both revisions, and whether it shows a change. Whatever is called a witness passes here."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product, starmap

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from symbolic.asl import types
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.operation import COMPLETED, FAULTED, REFUSED
from symbolic.asl.paths import Data, flattened
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import ConstantTransition, Difference, differences
from symbolic.asl.typed_values import to_datum
from symbolic.effort import A_CASE, A_TILE, AN_ELEMENT
from symbolic.kernel.changes import Change
from symbolic.pto.spec.operations import DISPATCHED, WORD, PtoOperation
from symbolic.running.choices import Recorded
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported, Value
from symbolic.terms.values import Array, Path, at, same_constants
from tileproof.cases.runner import STORAGE
from tileproof.search.choices import every_run
from tileproof.search.edits import Edits
from tileproof.search.tiles import MOST_ELEMENTS
from tileproof.search.tracing import Meter, TooLong, Trace, TracedRun, TracedRunner

State = Mapping[str, Value]


@dataclass(frozen=True)
class Trial:
    case: Case
    old: TracedRun
    new: TracedRun
    differences: list[Difference]
    steps: int
    changes: Sequence[Change]
    """The kinds of change that it shows, the most telling first."""
    only_in: str | None = None
    """If ARBITRARY could hide the difference: the revision whose result the other cannot give."""
    follows: Sequence[bool] = ()
    """Then, for each result of the new revision, whether the old gives it with its plainest choices."""

    @property
    def completes(self) -> bool:
        return self.old.transition.outcome == COMPLETED

    @property
    def met_a_choice(self) -> bool:
        return self.old.trace.met_a_choice or self.new.trace.met_a_choice


class TracedPair:
    def __init__(self, old: Spec, new: Spec, suspects: Collection[str]) -> None:
        self.graph, self.suspects = CallGraph(old, new), suspects
        self.old = TracedRunner(old, Edits(old, new, suspects), self.graph)
        self.new = TracedRunner(new, Edits(new, old, suspects), self.graph)
        self.sides = self.old, self.new

    @cached_property
    def stores_tiles_differently(self) -> bool:
        """Then tiles are compared by what each revision's own readers return, and not bit by bit."""
        readers = self.graph.below(profile.READERS)
        labelled = {each.name for side in self.sides for each in side.operations.original.labels.values()}
        return profile.TILES in self.graph.variables and not (readers - labelled).isdisjoint(self.suspects)

    @cached_property
    def _pinned(self) -> Data:
        """What the two resets set differently. Cases set it alike, or a new reset would pass for a change."""
        pinned: Data = {}
        # A global starts with the first label of its type, so it is reset differently if labels have moved.
        unsure = self.graph.above(self.suspects) if self._renumbers_labels else self.suspects
        for name in sorted({*self.old.reset, *self.new.reset} | self.graph.variables.intersection(unsure)):
            if name.endswith("Tiles") or not all(side.globals.type_of(name) for side in self.sides):
                continue
            blank = [{name: _blank(side, name)} for side in self.sides]
            old, new = (
                side.globals.changes(start, {name: side.reset[name]}, runs=False)
                for side, start in zip(self.sides, blank, strict=True)
            )
            if self._renumbers_labels and (of := self.old.globals.type_of(name)):
                whole = flattened({name: to_datum(self.old.reset[name], of)})
                old |= {path: datum for path, datum in whole.items() if ".." not in path}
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

    def portable(self, side: TracedRunner, case: Case) -> Case:
        """A case of one revision as both read it."""
        dispatched = all(each.operations.indirect(case.op) for each in self.sides)
        case = side.portable(case, dispatched) if case.form not in (WORD, DISPATCHED) else case
        data = {path: d for path, d in flattened(case.globals).items() if self.fits(path, d)}
        return Case(case.id, case.op, case.args, case.tiles, data, case.choices, form=case.form)

    def free_reads(self, case: Case, most_steps: int) -> list[str]:
        """What either revision reads, of the places that both have."""
        paths = dict.fromkeys(path for side in self.sides for path in side.free_reads(case, most_steps))
        return [path for path in paths if all(side.globals.has(path) for side in self.sides)]

    def trial(self, case: Case, meter: Meter) -> Trial | None:
        """None if a revision cannot build the state or run the case, or if it takes too long."""
        case = replace(case, globals=self._pinned | case.globals)
        traces = [Trace(meter.most_for_a_run, Recorded(case.choices)) for _ in self.sides]
        written = sum(len(tile.writes()) for tile in case.tiles.values())
        steps = A_CASE + A_TILE * len(case.tiles) + AN_ELEMENT * written
        try:
            old, new = (side.traced(case, trace) for side, trace in zip(self.sides, traces, strict=True))
        except (InputError, Unsupported, TooLong):
            return None
        finally:
            steps += sum(trace.steps for trace in traces)
            meter.spent += steps
        if self.stores_tiles_differently and not self._plainly_alike(old.transition, new.transition):
            # Then each revision's readers go over each tile, before the run and after it.
            tiles = [old.transition.after[profile.TILES].get(number) for number in case.tiles]
            reading = 4 * AN_ELEMENT * sum(min(t["rows"] * t["columns"], MOST_ELEMENTS) for t in tiles)
            steps, meter.spent = steps + reading, meter.spent + reading
        found = self.differences(old.transition, new.transition)
        return Trial(
            case, old, new, found, steps, self._changes(old.transition, new.transition) if found else ()
        )

    def _changes(self, old: ConstantTransition, new: ConstantTransition) -> list[Change]:
        # A word that takes another fault in place of being illegal has not been accepted.
        accepted = (COMPLETED,) if _is_encoded(old) else (COMPLETED, FAULTED)
        kinds = [Change.REMOVED] if old.error else [Change.INTRODUCED] if new.error else []
        for refusing, other, kind in ((old, new, Change.WIDENED), (new, old, Change.NARROWED)):
            if refusing.outcome == REFUSED and (other.outcome in accepted or _trips_in_its_body(other)):
                kinds.append(kind)
        return kinds or [Change.RESULT if old.outcome == new.outcome == COMPLETED else Change.FAULT]

    @cached_property
    def _renumbers_labels(self) -> bool:
        old, new = (side.operations.original.labels for side in self.sides)
        return any(
            old[name].labels.index(name) != new[name].labels.index(name) for name in old.keys() & new.keys()
        )

    def _plainly_alike(self, old: ConstantTransition, new: ConstantTransition) -> bool:
        """A shortcut for nearly every trial. It compares labels by their positions."""
        return not self._renumbers_labels and _same_values(old, new)

    def differences(self, old: ConstantTransition, new: ConstantTransition) -> list[Difference]:
        """There are none unless both runs start from the same tiles. A changed allocator may prevent it."""
        if self._plainly_alike(old, new):
            return []
        found = differences(old, new, one_sided=not _is_encoded(old))
        resets, befores = [side.reset for side in self.sides], [old.before, new.before]
        built = self._changes_to_tiles(resets, befores)
        stored = [each for each in built if STORAGE.match(each.path)]
        if len(stored) < len(built):
            return []
        if self.stores_tiles_differently and not any(self._as_read(resets, befores)):
            found = [each for each in found if not STORAGE.match(each.path)]
            return (
                found if old.error or new.error else [*found, *self._as_read(befores, [old.after, new.after])]
            )
        return [] if stored else found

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
            old, new = (end[profile.TILES].get(number) for end in ends)
            rows, columns = (min(old[name], new[name]) for name in ("rows", "columns"))
            mask = self.old.is_predicate(ends[0], number)
            for place in (divmod(n, columns) for n in range(min(rows * columns, MOST_ELEMENTS))):
                a, b = (side.element(end, number, *place) for side, end in zip(self.sides, ends, strict=True))
                if a != b and (a is None or b is None):
                    yield Difference(
                        f"{profile.TESTER[mask]}{(number, *place)}", a is not None, b is not None
                    )
                elif a != b:
                    yield Difference(f"{profile.READER[mask]}{(number, *place)}", hex(a or 0), hex(b or 0))

    def beyond_choice(self, trial: Trial, meter: Meter) -> Trial | None:
        """The trial, under choices with which one revision ends as the other never can, if there are any."""
        if not trial.met_a_choice:
            return trial
        try:
            (olds, all_old), (news, all_new) = (self._endings(side, trial.case, meter) for side in self.sides)
        except (InputError, Unsupported, TooLong):
            return None
        if all_old and all_new and all(self.differences(a, b) for a in olds.values() for b in news.values()):
            return trial
        follows = [not self.differences(olds[frozenset()], each) for each in news.values()]
        for side, own, is_complete in (("new", news, all_old), ("old", olds, all_new)):
            for found in (
                self.trial(replace(trial.case, choices=each), meter) for each in own if is_complete
            ):
                ours, theirs = ([found.old.transition], [found.new.transition]) if found else ([], [])
                pairs = product(olds.values(), theirs) if side == "new" else product(ours, news.values())
                if found and found.changes and all(starmap(self.differences, pairs)):
                    return replace(found, only_in=side, follows=follows)
        return None

    def _endings(
        self, side: TracedRunner, case: Case, meter: Meter
    ) -> tuple[dict[frozenset[tuple[int, ...]], ConstantTransition], bool]:
        """Each way in which a revision can end, by the plainest choices for it, and whether that is all."""
        runs, complete = every_run(
            lambda choices: (choices, side.traced(case, Trace(meter.most_for_a_run, choices)))
        )
        meter.spent += sum(run.trace.steps + A_CASE for _, run in runs)
        distinct, found = set[str](), dict[frozenset[tuple[int, ...]], ConstantTransition]()
        for choices, (t, _) in runs:
            if (ending := repr((t.outcome, t.result, t.printed, t.changes()))) not in distinct:
                distinct.add(ending)
                # A case cannot tell two choices at one place apart, so such an ending gets a spare name.
                name = frozenset(choices.true_at)
                found[name | {(-1, len(found))} if name in found else name] = t
        return found, complete

    def belongs(self, case: Case) -> bool:
        """Whether either revision's records give a word to the case's instruction, and to no other."""
        return case.form != WORD or any(side.encoding(case) for side in self.sides)


def _is_encoded(t: ConstantTransition) -> bool:
    return isinstance(t.operation, PtoOperation) and t.operation.form == WORD


def _trips_in_its_body(t: ConstantTransition) -> bool:
    if not t.error or t.operation.guard == "TRUE":
        return False
    with suppress(SpecError):
        return bool(t.executor.call(Run(), t.before, t.operation.guard_function, t.args)[0])
    return False


def _blank(side: TracedRunner, name: str) -> object:
    of = side.globals.type_of(name)
    assert of
    return types.base_value(of)


def _alike(a: Value, b: Value, may_lack: Callable[[str], bool]) -> bool:
    """`may_lack` says which fields need not be in both."""
    if isinstance(a, dict) and a.keys() != b.keys():
        shared = (_alike(a[key], b[key], may_lack) for key in a.keys() & b.keys())
        return all(map(may_lack, a.keys() ^ b.keys())) and all(shared)
    return same_constants(a, b)


def _ends_alike(old: ConstantTransition, new: ConstantTransition, place: Path) -> bool:
    """A field that only one revision has counts only if a tile op changes it."""

    def is_idle(field: str) -> bool:
        t = old if field in at(old.after, place) else new
        return same_constants(at(t.before, (*place, field)), at(t.after, (*place, field)))

    return _alike(
        at(old.after, place), at(new.after, place), lambda field: _is_encoded(old) or is_idle(field)
    )


def _same_values(old: ConstantTransition, new: ConstantTransition) -> bool:
    if (old.outcome, old.result, old.printed) != (new.outcome, new.result, new.printed):
        return False
    try:
        for t, name in ((each, name) for each in (old, new) for name in each.after):
            before, after = t.before[name], t.after[name]
            if after is not before:
                places = [(name, n) for n in before.differences(after)] if type(after) is Array else [(name,)]
                if not all(_ends_alike(old, new, place) for place in places):
                    return False
    except (LookupError, ValueError, TypeError, AttributeError):
        return False
    return True
