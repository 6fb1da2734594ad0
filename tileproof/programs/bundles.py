"""The search for the bundles of a tile op: those that produce its sources, and then its own.

It changes one choice of a plan at a time, and goes on from the plan whose commit passes most statements.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from functools import cached_property
from itertools import product, zip_longest
from typing import Any, NamedTuple

from concrete.pto import profile
from symbolic import effort
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.pto.spec.operations import PtoOperation
from symbolic.pto.spec.records import Area, TileRecord
from symbolic.running.run import Site
from tileproof.programs import words
from tileproof.programs.completion import completes, opened_by
from tileproof.programs.running import Program, Stepper, Word


class Source(NamedTuple):
    data_type: int | None = None  # by default that of the bundle which takes it
    layout: int | None = None
    is_mask: bool = False


class Plan(NamedTuple):
    """Types, layouts and sizes are the codes that the commands take."""

    op: str
    data_type: int
    shape: tuple[int, ...]  # of every source: columns, rows
    dimensions: tuple[int, ...]
    sources: tuple[Source, ...] = ()
    start: int = 0  # among the forms that open the op
    size: int = 1
    hand: int = 0  # the group of tiles from which a destination is taken
    attributes: tuple[int, int] | None = None  # a second type, and a layout
    options: tuple[str, ...] = ()  # more header commands, with their least fields


class BundleSearch:
    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._operations = stepper, stepper.runner.operations
        self._passed: set[Site] = set()
        self._starts: dict[str, list[PtoOperation]] = {}

    def starts(self, op: str) -> list[PtoOperation]:
        """The forms that open a bundle of this op."""
        if op not in self._starts:
            commands = (each for each in self._operations if each.area is Area.BLOCK)
            typed = (each for each in commands if profile.TYPE_FIELD in each.decode(0))
            first = profile.TYPE_CODES[0]
            self._starts[op] = [f for f in typed if op in opened_by(self._stepper, self.start(f, op, first))]
        return self._starts[op]

    def program(self, op: str, data_type: int, shape: tuple[int, int] = (1, 1)) -> Program | None:
        """The search begins with this type and this shape, and keeps them if it can."""
        if not self.starts(op):
            return None
        first = Plan(op, data_type, shape, shape, (Source(),) * self._operands(op, "source"))
        # Each entry is a plan's progress, negated, and what is left of its neighbours. Newer ones lose ties.
        leads, seen = [(0, 0, iter([first]))], set[Plan]()
        while leads and len(seen) < effort.PLANS_FOR_A_BUNDLE:
            if (plan := next((each for each in leads[0][2] if each not in seen), None)) is None:
                heapq.heappop(leads)
                continue
            seen.add(plan)
            if program := self._words((), plan):
                progress, faults = self._progress(program)
                if not faults and completes(self._stepper, op, program):
                    return program
                heapq.heappush(leads, (-progress, len(seen), self._neighbours(plan)))
        return None

    def stores(self, tile: int, data_type: int, dimensions: tuple[int, ...]) -> Iterator[Program]:
        """Bundles that may store a tile: as it is, and then from each layout."""
        for layout in (None, *range(1, profile.NO_TYPE + 1)) if self.starts(profile.STORER) else ():
            attributes = (profile.NO_TYPE, layout) if layout else None
            plan = Plan(
                profile.STORER, data_type, (), dimensions[: 2 if layout else 3], attributes=attributes
            )
            header = (words.assembled(self._operations, *each) for each in self._commands(plan, [tile]))
            yield (self.start(self.starts(plan.op)[0], plan.op, data_type), *sum(header, ()))

    def _neighbours(self, plan: Plan) -> Iterator[Plan]:
        (columns, rows), sources, types = plan.shape, plan.sources, profile.TYPE_CODES
        kinds = [
            Source(is_mask=True),
            *(Source(*each) for each in product((None, *types), profile.LAYOUTS_TRIED)),
        ]
        choices: dict[str, list[Any]] = {
            "options": [
                tuple(n for n in profile.OPTIONS if (n in plan.options) != (n == o)) for o in profile.OPTIONS
            ],
            "dimensions": [(), (columns,), plan.shape, (2 * columns, rows, 2 * columns)],
            "data_type": list(types),
            "attributes": [None, *((each, 0) for each in types)],
            "size": list(profile.SIZE_CODES),
            "hand": [0, 1],
            "start": list(range(len(self.starts(plan.op)))),
            "sources": [
                *(sources[:count] for count in range(len(sources))),
                *((*sources[:n], kind, *sources[n + 1 :]) for kind in kinds for n in range(len(sources))),
                *((kind,) * len(sources) for kind in kinds),
            ],
        }
        yield from (plan._replace(**{name: value}) for name, values in choices.items() for value in values)
        yield plan._replace(shape=(1, 1), dimensions=(1, 1))

    def _words(self, program: Program, plan: Plan) -> Program | None:
        """`program`, the bundles of the plan's sources, and its own. None if a source cannot be produced."""
        tiles = []
        for source in plan.sources:
            before, longer = self._stepper.run(program), self._words(program, self._producer(plan, source))
            if not longer or not self._stepper.is_clean(longer):
                return None
            after, program = self._stepper.run(longer), longer
            assert before is not None and after is not None
            tiles += [*before[profile.TILES].differences(after[profile.TILES])][-1:]
        if not (starts := self.starts(plan.op)):
            return None
        header = (words.assembled(self._operations, *each) for each in self._commands(plan, tiles))
        return (*program, self.start(starts[plan.start], plan.op, plan.data_type), *sum(header, ()))

    def _producer(self, user: Plan, source: Source) -> Plan:
        data_type = user.data_type if source.data_type is None else source.data_type
        load = Plan(profile.LOADER, data_type, user.shape, user.shape)
        if source.is_mask:
            return load._replace(op=profile.MASKER, data_type=profile.TYPE_CODES[0], sources=(Source(),))
        return load._replace(attributes=None if source.layout is None else (profile.NO_TYPE, source.layout))

    def _commands(self, plan: Plan, tiles: list[int]) -> Iterator[tuple[str, dict[str, int]]]:
        def given(hint: tuple[str, ...], *values: int | None) -> tuple[str, dict[str, int]]:
            return hint[0], {k: v for k, v in zip(hint[1:], values, strict=False) if v is not None}

        yield from [given(profile.SET_ATTRIBUTES, *plan.attributes)] if plan.attributes else []
        yield from ((name, {}) for name in plan.options)
        yield from (given(profile.SET_DIMENSION, *each) for each in enumerate(plan.dimensions))
        # A binding takes two sources. The first destination goes with the last of them, and any other alone.
        pairs = list(zip_longest(tiles[::2], tiles[1::2]))
        sizes = [None] * (len(pairs) - 1) + [plan.size] * self._operands(plan.op, "destination")
        bindings = list(zip_longest(pairs, sizes))
        for n, (pair, size) in enumerate(bindings, 1):
            destination = (size, plan.hand) if size else (None, None)
            yield given(
                profile.BIND_TILES, profile.ALL_PES, int(n == len(bindings)), *destination, *pair or ()
            )
        yield profile.COMMIT, {}

    def _record(self, op: str) -> TileRecord | None:
        record = self._operations.by_name[op][0].record if op in self._operations.by_name else None
        return record if isinstance(record, TileRecord) else None

    def _operands(self, op: str, kind: str) -> int:
        return sum(each.field.startswith(kind) for each in getattr(self._record(op), "operands", ()))

    def start(self, form: PtoOperation, op: str, data_type: int) -> Word:
        selectors = {field: getattr(self._record(op), key, 0) for field, key in profile.SELECTORS.items()}
        return words.encoded(form, {profile.TYPE_FIELD: data_type} | selectors)

    def _progress(self, program: Program) -> tuple[int, bool]:
        """How many statements the commit passes, and whether anything goes wrong."""
        self._passed.clear()
        if not self._stepper.is_clean(program[:-1]) or (before := self._stepper.run(program[:-1])) is None:
            return 0, True
        after = self._stepper.step(before, program[-1], executor=self._observing)
        return len(self._passed), after is None or bool(self._stepper.fault(after))

    @cached_property
    def _observing(self) -> Executor:
        """It counts only in functions that use the state. The executor may skip any other, if it remembers
        the result, and then the count would depend on what had been run before."""
        graph = CallGraph(self._operations.spec)

        def observed(site: Site, code: Code, _: Node) -> Code:
            def counted(m: Machine) -> Any:
                self._passed.add(site)
                return code(m)

            is_counted = site.function in graph.mentions and graph.uses(site.function) & graph.variables
            return counted if is_counted else code

        return Executor(self._operations.spec, observed)
