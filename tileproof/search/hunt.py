"""The goal of a sign-off's search: cases on which one instruction ends differently in two revisions.

It starts from other instructions' witnesses, from random cases and from states in the spec's own tests, and
it goes on for longer the nearer it comes to an edit.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, count, filterfalse, islice, takewhile
from random import Random

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.operation import COMPLETED, REFUSED
from symbolic.kernel.changes import Change
from symbolic.kernel.runs.attempt import Intent
from symbolic.pto.spec.operations import WORD
from symbolic.pto.spec.records import Area
from symbolic.running.run import Site, SpecError
from symbolic.terms.dag import Unsupported
from tileproof.search import own_bundle, state_moves, tile_moves
from tileproof.search.bundles import carried, relatives
from tileproof.search.engine import Lead, Search
from tileproof.search.ground import HuntingGround
from tileproof.search.guards import ALLOCATED
from tileproof.search.mover import Mover
from tileproof.search.shrinking import shrunk_case
from tileproof.search.snapshots import Snapshot
from tileproof.search.solving import solved
from tileproof.search.starts import Starts
from tileproof.search.tracing import Meter, TooLong
from tileproof.search.trials import Trial
from tileproof.search.witness import Witness, witness


class Hunt(Search):
    def __init__(self, ground: HuntingGround, name: str, scale: int = 1, scout: bool = False) -> None:
        """A `scout` spends all its effort even on an edit that every form passes."""
        self._ground, self.pair, self._name, self._scout = ground, ground.pair, name, scout
        self._area, self._scale = ground.area(name) or Area.TILE, scale * ground.scale
        self._steps = effort.FOR_TILE_OPS if self._area is Area.TILE else effort.FOR_FORMS
        old = ground.pair.old
        mover = Mover(
            old,
            old.tiles,
            ground.hints,
            Random(f"{name} {scale}"),
            examples=[c for c in ground.shared if c.tiles],
        )
        super().__init__(mover, Meter(self._steps.for_a_run * self._scale))
        self.starts = Starts(ground, name, self.meter, self._count_attempt)
        self._allowed = self._steps.at_first * self._scale
        share = self._steps.for_all * self._scale // (1 if scout else ground.searched[self._area] or 1)
        self._most = max(share, self._allowed)
        self._sweep: Iterator[None] | None = None
        self._attempts, self._seeded, self._unconfirmed = 0, 0, 0
        self._lengthened, self._retyped, self._bundled = False, False, False
        self.found: dict[Change, Witness] = {}
        self.borrowed: set[Snapshot] = set()
        self._counts: Callable[[Trial], bool] = lambda _: True  # of the trials that show a change
        self._outside: Sequence[Intent] = [Intent()]  # the same, for the solver. It is asked once

    def run(self, words: Sequence[tuple[int, int]] = ()) -> list[Witness]:
        """`words` are instructions, each with its length, that the two decoders read differently."""
        # A revision whose reset or allocators cannot run gives no case. That is for a proof to report.
        with suppress(InputError, Unsupported, SpecError):
            for word, length in words:
                self._try(self.starts.of_word(word, length), trusted=True)
            self._try_shared(self._ground.shared)
            self._try_changed_tests()
            if not self.found and self._go_on():
                self._try_all_words()
                if not self.found and not any("solver" in each.used_for for each in self.leads):
                    self._ask_solver()
                self._try_own_bundle()
                self._try_long_shapes()
                self._try_strays()
            if any(each.chose and each.has_arrived for each in self.leads):
                self._try_every_choice()
        return list(self.found.values())

    def run_for(
        self, counts: Callable[[Trial], bool], starts: Sequence[Case], outside: Sequence[Intent]
    ) -> list[Witness]:
        """Looks only for the changes that `counts` takes, which are those outside one of these intents."""
        self._counts, self._outside = counts, outside
        with suppress(InputError, Unsupported, SpecError):
            for case in starts:
                self._try(case)
        return self.run()

    def among(self, cases: Sequence[Case]) -> list[Witness]:
        """Tries only the states of these cases, or failing that their attributes in its own bundle."""
        with suppress(InputError, Unsupported, SpecError):
            self._try_shared(cases)
            bundle_of = self.pair.old.random.bundles.of
            if not self.found and bundle_of(self._name):
                self.mover = replace(self.mover, examples=[each for each in cases if bundle_of(each.op)])
                for case in islice(self.starts.draws(self.pair.old, "borrowing"), effort.PLAIN_WORDS):
                    self._try(case)
                self._try_own_bundle()
        return list(self.found.values())

    def of_solver(self, case: Case) -> Trial | None:
        """Tries a case that a proof has suggested. Its tiles may be the largest, and its state any at all."""
        self.meter.most_for_a_run = effort.FOR_A_SOLVED_CASE
        trial = self.pair.trial(case, self.meter)
        if trial:
            self._confirm(trial, effort.FOR_SHRINKING + 3 * trial.steps, re.compile("(?!)"))
        return trial

    def _go_on(self) -> bool:
        """Until the effort is spent. False if the instruction was proved the same meanwhile."""
        patience: float = self._steps.before_a_proof * self._scale
        for _ in self._rounds():
            is_shut_out = self._area is Area.TILE and not (self.found or any(e.completes for e in self.leads))
            if self.meter.spent >= max(min(self._allowed, self._most), self._steps.at_edit * is_shut_out):
                break
            if not self.found and self.meter.spent >= patience:
                self._try_all_words()
            if not self.found and self.meter.spent >= patience:
                if self._ground.is_proved(self._name):
                    return False
                patience = math.inf
        return True

    def _rounds(self) -> Iterator[None]:
        """Yields whenever the search may stop."""
        for number in count():
            self.meter.spent += effort.A_CASE  # so that rounds with nothing to try end too
            yield from self._start_afresh(number)
            yield from takewhile(lambda _: not self.found, self._sweeps())
            if self.meter.spent > self._steps.at_edit // 2:
                self._try_long_shapes()
            if number in effort.SOLVING_ROUNDS and not self.found:
                self._ask_solver()
            for _ in range(effort.VARIED_IN_A_ROUND * min(number + 1, 3) if self.leads else 0):
                self.vary(self.leads)
                yield
            self._try_own_bundle()
            yield

    # Judging a case.

    def reads(self, case: Case) -> Sequence[str]:
        self.meter.spent += effort.A_CASE
        # An edit may write a global that nothing reads, which shows only if it held something else.
        named = (
            word
            for word in sorted(self.mover.hints.words)
            if all(s.globals.has(word) for s in self.pair.sides)
        )
        return [*self.pair.free_reads(case, self.meter.most_for_a_run), *filterfalse(ALLOCATED.match, named)]

    def judge(self, case: Case, label: str) -> Lead | None:
        trial = self._try(case, follow=False, steps=effort.FOR_SHRINKING)
        return self._lead(trial) if trial else None

    def _try(
        self, case: Case | None, trusted: bool = False, follow: bool = True, steps: int = 0
    ) -> Trial | None:
        """A case that it does not `follow` was mostly shrunk before, so shrinking gets few `steps`."""
        if case is None or not (trusted or self.pair.belongs(case)):
            self.meter.spent += effort.A_SKIPPED_CASE
            return None
        if trial := self.pair.trial(case, self.meter):
            self._confirm(trial, steps or (effort.FOR_SHRINKING if follow else effort.FOR_SHRINKING_AGAIN))
            self.offer(self._lead(trial) if follow else None)
        return trial

    def _confirm(self, trial: Trial, steps: int, kept_whole: re.Pattern[str] = ALLOCATED) -> None:
        """Makes a witness of a trial that shows a new kind of change, unless ARBITRARY could explain it."""
        for change in trial.changes if self._counts(trial) else ():
            # A lost result may be all that has changed, so a gained one would say more.
            known = change in self.found and self.found[change].only_in != "old"
            if known or (trial.met_a_choice and self._unconfirmed >= effort.UNCONFIRMED_CASES * self._scale):
                continue
            # A smaller case has fewer choices to go through, but might differ only by choice.
            for each in (self._shrunk(trial, change, steps, kept_whole), trial):
                if (sure := self.pair.beyond_choice(each, self.meter)) and sure.changes:
                    if not self.found:  # the verdict is settled, and other kinds of change only add detail
                        self._allowed = self.meter.spent + self._steps.at_first * self._scale // 2
                    shown = change if change in sure.changes else sure.changes[0]
                    if shown not in self.found or sure.only_in != "old":
                        self.found[shown] = witness(self.pair, shown, sure, self.meter)
                    break
            self._unconfirmed += not sure or sure.only_in == "old"

    def _shrunk(self, trial: Trial, change: Change, steps: int, kept_whole: re.Pattern[str]) -> Trial:
        best, end = trial, self.meter.spent + steps

        def keeps(case: Case) -> bool | None:
            nonlocal best
            if self.meter.spent + best.steps > end:
                return None
            other = self.pair.trial(case, self.meter)
            best = other if other and change in other.changes and self._counts(other) else best
            return best is other

        shrunk_case(trial.case, keeps, kept_whole)
        return best

    def _lead(self, trial: Trial) -> Lead:
        old, new = trial.old.trace, trial.new.trace
        near, arrived = old.entered or new.entered, bool(old.edited or new.edited)
        if near and not self.found and self._allowed < self._steps.at_edit * self._scale:
            self._allowed = max(
                self._allowed,
                self._worth(old.on_the_way | new.on_the_way, old.edited | new.edited) * self._scale,
            )
        outcomes = {trial.old.transition.outcome, trial.new.transition.outcome}
        rank = (
            near
            + 2 * arrived
            + 2 * (old.returned != new.returned)
            + (COMPLETED in outcomes)
            + (outcomes != {REFUSED})
        )
        tiles = trial.case.tiles.values() if trial.completes else ()
        kinds = ((rank, tile.dtype, tile.layout, min(tile.valid) > 1) for tile in tiles)
        features = {*old.on_the_way, *new.on_the_way, rank, *kinds}
        chose, trips = trial.met_a_choice, bool(trial.old.transition.error)
        return Lead(trial.case, trial.steps, trial.completes, features, rank, near, arrived, chose, trips)

    def _worth(self, passed: set[Site], edited: set[Site]) -> int:
        """The steps that an instruction gets, once a case has passed these statements."""
        own = passed - (set() if self._scout else self._ground.passed_by_all(self._area))
        if own & edited:
            return self._steps.at_edit
        functions = {name for side in self.pair.sides for name in side.edits.functions}
        return (
            self._steps.in_edited_function
            if any(s.function in functions for s in own)
            else 2 * self._steps.at_first
        )

    # Moves that are not left to chance.

    def _sweeps(self) -> Iterator[None]:
        # A costly op gets few runs once its tiles have grown, so the data types go first.
        if not self._retyped and (lead := self._most_telling()) and lead.steps > effort.COSTLY_CASE // 3:
            self._retyped = True
            yield from self.each(tile_moves.each_type(self.mover, lead.case))
        if self._seeded < effort.SEEDED_LEADS and (
            lead := self.take("seeds", lambda e: e.completes and e.is_near)
        ):
            self._seeded += 1
            yield from self.each(state_moves.each_seeding(self.mover, lead.case))
        if lead := self.take(
            "fields", lambda e: e.completes and e.has_arrived and not e.case.tiles and e.case.form == WORD
        ):
            yield from self.each(state_moves.each_field(self.mover, lead.case))
        if not self._sweep and (lead := self._most_telling()) and (self._area is Area.TILE or lead.is_near):
            self._sweep = chain(*self.sweep(lead))
        yield from islice(self._sweep or (), effort.SWEPT_IN_A_ROUND)

    def _most_telling(self) -> Lead | None:
        """One with tiles that completes, best at an edit and with extents that tell rows from columns."""

        def merit(lead: Lead) -> tuple[int, ...]:
            telling = any(
                1 < rows != columns > 1 for rows, columns in (t.valid for t in lead.case.tiles.values())
            )
            return lead.has_arrived, telling, lead.rank, -lead.steps

        return max(
            (each for each in self.leads if each.case.tiles and each.completes), key=merit, default=None
        )

    def _ask_solver(self) -> None:
        """For a change that hangs on a few exact values, which no random case would hit."""
        if lead := self.take(
            "solver", lambda each: each.is_near and (not each.case.tiles or each.steps < effort.COSTLY_CASE)
        ):
            solver = self._ground.solver.limited(effort.SOLVING_WORK * self._scale)
            for case in takewhile(
                lambda _: not self.found, solved(self.pair, lead, self.mover.reads(lead.case), solver)
            ):
                self._try(case)

    def _try_all_words(self) -> None:
        outside, self._outside = self._outside, ()
        if outside and not self.found and self._area is not Area.TILE:
            for case in self._ground.whole_words.cases(self._name, self._area, outside):
                self._try(case)
                if self.found:
                    return

    def _try_long_shapes(self) -> None:
        """It has a budget of its own, and is only for a tile op that completes an edited statement."""
        lead = None if self._lengthened or self.found or self._area is not Area.TILE else self._most_telling()
        if lead and lead.has_arrived:
            self._lengthened, started = True, self.meter.spent
            for case in self.lengthened(lead.case):
                self._try(case, follow=False)
                if self.found or self.meter.spent - started > min(
                    self._steps.for_long_shapes * self._scale, self._most // 2
                ):
                    break
            self._allowed += 0 if self.found else self.meter.spent - started

    def _try_own_bundle(self) -> None:
        """It has a budget of its own."""
        bundle = self.pair.old.random.bundles.of(self._name)
        cases = [each.case for each in self.leads if each.completes]
        if bundle and cases and not (self.found or self._bundled):
            self._bundled, started = True, self.meter.spent
            cases += filter(self.completes, tile_moves.each_type(self.mover, cases[0]))
            for _ in own_bundle.each_attribute(self, cases, bundle):
                if self.found or self.meter.spent - started > self._steps.at_edit * self._scale:
                    break
            cost = 0 if self.found else self.meter.spent - started
            self._allowed, self._most = self._allowed + cost, self._most + cost

    def _try_every_choice(self) -> None:
        """Of small cases, until one shows a result that the old revision cannot give.

        A change to what ARBITRARY decides seldom shows under one set of choices that is drawn at random.
        """
        drawn = chain(
            self.starts.sketches(self.rng),
            islice(self.starts.draws(self.pair.old, "choices"), effort.PLAIN_WORDS),
        )
        small = (
            each for each in drawn if all(2 <= t.valid[0] * t.valid[1] <= 4 for t in each.tiles.values())
        )
        for case in islice(small, effort.CASES_UNDER_ALL_CHOICES):
            if any(each.only_in != "old" for each in self.found.values()):
                return
            trial = self.pair.trial(case, self.meter)
            sure = self.pair.beyond_choice(trial, self.meter) if trial and trial.met_a_choice else None
            if sure and sure.changes and (sure.only_in != "old" or not self.found):
                self.found[sure.changes[0]] = witness(self.pair, sure.changes[0], sure, self.meter)

    def _try_strays(self) -> None:
        """Such a witness is not shrunk, as a smaller tile might be one that nothing leaves."""
        lead = None if self.found or self._area is not Area.TILE else self._most_telling()
        if not lead or not (strays := self._ground.strays):
            return
        draws, end = (
            self.starts.draws(self.pair.old, "strays"),
            self.meter.spent + self._steps.at_edit * self._scale,
        )
        self._attempts, case = 0, lead.case
        while not self.found and self.meter.spent < end:
            self.meter.spent += effort.A_CASE
            for each in self.rng.choice(strays).of(case, self.rng, self.meter):
                if not self.found and (trial := self.pair.trial(each, self.meter)):
                    self._confirm(trial, 0)
            case = next(draws, None) or self.rng.choice(self.leads).case

    # Where cases start from.

    def _try_shared(self, cases: Sequence[Case]) -> None:
        """A state that served another instruction is already shrunk, and is not worth varying."""
        areas = (self._area, Area.BLOCK) if self._area is Area.SCALAR else (self._area,)
        fitting = [case for case in cases if self._ground.area(case.op) in areas]
        fitting, missed = fitting[: effort.SHARED_STATES * self._scale], list[Case]()
        for case in takewhile(lambda _: not self.found, fitting):
            trial = self._try(self.starts.adopted(case), follow=False)
            if trial and any(map(_is_of_a_bundle, case.globals)):
                missed.append(case)
        for case in () if self.found else chain.from_iterable(map(self.starts.merged_with, missed[:2])):
            self._try(case, follow=False)
            if self.found:
                return

    def _try_changed_tests(self) -> None:
        """Those named after this instruction. A scout tries others too, and shares what it finds."""
        started = self.meter.spent
        for tests in self._ground.changed_tests:
            own = islice(tests.about([self._name], self._area), effort.OWN_CHANGED_TESTS)
            others = islice(
                tests.nearest(self._area), effort.CHANGED_TESTS * self._scale if self._scout else 0
            )
            for test in chain(own, others):
                for snapshot in () if self.found else tests.snapshots(test):
                    if snapshot.area is self._area and snapshot.reaches_edit and not self.found:
                        self._try(self.starts.taken(snapshot), follow=False)
        self.meter.spent = started  # they have a limit of their own

    def _count_attempt(self) -> None:
        """The way to a first legal case may be long, and has a limit of its own."""
        self._attempts += 1
        if any(each.completes for each in self.leads):
            self.meter.spent += effort.A_RUN_OF_A_GUARD
        if self._attempts > effort.RUNS_OF_A_GUARD * self._scale:
            raise TooLong

    @cached_property
    def _sources(self) -> tuple[Iterator[Case], Iterator[Case], Iterator[str]]:
        old, new = (self.starts.draws(side, "") for side in self.pair.sides)
        return old, new, self._ground.tests.about([self._name], self._area)

    def _start_afresh(self, number: int) -> Iterator[None]:
        old, new, own_tests = self._sources
        tile = self._area is Area.TILE
        for case in islice(self.starts.sketches(self.rng), effort.SKETCHES_IN_A_ROUND):
            self._try(case)
            yield
        for case in islice(old, 0 if tile else 2):
            self._try(case)
            self._try(replace(case, globals={p: d for p, d in case.globals.items() if p.endswith("]")}))
        for test in islice(own_tests, 0 if self.found else 1 + tile):
            self.meter.spent += effort.A_TEST
            for snapshot in self._ground.tests.snapshots(test):
                if snapshot.op == self._name or (snapshot.op is None and snapshot.area is self._area):
                    self._try(self.starts.taken(snapshot))
        arrived = any(each.has_arrived for each in self.leads)
        if not tile and not self.found and (number == effort.LATE_ROUND or (number == 0 and not arrived)):
            self._try_bundles()
            self._try_common()
        # A tile op's guard takes long to climb, so that waits if a test has shown the way in.
        legal = any(each.completes for each in self.leads)
        if tile and not self.found and (number > 2 or not legal):
            for case in islice(old, 2):
                self._try(case)
        # What only the new revision accepts is found from its own guard and encodings.
        if number % 2 and not self.found and (number > 2 or not legal or not tile):
            self._try(next(new, None))
        yield

    def _try_common(self) -> None:
        tests = effort.NEAREST_TESTS[self._area] * self._scale
        for snapshot in self._ground.tests.common(self._area, tests) if not self.found else ():
            if not self.found and snapshot not in self.borrowed:
                trial = self._try(self.starts.taken(snapshot), follow=snapshot not in self._ground.exhausted)
                self.borrowed |= {snapshot} if trial and trial.old.trace.edited else set()

    def _try_bundles(self) -> None:
        """Puts tile ops' witnesses into the bundles of tests."""
        search = self._ground
        shown = [case for case in search.shared if search.area(case.op) is Area.TILE]
        shown.sort(key=lambda case: sum(len(tile.writes()) for tile in case.tiles.values()))
        for case in shown[: effort.CARRIED_WITNESSES * self._scale] if self._area is Area.BLOCK else ():
            kin = relatives(self.pair, case.op)
            tests = (
                test
                for ops in kin
                for test in islice(search.tests.about(ops, self._area), effort.TESTS_FOR_A_BUNDLE)
            )
            found = (each for test in tests for each in search.tests.snapshots(test)[:1])
            templates = (each for each in found if each.runs and any(each.runs.op in ops for ops in kin))
            for snapshot in islice(templates, effort.CARRIED_WITNESSES):
                if self.found or snapshot in search.exhausted or snapshot in self.borrowed:
                    continue
                template = self._try(self.starts.taken(snapshot))
                if template and snapshot.runs and _writes_tiles_or_memory(template):
                    self.borrowed.add(snapshot)
                    for each in carried(self.pair, search.hints, case, template.case, snapshot.runs):
                        if not self.found:
                            self._try(each)


def _writes_tiles_or_memory(trial: Trial) -> bool:
    t = trial.old.transition
    return any(
        name in t.after and t.after[name] is not t.before[name] for name in (profile.TILES, profile.MEMORY)
    )


def _is_of_a_bundle(path: str) -> bool:
    return path.startswith(f"{profile.BUNDLE_OPERATION}.")
