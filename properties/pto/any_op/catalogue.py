"""The properties that an op gets from its parameters, from what it can write, and from its mnemonic."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import NamedTuple

from concrete.pto.vocabulary import VALUES
from symbolic.claims.claim import Claim
from symbolic.claims.properties import Check
from symbolic.pto.any_op import AnyOp


class Traits(NamedTuple):
    name: str
    parameters: frozenset[str]
    can_fault: bool
    pads: bool  # whether its record says what it pads with

    def has(self, prefix: str) -> bool:
        return any(each.startswith(prefix) for each in self.parameters)


@dataclass(frozen=True)
class Entry:
    id: str
    applies: Callable[[Traits], bool]
    check: Check


CATALOGUE: list[Entry] = []
Family = Callable[..., Iterator[Claim]]


def of_ops(id: str, applies: Callable[[Traits], bool] = lambda _: True) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        CATALOGUE.append(Entry(id, applies, check))
        return check

    return register


def placement(mnemonic: str, parameters: str) -> Callable[[Family], Family]:
    """For the ops with such a mnemonic and these parameters. The family is given the mnemonic's parts.

    It goes by the mnemonic, and not by the handler that a record selects, as the record is under review too.
    """

    def register(family: Family) -> Family:
        def applies(op: Traits) -> bool:
            return bool(re.fullmatch(mnemonic, op.name)) and op.parameters >= set(parameters.split())

        @wraps(family)
        def check(t: AnyOp) -> Iterator[Claim]:
            parts = re.fullmatch(mnemonic, t.op)
            assert parts
            return iter(()) if t.ok is False else family(t, *parts.groups())

        CATALOGUE.append(Entry(VALUES, applies, check))
        return family

    return register
