"""Looks for cases that take each branch of an operation, by varying those that took a new one.

Effort is counted and chance is seeded. A branch that no case takes is left to a proof.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, islice
from random import Random
from typing import NamedTuple

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.vocabulary import Outcome
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.coverage import Branch, Coverage
from symbolic.asl.errors import AslError
from symbolic.asl.machine import Code
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.pto import profile
from symbolic.running.run import Site
from symbolic.terms.dag import Unsupported
from tileproof.search import effort, sweeps, tiles
from tileproof.search.edits import Edits
from tileproof.search.hints import Hints
from tileproof.search.revision import Revision, TooLong, Trace
from tileproof.search.variations import COLUMNS, Variations, main_tile

_DRAWN = {Outcome.ok: 8, None: 8, Outcome.illegal: 4}
_ROOMY = 3, 5  # rows and columns, in which a row has more elements than there are corner values
_MOST_ELEMENTS = 256
# In steps: for one run; for the variations since one took a new branch; and for all of them.
_FOR_A_RUN, _PATIENCE, _IN_ALL = 200_000, 250_000, 2_000_000
_FOR_A_LARGE_RUN, _FOR_A_SWEEP = 3_000_000, 6_000_000
_WIDE = 17  # columns, which reach every lane of a word


class Found(NamedTuple):
    case: Case
    outcome: Outcome
    branches: frozenset[Branch]
    traits: frozenset[Hashable]
    """What else makes it worth running, such as its data type."""
    steps: int


class _Observed(Revision):
    """All of the op's functions count as edited, so their numbers guide the search and none is remembered."""

    def __init__(self, spec: Spec, functions: set[str], coverage: Coverage) -> None:
        super().__init__(spec, Edits(spec, Spec.from_sources({}), functions), CallGraph(spec))
        self._coverage = coverage

    def _observed(self, site: Site, code: Code, statement: Node) -> Code:
        return self._coverage.observe(site, super()._observed(site, code, statement), statement)


