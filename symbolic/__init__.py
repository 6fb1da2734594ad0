"""Terms, loops and solvers, and the models that are written with them."""

# Each of these registers its constructors, which substitution and Term's operators look up by name.
from symbolic import arrays, binders, bits, ops

__all__ = ["arrays", "binders", "bits", "ops"]
