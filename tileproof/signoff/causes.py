"""What makes a row differ: some edited functions, or only the tile ops that it commits.

Either is a proof that the instruction is the same, on the hypothesis that certain functions are.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from concrete.pto import profile
from symbolic import effort
from symbolic.kernel.equivalence import Same
from symbolic.kernel.proof import Proof
from symbolic.pto.spec.records import Area, TileRecord
from tileproof.signoff.definitions import Changes
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import OpVerdict


class Fold(NamedTuple):
    ops: list[str]
    causes: set[str]


class Causes:
    def __init__(self, reach: Reach, changes: Changes, proofs: Proofs) -> None:
        self._reach, self._changes, self._proofs = reach, changes, proofs

    def _changed_below(self, proof: Proof) -> set[str]:
        """Without those that are proved the same, so that a rephrasing nearby does not count."""
        revisions = self._proofs.revisions
        below = revisions.graph.below(
            str(each.subject) for each in proof.hypotheses if isinstance(each, Same)
        )
        old_names = {name: revisions.renames.get(name, name) for name in self._changes.definitions}
        return {
            name
            for name, old in old_names.items()
            if old in below and not self._proofs.of_definition(old).same
        }

    def row(self, op: str, edited: frozenset[str]) -> set[str]:
        """The changed definitions without which it is the same. Empty if that is not proved of any."""
        for _ in range(effort.CAUSES_ADDED):
            found = self._proofs.but_for(op, edited)
            if found.proof and not found.proof.bounds:
                return self._changed_below(found.proof)
            edited |= found.causes
        return set()

    def folded(self, rows: Mapping[str, OpVerdict]) -> dict[str, Fold]:
        """Of these open rows, those that can differ only in the handlers and guards of the tile ops."""
        own = {op: self._functions(op) for op, row in rows.items() if row.area is Area.TILE}
        assumed = frozenset(self._proofs.revisions.affected.intersection(set().union(*own.values())))
        found = {}
        for op in (op for op, row in rows.items() if row.area in (Area.SCALAR, Area.BLOCK) and assumed):
            if (proof := self._proofs.but_for(op, assumed).proof) and not proof.bounds:
                ops = [name for name, functions in own.items() if {*map(Same, functions)} & proof.hypotheses]
                found[op] = Fold(ops, self._changed_below(proof))
        return found

    def _functions(self, op: str) -> Collection[str]:
        records = (each.record for side in self._reach.operations for each in side.by_name.get(op, ()))
        handlers = {each.semantic_handler for each in records if isinstance(each, TileRecord)}
        return {*handlers, *(profile.LEGAL + each for each in handlers)}