class Search:
    def __init__(self, spec: Spec, op: str, functions: set[str], seed: int) -> None:
        self._coverage = Coverage(spec, sorted(functions))
        self._side, self._op, self._seed = _Observed(spec, functions, self._coverage), op, seed
        self._rng = Random(f"{op} {seed}")
        self._variations = Variations(self._side, Hints([self._side]), self._rng)
        self._loads = any(
            profile.MEMORY in each.words for name in functions for each in spec.declarations[name]
        )
        self.branches = self._coverage.branches
        self.found: list[Found] = []
        self.taken: set[Branch] = set()
        self.obstacle: Exception | None = None
        """The first thing in the ASL that kept a case from running."""
        self._traits: set[Hashable] = set()
        self._spent = self._last_gain = 0
        self._read: dict[int, list[str]] = {}
        # A case that completes; that with each data type; and those of these that complete too.
        self._usual: Case | None = None
        self._typed: list[Case] = []
        self._completing: list[Case] = []

    def start(self) -> None:
        """With random cases, and with each data type and argument on corner values."""
        drawn = [found for case in self._drawn() if (found := self._try(case))]
        completed = [each for each in drawn if each.outcome is Outcome.ok]
        if not completed or not completed[0].case.tiles:
            return
        case = max(completed, key=lambda each: (len(each.case.tiles), each.steps)).case
        for plainer in (sweeps.aligned, partial(sweeps.by_rows, self._side)):
            case = next(filter(self._completes, plainer(case)), case)
        for axis, size in enumerate(_ROOMY):
            case = next(filter(self._completes, self._variations.resized(case, axis, size)), case)
        self._usual = case
        for typed in self._variations.each_type(case):
            self._typed.append(typed)
            self._try(self._variations.cornered(typed), "corners")
            self._try(_filled(typed, 1), "ties")
            # Not every pattern of bits is a float, or an index.
            if base := next(filter(self._completes, (typed, _filled(typed, 1), _filled(typed, 0))), None):
                self._completing.append(base)
        most = self._spent + _IN_ALL // 4
        for each in chain.from_iterable(map(self._variations.each_argument, self._completing)):
            if self._spent < most:
                self._try(self._variations.cornered(each), "corners")

    @property
    def left(self) -> list[Branch]:
        return [each for each in self.branches if each not in self.taken]

    def sweep(self, wanted: set[Branch]) -> None:
        """Through the traits of tiles and the globals that have few values, one by one."""
        kinds = self._value_sweeps(self._completing), self._mixed_sweeps(), self._tile_sweeps()
        for cases in (*kinds, self._setting_sweeps(wanted)):
            most = self._spent + _FOR_A_SWEEP
            while not wanted <= self.taken and self._spent < most and (case := next(cases, None)):
                self._try(case)

    def _value_sweeps(self, cases: Sequence[Case]) -> Iterator[Case]:
        yield from chain.from_iterable(map(sweeps.each_pad, cases))
        for case in cases:
            yield from sweeps.each_float_format(self._side, case, self._rng)
        for case in cases:
            yield from sweeps.each_option(self._side, case)

    def _mixed_sweeps(self) -> Iterator[Case]:
        """If the op mixes data types: each beside the usual one, then each pair, with more for a new one."""
        mixed = sweeps.each_other_type(self._side, self._usual) if self._usual else ()
        first = list(filter(self._completes, mixed))
        if len(first) < 2:
            return
        for case in first:
            yield from chain(sweeps.each_pad(case), sweeps.each_option(self._side, case))
        for typed in self._completing:
            for case in sweeps.each_other_type(self._side, typed):
                known = len(self.taken)
                yield self._rng.choice([case, *sweeps.each_option(self._side, case)])
                yield from self._value_sweeps([case] if len(self.taken) > known else [])

    def _tile_sweeps(self) -> Iterator[Case]:
        if not self._usual:
            return
        side = self._side
        yield from sweeps.each_odd_tile(side, self._usual)
        for case in self._by_width(self._completing):
            self._completing += filter(self._completes, sweeps.each_layout(side, self._widened(case)))
        for case in self._by_width(self._typed):
            yield from sweeps.each_shape(side, case)

    def _setting_sweeps(self, wanted: set[Branch]) -> Iterator[Case]:
        """Each global once for each outcome, from the cases that come to a choice with a branch left."""
        swept: set[tuple[Outcome, str]] = set()
        for found in self.found:  # which grows meanwhile
            choices = {each.choice for each in wanted - self.taken}
            if choices.isdisjoint(each.choice for each in found.branches):
                continue
            for path in self._reads(found.case):
                if (key := (found.outcome, re.sub(r"\[\d+\]", "", path))) not in swept:
                    swept.add(key)
                    yield from sweeps.each_setting(self._side, found.case, path)

    def _reads(self, case: Case) -> list[str]:
        if id(case) not in self._read:  # the case is among those found, so its identity stays its own
            self._read[id(case)] = self._side.free_reads(case, _FOR_A_RUN)
        return self._read[id(case)]

    def _by_width(self, cases: Iterable[Case]) -> list[Case]:
        """The first for each width of element."""
        first: dict[int, Case] = {}
        for case in cases:
            first.setdefault(tiles.width(self._side, main_tile(case)), case)
        return list(first.values())

    def _widened(self, case: Case) -> Case:
        return next(filter(self._completes, self._variations.resized(case, COLUMNS, _WIDE)), case)

    def grow(self, wanted: set[Branch]) -> None:
        """A large tile takes seconds, so this comes last, and stops at one that adds nothing."""
        for case in self._by_width(each for each in self._completing if main_tile(each).columns):
            for large in sweeps.outgrowing_the_payload(self._side, self._widened(case)):
                left = wanted - self.taken
                if not left:
                    return
                found = self._try(large, most_steps=_FOR_A_LARGE_RUN)
                if found and found.outcome is Outcome.ok and left.isdisjoint(found.branches):
                    break

    def go_on(self, wanted: set[Branch]) -> None:
        """Until all those are taken, or nothing new has come for long."""
        self._last_gain, most = self._spent, self._spent + _IN_ALL
        while (
            (wanted := wanted - self.taken)
            and self.found
            and self._spent < min(most, self._last_gain + _PATIENCE)
        ):
            # Mostly a case that came to the choice of some branch that is still wanted.
            choice = self._rng.choice([each for each in self.branches if each in wanted]).choice
            near = [each for each in self.found if any(branch.choice == choice for branch in each.branches)]
            case = self._rng.choice(near or self.found).case
            self._try(self._variations.of(case, self._reads(case)))

    def _drawn(self) -> Iterator[Case]:
        for form in self._side.operations.callable[self._op]:
            for outcome, count in _DRAWN.items():
                drawn = islice(self._side.random.draw(form, self._seed, outcome), count)
                yield from (self._side.portable(case) for case, _ in drawn)

    def _completes(self, case: Case, values: str = "") -> bool:
        found = self._try(case, values)
        return bool(found and found.outcome is Outcome.ok)

    def _try(self, case: Case, values: str = "", most_steps: int = _FOR_A_RUN) -> Found | None:
        """A case that trips a check is of no use, as no test of it can pass."""
        size = sum(len(tile.writes()) for tile in case.tiles.values())
        self._spent += effort.A_CASE + size * effort.AN_ELEMENT
        trace = Trace(most_steps)
        try:
            case = self._with_memory(case) if self._loads else case
            before = self._side.load(case)
            self._coverage.taken_out()  # what building the tiles ran is not the op's doing
            transition = self._side.traced(case, trace, before).transition
            if not transition.error and size <= _MOST_ELEMENTS:
                return self._noted(case, Outcome(transition.outcome), trace.steps, values)
        except AslError as error:
            self.obstacle = self.obstacle or self._side.explained(error)
        except (InputError, Unsupported, TooLong):
            pass
        finally:
            self._spent += trace.steps
        return None

    def _with_memory(self, case: Case) -> Case:
        """With a random byte wherever it reads one, so that a load from elsewhere shows."""
        data = {
            path: datum for path, datum in case.globals.items() if not path.startswith(f"{profile.MEMORY}[")
        }
        case = replace(case, globals=data)
        read = (
            path for path in self._side.free_reads(case, _FOR_A_RUN) if path.startswith(f"{profile.MEMORY}[")
        )
        return replace(
            case,
            memory={int(path[len(profile.MEMORY) + 1 : -1]): self._rng.randrange(1, 256) for path in read},
        )

    def _noted(self, case: Case, outcome: Outcome, steps: int, values: str) -> Found:
        runs = self._coverage.taken_out()
        branches = frozenset(each for each in self.branches if each.choice in runs and each.count(runs))
        traits = {("outcome", outcome), *(_traits(case, values) if outcome is Outcome.ok else ())}
        if outcome is Outcome.fault:  # one that comes late shows what was done before it
            traits.add(("fault after", steps.bit_length()))
        found = Found(case, outcome, branches, frozenset(traits), steps)
        if not branches <= self.taken:
            self._last_gain = self._spent
        if not (branches <= self.taken and traits <= self._traits):
            self.found.append(found)
            self.taken |= branches
            self._traits |= traits
        return found


def _filled(case: Case, value: int) -> Case:
    written = {
        n: replace(t, values=None, fill=value, elements={}) for n, t in case.tiles.items() if t.writes()
    }
    return replace(case, tiles=case.tiles | written)


def _traits(case: Case, values: str) -> Iterator[Hashable]:
    if not case.tiles:
        return
    main = main_tile(case)
    yield ("ties",) if values == "ties" else ("data type", main.dtype, values)
    flags = {name: datum for name, datum in case.args.items() if isinstance(datum, bool | str)}
    yield from ((name, datum, values) for name, datum in flags.items() if not str(datum).startswith("0x"))
    yield "layout", main.layout
    yield "pad", case.pad
    yield "rows and columns", *(min(extent, 2) for extent in main.valid)
    numbers = [(role, n) for role, n in case.args.items() if type(n) is int and n in case.tiles]
    for (one, a), (other, b) in combinations(numbers, 2):
        larger = (x > y for x, y in zip(case.tiles[a].valid, case.tiles[b].valid, strict=True))
        yield one, other, a == b or (case.tiles[a].valid == case.tiles[b].valid, *larger)
