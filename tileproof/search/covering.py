"""The goal of `generate --cover`: cases that take each branch of an operation."""

import re
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, islice, product, takewhile
from random import Random

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.ambient import ambient_of
from concrete.pto.case import Case
from concrete.pto.vocabulary import Outcome
from symbolic import effort
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.coverage import Branch, Coverage
from symbolic.asl.errors import AslError
from symbolic.asl.machine import Code
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.pto.spec.operations import WORD
from symbolic.running.run import Site
from symbolic.terms.dag import Unsupported
from tileproof.search import boundaries, own_bundle, state_moves, tile_moves
from tileproof.search.edits import Edits
from tileproof.search.engine import Lead, Search
from tileproof.search.hints import Hints
from tileproof.search.mover import Mover
from tileproof.search.tracing import Meter, TooLong, Trace, TracedRunner

_DRAWN = {Outcome.ok: 8, None: 8, Outcome.illegal: 4}
_MOST_ELEMENTS = 256  # in a case of the set


class _CoveringRunner(TracedRunner):
    """All of the op's functions count as edited, so their numbers guide the search and none is remembered."""

    def __init__(self, spec: Spec, functions: set[str], coverage: Coverage) -> None:
        super().__init__(spec, Edits(spec, Spec.from_sources({}), functions), CallGraph(spec))
        self._coverage = coverage

    def _observed(self, site: Site, code: Code, statement: Node) -> Code:
        return self._coverage.observe(site, super()._observed(site, code, statement), statement)


