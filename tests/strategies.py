"""Hypothesis strategies over the project's random cases and values, so that a failing example shrinks."""

from dataclasses import replace
from random import Random

from hypothesis import strategies as st

from tileproof.pto.cases.random_cases import random_case


class Drawn(Random):
    """Hypothesis makes each decision. Raw bits come from one drawn seed, and shrink to zeros together:
    its own draws favour small and repeated values, which would leave most of a tile's bits untested.
    That seed also makes the later decisions of a long search, which an example has no room for."""

    def __init__(self, draw, most):
        self._draw, self._seed = draw, draw(st.integers(0, 2**16))
        self._left, self._later = most, Random(self._seed)
        super().__init__(self._seed)

    def _randbelow(self, count):
        self._left -= 1
        return self._draw(st.integers(0, count - 1)) if self._left >= 0 else self._later.randrange(count)

    def sample(self, population, k):
        left = list(population)  # Random's own draws again after a repeat, which the simplest draws never end
        return [left.pop(self._randbelow(len(left))) for _ in range(k)]

    def random(self):
        return 1 - (self._randbelow(50) + 1) / 50  # the simplest draw takes no `random() < chance` branch

    def getrandbits(self, count):
        return super().getrandbits(count) if self._seed or self._left < 0 else 0


@st.composite
def drawn(draw, make, *args, most=1000):
    """What `make(rng, *args)` gives. Hypothesis makes the first `most` decisions."""
    return make(Drawn(draw, most), *args)


@st.composite
def cases(draw, op, search=None, bypass=False):
    """As `random_case`. With `bypass`, some cases of a modelled op skip its legality check."""
    case = draw(drawn(random_case, op, search, most=60 if search else 1000))
    return replace(case, bypass_legality=bypass and draw(st.booleans()))
