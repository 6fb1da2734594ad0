"""The spec's functions that a proof does not look into. Importing a module registers its intrinsic.

None is trusted by its name. Each stand-in is proved against the text at hand before it is used, and
where that fails the function's own body runs.
"""

from symbolic.pto.spec.intrinsics.division import Division
from symbolic.pto.spec.intrinsics.multiplication import Multiplication
from symbolic.pto.spec.intrinsics.recorders import EVENT_GLOBALS, TRACE, Recorders
from symbolic.pto.spec.intrinsics.registry import Intrinsics
from symbolic.pto.spec.intrinsics.storage_indices import StorageIndices

__all__ = [
    "CAPTURE",
    "EVENT_GLOBALS",
    "TRACE",
    "Division",
    "Intrinsics",
    "Multiplication",
    "Recorders",
    "StorageIndices",
]
