"""Tile ops that a change adds. The other rows are compared with a new revision that does not decode them.

That is the new revision itself for an instruction which never has the decoder select one. Any other is then
proved the same but for those ops, and follows them.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Self

from concrete.errors import InputError
from concrete.pto import profile
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.executor import Executor
from symbolic.asl.index import Declaration
from symbolic.asl.spec import Spec
from symbolic.effort import GLANCE
from symbolic.equivalence.comparison import Comparison, Finding, Standing
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState, Call
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.cases import selection
from symbolic.kernel.runs.numbering import Numbering, rewritten
from symbolic.pto.spec.operations import DISPATCHERS, Operations
from symbolic.pto.spec.records import Area, TileRecord
from symbolic.running.run import Run
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bits, Unsupported

_DECODER = profile.TILE_DECODER


class Additions:
    @classmethod
    def of(cls, sides: Sequence[Operations], new: Spec, solver: Solver) -> Self | None:
        """None unless tile ops are added and none is retired, and nothing depends on their numbers."""
        before, after = map(_encoded, sides)
        if before.keys() < after.keys() and all(_DECODER in side.original.declarations for side in sides):
            with suppress(InputError, *CANNOT_FOLLOW):
                return cls(sides, new, solver)
        return None

    def __init__(self, sides: Sequence[Operations], new: Spec, solver: Solver) -> None:
        self._new, self._solver, self._operations = new, solver, sides[1]
        numbering, executors = Numbering(new, _DECODER), (Executor(sides[0].original), Executor(new))
        before, after = map(_numbers, sides, executors)
        if numbering.count not in sides[0].original.declarations:
            raise Unsupported(f"only the new revision has {numbering.count}")
        counts = [each.initial(numbering.count) for each in executors]
        new_of = {number: after[op] for op, number in before.items()} | {counts[0]: counts[1]}
        self.ops = sorted(after.keys() - before.keys())
        self.spec = numbering.renumbered(new_of, counts[1])
        self.renumbered = {numbering.count, _DECODER, *(each.name for each in numbering.tables)}
        """The definitions that mean something else in `spec` than in the new revision."""
        self._numbers = sorted({*range(counts[1])} - {*new_of.values()})

    @cached_property
    def _selecting(self) -> list[Declaration]:
        """The functions with a call of the decoder, other than for a family that has no added op."""
        state = AlignedState(Revisions(self._new, self._new))
        decoder = state.revisions.only_function(_DECODER)
        family, code = state.revisions.signature(decoder, ()).free_arguments()
        added = ops.among(selection(state, decoder, Side.OLD, [family, code])[0], self._numbers)

        def may_select(label: str) -> bool:
            if label not in self._new.labels:
                return True
            is_of_it = ops.eq(family, state.revisions.programs[0].label(label)[0])
            return self._solver.check(ops.and_(is_of_it, added)).status is not Status.UNSAT

        return [
            function
            for name in self.spec.mentioning(_DECODER)
            for function in self.spec.declarations[name]
            if any(
                first.kind != "name" or may_select(str(first.children[0]))
                for call in function.tree.walk()
                if call.kind == "call" and call.children[0] == _DECODER
                for first in call.children[2].nodes()[:1]
            )
        ]

    @cached_property
    def marked(self) -> Spec:
        """`spec`, with an edit in each function that may select an added op."""
        return rewritten(
            self.spec,
            {e: f"{e.header_text}begin println;{e.text[len(e.header_text) + 5 :]}" for e in self._selecting},
        )

    @cached_property
    def tile_ops_that_select(self) -> set[str]:
        """The dispatcher's one call of the decoder selects the op itself, so it does not count."""
        graph, selecting = CallGraph(self.spec), {each.name for each in self._selecting}
        entries = {op.name: op.entry for op in self._operations if op.area is Area.TILE}
        common = graph.below([DISPATCHERS[Area.TILE]]) - graph.below(entries.values())
        calls = sum(e.text.count(_DECODER) for e in self._selecting if e.name in common)
        above = graph.above(selecting)
        return {op for op, entry in entries.items() if entry in above or calls > 1}


class Reaching(Comparison):
    """It proves no edited function the same, so a row that it proves calls none."""

    def _call(self, call: Call) -> Finding:
        is_edited = self.revisions.is_edited(call.name)
        return Finding(Standing.UNKNOWN) if is_edited else self.compare(call, GLANCE)


def _encoded(operations: Operations) -> dict[str, TileRecord]:
    records = {each.name: each.record for each in operations}
    return {name: each for name, each in records.items() if isinstance(each, TileRecord) and each.family}


def _numbers(operations: Operations, executor: Executor) -> dict[str, int]:
    width = getattr(executor.signatures(_DECODER)[0].parameter_types[-1], "width", 0)
    return {
        name: executor.call(
            Run(),
            {},
            _DECODER,
            [executor.label(f"{profile.FAMILY_}{record.family}"), Bits(width, record.code)],
        )[0]
        for name, record in _encoded(operations).items()
    }
