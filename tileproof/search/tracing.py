"""Runs of a spec that count their statements, and tell how near they come to a search's goal."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from concrete.pto import profile
from concrete.pto.case import Case
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.executor import Executor
from symbolic.asl.index import ROUTINES
from symbolic.asl.machine import Code, Globals, Machine
from symbolic.asl.parser import Node
from symbolic.asl.reads import Read, Watched, path_of
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import WORD
from symbolic.asl.transitions import ConstantTransition, perform
from symbolic.pto.spec.operations import PtoOperation
from symbolic.pto.spec.records import Form
from symbolic.running.choices import Choices, Recorded
from symbolic.running.run import Run, Site
from symbolic.terms.dag import Bits, Value
from tileproof.cases.runner import SpecRunner
from tileproof.search.edits import Edits
from tileproof.search.guards import ALLOCATED, RandomCases

_MOST_LOADED = 8


class TooLong(Exception):
    """A run has used up its statements."""


class Meter:
    """Counts the steps of a search."""

    def __init__(self, most_for_a_run: int) -> None:
        self.spent, self.most_for_a_run = 0, most_for_a_run


class Step(NamedTuple):
    site: Site
    depth: int  # of calls
    locals: dict[str, Value]


class Trace(Run):
    """A run, and what it went through."""

    def __init__(self, most_steps: int, choices: Choices | None = None, keeps_steps: bool = False) -> None:
        super().__init__(choices=choices)
        self.keeps_steps, self.kept = keeps_steps, list[Step]()  # then it ends at the first edited statement
        self.steps, self.most_steps = 0, most_steps
        self.on_the_way: set[Site] = set()  # statements of the functions from which an edit can be reached
        self.edited: set[Site] = set()
        self.returned: list[str] = []  # the scalars that edited functions gave, as text: their types vary
        self.entered = False  # an edited function
        self.met_a_choice = False

    def choose(self, base: Value, lo: int = 0, hi: int = 0) -> Value:
        self.met_a_choice = True
        return super().choose(base, lo, hi)


class TracedRun(NamedTuple):
    transition: ConstantTransition
    trace: Trace


class TracedRunner(SpecRunner):
    def __init__(self, spec: Spec, edits: Edits, graph: CallGraph) -> None:
        super().__init__(spec)
        self.edits, self._graph = edits, graph
        self.leads_to_edits = graph.above(edits.functions)
        self.random = RandomCases(self)
        self.tiles = self.random.tiles
        self.hooks: dict[str, Hook] = dict.fromkeys(edits.functions, _noting_result)
        self._loaded: dict[tuple[object, ...], tuple[Case, Globals]] = {}

    @cached_property
    def executor(self) -> Executor:
        return Executor(self.operations.spec, self._observed)

    @cached_property
    def encodings(self) -> dict[int, list[PtoOperation]]:
        """By their length."""
        found: dict[int, list[PtoOperation]] = {}
        for each in self.operations:
            if isinstance(each.record, Form):
                found.setdefault(each.record.length_bits, []).append(each)
        return found

    @cached_property
    def _uncounted(self) -> set[str]:
        """The functions that the executor may skip because it remembers a result.

        What it remembers depends on all that the process ran before, and no count may. It remembers no
        function that uses a global, takes a record or an array, or leads to one that has a hook.
        """
        declared = [each for found in self.operations.original.declarations.values() for each in found]
        large = {e.name for e in declared if e.kind == "type" and not e.words.isdisjoint(("record", "array"))}
        return self._graph.below(
            each.name
            for each in declared
            if each.kind in ROUTINES
            and not self._graph.uses(each.name)
            and each.name not in self.leads_to_edits
            and large.isdisjoint(WORD.findall(each.header_text.partition("=>")[0]))
        )

    def _observed(self, site: Site, code: Code, statement: Node) -> Code:
        if site.function in self._uncounted:
            return code
        on_the_way = site.function in self.leads_to_edits
        edited = (site.file, site.line) in self.edits.statements(site.function)

        def observed(m: Machine) -> Any:
            if isinstance(trace := m.run, Trace):
                trace.steps += 1
                if trace.steps > trace.most_steps or (trace.keeps_steps and trace.edited):
                    raise TooLong
                if trace.keeps_steps:
                    trace.kept.append(Step(site, m.depth, dict(m.locals)))
                if on_the_way:
                    trace.on_the_way.add(site)
                    if edited:
                        trace.edited.add(site)
            return code(m)

        return observed

    def admitting(self, case: Case) -> Case:
        """Drops the globals that only the other revision has, which a case from a proof may set."""
        return replace(case, globals={path: d for path, d in case.globals.items() if self.globals.has(path)})

    def load(self, case: Case) -> Globals:
        return super().load(self.admitting(case))

    def with_tiles(self, case: Case) -> Globals:
        """Cases that are varied from one another mostly share their tiles, which are built once."""
        key = repr(self.before_tiles(case)), *((number, id(tile)) for number, tile in case.tiles.items())
        if key not in self._loaded:
            if len(self._loaded) == _MOST_LOADED:
                del self._loaded[next(iter(self._loaded))]
            self._loaded[key] = case, super().with_tiles(case)  # kept, so that no other tile gets their ids
        return self._loaded[key][1]

    def owners(self, word: int, length: int) -> list[PtoOperation]:
        """The encodings that a word fits. If one is carved out of another, it wins by its fixed bits."""
        matching = [
            each for each in self.encodings.get(length, ()) if word & each.pattern[0] == each.pattern[1]
        ]
        most = {
            each.area: each.pattern[0].bit_count()
            for each in sorted(matching, key=lambda e: e.pattern[0].bit_count())
        }
        return [each for each in matching if each.pattern[0].bit_count() == most[each.area]]

    def encoding(self, case: Case) -> PtoOperation | None:
        """That of the case's instruction which its word has, if any."""
        return next((each for each in self.owners(*word_of(case)) if each.name == case.op), None)

    def traced(self, case: Case, trace: Trace, before: Globals | None = None) -> TracedRun:
        """As `run`, which it gives the same transition as."""
        operation = self.operation(case)
        args, before = self.arguments(operation, case), self.load(case) if before is None else before
        return TracedRun(perform(self.executor, operation, args, before, trace, self.hooks), trace)

    def free_reads(self, case: Case, most_steps: int) -> list[str]:
        """The paths that a case reads and that a search may set, in the order of their first use."""
        state, log = self.load(case), list[Read]()
        with suppress(TooLong):
            self.traced(case, Trace(most_steps, Recorded(case.choices)), Watched(state.initial, state, log))
        paths = (path_of(read) for read in dict.fromkeys(log) if read[0] != profile.TILES)
        return [path for path in paths if not ALLOCATED.match(path) and self.globals.has(path)]


def _noting_result(frame: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]) -> Value:
    if not isinstance(trace := frame.run, Trace):
        return proceed(args)
    trace.entered = True
    result = proceed(args)
    trace.returned.append(repr(result) if isinstance(result, int | Bits) else "")
    return result


def word_of(case: Case) -> tuple[int, int]:
    """The instruction word of a case that has one, and its length."""
    word, length = case.args.values()
    return int(word, 16), length


def with_word(case: Case, word: int, length: int) -> Case:
    return replace(case, args=dict(zip(case.args, (hex(word), length), strict=True)))
