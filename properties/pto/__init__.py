"""The properties of the PTO ops."""

from functools import cache
from typing import TYPE_CHECKING

from properties.pto import cells, events, general, laws, legality, moves, scatter, storage, transfers, traps
from properties.pto.domain import BUILTIN, OPERANDS
from properties.pto.plain import Plain
from properties.pto.suite import SUITE
from properties.scenario import Models

if TYPE_CHECKING:
    from symbolic.asl.spec import Spec

__all__ = [
    "OPERANDS",
    "SUITE",
    "cells",
    "events",
    "general",
    "laws",
    "legality",
    "models",
    "moves",
    "scatter",
    "storage",
    "transfers",
    "traps",
]


@cache
def models(spec: "Spec | None" = None) -> Models:
    """The hand-written pair, or a spec's own ASL, on which its counterexamples also replay."""
    if spec is None:
        return Models(BUILTIN, Plain())
    from symbolic.pto.spec.binding import Binding

    binding = Binding(spec)
    return Models(binding, binding)
