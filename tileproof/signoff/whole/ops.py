"""Which tile ops are compared as a whole, and how hard."""

import math
from functools import cache

from concrete.pto import profile
from concrete.pto.vocabulary import OPS
from symbolic import effort
from tileproof.proving.any_operands import may_post_process
from tileproof.search.hunt import Hunt
from tileproof.signoff.definitions import Changes
from tileproof.signoff.jobs import Settings
from tileproof.signoff.proofs import Proofs, Proved
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import OpVerdict
from tileproof.signoff.whole import verdicts
from tileproof.signoff.whole.sides import BareSide, ModelledSide, SidePair, bare_ops


class WholeOps:
    """An op with models brings its own splits, so it is cheap enough to compare with no budget."""

    def __init__(self, reach: Reach, changes: Changes, proofs: Proofs, settings: Settings) -> None:
        self._reach, self._changes, self._proofs, self._settings = reach, changes, proofs, settings
        self._pair = cache(self._paired)

    def means_the_same(self, op: str, proofs: Proofs) -> bool:
        """The row of an op with models also speaks for the functions that build and read its tiles."""
        return op not in OPS or all(proofs.of_definition(each).same for each in profile.BUILDERS)

    def _paired(self, side: type[ModelledSide]) -> SidePair:
        old, new = map(side, self._reach.operations)
        if self._settings.cache:
            self._settings.cache.lend(old, new)
        return SidePair(old, new)

    def compare(self, row: OpVerdict, hunt: Hunt) -> tuple[OpVerdict, Proved] | None:
        """The verdict on the op's guard and handler, and a proof of the rest that supposes them alike.

        None if that is not worth trying, or is not possible.
        """
        op, thorough, is_wide = row.op, self._settings.thorough, self._proofs.is_wide
        may_refine = bool(hunt.found) and all(each.only_in == "old" for each in hunt.found.values())
        is_bare = all(op in bare_ops(each) for each in self._reach.operations)
        if not (op in OPS or is_bare) or not (thorough or may_refine or self._pays(op, bool(hunt.found))):
            return None
        if not (pair := self._pair(ModelledSide if op in OPS else BareSide)).changed_for(op):
            return None
        around = self._proofs.around(op)
        if not (op in OPS or around.proof or may_refine or pair.readers_changed):
            return None
        if around.proof and op in OPS and self._changes.text.changed_for(op):
            # so a waiver need be tied to no more than was compared
            row.fingerprint = self._changes.fingerprint(self._changes.text.changed_for(op))
        with self._settings.solver.budget(
            math.inf if op in OPS and not is_wide else effort.WORK_FOR_A_WHOLE_OP
        ):
            found = verdicts.compare(pair, op, hunt, self._settings.solver, thorough)
            if not thorough and self._needs_more(row, found):
                found = verdicts.compare(pair, op, hunt, self._settings.solver, thorough=True)
        return found, around

    def _pays(self, op: str, differs: bool) -> bool:
        """Of an op that differs, a waiver may want the kinds of change.

        The comparison leaves out a matrix op's post-processing, and takes long over the rest.
        """
        if differs:
            is_waived = any(each.get("op") == op and "changes" in each for each in self._settings.waivers)
            return is_waived or (op in OPS and not self._proofs.is_wide)
        return op in OPS or not may_post_process(self._pair(BareSide).sides[0], op)

    def _needs_more(self, row: OpVerdict, found: OpVerdict) -> bool:
        """A waiver that was written after a fuller run still holds, so it gets one."""
        own = [
            w
            for w in self._settings.waivers
            if (w.get("op"), w.get("fingerprint")) == (row.op, row.fingerprint)
        ]
        allowed = {kind for each in own for kind in (*each.get("changes", ()), *each.get("may_change", ()))}
        return bool(allowed and {*found.undecided} - allowed)
