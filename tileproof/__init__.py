"""Formal verification of the PTO tile ISA."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tileproof.version import VERSION

if TYPE_CHECKING:
    from concrete.errors import InputError
    from concrete.pto.vocabulary import DataType, Fault, Layout, Pad
    from symbolic.claims.claim import Claim, same
    from symbolic.terms.bits import const, extract, sint, uint
    from symbolic.terms.dag import Unsupported
    from symbolic.terms.ops import among, and_, between, eq, implies, ite, not_, or_
    from tileproof.api import Report, generate, prove, run
    from tileproof.proving.declarations import (
        fixed_defects,
        invariant,
        known_asl_defect,
        known_defect,
        property_of,
    )
    from tileproof.proving.replay import CaseResult
    from tileproof.proving.results import Result
    from tileproof.search.strategies import cases_of

__version__ = VERSION
__all__ = [
    "CaseResult",
    "Claim",
    "DataType",
    "Fault",
    "InputError",
    "Layout",
    "Pad",
    "Report",
    "Result",
    "Unsupported",
    "among",
    "and_",
    "between",
    "cases_of",
    "const",
    "eq",
    "extract",
    "fixed_defects",
    "generate",
    "implies",
    "invariant",
    "ite",
    "known_asl_defect",
    "known_defect",
    "not_",
    "or_",
    "property_of",
    "prove",
    "run",
    "same",
    "sint",
    "uint",
]


# Loaded on first use, so that the command line starts quickly.
_HOMES = {
    "concrete.errors": ["InputError"],
    "concrete.pto.vocabulary": ["DataType", "Fault", "Layout", "Pad"],
    "symbolic.claims.claim": ["Claim", "same"],
    "symbolic.terms.bits": ["const", "extract", "sint", "uint"],
    "symbolic.terms.ops": ["among", "and_", "between", "eq", "implies", "ite", "not_", "or_"],
    "symbolic.terms.dag": ["Unsupported"],
    "tileproof.api": ["Report", "generate", "prove", "run"],
    "tileproof.proving.declarations": [
        "fixed_defects",
        "invariant",
        "known_asl_defect",
        "known_defect",
        "property_of",
    ],
    "tileproof.proving.replay": ["CaseResult"],
    "tileproof.proving.results": ["Result"],
    "tileproof.search.strategies": ["cases_of"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'tileproof' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
