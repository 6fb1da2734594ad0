"""The cases from which a hunt for one instruction can start: drawn, sketched, or taken over from others."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, cycle, islice
from random import Random

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.operation import REFUSED
from symbolic.asl.paths import Data
from symbolic.asl.typed_values import Datum
from symbolic.pto.spec.operations import HANDLER, MODEL, WORD
from symbolic.pto.spec.records import Area
from symbolic.running.run import Site
from symbolic.terms.dag import Unsupported
from tileproof.search.bundles import by_field
from tileproof.search.ground import HuntingGround
from tileproof.search.sketches import sketched
from tileproof.search.snapshots import Snapshot
from tileproof.search.tracing import Meter, TooLong, TracedRunner, with_word
from tileproof.search.trials import Trial


class Starts:
    def __init__(
        self, ground: HuntingGround, name: str, meter: Meter, on_attempt: Callable[[], None]
    ) -> None:
        """`on_attempt` is told of each run of a guard, and may raise TooLong."""
        self._ground, self._pair, self._name = ground, ground.pair, name
        self._area, self._meter, self._on_attempt = ground.area(name) or Area.TILE, meter, on_attempt

    def of_word(self, word: int, length: int) -> Case | None:
        operation = self._pair.old.operations.indirect(self._name)
        if operation is None or operation.form != WORD:
            return None
        args = dict.fromkeys(each.name for each in operation.parameters)
        return with_word(Case(self._name, self._name, args, form=WORD), word, length)

    def draws(self, side: TracedRunner, seed: str) -> Iterator[Case]:
        """Of each encoding in turn."""
        forms = side.operations.by_name[self._name]
        streams = [side.random.draw(each, seed, on_attempt=self._on_attempt) for each in forms]
        with suppress(InputError, Unsupported, TooLong):
            for stream in cycle(streams):
                self._meter.spent += effort.A_DRAW
                if (drawn := next(stream, None)) is None:
                    return
                yield self._pair.portable(side, drawn[0])

    def sketches(self, rng: Random) -> Iterator[Case]:
        """Of an op that has models: those whose data types and layouts the spec has."""
        side, draws = self._pair.old, effort.SKETCHES_IN_A_ROUND * effort.DRAWS_FOR_A_SKETCH
        for _ in range(draws if self._name in side.operations.modelled else 0):
            case, labels = sketched(rng, self._name), side.operations.original.labels
            kinds = (
                (profile.DATA_TYPE_ + t.dtype.name, profile.LAYOUT_ + t.layout.name)
                for t in case.tiles.values()
            )
            if all(label in labels for kind in kinds for label in kind):
                with suppress(InputError):
                    yield self._pair.portable(side, replace(case, form=MODEL))

    @cached_property
    def plain(self) -> Trial | None:
        """Of a word of this instruction after a reset. It is not refused, if such a word is soon found."""
        best = None
        for case in islice(self.draws(self._pair.old, "plain"), effort.PLAIN_WORDS):
            if self._pair.belongs(case):
                best = self._pair.trial(replace(case, globals={}), self._meter) or best
            if best and best.old.transition.outcome != REFUSED:
                break
        return best

    def taken(self, snapshot: Snapshot) -> Case | None:
        case = snapshot.case()
        return case and self.adopted(case)

    def adopted(self, case: Case) -> Case | None:
        """Another instruction's case, with the same state and as many of its operands as fit."""
        if case.op == self._name:
            return case
        if self._area is not Area.TILE:
            return replace(self.plain.case, tiles=case.tiles, globals=case.globals) if self.plain else None
        old = self._pair.old
        fields = {each.variable for each in old.operations.by_name[self._name][0].parameters}
        args = {name: datum for name, datum in by_field(old, case).items() if name in fields}
        if args.keys() != fields:
            return None
        with suppress(InputError, Unsupported):
            return self._pair.portable(old, replace(case, op=self._name, args=args, form=HANDLER))
        return None

    def merged_with(self, case: Case) -> Iterator[Case]:
        """It may commit another's bundle only in one of its forms, or only from a state of its own kind."""
        for own in self._completing:
            for data in merged(case.globals, own.globals):
                yield replace(own, tiles=case.tiles, globals=data)

    @cached_property
    def _completing(self) -> list[Case]:
        """Plain cases of each form, and those of its own tests, that complete. Each goes its own way."""
        tests, forms = self._ground.tests, self._pair.old.operations.by_name[self._name]
        own = islice(tests.about([self._name], self._area), effort.TESTS_FOR_A_STATE)
        tested = (each.case() for test in own for each in tests.snapshots(test) if each.op == self._name)
        drawn = islice(self.draws(self._pair.old, "completing"), effort.PLAIN_WORDS * len(forms))
        found: dict[frozenset[Site], Case] = {}
        for case in filter(None, chain(tested, (replace(each, globals={}) for each in drawn))):
            if (trial := self._pair.trial(case, self._meter)) and trial.completes:
                found.setdefault(frozenset(trial.old.trace.on_the_way), case)
        return list(found.values())


def merged(borrowed: Mapping[str, Datum], own: Mapping[str, Datum]) -> Iterator[Data]:
    """Each state over the other, and then with its own records whole, but for the op that is committed."""
    yield {**own, **borrowed}
    yield {**borrowed, **own}
    whole = {path.partition(".")[0] for path in own} - {profile.BUNDLE_OPERATION}
    yield {**own, **{path: datum for path, datum in borrowed.items() if path.partition(".")[0] not in whole}}
