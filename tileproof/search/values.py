"""Random values that lean towards corner cases and the numbers in the edits."""

from __future__ import annotations

from random import Random

from symbolic.asl import types
from symbolic.asl.typed_values import Datum, number_of, random_bits, random_value, to_datum
from symbolic.asl.types import Type
from tileproof.search.hints import Hints


class Values:
    def __init__(self, hints: Hints, rng: Random) -> None:
        self._hints, self._rng = hints, rng

    def bits(self, width: int) -> int:
        rng, hints, kind = self._rng, self._hints, self._rng.randrange(10)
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
        rng, sign = self._rng, 1 << width - 1
        if rng.random() < 0.6 or width < 8:
            return rng.choice([0, 0, sign, sign, 1, 1, sign - 1, 2 * sign - 1, sign | 1])
        run = sign - (sign >> min(rng.choice([4, 5, 5, 8, 8, 11]), width - 1))
        return (
            (run & rng.choice([-1, ~(sign >> 1)])) | rng.choice([0, sign]) | rng.choice([0, 0, 1, run >> 1])
        )

    def datum(self, of: Type, old: Datum) -> Datum:
        rng, number = self._rng, number_of(old)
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
        return self._rng.choice([self.special, self.special, self.bits, self._rng.getrandbits])(width)
