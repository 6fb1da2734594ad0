"""What makes a row differ: some edited functions, or only the tile ops that it commits.

Either is a proof that the instruction is the same, on the hypothesis that certain functions are.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from concrete.pto import profile
from symbolic import effort
from symbolic.kernel.equivalence import Same
from symbolic.kernel.proof import Proof
from symbolic.pto.spec.records import Area, TileRecord
from symbolic.pto.spec.totality import tile_op_runner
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
        """Of these open rows, those that can differ only in the handlers and guards of the tile ops.

        Failing that, those that can differ only in how a bundle runs its op follow the plain commit.
        """
        own = {op: self.functions(op) for op, row in rows.items() if row.area is Area.TILE}
        commands = [row for row in rows.values() if row.area in (Area.SCALAR, Area.BLOCK)]
        found = self._following(own, commands)
        if profile.COMMIT in rows and profile.COMMIT not in found:
            runner = tile_op_runner(self._reach.operations[0], self._proofs.revisions.graph)
            others = [row for row in commands if row.op not in found and row.op != profile.COMMIT]
            found |= self._following({profile.COMMIT: [runner] if runner else []}, others)
        return found

    def _following(
        self, leaders: Mapping[str, Collection[str]], rows: Sequence[OpVerdict]
    ) -> dict[str, Fold]:
        """Each leader comes with the functions that it stands for. Like causes mostly fare alike."""
        assumed, found = frozenset(self._proofs.revisions.affected & set().union(*leaders.values())), {}
        tries, has_folded = Counter[str](), set[str]()  # by causes
        for row in rows if assumed else ():
            tries[causes := repr(row.definitions)] += 1
            if tries[causes] > effort.FAILED_FOLDS and causes not in has_folded:
                continue
            if (proof := self._proofs.but_for(row.op, assumed).proof) and not proof.bounds:
                named = [name for name, own in leaders.items() if {*map(Same, own)} & proof.hypotheses]
                found[row.op] = Fold(named, self._changed_below(proof))
                has_folded.add(causes)
        return found

    def functions(self, op: str) -> Collection[str]:
        """Its handler and its guard, and what a commit calls in their place, as for a shared tile."""
        forms = (each.record for side in self._reach.operations for each in side.by_name.get(op, ()))
        records = [each for each in forms if isinstance(each, TileRecord)]
        handlers = {each.semantic_handler for each in records}
        handlers |= {name + variant for name in handlers for variant in profile.VARIANTS}
        handlers.update(*(profile.STAND_INS.get(each.family or "", ()) for each in records))
        return {*handlers, *(profile.LEGAL + each for each in handlers)}
