"""What a comparison of a whole tile op adds to the search for witnesses: a proof, or kinds ruled out."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from symbolic import effort
from symbolic.kernel.changes import Change
from symbolic.kernel.claims import Goal, Obligations, Region
from symbolic.kernel.equivalence import same_operation
from symbolic.kernel.proof import Bound, Proof, weakened
from symbolic.running.choices import Choices
from symbolic.solving.answers import Answer, NoAnswer, OutOfWork, Status, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Bool, Unsupported
from tileproof.proving.results import ShapeScope
from tileproof.search.hunt import Hunt
from tileproof.signoff import findings
from tileproof.signoff.record import ChangeVerdict, OpVerdict
from tileproof.signoff.whole.allocation import compare_allocation
from tileproof.signoff.whole.changes import Compared
from tileproof.signoff.whole.event_recorders import Events, how_to_compare
from tileproof.signoff.whole.sides import SidePair
from tileproof.signoff.whole.steering import steering

LEFT_OPEN = "not every kind of change was decided within the budget for it"
_SHARED = "pre-states are those that both revisions can build"
_BY_READERS = (
    "tiles compare by what each revision's own readers return, so not in the bits of undefined elements"
)
_RECORDERS = "the two revisions were not proved to record events alike"


def compare(pair: SidePair, op: str, hunt: Hunt, solver: Solver, thorough: bool = False) -> OpVerdict:
    """The hunt has the witnesses so far. Once there is one, other kinds are decided only if `thorough`."""
    same_rules = not pair.changed_for(op, legality_only=True)
    possible = [each for each in Change if not (same_rules and each in (Change.WIDENED, Change.NARROWED))]
    row = OpVerdict(op, ChangeVerdict.UNKNOWN, by="solver", undecided=list(possible))
    try:
        _Comparison(pair, row, hunt, solver).decide(thorough)
    except Unsupported as error:
        site = getattr(error, "site", None)
        row.verdict, row.reason, row.where = (
            ChangeVerdict.UNSUPPORTED,
            str(error),
            site._asdict() if site else None,
        )
    except Undecided as error:
        row.reason, row.timed_out = str(error), isinstance(error, NoAnswer)
    except OutOfWork:  # the caller's own budget
        row.reason = LEFT_OPEN
    found = [findings.of_witness(each, hunt.pair) for each in hunt.found.values()]
    row.findings = found + [each for each in row.findings if each.change not in hunt.found]
    row.undecided = [each for each in row.undecided if each not in row.changes]
    if row.findings and row.verdict != ChangeVerdict.REFINES:
        row.verdict, row.proof = ChangeVerdict.DIFFERS, None
    return row


class _Comparison:
    def __init__(self, pair: SidePair, row: OpVerdict, hunt: Hunt, solver: Solver) -> None:
        self._pair, self._row, self._op, self._hunt, self._solver = pair, row, row.op, hunt, solver
        self._possible = list(map(Change, row.undecided))

    def decide(self, thorough: bool) -> None:
        row, found, proof = self._row, self._hunt.found, None
        if not found or thorough:
            row.findings, row.bounds = compare_allocation(
                self._pair, row.op, self._hunt.pair.old, self._solver
            )
            row.scope = ShapeScope.within(row.bounds)
        if not (found or row.findings) and self._pair.only_rephrases_access(row.op, self._solver):
            proof = self._conclusion([], [_SHARED])
        elif not (found or row.findings):
            proof = self._rule_out(None, thorough)
        if found and all(each.only_in == "old" for each in found.values()) and not row.findings:
            # So far the new revision has only lost results. It refines the old if it has gained none.
            if proof := self._rule_out(steering(next(iter(found.values())).follows), False):
                row.proved_by(proof).verdict, row.proof, row.undecided = ChangeVerdict.REFINES, None, []
                return
            if all(each.only_in == "old" for each in found.values()):
                row.reason = (
                    f"it permits fewer results, and may permit no new ones; that was not proved: {row.reason}"
                )
        if proof:
            row.proved_by(proof).undecided = []
        elif thorough and (found or row.findings):
            self._rule_out(None, True)

    def _rule_out(self, steered: Choices | None, thorough: bool) -> Proof | None:
        """Tries to prove each kind of change absent. Unless it is `thorough`, the first witness ends that."""
        row, solver, proofs = self._row, self._solver, list[Proof]()
        domain = Compared(
            self._pair, events := how_to_compare(self._pair, row.op, solver), self._hunt, steered, solver
        )

        alarms = Counter[Change]()

        def gives_up(change: Change, goal: Goal, formula: Bool, answer: Answer) -> bool:
            for case in goal.scenario.cases(formula, solver, smallest=True):
                domain.replay(row.op, domain.models, case)
                if domain.is_shown(change) or (not thorough and any(map(domain.is_shown, Change))):
                    return True
            # There will be no proof now, so it does not sit out every hard query or every false alarm.
            alarms[change] += 1
            return answer.status is Status.UNKNOWN or alarms[change] >= effort.UNCONFIRMED_CASES

        for change in self._possible:
            if not thorough and any(map(domain.is_shown, Change)):
                return None
            if not domain.is_shown(change) and (steered or change in row.undecided):
                goals = Obligations(domain.unchanged(row.op, change), domain.models, solver, Region(None, ()))
                proof = goals.prove(partial(gives_up, change))
                if change is Change.RESULT and events is Events.UNDECIDED:  # then that was only a search
                    proof, goals.doubt = None, _RECORDERS
                proofs += filter(None, [proof])
                if not proof and not domain.is_shown(change):
                    row.reason = (
                        row.reason or goals.doubt or "no input was found that completes on both revisions"
                    )
                # Where something is known to differ, it is no surprise that no input completes on both sides.
                if not steered and (proof or (not goals.doubt and self._hunt.found)):
                    row.undecided.remove(change)
        if len(proofs) < len(self._possible):
            return None
        return self._conclusion(proofs, [_SHARED, *[_BY_READERS] * self._pair.readers_changed])

    def _conclusion(self, proofs: Sequence[Proof], premises: Sequence[str]) -> Proof:
        handler, guard = self._pair.entry_points(self._op)
        proof = same_operation(self._op, self._pair.old, self._pair.new, handler, guard, proofs)
        return weakened(proof, premises, map(Bound, self._row.bounds))
