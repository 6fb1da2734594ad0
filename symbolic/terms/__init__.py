"""The term DAG: constants, intervals, bit-vectors, arrays, and terms that range over a loop."""

# Each of these registers its constructors, which substitution and Term's operators look up by name.
from symbolic.terms import arrays, bits, loop_terms, ops, python_operators

__all__ = ["arrays", "bits", "loop_terms", "ops", "python_operators"]
