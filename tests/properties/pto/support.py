"""Narrow a property down, so that a test proves or refutes only what it is about."""

import copy
from dataclasses import replace

from tileproof.proving.pto_suite import SUITE


def named(name):
    (found,) = [prop for prop in SUITE.properties if prop.name == name]
    return found


def narrowed(prop, relevant=lambda split: True, **changes):
    """The property on its first relevant split alone."""
    domain = copy.copy(prop.domain)
    domain.splits = lambda op, models: [next(filter(relevant, prop.domain.splits(op, models)))]
    return replace(prop, domain=domain, **changes)
