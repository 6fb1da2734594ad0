"""Looks for cases on which an instruction ends differently in two revisions.

All effort is counted and all chance is seeded, so an instruction's result depends on nothing but the two
revisions and on what was prepared or shared. Finding nothing proves nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from zlib import crc32

from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.pto.spec.records import Area
from symbolic.running.run import Site
from symbolic.solving.solver import Solver
from tileproof.search.hints import Hints
from tileproof.search.hunt import Hunt
from tileproof.search.snapshots import Snapshot, Tests, changed_tests
from tileproof.search.strays import Strays
from tileproof.search.trials import TracedPair
from tileproof.search.whole_words import WholeWords
from tileproof.search.witness import Witness


class WitnessSearch:
    """What the searches for all instructions have in common. No hunt changes it."""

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
        self.pair = TracedPair(old, new, suspects)
        tests, new_tests = cache(tests), cache(new_tests)
        self.hints = Hints(
            self.pair.old, self.pair.old.tiles, [side.edits for side in self.pair.sides], seeds, operands
        )
        self.tests = Tests(self.pair, self.pair.old, tests)
        self.changed_tests = [
            Tests(self.pair, self.pair.old, partial(changed_tests, tests, new_tests)),
            Tests(self.pair, self.pair.new, partial(changed_tests, new_tests, tests)),
        ]
        self.scale = effort.TIMES_THOROUGH if thorough else 1
        self.solver, self.is_proved = solver or Solver(), is_proved
        self.shared: list[Case] = []
        self.exhausted: set[Snapshot] = set()  # a scout varied these in vain
        self.searched = Counter[Area | None]()  # how many instructions of each area share the effort
        self._scouted: dict[str, list[Witness]] = {}
        self.passed_by_all = cache(self._passed_by_all)

    @cached_property
    def whole_words(self) -> WholeWords:
        return WholeWords(self.pair, self.solver)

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
        for name in sorted(names, key=shuffled)[: effort.SAMPLED_FORMS] if area is not Area.TILE else ():
            if trial := Hunt(self, name).plain:
                passed.update(trial.old.trace.on_the_way | trial.new.trace.on_the_way)
        return {site for site, count in passed.items() if 2 * count > effort.SAMPLED_FORMS}

    def prepare(self, instructions: Iterable[str]) -> None:
        """Searches a few of each area, tile ops first, and shares what it finds.

        Call it before forking, with the same instructions whatever the number of workers. They then inherit
        the compiled code and the tests' states too.
        """
        ordered = sorted(instructions, key=shuffled)
        self.searched.update(map(self.area, ordered))
        for area in (Area.TILE, Area.SCALAR, Area.BLOCK):
            for name in islice((name for name in ordered if self.area(name) is area), effort.SCOUTS[area]):
                hunt = Hunt(self, name, scout=True)
                self._scouted[name] = found = hunt.run()
                self.share(found)
                self.exhausted |= set() if found else hunt.borrowed
                if found and area is Area.TILE:
                    break

    def share(self, witnesses: Iterable[Witness]) -> None:
        """Later searches try these states first. Give every worker the same ones, in the same order."""
        for case in (each.replayed for each in witnesses):
            if not any((case.tiles, case.globals) == (each.tiles, each.globals) for each in self.shared):
                self.shared.append(case)

    def borrow(self, instruction: str, witnesses: Sequence[Case]) -> list[Witness]:
        """What the states of other instructions' witnesses show of this one."""
        return Hunt(self, instruction).among(witnesses) if self.area(instruction) else []

    def find(
        self, instruction: str, words: Sequence[tuple[int, int]] = (), harder: bool = False
    ) -> list[Witness]:
        """One witness for each kind of change that was seen, or none.

        With `harder` the search takes other chances, with three times the effort.
        """
        if self.area(instruction) is None:
            return []
        if instruction in self._scouted and not words and not harder:
            return self._scouted[instruction]
        return Hunt(self, instruction, effort.TIMES_HARDER if harder else 1, scout=harder).run(words)

    def resumed(self, instruction: str, witnesses: Sequence[Witness]) -> Hunt:
        """A hunt that has found these, and to which a proof can hand its counterexamples."""
        hunt = Hunt(self, instruction)
        hunt.found = {each.change: each for each in witnesses}
        return hunt


def shuffled(name: str) -> int:
    return crc32(name.encode())
