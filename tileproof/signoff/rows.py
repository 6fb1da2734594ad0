"""The verdict on each instruction. The cheap steps come first, and each later one gets only what is left.

1. A glance proves the instructions that constants keep away from every change.
2. A search looks for a witness, since most of the others do differ.
3. A closer look follows the change up to the instruction, whose guards may hide it.
4. A tile op is compared as a whole, on the tiles that allocation builds. That can also rule out other kinds
   of change than those shown, and prove that it only permits fewer results.
"""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case
from concrete.pto.vocabulary import OPS
from symbolic import effort
from symbolic.equivalence.comparison import Finding, Standing
from symbolic.equivalence.showing import described, numbers
from symbolic.kernel.changes import OF_A_FUNCTION, Change
from symbolic.kernel.proof import Proof, cut
from symbolic.kernel.runs.abstract_run import Call
from symbolic.pto.spec.operations import MODEL
from symbolic.pto.spec.records import Area
from symbolic.solving.answers import NoAnswer, Undecided
from symbolic.terms.dag import Bits, Unsupported
from tileproof.proving.results import ShapeScope
from tileproof.search.witness import Witness
from tileproof.search.witnesses import WitnessSearch
from tileproof.signoff import findings, waivers
from tileproof.signoff.accounting import Accounting
from tileproof.signoff.by_text import ByText
from tileproof.signoff.causes import Causes, Fold
from tileproof.signoff.conditions.inferring import Conditions
from tileproof.signoff.conditions.intents import hold_to
from tileproof.signoff.definitions import Changes, record_name
from tileproof.signoff.earlier import Earlier
from tileproof.signoff.jobs import BadWaiver, Settings
from tileproof.signoff.proofs import Proofs, Proved
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import (
    ALWAYS,
    BUILD,
    ChangeVerdict,
    Json,
    OpVerdict,
    ShownChange,
)
from tileproof.signoff.whole.ops import WholeOps
from tileproof.workers import map_tasks, raise_if_stopped

_GLANCES_IN_A_TASK = 60


