"""The record of one `prove` run, which every report is drawn from, and its JSON form."""

from dataclasses import dataclass, field
from typing import Any

from tileproof.proving.results import Result
from tileproof.statuses import HOLDS, UNDECIDED, exit_status


@dataclass
class ProofRun:
    results: list[Result]
    absent: list[str] = field(default_factory=list)  # ops that the spec lacks
    tool: dict[str, str] = field(default_factory=dict)  # version, and a hash of the source
    solvers: dict[str, str] = field(default_factory=dict)  # name to version
    spec: dict[str, str] | None = None  # path, and a hash of its ASL
    shard: dict[str, Any] | None = None  # index, count, and the plan that all the shards share
    missing_shards: list[int] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)  # properties that need what the spec lacks
    accept_bounds: bool = False  # whether a proof within bounds that the tool chose is a success
    config: dict[str, str] = field(default_factory=dict)  # the ASL configs that were set from outside

    def status(self) -> int:
        statuses = [result.status(self.accept_bounds) for result in self.results]
        return exit_status([*statuses, *(UNDECIDED for _ in self.missing_shards)])

    def __bool__(self) -> bool:
        """So that `assert prove(...)` means what it seems to."""
        return self.status() == HOLDS

    def to_json(self) -> dict[str, Any]:
        optional = ("spec", "shard", "missing_shards", "not_checked", "accept_bounds", "config")
        return {
            "format": 1,
            "tool": self.tool,
            "solvers": self.solvers,
            **{key: getattr(self, key) for key in optional if getattr(self, key)},
            "status": self.status(),
            "results": [result.to_json() for result in self.results],
            "absent": self.absent,
        }
