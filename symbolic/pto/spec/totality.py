"""Whether a scalar instruction or a command can trip a check: for every word that decodes to it, from every
state that keeps to some invariants.

The claim is written as an ASL function around the dispatcher, so a proof and a replay run the same text.
The spec's own decoder splits that function's calls among the instructions, which leaves no word out.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

from concrete.errors import InputError
from concrete.pto.profile import RESET
from symbolic.asl import types
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.executor import Executor
from symbolic.asl.graphs import closure
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import WORD
from symbolic.effort import DECODER_STEPS
from symbolic.equivalence.comparison import Comparison
from symbolic.equivalence.replay import Budget, Ending, Inputs, replay
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.proof import Bound, Proof, weakened
from symbolic.kernel.runs.abstract_run import AlignedState, Call
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.cases import NO_INSTRUCTION, selection
from symbolic.kernel.safety import Safety, by_one_run, in_every_case
from symbolic.pto.spec.entries import Dispatcher
from symbolic.pto.spec.operations import DISPATCHERS, Operations
from symbolic.pto.spec.records import Area, TileRecord, foreign_instructions
from symbolic.running.run import Run, Site, SpecError
from symbolic.safety.proof import Failing, Unproved, Unsafe, by_parts, safety_of
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Value

FILE = "<totality>"
AREAS = Area.SCALAR, Area.BLOCK
FROM_RESET = "TotalReset"
_MOST_INDICES = 256


@dataclass(frozen=True)
class Invariant:
    """What every state of a program keeps to. It is assumed before each instruction, and proved after it."""

    id: str
    holds: str
    """An ASL expression of the globals. With `[[*]]` in it, it holds at each index of that array."""

    def fits(self, spec: Spec) -> bool:
        return _declares_globals(spec, self.holds)


@dataclass(frozen=True)
class FormDefect:
    """A known defect of some scalar instructions or commands."""

    id: str
    summary: str
    ops: tuple[str, ...]
    condition: str  # an ASL expression of the globals and the dispatcher's arguments

    def fits(self, spec: Spec) -> bool:
        """A spec that lacks a global or a function of the condition has no such defect."""
        called = re.findall(r"(\w+)\(\)", self.condition)
        return _declares_globals(spec, self.condition) and all(name in spec.declarations for name in called)


def _declares_globals(spec: Spec, expression: str) -> bool:
    """With the fields that the expression takes of them."""
    named = [word for word in WORD.findall(expression) if word.startswith("_")]
    words = {
        w
        for name in spec.reachable(named)
        for each in spec.declarations[name]
        for w in WORD.findall(each.text)
    }
    return words.issuperset([*named, *re.findall(r"\.([a-z]\w*)", expression)])


def tile_op_runner(operations: Operations, graph: CallGraph) -> str | None:
    """The innermost function through which a command gets to every tile op. Proofs stop there."""
    top, records = DISPATCHERS[Area.BLOCK], (each.record for each in operations)
    handlers = {each.semantic_handler for each in records if isinstance(each, TileRecord)}
    between = graph.below([top]) & graph.above(handlers)

    def is_needed(name: str) -> bool:
        """Whether every way from the dispatcher to a handler goes through it."""
        return handlers.isdisjoint(closure([top], lambda each: graph.mentions[each] & between - {name}))

    needed = sorted(filter(is_needed, between - handlers - {top}))
    return min(needed, key=lambda name: len(graph.below([name])), default=None)


class DefectSide(IntEnum):
    """Which inputs a claim covers, with regard to one known defect."""

    ANYWHERE = 0
    INSIDE = 1
    OUTSIDE = 2


Region = Mapping[str, DefectSide]  # by the defect's id


class Totality:
    def __init__(
        self, operations: Operations, invariants: Sequence[Invariant], defects: Sequence[FormDefect]
    ) -> None:
        self.operations, self.invariants = operations, invariants
        self.forms = {
            name: forms[0].area
            for name, forms in operations.by_name.items()
            if forms[0].area in AREAS and forms[0].runnable
        }
        """The instructions that can be run, each with its area."""
        self._defects = {
            area: [each for each in defects if area in map(self.forms.get, each.ops)] for area in AREAS
        }
        self._splits = cache(self._split)

    def defects_of(self, op: str) -> list[FormDefect]:
        return [each for each in self._defects[self.forms[op]] if op in each.ops]

    # The claim, in ASL.

    @staticmethod
    def function(area: Area) -> str:
        """The name of the claim's ASL function, which returns whether the claim covers its input."""
        return f"Total_{area}"

    @cached_property
    def spec(self) -> Spec:
        kept = [f"TotalKeeps_{n}();" for n in range(len(self.invariants))]
        lines = [f"func {FROM_RESET}() begin {RESET}(); {' '.join(kept)} end;"]
        for n, each in enumerate(self.invariants):
            lines.append(f"func TotalHolds_{n}() => boolean begin return {self._expanded(each)}; end;")
            lines.append(f"func TotalKeeps_{n}() begin assert TotalHolds_{n}(); end;")
        for area in dict.fromkeys(self.forms.values()):
            lines += self._around_dispatcher(area, kept)
        return self.operations.original.with_source(FILE, "\n".join(lines) + "\n")

    def _expanded(self, invariant: Invariant) -> str:
        """The invariant with `[[*]]` written out for each index.

        A loop would be havocked, and say nothing.
        """
        if not (array := re.search(r"(\w+)\[\[\*\]\]", invariant.holds)):
            return invariant.holds
        of = Executor(self.operations.original).global_type(array[1])
        if not isinstance(of, types.ArrayOf) or not isinstance(of.length, int) or of.length > _MOST_INDICES:
            raise InputError(f"{invariant.id}: {array[1]} is no array of at most {_MOST_INDICES} elements")
        return " && ".join(f"({invariant.holds.replace('[[*]]', f'[[{n}]]')})" for n in range(of.length))

    def _around_dispatcher(self, area: Area, kept: Sequence[str]) -> Iterator[str]:
        word = self.operations.indirect(next(op for op in self.forms if self.forms[op] is area))
        assert word
        formals = ", ".join(f"{each.variable}: {each.type}" for each in word.parameters)
        actuals = ", ".join(each.variable for each in word.parameters)
        left_out, regions = [f"!TotalHolds_{n}()" for n in range(len(self.invariants))], ""
        for n, defect in enumerate(self._defects[area]):
            yield f"func TotalInside_{area}_{n}({formals}) => boolean begin return {defect.condition}; end;"
            inside = f"TotalInside_{area}_{n}({actuals})"
            left_out.append(
                f"defect_{n} != {DefectSide.ANYWHERE} && {inside} != (defect_{n} == {DefectSide.INSIDE})"
            )
            regions += f", defect_{n}: integer {{0..2}}"
        yield f"func {self.function(area)}({formals}{regions}) => boolean begin"
        yield from (f"if {each} then return FALSE; end;" for each in left_out)
        yield f"{'- = ' * bool(word.result)}{DISPATCHERS[area]}({actuals});"
        yield f"{' '.join(kept)} return TRUE; end;"

    def region_arguments(self, area: Area, region: Region) -> list[int]:
        return [int(region.get(each.id, DefectSide.ANYWHERE)) for each in self._defects[area]]

    def broken_at(self, site: Site) -> Invariant | None:
        name, _, number = site.function.partition("_")
        return self.invariants[int(number)] if (site.file, name) == (FILE, "TotalKeeps") else None

    @cached_property
    def revisions(self) -> Revisions:
        revisions = Revisions(self.spec, self.spec)
        for each in self.spec.declared_in(FILE):
            if each.name.startswith(("TotalHolds", "TotalInside")) and revisions.graph.writes(each.name):
                raise InputError(f"a condition may not write a global, and this one may: {each.text}")
        return revisions

    # Its proof.

    def _split(self, area: Area, solver: Solver) -> tuple[Comparison, Dispatcher]:
        comparison = Comparison(self.revisions, solver)
        return comparison, Dispatcher(area, [self.operations] * 2, comparison, solver)

    @cached_property
    def tile_op_runner(self) -> str | None:
        return tile_op_runner(self.operations, self.revisions.graph)

    def of_instruction(self, op: str, region: Region, solver: Solver) -> Proof | Unsafe:
        return self._of_cases(self.forms[op], op, region, solver)

    def of_other_words(self, area: Area, solver: Solver) -> Proof | Unsafe:
        """Proves the decoder total, and the dispatcher for the words that belong to no instruction."""
        comparison, dispatcher = self._splits(area, solver)
        selector = dispatcher.selector
        words = self.revisions.signature(selector, ()).free_arguments()
        fails = selection(comparison.state, selector, Side.OLD, words)[1]
        if solver.check(fails).status is not Status.UNSAT:
            return Unsafe(Unproved.UNKNOWN, f"{selector.old.name} may fail; try `tileproof asl prove` on it")
        return self._of_cases(area, NO_INSTRUCTION, {}, solver)

    def of_reset(self, solver: Solver) -> Proof | Unsafe:
        """Proves that the reset establishes the invariants, from the declared values or else any state."""
        call = Call.any(self.revisions.only_function(FROM_RESET))
        try:
            return by_one_run(self.revisions, FROM_RESET) or safety_of(
                AlignedState(self.revisions), call.function.old, solver
            )
        except SpecError as error:
            return Unsafe(
                Unproved.REFUTED, error.reason, error.site, Failing(call, Inputs([], {}), Ending(error))
            )

    @property
    def premises(self) -> list[str]:
        """The premises of every proof but the reset's."""
        shown = "as `RESET total` and every instruction's own are to show"
        return [f"the state keeps to {each.id}, {shown}: {each.holds}" for each in self.invariants]

    def _call(self, area: Area, region: Region) -> Call:
        call = Call.any(self.revisions.only_function(self.function(area)))
        return call._replace(constants=(None, None, *self.region_arguments(area, region)))

    def _of_cases(self, area: Area, op: str, region: Region, solver: Solver) -> Proof | Unsafe:
        (comparison, dispatcher), call = self._splits(area, solver), self._call(area, region)
        hints = [self.revisions.only_function(f"TotalHolds_{n}").old for n in range(len(self.invariants))]
        found = by_parts(
            lambda lemma: in_every_case(op, call, dispatcher.split, DISPATCHERS[area], lemma),
            lambda case: Safety(comparison.state, call, case, self.tile_op_runner, hints),
            solver,
            "the decoder never selects it",
        )
        foreign = foreign_instructions(self.operations.original) if self.invariants else []
        bounds = [Bound(f"only programs without {each}, which may break an invariant") for each in foreign]
        return weakened(found, self.premises, bounds) if isinstance(found, Proof) else found

    def is_tested(self, op: str, region: Region, solver: Solver) -> bool:
        """Whether some word of the instruction was run inside the claim, so that its proof is not vacuous."""
        area = self.forms[op]
        comparison, dispatcher = self._splits(area, solver)
        call, cases = self._call(area, region), dispatcher.split.of(op)
        for arguments in dispatcher.samples_of(op):
            result = selection(comparison.state, dispatcher.selector, Side.OLD, arguments)[0]
            if any(result == each.results[Side.OLD] for each in cases):
                inputs = Inputs([*arguments, *call.constants[2:]], self._after_reset)
                ending = replay(self.revisions, Side.OLD, call, inputs, Budget(DECODER_STEPS, DECODER_STEPS))
                if ending and ending.value is True:
                    return True
        return False

    @cached_property
    def _after_reset(self) -> dict[str, Value]:
        return dict(Executor(self.spec).call(Run(), {}, RESET)[1])
