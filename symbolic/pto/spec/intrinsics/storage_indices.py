"""The functions from a row and a column to a place in storage, which a proof knows only to be injective.

Solvers would time out on their products of unknowns. `opaque_indices` proves the facts that replace each.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from concrete.pto import profile
from concrete.pto.vocabulary import Layout
from symbolic.asl.routines import Frame, Hook
from symbolic.asl.typed_values import free
from symbolic.pto import opaque_indices
from symbolic.pto.interface import (
    Record,
)
from symbolic.pto.model import tiles
from symbolic.pto.spec.intrinsics.base import BoundSpec, Intrinsic, Proceed
from symbolic.running.run import Run
from symbolic.solving.prover import Unrolling, solver_of
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops, values
from symbolic.terms.dag import Int, Value, interval

_LINEAR, _PREDICATE = profile.LINEAR_INDEX, profile.PREDICATE_INDEX
_INDICES = {
    _LINEAR: tiles.linear_index,
    profile.PACKED_INDEX: tiles.packed_index,
    profile.CUBE_INDEX: tiles.cube_index,
    _PREDICATE: tiles.predicate_index,
}


class StorageIndices(Intrinsic):
    earlier: StorageIndices | None = None  # those of a revision that this one is compared with
    # Whether a predicate tile's index is the linear one, for ops that may take such a tile for a numeric one.
    # The hand-written model keeps the two apart.
    unites_masks = False

    def __init__(self, bound: BoundSpec) -> None:
        super().__init__(bound)
        self._hidden, self._for_masks = shared_fact(self._hide), shared_fact(self._linear_for_masks)

    def hooks(self) -> Mapping[str, Hook]:
        return {name: partial(self._index, name) for name in _INDICES}

    def _hide(self, function: str, kind: str, solver: Solver) -> opaque_indices.OpaqueIndex | None:
        binding, builtin = self.bound, _INDICES[function]
        signatures = self.executor.signatures(function)
        if not self.is_pure(function) or [len(each.parameter_names) for each in signatures] != [3]:
            return None
        # Every other field is free, so an index that depends on one is not hidden.
        others = free("any tile", signatures[0].parameter_types[0])
        if builtin.kind == "predicate":
            others = binding.with_tile_fields(others, {"predicate": True})

        def index(run: Run, tile: Record, row: Int, column: Int) -> Int:
            args = [binding.with_tile_fields(others, tile), row, column]
            # The lemma covers every layout and type, so the hand-written index fills in for those that the
            # spec lacks.
            return run.branch(
                ops.and_(
                    ops.among(tile.layout, binding.names.layout.shared),
                    ops.among(tile.data_type, binding.names.data_type.shared),
                ),
                lambda: self.executor.call(run, {}, function, args)[0],
                lambda: builtin.index(run, tile, row, column),
            )

        like = [builtin.hidden(kind, solver)]
        if self.earlier and function in self.earlier.executor.spec.declarations:
            like.append(self.earlier._hidden(function, kind, solver))
        words = values.length(self.executor.initial(profile.TILES).get(0)["payload"])
        return opaque_indices.hide(solver, kind, index, words, *like)

    def _linear_for_masks(self, solver: Solver) -> opaque_indices.OpaqueIndex | None:
        if _LINEAR not in self.executor.spec.declarations:
            return None
        own, linear = self._hidden(_PREDICATE, "predicate", solver), self._hidden(_LINEAR, "linear", solver)
        return linear if own and linear and own.goes_by_rows(linear) else None

    def _index(self, function: str, frame: Frame, args: Sequence[Value], proceed: Proceed) -> Value:
        run = frame.run
        if not run.reasoner or len(args) != 3:
            return proceed(args)
        tile, site = self.bound.tile(args[0]), frame.signature.site
        if isinstance(run.reasoner, Unrolling):  # descriptors are constants then, and there is no product
            return proceed(args)

        def call(index: opaque_indices.OpaqueIndex) -> Int:
            own = index(run, site, tile, *args[1:])
            unites = self.unites_masks and function == _PREDICATE and ops.eq(tile.layout, Layout.RowMajor)
            if unites is True and (solver := solver_of(run)) and (linear := self._for_masks(solver)):
                return ops.narrow(
                    linear(Run(run.reasoner, run.choices), site, tile, *args[1:]), *interval(own)
                )
            return own

        hidden = partial(self._hidden, function)
        return opaque_indices.through(run, _INDICES[function].kind, tile, hidden, call, lambda: proceed(args))
