"""Looks for cases on which an instruction ends differently in two revisions.

All effort is counted and all chance is seeded, so an instruction's result depends on nothing but the two
revisions and on what was prepared or shared. Finding nothing proves nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from zlib import crc32

from concrete.pto.case import Case
from symbolic import effort
from symbolic.pto.spec.records import Area
from symbolic.running.run import Site
from tileproof.search.ground import HuntingGround
from tileproof.search.hunt import Hunt
from tileproof.search.witness import Witness


class WitnessSearch(HuntingGround):
    def _passed_by_all(self, area: Area) -> set[Site]:
        names = [name for name in self.pair.old.operations.by_name if self.area(name) is area]
        passed = Counter[Site]()
        for name in sorted(names, key=shuffled)[: effort.SAMPLED_FORMS] if area is not Area.TILE else ():
            if trial := Hunt(self, name).starts.plain:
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
                self.scouted[name] = found = hunt.run()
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
        if instruction in self.scouted and not words and not harder:
            return self.scouted[instruction]
        return Hunt(self, instruction, effort.TIMES_HARDER if harder else 1, scout=harder).run(words)

    def resumed(self, instruction: str, witnesses: Sequence[Witness]) -> Hunt:
        """A hunt that has found these, and to which a proof can hand its counterexamples."""
        hunt = Hunt(self, instruction)
        hunt.found = {each.change: each for each in witnesses}
        return hunt


def shuffled(name: str) -> int:
    return crc32(name.encode())
