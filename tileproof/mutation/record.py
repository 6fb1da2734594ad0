"""What became of one mutant."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from tileproof.statuses import FAILS, HOLDS, UNDECIDED


class Fate(StrEnum):
    KILLED = "killed"
    EQUIVALENT = "equivalent"
    SURVIVED = "survived"
    OPEN = "undecided"
    INVALID = "invalid"  # not ASL, so another edit takes its place


KILLED, EQUIVALENT, SURVIVED, OPEN, INVALID = Fate
STATUSES = {KILLED: HOLDS, EQUIVALENT: HOLDS, SURVIVED: FAILS, OPEN: UNDECIDED}


@dataclass
class Mutant:
    op: str
    edit: str
    status: Fate
    killed_by: str | None = None  # a property's id
    reason: str | None = None  # the refuted claim, how a survivor differs, or why there is no verdict
    kind: str | None = None
    where: dict[str, Any] | None = None
    counterexample: dict[str, Any] | None = None  # for a survivor, a case on which it differs
    timed_out: bool = False  # the clock cut a stage short, so another run may give another result
    seconds: float = 0

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