class Covering(Search):
    """A lead's features are the branches that it takes, and traits that make it worth running anyway."""

    def __init__(
        self,
        spec: Spec,
        op: str,
        functions: set[str],
        seed: int,
        fitted: Callable[[Case], Case | None],
        types: Sequence[str] = (),
    ) -> None:
        """Each case is `fitted` before it is run, or dropped. `types` are labels to start from."""
        self._coverage = Coverage(spec, sorted(functions))
        self._side = side = _CoveringRunner(spec, functions, self._coverage)
        self._fitted, side.random.types = fitted, types
        hints = Hints(side, side.tiles, [side.edits])
        super().__init__(
            Mover(side, side.tiles, hints, Random(f"{op} {seed}")), Meter(effort.FOR_A_COVERING_RUN)
        )
        self._op, self._seed, self._last_gain = op, seed, 0
        self._loads = any(
            profile.MEMORY in each.words for name in functions for each in spec.declarations[name]
        )
        self._stages: list[Iterator[None]] = []
        self.branches = self._coverage.branches
        self.taken: set[Branch] = set()
        self.obstacle: Exception | None = None
        """The first thing in the ASL that kept a case from running."""

    def left(self, dead: Collection[Branch] = ()) -> list[Branch]:
        return [each for each in self.branches if each not in self.taken and each not in dead]

    def start(self) -> None:
        """With random cases, and with each data type and argument on corner values."""
        side = self._side
        for form, (outcome, count) in product(side.operations.callable[self._op], _DRAWN.items()):
            for case, _ in islice(side.random.draw(form, self._seed, outcome), count):
                self.attempt(side.portable(case))
        if tiled := [each for each in self.leads if each.completes and each.case.tiles]:
            best = max(tiled, key=lambda each: (len(each.case.tiles), each.steps))
            first, *self._stages = self.sweep(replace(best, steps=0))
            deque(self._affordable(first), maxlen=0)
        for form in side.operations.callable[self._op]:
            own = (
                e.case
                for e in self.leads
                if e.completes and e.case.form == WORD and side.encoding(e.case) is form
            )
            plain = (boundaries.with_own_registers(self.mover, case) for case in list(own))
            for case in islice(filter(self.completes, plain), 1):
                for label, each in boundaries.each_boundary(self.mover, case):
                    self.attempt(each, f"{form.form}: {label}")

    def _affordable(self, stage: Iterable[None]) -> Iterator[None]:
        """A stage gets a share of what is left, so that a costly op still has some of each."""
        end = self.meter.spent + max(effort.ALL_COVERING - self.meter.spent, 0) // 3
        yield from takewhile(lambda _: self.meter.spent < end, stage)

    def go_on(self) -> None:
        """Through the rest of the sweep, and through the globals that have few values, one by one."""
        wanted = set(self.left())
        bundle = self._side.random.bundles.of(self._op)
        stages = map(self._affordable, [*self._stages, self._settings(wanted)])
        for _ in chain(*stages, self.limited(own_bundle.each_attribute(self, self.typed, bundle))):
            if wanted <= self.taken:
                break
        # The dead branches of such an op take long to prove, and its attributes matter in combination.
        steps = effort.BESIDE_THE_PROOFS * bool(bundle)
        self._vary((), steps, steps)

    def _settings(self, wanted: set[Branch]) -> Iterator[None]:
        """Each global once for a case that completes and once for one that does not."""
        swept = set[tuple[bool, str]]()
        for lead in self.leads:  # which grows meanwhile
            for path in self.mover.reads(lead.case) if _comes_to(lead, wanted - self.taken) else ():
                if (key := (lead.completes, re.sub(r"\[\d+\]", "", path))) not in swept:
                    swept.add(key)
                    yield from self.each(state_moves.each_setting(self.mover, lead.case, path))

    def _vary(self, dead: Collection[Branch], steps: int, patience: int) -> None:
        self._last_gain, end = self.meter.spent, self.meter.spent + steps
        while (left := self.left(dead)) and self.leads:
            if self.meter.spent >= min(end, self._last_gain + patience):
                return
            wanted = [self.rng.choice(left)]
            self.vary([each for each in self.leads if _comes_to(each, wanted)] or self.leads)

    def finish(self, dead: Collection[Branch]) -> None:
        """With random variations, until nothing new has come for long, and then with large tiles."""
        self._vary(dead, effort.ALL_VARIATIONS, effort.PATIENCE)
        self.meter.most_for_a_run = effort.FOR_A_LARGE_RUN
        for case in self.by_width(each for each in self.typed if tile_moves.main_tile(each).columns):
            # A large tile takes seconds, so this stops at one that adds nothing.
            for large in tile_moves.outgrowing_the_payload(self.mover, self.widened(case)):
                if self.meter.spent > effort.ALL_COVERING + effort.ALL_VARIATIONS:
                    return
                if not (left := self.left(dead)) or (self.completes(large) and self.left(dead) == left):
                    break

    def reads(self, case: Case) -> Sequence[str]:
        return self._side.free_reads(case, self.meter.most_for_a_run)

    def judge(self, case: Case, label: str) -> Lead | None:
        """A case that trips a check is of no use, as no test of it can pass."""
        size, trace = (
            sum(len(tile.writes()) for tile in case.tiles.values()),
            Trace(self.meter.most_for_a_run),
        )
        try:
            if not (fitted := self._fitted(case)) or (case.form == WORD and not self._side.encoding(case)):
                return None
            case = self._with_memory(fitted) if self._loads and " in memory" not in label else fitted
            before = self._side.load(case)
            self._coverage.taken_out()  # what building the tiles ran is not the op's doing
            transition = self._side.traced(case, trace, before).transition
        except (InputError, Unsupported, TooLong) as error:
            if isinstance(error, AslError):
                self.obstacle = self.obstacle or self._side.explained(error)
            return None
        finally:
            self.meter.spent += effort.A_CASE + size * effort.AN_ELEMENT + trace.steps
        if transition.error or size > _MOST_ELEMENTS:
            return None
        runs = self._coverage.taken_out()
        branches = {each for each in self.branches if each.choice in runs and each.count(runs)}
        self._last_gain = self._last_gain if branches <= self.taken else self.meter.spent
        self.taken |= branches
        completes = transition.outcome == Outcome.ok
        traits = () if not completes else _traits(case, label) if case.tiles else [label]
        # A fault that comes late shows what was done before it.
        ending = (
            "outcome",
            transition.outcome,
            transition.outcome == Outcome.fault and trace.steps.bit_length(),
        )
        return Lead(case, trace.steps, completes, {*branches, ending, *traits})

    def _with_memory(self, case: Case) -> Case:
        """With a random byte wherever it reads one, so that a load from elsewhere shows."""
        memory = f"{profile.MEMORY}["
        case = replace(case, globals={p: d for p, d in case.globals.items() if not p.startswith(memory)})
        return case.having(
            {p: hex(self.rng.randrange(1, 256)) for p in self.reads(case) if p.startswith(memory)}
        )


def _comes_to(lead: Lead, branches: Iterable[Branch]) -> bool:
    """Whether it takes some arm of a choice that has one of these branches."""
    choices = {each.choice for each in branches}
    return any(isinstance(each, Branch) and each.choice in choices for each in lead.features)


def _traits(case: Case, values: str) -> Iterator[Hashable]:
    main = tile_moves.main_tile(case)
    yield ("ties",) if values == "ties" else ("data type", main.dtype, values)
    flags = {name: datum for name, datum in case.args.items() if isinstance(datum, bool | str)}
    yield from ((name, datum, values) for name, datum in flags.items() if not str(datum).startswith("0x"))
    yield "layout", main.layout
    yield "pad", ambient_of(case.globals).pad
    yield "rows and columns", *(min(extent, 2) for extent in main.valid)
    numbers = [(role, n) for role, n in case.args.items() if type(n) is int and n in case.tiles]
    for (one, a), (other, b) in combinations(numbers, 2):
        larger = (x > y for x, y in zip(case.tiles[a].valid, case.tiles[b].valid, strict=True))
        yield one, other, a == b or (case.tiles[a].valid == case.tiles[b].valid, *larger)
