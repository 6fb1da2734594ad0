"""One solver session for the tests that do not stub the solver, so that each lemma is proved once."""

from symbolic.solving.solver import Solver

SOLVER = Solver()
