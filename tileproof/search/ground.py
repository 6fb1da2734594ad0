"""What the searches for all instructions of a sign-off have in common. No hunt changes it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property, partial

from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.pto.spec.records import Area
from symbolic.running.run import Site
from symbolic.solving.solver import Solver
from tileproof.search.hints import Hints
from tileproof.search.snapshots import Snapshot, Tests, changed_tests
from tileproof.search.strays import Strays
from tileproof.search.trials import TracedPair
from tileproof.search.whole_words import WholeWords
from tileproof.search.witness import Witness


class HuntingGround(ABC):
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
        self.scouted: dict[str, list[Witness]] = {}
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

    @abstractmethod
    def _passed_by_all(self, area: Area) -> set[Site]:
        """The statements that most forms of an area run. An edit of one says little about any single form.

        So only a scout takes it as a reason to go on for long, or each of hundreds of forms would.
        """
