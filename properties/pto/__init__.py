"""The properties of the PTO ops. Importing a module adds its properties to the suite."""

from properties.pto import cells, events, every_op, laws, legality, moves, scatter, storage, transfers, traps
from properties.pto.suite import SUITE

__all__ = [
    "SUITE",
    "cells",
    "events",
    "every_op",
    "laws",
    "legality",
    "moves",
    "scatter",
    "storage",
    "transfers",
    "traps",
]
