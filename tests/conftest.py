import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The same examples on every run and no deadline, so that a busy machine cannot fail a test.
settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=50, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
# Tests pin minimal counterexamples, so they use the solver that every install has.
os.environ.setdefault("TILEPROOF_SOLVER", "z3")


@pytest.fixture(scope="session")
def pto_spec():
    """The checkout of the reference spec that PTO_SPEC names."""
    location = os.environ.get("PTO_SPEC")
    if not location:
        pytest.skip("needs the reference spec: set PTO_SPEC to its checkout")
    if not Path(location).exists():
        pytest.fail(f"PTO_SPEC is {location}, which does not exist")
    return Path(location).resolve()  # many tests run in a folder of their own
