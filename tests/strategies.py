"""Hypothesis strategies for PTO cases."""

from hypothesis import strategies as st

from concrete.pto.random_cases import random_case


@st.composite
def cases(draw, op, bypass=False):
    """Cases for `op`. With `bypass`, some of them skip its legality check."""
    # Hypothesis's own draws favour small and repeated values, which leaves most of a tile's bits untested.
    rng = draw(st.randoms(use_true_random=True))
    return random_case(rng, op, bypass)
