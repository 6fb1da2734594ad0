"""What the moves of a search work with: the spec, the hints, a source of chance, and random values."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from concrete.pto.case import Case
from symbolic.asl import types
from symbolic.asl.transitions import parameter_types
from symbolic.asl.typed_values import Datum, number_of, random_bits, random_value, to_datum
from symbolic.asl.types import Type
from symbolic.pto.spec.operations import WORD
from tileproof.cases.runner import SpecRunner
from tileproof.search.hints import Hints
from tileproof.search.tiles import TileMaker

_T = TypeVar("_T")


@dataclass
class Mover:
    runner: SpecRunner
    tiles: TileMaker
    hints: Hints
    rng: Random
    reads: Callable[[Case], Sequence[str]] = lambda _: ()
    """The paths of the globals that a case reads."""
    examples: Sequence[Case] = ()
    """Cases that met a like goal for other instructions."""
    at_random: bool = False
    """Whether a move takes its options in a random order. Otherwise the likeliest come first."""

    def options(self, given: Iterable[_T]) -> list[_T]:
        listed = list(given)
        return self.rng.sample(listed, len(listed)) if self.at_random else listed

    def labels(self, trait: str) -> list[str]:
        """Those that the allocator takes. The ones in the hints come first, if only sometimes at random."""
        hinted = not self.at_random or self.rng.random() < 0.3
        return sorted(
            self.options(self.tiles.choices[trait]), key=lambda each: hinted and each not in self.hints.words
        )

    def parameters(self, case: Case) -> tuple[dict[str, Type], list[str]]:
        """The arguments that are values, with their types, and those that are tiles. A word has neither."""
        if case.form == WORD:
            return {}, []
        operation = self.runner.operation(case)
        roles, formals = (
            self.runner.operations.tile_operands(operation),
            parameter_types(self.runner.executor, operation),
        )
        return {name: of for name, of in formals.items() if name not in roles}, roles

    # Values that lean towards corner cases, and towards the numbers in the hints.

    def bits(self, width: int) -> int:
        rng, hints, kind = self.rng, self.hints, self.rng.randrange(10)
        if kind < 2 and hints.seeds:
            number = rng.choice(hints.seeds)
        elif kind < 4 and hints.constants:
            number = rng.choice(rng.choice(hints.constants))
            number = 1 << number if number < width and rng.random() < 0.3 else number
            number += rng.choice([0, 0, 1, -1])
        elif kind < 6:
            number = self.special(rng.choice([width, width, *(w for w in (8, 16, 32) if w < width)]))
        else:
            number = random_bits(rng, width)
        return number % (1 << width)

    def special(self, width: int) -> int:
        """Zero and one with both signs, extremes, and the runs of ones in a float's infinity and unit."""
        rng, sign = self.rng, 1 << width - 1
        if rng.random() < 0.6 or width < 8:
            return rng.choice([0, 0, sign, sign, 1, 1, sign - 1, 2 * sign - 1, sign | 1])
        run = sign - (sign >> min(rng.choice([4, 5, 5, 8, 8, 11]), width - 1))
        return (
            (run & rng.choice([-1, ~(sign >> 1)])) | rng.choice([0, sign]) | rng.choice([0, 0, 1, run >> 1])
        )

    def datum(self, of: Type, old: Datum) -> Datum:
        rng, number = self.rng, number_of(old)
        if isinstance(of, types.Boolean):
            return not old
        if isinstance(of, types.BitVector) and of.width:
            near = rng.choice([number + 1, number - 1, number * 2, number ^ 1 << rng.randrange(of.width)])
            return hex(near % (1 << of.width) if rng.random() < 0.2 else self.bits(of.width))
        if isinstance(of, types.Integer) and rng.random() < 0.4:
            number = rng.choice([self.bits(16), number + 1, number - 1])
            if of.ranges is None or any(lo <= number <= hi for lo, hi in of.ranges):
                return number
        return to_datum(random_value(rng, of), of)

    def mixed(self, width: int) -> int:
        return self.rng.choice([self.special, self.special, self.bits, self.rng.getrandbits])(width)
