"""States out of the spec's own ASL tests. Random cases rarely build a whole bundle, and those tests do."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl import types
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Data
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.tokens import WORD as IDENTIFIER
from symbolic.asl.transitions import parameter_types
from symbolic.asl.typed_values import to_datum
from symbolic.pto.spec.operations import DISPATCHERS, WORD, PtoOperation
from symbolic.pto.spec.records import Area, TileRecord
from symbolic.running.run import SpecError
from symbolic.terms import values
from symbolic.terms.dag import Unsupported, Value
from tileproof.search.tracing import TooLong, Trace, TracedRunner
from tileproof.search.trials import TracedPair

_FILE = "<test>"
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")


class _Call(NamedTuple):
    function: str
    args: Sequence[Value]
    types: Sequence[types.Type]
    before: Mapping[str, Value]
    edited: frozenset[object]
    way: frozenset[object]
    inner: _Call | None  # the first call of a tile op's handler on the way


class TileCall(NamedTuple):
    op: str
    args: dict[str, Value]


@dataclass(eq=False)
class Snapshot:
    """The state before a call that a test makes, and the instruction, if the call is one."""

    area: Area
    op: str | None
    reaches_edit: bool
    runs: TileCall | None
    """The tile op of the bundle that the call commits."""
    case: Callable[[], Case | None]
    """None if the allocators cannot build its tiles. Without an `op`, only the state is of use."""


class Tests:
    """Which tests to run, and their snapshots. All is a function of the specs, whoever asks first."""

    def __init__(self, pair: TracedPair, side: TracedRunner, texts: Callable[[], Mapping[str, str]]) -> None:
        """The tests are run on `side`, the revision that they were written for."""
        self._pair, self._load = pair, texts
        self._side, self._other = side, pair.new if side is pair.old else pair.old
        self.snapshots = cache(self._snapshots)
        self._words = cache(lambda name: frozenset(IDENTIFIER.findall(self._texts[name].partition("\n")[2])))

    @cached_property
    def _texts(self) -> Mapping[str, str]:
        return self._load()

    # Choosing tests.

    @cached_property
    def _parts(self) -> dict[str, set[str]]:
        return {name: set(re.findall(r"[a-z0-9]+", name.lower())) for name in sorted(self._texts)}

    @cached_property
    def _nearness(self) -> dict[str, float]:
        """How much a test's name has in common with the edits. A rare word counts for more."""
        edits = [side.edits for side in self._pair.sides]
        words = {part.lower() for each in edits for word in each.words for part in _PART.findall(word)}
        units = {file.removesuffix(".asl") for each in edits for file in each.files}
        words |= {part for unit in units for part in re.findall("[a-z0-9]+", unit.rpartition("/")[2].lower())}
        count = Counter(part for parts in self._parts.values() for part in parts)
        return {
            name: math.fsum(math.log(len(self._parts) / count[part]) for part in parts & words)
            + 4 * any(f"{unit}/" in name for unit in units)
            for name, parts in self._parts.items()
        }

    def about(self, instructions: Iterable[str], area: Area) -> Iterator[str]:
        """The tests that are named after one of some instructions and run something of an area."""
        return self._best(filter(named_after(instructions), self._parts), area)

    def nearest(self, area: Area) -> Iterator[str]:
        """The tests that run something of an area, by how near to an edit they seem."""
        return self._best(self._parts, area)

    def common(self, area: Area, tests: int) -> list[Snapshot]:
        """From the tests that seem nearest to an edit: the states that reach one, or else go furthest."""
        reaching, others = [], []
        for name in islice(self.nearest(area), tests):
            found = [each for each in self.snapshots(name) if each.area is area]
            reaching += [each for each in found if each.reaches_edit][:2]
            others += found[:1]
            if len(reaching) * effort.TESTS_FOR_A_STATE >= tests:
                break
        return reaching or others[: tests // effort.TESTS_FOR_A_STATE]

    def _best(self, names: Iterable[str], area: Area) -> Iterator[str]:
        wanted = self._entries[area]
        ranked = sorted(names, key=lambda name: (area not in self._parts[name], -self._nearness[name]))
        return (name for name in ranked if not wanted.isdisjoint(self._words(name)))

    @cached_property
    def _handlers(self) -> dict[str, list[PtoOperation]]:
        found: dict[str, list[PtoOperation]] = {}
        for each in self._side.operations:
            if each.area is Area.TILE:
                name = each.record.semantic_handler if isinstance(each.record, TileRecord) else each.name
                for function in (name, profile.LEGAL + name):
                    found.setdefault(function, []).append(each)
        return found

    @cached_property
    def _steps_of_commands(self) -> set[str]:
        """Tests often call a part of a command directly. The state there is one that a command may meet."""
        graph, side = self._pair.graph, self._side
        own = graph.below([DISPATCHERS[Area.BLOCK]]) - graph.below(self._handlers)
        # Some wrappers of those parts are there for tests alone.
        own |= {
            caller
            for name in own - graph.variables
            if graph.writes(name)
            for caller in graph.mentioned_by[name]
        }
        own -= {profile.RESET, *DISPATCHERS.values()}
        declared = side.operations.original.declarations
        return {
            name
            for name in own & declared.keys()
            if graph.uses(name) and declared[name][0].kind == "func"
            if name in side.leads_to_edits or re.search(r"=>\s*boolean", declared[name][0].header_text)
        }

    @cached_property
    def _entries(self) -> dict[Area, set[str]]:
        """The names that a test must mention to be worth running for an area."""
        graph = self._pair.graph
        return {
            Area.TILE: graph.above(self._handlers) - {DISPATCHERS[Area.BLOCK], DISPATCHERS[Area.SCALAR]},
            Area.SCALAR: graph.above([DISPATCHERS[Area.SCALAR]]),
            Area.BLOCK: self._steps_of_commands | {DISPATCHERS[Area.BLOCK]},
        }

    # Running one.

    def _calls(self, side: TracedRunner, name: str) -> list[_Call]:
        """Up to where the test ends, fails or has run for too long."""
        calls: list[_Call] = []
        trace = Trace(effort.STEPS_OF_A_TEST)

        def noted(frame: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]) -> Value:
            function, before = frame.signature.name, frame.globals
            whole = function in DISPATCHERS.values() or (
                function in self._handlers and profile.LEGAL not in function
            )
            if not whole and frame.caller.file != _FILE:
                return proceed(args)
            outer, mark = (trace.edited, trace.on_the_way), len(calls)
            trace.edited, trace.on_the_way = set(), set()
            try:
                return proceed(args)
            finally:
                seen = frozenset(trace.edited), frozenset(trace.on_the_way)
                inner = next((each for each in calls[mark:] if each.function in self._handlers), None)
                calls.append(_Call(function, args, frame.signature.parameter_types, before, *seen, inner))
                trace.edited |= outer[0]
                trace.on_the_way |= outer[1]
                if len(calls) > effort.CALLS_OF_A_TEST:
                    raise TooLong

        def reset(frame: Frame, *_: object) -> None:
            frame.globals = side.reset

        watched = [*self._handlers, *(self._steps_of_commands & self._words(name))]
        watched += [DISPATCHERS[Area.SCALAR], DISPATCHERS[Area.BLOCK]]
        hooks: dict[str, Hook] = side.hooks | dict.fromkeys(watched, noted) | {profile.RESET: reset}
        with suppress(InputError, Unsupported, SpecError, TooLong):
            side.executor.with_test(_FILE, self._texts[name]).call(trace, side.reset, "main", hooks=hooks)
        return calls

    def _snapshots(self, name: str) -> list[Snapshot]:
        """Those that reach an edit come first. Of calls that go the same way, the last one is kept."""
        distinct = {}
        for call in self._calls(self._side, name):
            for area, operation, args in self._readings(call):
                distinct[
                    area, operation.name if operation else None, call.function, call.way, bool(call.inner)
                ] = (
                    call,
                    operation,
                    args,
                )
        in_other = cache(lambda: [self._shared(self._other, c) for c in self._calls(self._other, name)])
        kept, count = [], Counter[object]()
        for (area, op, *_), (call, operation, args) in sorted(
            distinct.items(),
            key=lambda item: (not item[1][0].edited, not item[1][0].inner, -len(item[1][0].way)),
        ):
            count[area, op] += 1
            if count[area, op] <= effort.STATES_OF_A_TEST:
                case = cache(partial(self._case, call, operation, args, in_other))
                kept.append(Snapshot(area, op, bool(call.edited), self._tile_call(call.inner), case))
        return kept

    def _readings(self, call: _Call) -> Iterator[tuple[Area, PtoOperation | None, Sequence[Value]]]:
        """Each instruction that a call may stand for, with its arguments."""
        side = self._side
        for area in (Area.SCALAR, Area.BLOCK):
            if call.function == DISPATCHERS[area]:
                found = (each for each in side.owners(call.args[0].value, call.args[1]) if each.area is area)
                yield from ((area, side.operations.indirect(each.name), call.args) for each in found)
                return
        if call.function not in self._handlers:
            yield Area.BLOCK, None, ()
        for each in self._handlers.get(call.function, ()):
            formals = parameter_types(side.executor, each)
            given = dict(zip(formals, call.args, strict=False))
            if isinstance(each.record, TileRecord):
                passed = list(zip(each.record.arguments, call.args, call.types, strict=False))
                if any(
                    a.constant in side.executor.spec.labels and to_datum(v, of) != a.constant
                    for a, v, of in passed
                ):
                    continue
                given = {argument.operand: value for argument, value, _ in passed if argument.operand}
            yield Area.TILE, each, [given.get(name, types.base_value(of)) for name, of in formals.items()]

    def _tile_call(self, call: _Call | None) -> TileCall | None:
        for _, operation, args in self._readings(call) if call else ():
            assert operation
            fields = [each.variable for each in operation.parameters]
            return TileCall(operation.name, dict(zip(fields, args, strict=True)))
        return None

    def _shared(self, side: TracedRunner, call: _Call) -> Data:
        if not side.globals.type_of(profile.SHARED_TILES):
            return {}
        return side.globals.changes(
            {profile.SHARED_TILES: side.reset[profile.SHARED_TILES]},
            {profile.SHARED_TILES: call.before[profile.SHARED_TILES]},
        )

    def _case(
        self,
        call: _Call,
        operation: PtoOperation | None,
        args: Sequence[Value],
        in_other: Callable[[], list[Data]],
    ) -> Case | None:
        side, state = self._side, call.before
        # A case has no way to allocate a shared tile. It may copy one if the test builds it alike in both.
        if (shared := self._shared(side, call)) and shared not in in_other():
            return None
        built, rest = {}, dict(state)
        if side.globals.type_of(profile.TILES):
            rest[profile.TILES] = side.reset[profile.TILES]
            for number in state[profile.TILES].differences(side.reset[profile.TILES]):
                tile = state[profile.TILES].get(number)
                if tile["allocated"] and not values.same_constants(
                    tile, side.reset[profile.TILES].get(number)
                ):
                    if (rebuilt := side.tiles.rebuilt(state, number)) is None:
                        return None
                    built[number] = rebuilt
        data = side.globals.changes(side.reset, Globals(side.reset.initial, rest), runs=False)
        if len(data) > effort.PATHS_OF_A_STATE or not all(
            self._pair.fits(*entry) for entry in shared.items()
        ):
            return None
        data = {path: datum for path, datum in data.items() if self._pair.fits(path, datum)}
        if operation is None:
            return Case("", "", {}, built, form=WORD, globals=data)
        try:
            return self._pair.portable(side, replace(side.case_of(operation, args, data), tiles=built))
        except (InputError, Unsupported):
            return None


def named_after(instructions: Iterable[str]) -> Callable[[str], bool]:
    """Whether a test's path or text has one of these names, in any case and with any punctuation."""
    spelt = "|".join(re.sub("[^a-z0-9]+", "[-._ ]", name.lower()) for name in instructions) or "(?!)"
    wanted = re.compile(f"(?<![a-z0-9])({spelt})(?![a-z0-9])")
    return lambda text: bool(wanted.search(text.lower()))


def changed_tests(
    ours: Callable[[], Mapping[str, str]], theirs: Callable[[], Mapping[str, str]]
) -> dict[str, str]:
    """Those that the other revision has rewritten or lacks. A commit's tests say best what it changes."""
    kept = set(theirs().values())
    return {name: text for name, text in ours().items() if text not in kept} if kept else {}
