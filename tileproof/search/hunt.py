"""The search for one instruction's witnesses.

It starts from other instructions' witnesses, from random cases and from states in the spec's own tests. It
varies the cases that come nearest to an edit, and it goes on for longer the nearer they come.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import chain, count, cycle, islice, product
from random import Random
from zlib import crc32

from concrete.errors import InputError
from concrete.pto.case import Case
from symbolic.asl.operation import REFUSED
from symbolic.asl.spec import Spec
from symbolic.pto import profile
from symbolic.pto.spec.operations import HANDLER, WORD
from symbolic.pto.spec.records import Area
from symbolic.running.run import Site, SpecError
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported
from tileproof.search import effort
from tileproof.search.bundles import carried, relatives
from tileproof.search.effort import Meter
from tileproof.search.hints import Hints
from tileproof.search.leads import Lead, Leads
from tileproof.search.revision import Revision, TooLong
from tileproof.search.snapshots import Snapshot, Tests, changed_tests
from tileproof.search.solving import solved
from tileproof.search.strays import Strays
from tileproof.search.trials import Pair, Trial
from tileproof.search.variations import COLUMNS, ROWS, Variations, with_word
from tileproof.search.witness import Witness, witness
from tileproof.search.witness_shrinking import Shrinker

_ROOMY = 3, 5  # rows and columns: enough elements for each trial to tell much, and few enough to be quick
_COSTLY = 30_000  # steps, past which a case is not made roomier
_SOLVER_WORK, _SOLVING_ROUNDS = 1000, (1, 3, 12)
_LATE_ROUND = 4  # other instructions' tests are costly to run, so they wait for the solver
_OWN_CHANGED_TESTS, _CHANGED_TESTS = 2, 10
_MOST_TESTS = {Area.SCALAR: 6, Area.BLOCK: 18}
_MOST_RUNS_OF_A_GUARD, _SAMPLED_FORMS = 2500, 7
_VARIATIONS_IN_A_ROUND, _MOST_UNCONFIRMED, _MOST_SHARED, _MOST_SEEDED = 16, 3, 6, 3
_MOST_CARRIED, _MOST_TRIED = 2, 8  # witnesses and bundles; tests for a bundle, or words for a legal one


class Context:
    """What the searches for all instructions have in common. None of them changes it."""

    def __init__(
        self,
        old: Spec,
        new: Spec,
        suspects: Collection[str],
        seeds: Iterable[int] = (),
        tests: Callable[[], Mapping[str, str]] = dict,
        thorough: bool = False,
        solver: Solver | None = None,
        operands: Sequence[list[int]] = (),
        is_proved: Callable[[str], bool] = lambda name: False,
        new_tests: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        """`suspects` are the changed definitions that may differ, and `seeds` are numbers worth trying.

        Each list of `operands` holds bit-vectors on which, together, an edited function differs.
        `tests` and `new_tests` give each revision's own ASL tests by name, if they are needed.
        `is_proved` is asked of an instruction whose search has begun to drag, and may end it.
        """
        self.pair = Pair(old, new, suspects)
        tests, new_tests = cache(tests), cache(new_tests)
        self.hints = Hints(self.pair.sides, seeds, operands)
        self.tests = Tests(self.pair, self.pair.old, tests)
        self.changed_tests = [
            Tests(self.pair, self.pair.old, partial(changed_tests, tests, new_tests)),
            Tests(self.pair, self.pair.new, partial(changed_tests, new_tests, tests)),
        ]
        self.scale = effort.THOROUGH if thorough else 1
        self.solver, self.is_proved = solver or Solver(), is_proved
        self.shared: list[Case] = []
        self.exhausted: set[Snapshot] = set()  # a scout varied these in vain
        self.searched = Counter[Area | None]()  # how many instructions of each area share the effort
        self.passed_by_all = cache(self._passed_by_all)

    @cached_property
    def strays(self) -> list[Strays]:
        return [each for each in map(Strays, self.pair.sides) if each.writers]

    def area(self, instruction: str) -> Area | None:
        """None unless both revisions have the instruction and can run it."""
        found = [side.operations.by_name.get(instruction) for side in self.pair.sides]
        return found[0][0].area if found[0] and all(each and each[0].runnable for each in found) else None

    def _passed_by_all(self, area: Area) -> set[Site]:
        """The statements that most forms of an area run. An edit of one says little about any single form.

        So only a scout takes it as a reason to go on for long, or each of hundreds of forms would.
        """
        names = [name for name in self.pair.old.operations.by_name if self.area(name) is area]
        passed = Counter[Site]()
        for name in sorted(names, key=shuffled)[:_SAMPLED_FORMS] if area is not Area.TILE else ():
            if trial := Hunt(self, name, (), 1).plain:
                passed.update(trial.old.trace.on_the_way | trial.new.trace.on_the_way)
        return {site for site, count in passed.items() if 2 * count > _SAMPLED_FORMS}


class Hunt:
    def __init__(
        self,
        search: Context,
        name: str,
        words: Sequence[tuple[int, int]],
        scale: int,
        scout: bool = False,
    ) -> None:
        """A `scout` spends all its effort even on an edit that every form passes."""
        self._search, self._pair, self._name, self._words = search, search.pair, name, words
        self._area = self._pair.old.operations.by_name[name][0].area
        self._scale = scale * search.scale
        self._effort = effort.FOR_TILE_OPS if self._area is Area.TILE else effort.FOR_FORMS
        self._meter, self._rng = Meter(self._effort.for_a_run * self._scale), Random(f"{name} {scale}")
        self._allowed = self._effort.at_first * self._scale
        share = self._effort.for_all * self._scale // (1 if scout else search.searched[self._area] or 1)
        self._most = max(share, self._allowed)
        self._variations = Variations(self._pair.old, search.hints, self._rng, search.shared)
        self._leads = Leads()
        self._found: dict[str, Witness] = {}
        self._scout, self._attempts, self._seeded = scout, 0, 0
        self._unconfirmed, self._swept_small, self._swept_large = 0, False, False
        self.borrowed: set[Snapshot] = set()

    def run(self) -> list[Witness]:
        # A revision whose reset or allocators cannot run gives no case. That is for a proof to report.
        with suppress(InputError, Unsupported, SpecError):
            self._search_all()
        return list(self._found.values())

    def among(self, cases: Sequence[Case]) -> list[Witness]:
        """Tries only the states of these cases."""
        with suppress(InputError, Unsupported, SpecError):
            self._try_shared(cases)
        return list(self._found.values())

    def _search_all(self) -> None:
        for word, length in self._words:
            self._try(self._of_word(word, length), trusted=True)
        self._try_shared(self._search.shared)
        self._try_changed_tests()
        if not self._found:
            patience: float = self._effort.before_a_proof * self._scale
            for _ in self._rounds():
                if self._meter.spent >= min(self._allowed, self._most):
                    break
                if not self._found and self._meter.spent >= patience:
                    if self._search.is_proved(self._name):
                        return
                    patience = math.inf
            self._sweep_large()
            self._try_strays()

    def _try_strays(self) -> None:
        """Such a witness is not shrunk, as a smaller tile might be one that nothing leaves."""
        lead = None if self._found or self._area is not Area.TILE else self._leads.to_sweep()
        if not lead or not (strays := self._search.strays):
            return
        draws, end = (
            self._draws(self._pair.old, "strays"),
            self._meter.spent + self._effort.at_edit * self._scale,
        )
        self._attempts, case = 0, lead.case
        while not self._found and self._meter.spent < end:
            self._meter.spent += effort.A_CASE
            for each in self._rng.choice(strays).of(case, self._rng, self._meter):
                if (trial := self._pair.trial(each, self._meter)) and trial.change and not self._found:
                    self._confirm(trial, 0)
            case = next(draws, None) or self._variations.of(lead.case, []) or lead.case

    def _rounds(self) -> Iterator[None]:
        """Yields whenever the search may stop."""
        for number in count():
            self._meter.spent += effort.A_CASE  # so that rounds with nothing to try end too
            yield from self._start_afresh(number)
            yield from self._sweep_seeds()
            yield from self._sweep_fields()
            yield from self._sweep_small()
            if self._meter.spent > self._effort.at_edit // 2:
                self._sweep_large()
            if number in _SOLVING_ROUNDS and self._area is not Area.TILE and not self._found:
                self._ask_solver()
            for _ in range(_VARIATIONS_IN_A_ROUND * min(number + 1, 3) if self._leads.all else 0):
                self._vary()
                yield
            yield

    # Trying a case.

    def _try(self, case: Case | None, trusted: bool = False, follow: bool = True) -> Trial | None:
        if case is None or not (trusted or self._pair.belongs(case)):
            self._meter.spent += effort.A_SKIPPED_CASE
            return None
        trial = self._pair.trial(case, self._meter)
        if trial and trial.change and trial.change not in self._found:
            self._confirm(trial, effort.FOR_SHRINKING if follow else effort.FOR_SHRINKING_AGAIN)
        if trial and follow:
            self._follow(trial)
        return trial

    def _confirm(self, trial: Trial, steps: int) -> None:
        if self._unconfirmed >= _MOST_UNCONFIRMED * self._scale and trial.met_a_choice:
            return
        plain = Shrinker(self._pair, self._variations, trial, self._meter, steps).run()
        # A smaller case has fewer choices to go through, but might differ only by choice.
        sure = next((each for each in (plain, trial) if self._pair.beyond_choice(each, self._meter)), None)
        if sure is None:
            self._unconfirmed += 1
            return
        found = witness(self._pair, sure, self._meter)
        if not self._found:  # the verdict is settled, and other kinds of change only add detail
            self._allowed = self._meter.spent + self._effort.at_first * self._scale // 2
        self._found[found.change] = found

    def _follow(self, trial: Trial) -> None:
        old, new = trial.old.trace, trial.new.trace
        self._leads.offer(trial)
        if (old.entered or new.entered) and not self._found:
            common = set() if self._scout else self._search.passed_by_all(self._area)
            own = (old.on_the_way | new.on_the_way) - common
            functions = {*self._pair.old.edits.functions, *self._pair.new.edits.functions}
            if own & (old.edited | new.edited):
                allowed = self._effort.at_edit
            elif any(site.function in functions for site in own):
                allowed = self._effort.in_edited_function
            else:
                allowed = 2 * self._effort.at_first
            self._allowed = max(self._allowed, allowed * self._scale)

    def _vary(self) -> None:
        lead = self._leads.to_vary(self._rng)
        case = self._variations.of(lead.trial.case, self._reads(lead))
        if trial := self._try(None if case == lead.trial.case else case):
            lead.drift_to(trial, self._rng)

    def _reads(self, lead: Lead) -> list[str]:
        if lead.reads is None:
            lead.reads = self._pair.free_reads(lead.trial.case, self._meter.most_for_a_run)
            self._meter.spent += lead.trial.steps
        return lead.reads

    def _ask_solver(self) -> None:
        """For a change that hangs on a few exact values, which no random case would hit."""
        if lead := self._leads.to_solve():
            solver = self._search.solver.limited(_SOLVER_WORK * self._scale)
            for case in solved(self._pair, lead.trial.case, self._reads(lead), solver):
                self._try(case)
                if self._found:
                    break

    # Sweeps, for what chance would take too long to come to.

    def _sweep_seeds(self) -> Iterator[None]:
        lead = None if self._found or self._seeded >= _MOST_SEEDED else self._leads.to_seed()
        self._seeded += bool(lead)
        for case in self._variations.each_seeding(lead.trial.case, self._reads(lead)) if lead else ():
            if not self._found:
                yield
                self._try(case)

    def _sweep_fields(self) -> Iterator[None]:
        lead = None if self._found or self._area is Area.TILE else self._leads.to_sweep_fields()
        for case in self._variations.each_field(lead.trial.case, self._reads(lead)) if lead else ():
            yield
            self._try(case)

    def _sweep_small(self) -> Iterator[None]:
        if self._swept_small or self._found or not (best := self._leads.to_sweep()):
            return
        if self._area is not Area.TILE and not best.old.trace.entered:
            return
        self._swept_small, case = True, best.case
        for axis, size in enumerate(_ROOMY if best.steps < _COSTLY else ()):
            case = self._legally_resized(case, axis, size) or case
        # Some edits are reached only with certain types, so the arguments are swept with the first of those.
        types, reaching = iter(self._variations.each_type(case)), list[Case]()
        while not reaching and (typed := next(types, None)):
            reaching = yield from self._try_with_corners(typed)
        for each in chain(self._variations.each_argument(reaching[0] if reaching else case), types):
            yield from self._try_with_corners(each)

    def _try_with_corners(self, case: Case) -> Generator[None, None, list[Case]]:
        """Gives the case back if it completes an edited statement."""
        yield
        trial = self._try(case)
        if not (trial and trial.completes and (trial.old.trace.edited or trial.new.trace.edited)):
            return []
        if trial.steps < _COSTLY:
            self._try(self._variations.cornered(case))
        return [case]

    def _sweep_large(self) -> None:
        """It has a budget of its own, and is only for a tile op that completes an edited statement."""
        best = self._leads.to_sweep()
        if self._swept_large or self._found or self._area is not Area.TILE or not best:
            return
        if best.old.trace.edited or best.new.trace.edited:
            self._swept_large, started = True, self._meter.spent
            allowed = min(self._effort.for_long_shapes * self._scale, self._most // 2)
            for case in self._large(best.case):
                self._try(case, follow=False)
                if self._found or self._meter.spent - started > allowed:
                    break
            self._allowed += 0 if self._found else self._meter.spent - started

    def _legally_resized(self, case: Case, axis: int, size: int) -> Case | None:
        trials = (self._try(each) for each in self._variations.resized(case, axis, size))
        return next((trial.case for trial in trials if trial and trial.completes), None)

    def _large(self, case: Case) -> Iterator[Case]:
        """Long along one axis, and as short as is legal along the other."""
        slim = {}
        for axis, other in ((COLUMNS, ROWS), (ROWS, COLUMNS)):
            # An extent that no other has by chance tells which extents go together.
            marked = self._legally_resized(case, axis, _ROOMY[axis] + 4) or case
            slim[axis] = self._legally_resized(marked, other, 1) or marked
        for size, (axis, start) in product(self._search.hints.sizes, slim.items()):
            for grown in islice(self._variations.resized(start, axis, size), 1):
                yield from self._variations.at_extremes(grown, axis)

    # Where cases start from.

    def _of_word(self, word: int, length: int) -> Case | None:
        operation = self._pair.old.operations.indirect(self._name)
        if operation is None or operation.form != WORD:
            return None
        args = dict.fromkeys(each.name for each in operation.parameters)
        return with_word(Case(self._name, self._name, args, form=WORD), word, length)

    def _try_shared(self, cases: Sequence[Case]) -> None:
        """A state that served another instruction is already shrunk, and is not worth varying."""
        areas = (self._area, Area.BLOCK) if self._area is Area.SCALAR else (self._area,)
        fitting = [case for case in cases if self._search.area(case.op) in areas]
        for case in fitting[: _MOST_SHARED * self._scale]:
            if not self._found:
                self._try(self._adopted(case), follow=False)

    def _try_changed_tests(self) -> None:
        """Those named after this instruction. A scout tries others too, and shares what it finds."""
        started = self._meter.spent
        for tests in self._search.changed_tests:
            own = islice(tests.about([self._name], self._area), _OWN_CHANGED_TESTS)
            others = islice(tests.nearest(self._area), _CHANGED_TESTS * self._scale if self._scout else 0)
            for test in chain(own, others):
                for snapshot in () if self._found else tests.snapshots(test):
                    if snapshot.area is self._area and snapshot.reaches_edit and not self._found:
                        self._try(self._taken(snapshot), follow=False)
        self._meter.spent = started  # they have a limit of their own

    def _adopted(self, case: Case) -> Case | None:
        """Another instruction's case, with the same state and as many of its operands as fit."""
        if case.op == self._name:
            return case
        if self._area is not Area.TILE:
            return replace(self.plain.case, tiles=case.tiles, globals=case.globals) if self.plain else None
        fields = {each.variable for each in self._pair.old.operations.by_name[self._name][0].parameters}
        if not fields <= case.args.keys():
            return None
        args = {name: datum for name, datum in case.args.items() if name in fields}
        with suppress(InputError, Unsupported):
            own = replace(case, op=self._name, args=args, form=HANDLER)
            return self._pair.portable(self._pair.old, own)
        return None

    @cached_property
    def plain(self) -> Trial | None:
        """Of a word of this instruction after a reset. It is not refused, if such a word is soon found."""
        best = None
        for case in islice(self._draws(self._pair.old, "plain"), _MOST_TRIED):
            if self._pair.belongs(case):
                best = self._pair.trial(replace(case, globals={}), self._meter) or best
            if best and best.old.transition.outcome != REFUSED:
                break
        return best

    def _count_attempt(self) -> None:
        """The way to a first legal case may be long, and has a limit of its own."""
        self._attempts += 1
        if self._leads.complete:
            self._meter.spent += effort.A_RUN_OF_A_GUARD
        if self._attempts > _MOST_RUNS_OF_A_GUARD * self._scale:
            raise TooLong

    def _draws(self, side: Revision, seed: str) -> Iterator[Case]:
        """Of each encoding in turn."""
        streams = [
            side.random.draw(each, seed, on_attempt=self._count_attempt)
            for each in side.operations.by_name[self._name]
        ]
        with suppress(InputError, Unsupported, TooLong):
            for stream in cycle(streams):
                self._meter.spent += effort.A_DRAW
                if (drawn := next(stream, None)) is None:
                    return
                yield self._pair.portable(side, drawn[0])

    @cached_property
    def _sources(self) -> tuple[Iterator[Case], Iterator[Case], Iterator[str]]:
        old, new = (self._draws(side, "") for side in self._pair.sides)
        return old, new, self._search.tests.about([self._name], self._area)

    def _start_afresh(self, number: int) -> Iterator[None]:
        old, new, own_tests = self._sources
        tile = self._area is Area.TILE
        for case in islice(old, 0 if tile else 2):
            self._try(case)
            self._try(replace(case, globals={p: d for p, d in case.globals.items() if p.endswith("]")}))
        for test in islice(own_tests, 0 if self._found else 1 + tile):
            self._meter.spent += effort.A_TEST
            for snapshot in self._search.tests.snapshots(test):
                if snapshot.op == self._name or (snapshot.op is None and snapshot.area is self._area):
                    self._try(self._taken(snapshot))
        arrived = self._leads.reach_an_edit
        if not tile and not self._found and (number == _LATE_ROUND or (number == 0 and not arrived)):
            self._try_bundles()
            self._try_common()
        # A tile op's guard takes long to climb, so that waits if a test has shown the way in.
        legal = self._leads.complete
        if tile and not self._found and (number > 2 or not legal):
            for case in islice(old, 2):
                self._try(case)
        # What only the new revision accepts is found from its own guard and encodings.
        if number % 2 and not self._found and (number > 2 or not legal or not tile):
            self._try(next(new, None))
        yield

    def _try_common(self) -> None:
        tests = _MOST_TESTS[self._area] * self._scale
        for snapshot in self._search.tests.common(self._area, tests) if not self._found else ():
            if not self._found and snapshot not in self.borrowed:
                trial = self._try(self._taken(snapshot), follow=snapshot not in self._search.exhausted)
                self.borrowed |= {snapshot} if trial and trial.old.trace.edited else set()

    def _try_bundles(self) -> None:
        """Puts tile ops' witnesses into the bundles of tests."""
        search = self._search
        shown = [case for case in search.shared if search.area(case.op) is Area.TILE]
        shown.sort(key=lambda case: sum(len(tile.writes()) for tile in case.tiles.values()))
        for case in shown[: _MOST_CARRIED * self._scale] if self._area is Area.BLOCK else ():
            kin = relatives(self._pair, case.op)
            tests = (test for ops in kin for test in islice(search.tests.about(ops, self._area), _MOST_TRIED))
            found = (each for test in tests for each in search.tests.snapshots(test)[:1])
            templates = (each for each in found if each.runs and any(each.runs.op in ops for ops in kin))
            for snapshot in islice(templates, _MOST_CARRIED):
                if self._found or snapshot in search.exhausted or snapshot in self.borrowed:
                    continue
                template = self._try(self._taken(snapshot))
                if template and snapshot.runs and _writes_tiles_or_memory(template):
                    self.borrowed.add(snapshot)
                    for each in carried(self._pair, search.hints, case, template.case, snapshot.runs):
                        if not self._found:
                            self._try(each)

    def _taken(self, snapshot: Snapshot) -> Case | None:
        case = snapshot.case()
        return case and self._adopted(case)


def shuffled(name: str) -> int:
    return crc32(name.encode())


def _writes_tiles_or_memory(trial: Trial) -> bool:
    t = trial.old.transition
    return any(
        name in t.after and t.after[name] is not t.before[name] for name in (profile.TILES, profile.MEMORY)
    )