class Rows:
    def __init__(
        self,
        reach: Reach,
        changes: Changes,
        proofs: Proofs,
        accounting: Accounting,
        tests: Sequence[Callable[[], Mapping[str, str]]],  # of each revision
        settings: Settings,
    ) -> None:
        self._reach, self._changes, self._proofs, self._accounting = reach, changes, proofs, accounting
        self._tests, self._thorough, self._revisions = tests, settings.thorough, proofs.revisions
        self._text, self._whole = ByText(reach, changes, proofs), WholeOps(reach, changes, proofs, settings)
        self.open: dict[str, Proved] = {}
        """The rows that `decide` has still to see."""
        self.some_differ = False
        """Whether that is known already. It is the same in every shard."""
        self._harder: Collection[str] = ()
        self._same_at_rest: dict[str, Proved] = {}
        self._causes_of, self._settings = Causes(reach, changes, proofs), settings
        self.folded: dict[str, Fold] = {}
        self._recalled: dict[str, OpVerdict] = {}
        self._look_closer = cache(proofs.look_closer)

    @cached_property
    def names(self) -> list[str]:
        """The instructions. A program that has none has a row for each function at which it can start."""
        return self._reach.instructions or self._accounting.entry_functions()

    def from_the_text(self, names: Sequence[str]) -> dict[str, OpVerdict]:
        return {name: self._from_the_text(name) for name in names}

    def glance(self, rows: Mapping[str, OpVerdict]) -> None:
        """The rows that stay open are `unknown`."""
        reached = [name for name, row in rows.items() if row.verdict == ChangeVerdict.UNKNOWN]
        self._proofs.prepare()
        found = self._glances(reached, self._proofs)
        raise_if_stopped()
        self.open = {name: each for name, each in found if not self._settles(rows[name], each)}
        self._glance_at_rest()

    def leading(self, rows: Mapping[str, OpVerdict]) -> list[str]:
        """Those that may differ by themselves. They are the same in every shard."""
        gone = (name for name, row in rows.items() if row.verdict == ChangeVerdict.RETIRED)
        return [*gone, *(name for name in self.open if name not in self.folded)]

    # What the text says.

    def _from_the_text(self, name: str) -> OpVerdict:
        was, stays = self._reach.has(name)
        reached = self._text.reached(name) if self._changes.definitions else set()
        row = OpVerdict(
            name,
            ChangeVerdict.UNKNOWN if was and stays else ChangeVerdict.RETIRED if was else ChangeVerdict.ADDED,
        )
        if was and stays and not reached and (proof := self._proofs.by_text(name) or self._unseen(name)):
            row.proved_by(proof)
        own = self._changes.text.changed_for(name) if name in OPS and row.verdict.is_change else set()
        row.area = self._reach.area(name)
        row.fingerprint = self._changes.fingerprint(own or reached) if reached else None
        if name in OPS or row.verdict.is_change:
            row.definitions = [self._changes.definitions[each].place for each in sorted(reached)]
        return row

    def _unseen(self, name: str) -> Proof | None:
        return self._accounting.of_generated(name) if self._text.needs_decoders(name) else None

    @cached_property
    def suspects(self) -> set[str]:
        """The changed definitions that are not proved the same."""
        names = self._revisions.changed - self._proofs.synthesised
        return {name for name in names if not self._proofs.of_definition(name).same}

    # The first look.

    def _glances(self, names: Sequence[str], proofs: Proofs) -> list[tuple[str, Proved]]:
        def glances(some: Sequence[str]) -> list[Proved]:
            return [self._glance(name, proofs) for name in some]

        if not self.suspects or self._reach.decoders_missing or len(names) <= _GLANCES_IN_A_TASK:
            return list(zip(names, glances(names), strict=True))
        ordered = sorted(names, key=lambda name: str(self._reach.area(name)))
        tasks = [ordered[at : at + _GLANCES_IN_A_TASK] for at in range(0, len(ordered), _GLANCES_IN_A_TASK)]
        for area in Area:
            proofs.of_undecoded(area)  # which splits the dispatcher, once for all workers
        done = dict(
            map_tasks(
                glances,
                tasks,
                lost=lambda some, why: [Proved(Standing.UNKNOWN, why)] * len(some),
                jobs=self._settings.jobs,
                what="proving what the change cannot touch",
            )
        )
        found = {
            name: each
            for index, some in enumerate(tasks)
            for name, each in zip(some, done[index], strict=True)
        }
        return [(name, found[name]) for name in names]

    def _glance(self, name: str, proofs: Proofs) -> Proved:
        if self._reach.area(name) is None:
            return self._of_function(name, proofs.of_definition(name))
        if self._text.needs_decoders(name):
            return Proved(Standing.UNKNOWN)
        if not self._whole.means_the_same(name, proofs):
            return Proved(Standing.UNKNOWN)
        return proofs.glance(name)

    def _of_function(self, name: str, found: Finding) -> Proved:
        found = (self._accounting.of_defaults(name) if found.same else None) or found
        return Proved.of(found, name in self._proofs.timed_out)

    def _glance_at_rest(self) -> None:
        """A row that only meets new or retired state has no witness, so it is spared the search."""
        names = [name for name in self.open if self._reach.area(name) and not self._text.needs_decoders(name)]
        if not names or not self._revisions.has_lone_state:
            return
        proofs = self._proofs.at_rest
        if [name for name in sorted(self.suspects) if proofs.of_definition(name).same]:
            found = self._glances(names, proofs)
            self._same_at_rest = {name: each for name, each in found if each.proof}

    def _settles(self, row: OpVerdict, found: Proved) -> bool:
        """Enters what a proof found. False if the row stays open."""
        row.by, row.reason, row.timed_out = "solver", found.reason or None, row.timed_out or found.timed_out
        undecoded, proof = self._text.undecoded(row.op), found.proof
        if row.op not in OPS:  # whose waivers are tied to all that their text reaches
            causes = self._causes(found.causes) | (undecoded & {record_name(row.op)})
            row.definitions = [self._changes.definitions[each].place for each in sorted(causes)]
        if self._text.needs_decoders(row.op) and (proof or row.area):
            unseen = self._unseen(row.op)
            proof = unseen and cut(proof or unseen, unseen)
        elif not proof:
            row.verdict = _short_of_a_witness(found.standing)
            return False
        if proof and not undecoded:
            row.proved_by(proof).but_for(self._proofs.added_ops(row.op))
        else:
            row.verdict, row.reason = ChangeVerdict.UNCHECKED, f"it needs the generated decoders: {BUILD}"
        return True

    def _causes(self, edited: Collection[str]) -> set[str]:
        """The changed definitions behind some edited functions: themselves, and their constants and types."""
        graph, changed = self._revisions.graph, self._changes.definitions.keys()
        named = {
            each for name in edited for each in graph.mentions[name] if not self._revisions.is_routine(each)
        }
        values = {each for each in graph.below(named) if not self._revisions.is_routine(each)}
        return changed & ({*edited} | (values & self.suspects))

    # Witnesses.

    @cached_property
    def _search(self) -> WitnessSearch:
        found = (self._proofs.of_definition(name).counterexample for name in sorted(self.suspects))
        shown = [each for each in found if each]
        seeds = [n for each in shown for n in numbers(described(self._revisions, each))]
        operands = [[value.value for value in each.arguments if type(value) is Bits] for each in shown]
        suspects = self.suspects | {
            new for new, old in self._revisions.renames.items() if old in self.suspects
        }
        return WitnessSearch(
            *self._reach.specs,
            suspects,
            seeds,
            self._tests[0],
            self._thorough,
            self._proofs.solver,
            operands,
            self._is_proved,
            self._tests[1],
        )

    def _is_proved(self, name: str) -> bool:
        """The row is settled later, by the same proof."""
        is_near = self.open[name].distance <= effort.FAR and self._whole.means_the_same(name, self._proofs)
        return is_near and bool(self._look_closer(name, True).proof)

    @contextmanager
    def _searching(self, *rows: OpVerdict) -> Iterator[None]:
        """A search that cannot go on has found nothing, which proves nothing."""
        try:
            yield
        except BadWaiver:
            raise
        except (InputError, Unsupported, Undecided) as error:
            for row in rows:
                row.timed_out |= isinstance(error, NoAnswer)

    def scout(self, rows: Mapping[str, OpVerdict], earlier: Earlier) -> None:
        """A few searches before the workers start. Their states serve many rows, and say what to try next."""
        self.folded = self._causes_of.folded({name: rows[name] for name in self.open})
        self._recall(rows, earlier)
        for area in Area:
            self.some_differ |= any(row.findings for row in self._recalled.values() if row.area == area)
            names = [name for name in self.open if rows[name].area is area and name not in self._recalled]
            names = [name for name in names if name not in self._same_at_rest]
            if self.some_differ and not self._thorough:  # the others mostly differ from the same state
                names = [name for name in names if name not in self.folded or name == profile.COMMIT]
            if not names:
                continue
            with self._searching(*(rows[name] for name in names)):
                self._search.prepare(names)
                self.some_differ |= bool(self._search.shared)
            if not self.some_differ and not self._harder:
                self._harder = names[: effort.SEARCHED_HARDER]
                self._try_the_edits_harder(rows)

    def _recall(self, rows: Mapping[str, OpVerdict], earlier: Earlier) -> None:
        """A row that had no witness beside these was mostly proved the same, so that is tried first."""
        for name in self.open:
            kept = earlier.row(rows[name], partial(self._all_causes, name))
            if kept and kept.follows == self._leaders(name) and not self._waivers_to_prove(kept):
                self._recalled[name] = kept
        met = {self.open[name].causes for name, row in self._recalled.items() if row.findings}
        for name in [
            name for name in self.open if name not in self._recalled and self.open[name].causes in met
        ]:
            if self._is_proved(name) and self._settles(
                row := replace(rows[name]), self._look_closer(name, True)
            ):
                self._recalled |= {name: row} if row.is_same else {}

    def _try_the_edits_harder(self, rows: Mapping[str, OpVerdict]) -> None:
        """With no witness so far, an edit may be a rephrasing, or one that a handler's own checks hide.

        One proof then settles every row.
        """
        if len(self.suspects) > effort.EDITS_TRIED_HARDER:
            return
        handlers = {each for name in self._harder for each in self._causes_of.functions(name)}
        proved = [
            name for name in sorted(self.suspects) if self._proofs.of_definition(name, closer=True).same
        ]
        if proved or self._proofs.learn(handlers & self._revisions.affected):
            for name in [name for name in self.open if self._whole.means_the_same(name, self._proofs)]:
                if self._settles(rows[name], self._proofs.glance(name, closer=True)):
                    del self.open[name]

    def decide(self, row: OpVerdict) -> OpVerdict:
        if row.op in self._recalled:
            return replace(self._recalled[row.op], area=row.area)
        started, row = time.monotonic(), replace(row)
        if row.area is None:
            self._decide_function(row)
        else:
            self._decide_instruction(row)
            self._explain(row)
        row.seconds = round(time.monotonic() - started, 2)
        return row

    def _explain(self, row: OpVerdict) -> None:
        """What it is that makes the row differ, when, and whether that is what its waivers intend."""
        if row.is_same or row.verdict == ChangeVerdict.FOLLOWS or self._text.needs_decoders(row.op):
            return
        row.but_for(self._proofs.added_ops(row.op))
        row.causes, row.follows = self._all_causes(row.op), self._leaders(row.op)
        row.cause = self._changes.fingerprint(row.causes)
        row.when = ALWAYS if row.findings else None
        if not self._search.area(row.op):
            return
        conditions = Conditions(row, self._search, self._proofs, self._cases(row.telling))
        is_one_of_many = len(self.open) - len(self.folded) > effort.WIDE_CHANGE and not self._thorough
        if row.findings:
            conditions.infer(
                row.op in self.folded, is_one_of_many, self._first_like(row.op) if is_one_of_many else row.op
            )
        for waiver in self._waivers_to_prove(row):
            with self._searching(row):
                hold_to(row, waiver, conditions)

    def _all_causes(self, name: str) -> list[str]:
        """The changed definitions without which it is the same."""
        fold = self.folded.get(name)
        causes = fold.causes if fold else self._causes_of.row(name, self.open[name].causes)
        return sorted(causes | self._text.undecoded(name) if causes else self._text.reached(name))

    def _leaders(self, name: str) -> list[str]:
        return self.folded[name].ops if name in self.folded else []

    def _waivers_to_prove(self, row: OpVerdict) -> list[Json]:
        whole = self._changes.fingerprint(self._changes.definitions)
        return list(waivers.to_be_proved(self._settings.waivers, row, whole))

    def _first_like(self, name: str) -> str:
        """The first open instruction that the same dispatcher runs into the same edits."""
        area, causes = self._reach.area(name), self.open[name].causes
        alike = (
            op for op, each in self.open.items() if self._reach.area(op) is area and each.causes == causes
        )
        return name if area is Area.TILE else next(alike)

    def _cases(self, shown: Sequence[ShownChange]) -> list[Case]:
        found = []
        for finding in shown:
            with self._searching():
                pair = self._search.pair
                case = parse_case(finding.witness, "witness", pair.old.operations.callable)
                found.append(
                    pair.portable(pair.old, replace(case, form=MODEL) if case.is_modelled() else case)
                )
        return found

    def _decide_instruction(self, row: OpVerdict) -> None:
        if row.op in self.folded and self.some_differ and not self._thorough:
            with self._searching(row):
                self._shown(row, self._search.borrow(row.op, self._search.shared))
            row.reason = None if row.findings else "it may reach a change; no witness was found, and no proof"
            return
        at_rest = self._same_at_rest.get(row.op)
        witnesses = [] if at_rest else self._witnesses(row)
        # If tiles are built or read otherwise now, a proof about their elements comes first.
        steps = [partial(self._prove_closer, row), partial(self._compare_whole, row, witnesses)]
        for step in steps if self._whole.means_the_same(row.op, self._proofs) else steps[::-1]:
            if not (
                row.is_same
                or row.verdict in (ChangeVerdict.UNCHECKED, ChangeVerdict.FOLLOWS)
                or (at_rest and self._proofs.is_wide)
            ):
                step()
        if row.verdict != ChangeVerdict.UNKNOWN:
            return
        if at_rest:
            self._settles(row, at_rest)
        elif self._thorough or (row.op in self._harder and not self.some_differ):
            witnesses = self._witnesses(row, harder=True)
            if witnesses:
                self._compare_whole(row, witnesses)
        if row.verdict == ChangeVerdict.UNKNOWN:
            why = "a solver timed out" if row.timed_out else "no witness was found, and no proof"
            row.reason = f"it may reach a change; {why}"

    @property
    def _edits_stand(self) -> bool:
        """Whether to spare the edits a second try: they are no mere rephrasing, or there are too many."""
        return self.some_differ or len(self.suspects) > effort.EDITS_TRIED_AGAIN

    def _prove_closer(self, row: OpVerdict) -> None:
        """What commits a bundle lies far above a tile op that differs, and no proof is to be had there."""
        is_far = self.some_differ and self.open[row.op].distance > effort.FAR and not self._thorough
        # A comparison of the whole op that ended in doubt has seen more than this proof would.
        if not (row.findings or is_far or (row.undecided and row.verdict == ChangeVerdict.UNKNOWN)):
            found = self._look_closer(row.op, self._edits_stand)
            if row.verdict == ChangeVerdict.UNKNOWN or (found.proof and not found.proof.bounds):
                self._settles(row, found)

    def _compare_whole(self, row: OpVerdict, witnesses: Sequence[Witness]) -> None:
        """That comparison runs the op's guard and handler, and not what leads to them or wraps them."""
        if not (found := self._whole.compare(row, self._search.resumed(row.op, witnesses))):
            return
        whole, around = found
        proof = cut(around.proof, whole.proof) if around.proof and whole.proof else None
        if proof and not proof.hypotheses and not (proof.bounds and row.proof):
            self._settles(row, around._replace(proof=proof))
        elif whole.findings or (not row.proof and not whole.proof and row.op in OPS):
            for name in (
                "verdict",
                "scope",
                "bounds",
                "assumptions",
                "findings",
                "undecided",
                "reason",
                "where",
            ):
                setattr(row, name, getattr(whole, name))
            row.proof, row.timed_out = None, row.timed_out or whole.timed_out

    def _decide_function(self, row: OpVerdict) -> None:
        found = self._proofs.of_function(row.op)
        self._settles(row, proved := self._of_function(row.op, found))
        if proved.standing is Standing.DIFFERS:
            row.verdict = ChangeVerdict.DIFFERS
        if not (first := found.counterexample):
            return
        # A waiver names kinds of change, so each other kind is shown, ruled out or listed as undecided.
        call, shown = Call.any(first.call.function, first.call.widths), [first]
        is_whole = self._proofs.is_all_of_it(call)
        for change in (each for each in OF_A_FUNCTION if each is not first.change):
            other = self._proofs.of_change(row.op, call, change)
            if other.counterexample:
                shown.append(other.counterexample)
            elif not (other.same and is_whole):
                row.undecided = [*row.undecided, change]
        row.findings = [findings.of_function(described(self._revisions, each)) for each in shown]

    def _witnesses(self, row: OpVerdict, harder: bool = False) -> list[Witness]:
        examples = self._proofs.examples(row.op) if row.area is not Area.TILE else []
        words = [(word.value, length) for word, length in examples if type(word) is Bits]
        witnesses = []
        with self._searching(row):
            witnesses = self._search.find(row.op, words, harder)
        self._shown(row, witnesses)
        return witnesses

    def states_to_borrow(self, decided: Sequence[OpVerdict]) -> list[Case]:
        """Those of the witnesses that the workers found, which no other worker could know of."""
        shown = self._cases([row.telling[0] for row in decided if row.area and row.findings])
        found = {repr((case.tiles, case.globals)): case for case in shown}
        for tried in self._search.shared if found else ():
            found.pop(repr((tried.tiles, tried.globals)), None)
        return list(found.values())

    def may_borrow(self, row: OpVerdict) -> bool:
        return row.verdict == ChangeVerdict.UNKNOWN and bool(row.area) and row.op not in self.folded

    def borrowing(self, row: OpVerdict, states: Sequence[Case]) -> OpVerdict:
        row = replace(row)
        with self._searching(row):
            self._shown(row, self._search.borrow(row.op, states))
        if row.findings:
            self._explain(row)
        return row

    def _shown(self, row: OpVerdict, witnesses: Sequence[Witness]) -> None:
        if witnesses:
            row.verdict, row.reason, row.by = ChangeVerdict.DIFFERS, None, "solver"
            row.proof, row.scope, row.bounds = None, ShapeScope.ALL_SHAPES, []
            row.findings = [findings.of_witness(each, self._search.pair) for each in witnesses]
            row.undecided = [change for change in Change if change not in row.changes]


def _short_of_a_witness(standing: Standing) -> ChangeVerdict:
    """A callee's counterexample, from any state, shows nothing of an instruction."""
    return ChangeVerdict.UNKNOWN if standing is Standing.DIFFERS else ChangeVerdict.short_of_a_proof(standing)
