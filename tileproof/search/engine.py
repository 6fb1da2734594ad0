"""The one search. A goal judges cases, and the search goes on from those that came nearer or by a new way.

It varies such a lead at random, and it sweeps one that completes through what specs branch on and chance
seldom finds. All chance is seeded and all effort is counted. To find nothing proves nothing.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import chain, islice, product, takewhile

from concrete.pto.case import Case
from symbolic import effort
from symbolic.pto.spec.operations import WORD
from tileproof.search import state_moves, tile_moves
from tileproof.search.mover import Mover
from tileproof.search.tile_moves import COLUMNS, ROWS, main_tile
from tileproof.search.tracing import Meter

Move = Callable[[Mover, Case], Iterator[Case]]
_ROOMY = 3, 5  # rows and columns: enough elements for each run to tell much, and few enough to be quick
_WIDE = 17  # columns, which reach every lane of a word
# How often a random variation takes each move.
_OF_TILES: dict[Move, float] = {
    tile_moves.other_elements: 4,
    tile_moves.each_type: 1.5,
    tile_moves.other_shape: 2,
    tile_moves.each_trait: 0.3,
    tile_moves.each_odd_tile: 0.3,
    tile_moves.each_hole: 0.5,
    state_moves.each_aliasing: 0.5,
}


@dataclass(eq=False)
class Lead:
    """A case that has run, and what the goal made of it."""

    case: Case
    steps: int
    completes: bool
    features: Set[Hashable]
    """A case with one that no other had is kept."""
    rank: int = 0
    """Higher the nearer it is to the goal."""
    is_near: bool = True
    """Whether it entered a function that the goal is about."""
    has_arrived: bool = True
    """Whether it ran a statement that the goal is about."""
    chose: bool = False
    """Whether it met an ARBITRARY."""
    trips: bool = False
    """Whether it tripped a check."""
    varied: int = 0
    drifted: "Lead | None" = None
    """A variation of it that is as good. Some goals take several variations, none of which goes a new way."""
    used_for: set[str] = field(default_factory=set)


class Search(ABC):
    """A subclass is a goal: it judges cases, says where they start from, and says when to stop."""

    def __init__(self, mover: Mover, meter: Meter) -> None:
        self.meter, self.rng = meter, mover.rng
        self.mover = replace(mover, reads=self._reads)
        self.leads: list[Lead] = []
        self.typed: list[Case] = []
        """What the sweep has made so far of its first case: one for each data type that completes."""
        self._features: set[Hashable] = set()
        self._read: dict[object, Sequence[str]] = {}

    @abstractmethod
    def judge(self, case: Case, label: str) -> Lead | None:
        """Runs it. None if it is of no use. `label` says what values a sweep has given it."""

    @abstractmethod
    def reads(self, case: Case) -> Sequence[str]:
        """The paths of the globals that it reads, and that a move may set."""

    def _reads(self, case: Case) -> Sequence[str]:
        """Elements and registers seldom decide what else is read, so cases that differ only there share."""
        selectors = {path: datum for path, datum in case.globals.items() if not path.endswith("]")}
        key = repr((case.args, selectors, [(n, tile.dtype, tile.valid) for n, tile in case.tiles.items()]))
        if key not in self._read:
            self._read[key] = self.reads(case)
        return self._read[key]

    def attempt(self, case: Case | None, label: str = "") -> Lead | None:
        return self.offer(self.judge(case, label) if case else None)

    def offer(self, lead: Lead | None) -> Lead | None:
        if lead and not lead.features <= self._features:
            self._features |= lead.features
            self.leads.append(lead)
        return lead

    def completes(self, case: Case, label: str = "") -> bool:
        return bool((lead := self.attempt(case, label)) and lead.completes)

    def take(self, purpose: str, fits: Callable[[Lead], object]) -> Lead | None:
        """Of the leads that fit and have not served this purpose yet, the nearest, fullest and cheapest."""
        fresh = (each for each in self.leads if purpose not in each.used_for and fits(each))
        if lead := max(fresh, key=lambda each: (each.rank, each.case.size, -each.steps), default=None):
            lead.used_for.add(purpose)
        return lead

    # Random variations.

    def vary(self, among: Sequence[Lead]) -> None:
        """Tries a few moves on one of these leads: mostly a near, cheap and little used one."""
        weights = [3**each.rank / (math.sqrt(each.steps + 1) * (8 + each.varied)) for each in among]
        [lead] = self.rng.choices(among, weights)
        lead.varied += 1
        lead.drifted = lead.drifted if lead.varied % effort.LONGEST_DRIFT else None
        case = start = (lead.drifted or lead).case
        mover, moves = replace(self.mover, at_random=True), self._moves(lead)
        for move in self.rng.choices(
            list(moves), list(moves.values()), k=self.rng.choice([1, 1, 1, 2, 2, 3])
        ):
            case = next(move(mover, case), case)
        self.meter.spent += effort.A_SKIPPED_CASE * (case == start)
        found = self.attempt(None if case == start else case)
        if found and not case.tiles and found.rank >= lead.rank and self.rng.random() < 0.5:
            lead.drifted = found

    def _moves(self, lead: Lead) -> dict[Move, float]:
        case, reads = lead.case, bool(self._reads(lead.case))
        moves: dict[Move, float] = {
            state_moves.other_field if case.form == WORD else state_moves.other_argument: 3,
            state_moves.other_global: 2 * reads,
            state_moves.other_data: (1 if case.tiles else 4) * reads,
            state_moves.flooded: (0.5 if case.tiles else 2) * reads,
            state_moves.fewer_globals: 0.7 * bool(case.globals),
            state_moves.aligned: 2 * (not lead.completes and case.form != WORD),
            state_moves.other_choices: 3 * lead.chose,
        }
        return moves | (
            _OF_TILES | {tile_moves.imitation: 4 * bool(self.mover.examples)} if case.tiles else {}
        )

    # Sweeps. Each yields after a case, where the goal may stop or pause it.

    def resized(self, case: Case, axis: int, size: int) -> Case:
        """With that extent, if some such case completes."""
        return next(filter(self.completes, tile_moves.resized(self.mover, case, axis, size)), case)

    def sweep(self, lead: Lead) -> list[Iterator[None]]:
        """Its stages, for a lead that has tiles and completes. Those that pay most come first."""
        m, case = self.mover, lead.case
        if lead.steps < effort.COSTLY_CASE:
            case = next(filter(self.completes, state_moves.aligned(m, case)), case)
            by_rows = tile_moves.with_traits(m, case, {"layout": m.tiles.choices["layout"][0]})
            case = next(
                (e.case for e in map(self.attempt, by_rows) if e and e.rank >= lead.rank and e.completes),
                case,
            )
            for axis, size in enumerate(_ROOMY):
                case = self.resized(case, axis, size)
        stages = self._types(case), self._values(self.typed), self._mixed_types(case), self._tiles(case)
        return list(map(self.limited, stages))

    def limited(self, stage: Iterator[None]) -> Iterator[None]:
        end = self.meter.spent + effort.FOR_A_STAGE
        yield from takewhile(lambda _: self.meter.spent < end, stage)

    def each(self, cases: Iterable[Case], label: str = "") -> Iterator[None]:
        for case in cases:
            self.attempt(case, label)
            yield

    def _types(self, case: Case) -> Iterator[None]:
        """The arguments are swept as soon as one type arrives at the goal, and with the others at the end."""
        m, later = self.mover, list[Iterator[None]]()
        # Not every pattern of bits is a float or an index. Then a type is also tried with a value that suits.
        suits, is_picky = (
            int(self.completes(tile_moves.constant(case, 1), "ties")),
            not self.completes(tile_moves.mixed(m, case)),
        )
        for typed in tile_moves.each_type(m, case):
            tried = map(self.attempt, [typed, *[tile_moves.constant(typed, suits)] * is_picky])
            if (lead := next((each for each in tried if each and each.completes), None)) and lead.has_arrived:
                self.typed.append(lead.case)
                for label, cornered in tile_moves.each_corner(m, typed):
                    self.attempt(cornered, label)
                later.append(self._arguments(lead.case))
                yield from later[0]
            yield
        yield from chain.from_iterable(later)

    def _arguments(self, case: Case) -> Iterator[None]:
        m = self.mover
        for move in (state_moves.each_option, state_moves.each_aliasing, state_moves.renumbered):
            for each in move(m, case):
                if self.completes(each):
                    self.attempt(tile_moves.cornered(m, each), "corners")
                yield

    def _values(self, cases: Sequence[Case]) -> Iterator[None]:
        for move in (state_moves.each_pad, tile_moves.each_float_format):
            yield from self.each(each for case in cases for each in move(self.mover, case))

    def _mixed_types(self, usual: Case) -> Iterator[None]:
        """If the op mixes data types: each beside the usual one, then each pair, with more for a new one."""
        m, mixed = self.mover, list[Case]()
        for case in tile_moves.each_lone_type(m, usual):
            mixed += [case] * self.completes(case)
            yield
        if len(mixed) > 1:
            yield from self.each(
                e
                for case in mixed
                for e in chain(state_moves.each_pad(m, case), state_moves.each_option(m, case))
            )
            for case in (each for typed in self.typed for each in tile_moves.each_lone_type(m, typed)):
                known = len(self.leads)
                yield from self.each([self.rng.choice([case, *state_moves.each_option(m, case)])])
                if len(self.leads) > known:
                    yield from chain(self._values([case]), self.each(state_moves.each_option(m, case)))

    def _tiles(self, usual: Case) -> Iterator[None]:
        m = self.mover
        yield from self.each(chain(tile_moves.each_hole(m, usual), tile_moves.each_odd_tile(m, usual)))
        for case in self.by_width(self.typed):
            for other in tile_moves.each_trait(m, self.widened(case)):
                self.typed += [other] * self.completes(other)
                yield
        for case in self.by_width(tile_moves.each_type(m, usual)):
            yield from self.each(tile_moves.each_shape(m, case))

    def by_width(self, cases: Iterable[Case]) -> list[Case]:
        """The first for each width of element."""
        first: dict[int, Case] = {}
        for case in cases:
            first.setdefault(self.mover.tiles.bits(main_tile(case)), case)
        return list(first.values())

    def widened(self, case: Case) -> Case:
        return self.resized(case, COLUMNS, _WIDE)

    def lengthened(self, case: Case) -> Iterator[Case]:
        """Long along one axis, by the sizes in the hints, and as short as is legal along the other."""
        # An extent that no other has by chance tells which extents go together.
        slim = {
            axis: self.resized(self.resized(case, axis, _ROOMY[axis] + 4), other, 1)
            for axis, other in ((COLUMNS, ROWS), (ROWS, COLUMNS))
        }
        for size, (axis, start) in product(self.mover.hints.sizes, slim.items()):
            for grown in islice(tile_moves.resized(self.mover, start, axis, size), 1):
                yield from tile_moves.ramps(self.mover, grown, axis)
