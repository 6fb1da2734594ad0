"""The known defects of the tile ops that have no models. docs/defects.md has a case of each."""

import re
from typing import NamedTuple

from symbolic.claims.properties import Defect


class Known(NamedTuple):
    defect: Defect
    ops: str  # a pattern for the mnemonics
    breaks: str


KNOWN: list[Known] = []


def defects_of(op: str, id: str) -> tuple[Defect, ...]:
    return tuple(each.defect for each in KNOWN if re.fullmatch(each.ops, op) and id in each.breaks.split())
