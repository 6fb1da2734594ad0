"""Hypothesis strategies over the project's random cases and values, so that a failing example shrinks."""

from random import Random

from hypothesis import strategies as st

from concrete.pto.random_cases import random_case


class Drawn(Random):
    """Hypothesis makes each decision. Raw bits come from one drawn seed, and shrink to zeros together:
    its own draws favour small and repeated values, which would leave most of a tile's bits untested."""

    def __init__(self, draw):
        self._draw, self._seed = draw, draw(st.integers(0, 2**16))
        super().__init__(self._seed)

    def _randbelow(self, count):
        return self._draw(st.integers(0, count - 1))

    def sample(self, population, k):
        left = list(population)  # Random's own draws again after a repeat, which the simplest draws never end
        return [left.pop(self._randbelow(len(left))) for _ in range(k)]

    def random(self):
        return 1 - (self._randbelow(50) + 1) / 50  # the simplest draw takes no `random() < chance` branch

    def getrandbits(self, count):
        return super().getrandbits(count) if self._seed else 0


@st.composite
def drawn(draw, make, *args):
    """What `make(rng, *args)` gives."""
    return make(Drawn(draw), *args)


def cases(op, bypass=False):
    """Cases for a modelled op. With `bypass`, some of them skip its legality check."""
    return drawn(random_case, op, bypass)
