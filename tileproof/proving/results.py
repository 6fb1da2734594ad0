"""The result of checking one property."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from symbolic.kernel.proof import Bound, Proof
from tileproof.statuses import FAILS, HOLDS, UNDECIDED


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNKNOWN = "unknown"
    VACUOUS = "vacuous"
    UNSUPPORTED = "unsupported"

    @classmethod
    def short_of_a_proof(cls, said: str) -> "Verdict":
        """The verdict that a search gives in its own words. Only a proof gives `proved`."""
        return cls.UNKNOWN if said == cls.PROVED else cls(said)


class ShapeScope(StrEnum):
    ALL_SHAPES = "all-shapes"
    BOUNDED = "bounded"

    @classmethod
    def within(cls, bounds: Collection[str]) -> "ShapeScope":
        return cls.BOUNDED if bounds else cls.ALL_SHAPES


PROVED, REFUTED, UNKNOWN, VACUOUS, UNSUPPORTED = Verdict


@dataclass
class Result:
    system: str
    op: str
    property: str
    verdict: Verdict
    scope: ShapeScope = ShapeScope.ALL_SHAPES
    bounds: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    known: str | None = None  # the known defect that this result lies inside
    description: str | None = None  # of that defect
    outside: list[str] = field(default_factory=list)  # the known defects that it leaves out
    fixed: list[str] = field(default_factory=list)
    reason: str | None = None  # the refuted claim, or why there is no verdict
    counterexample: dict[str, Any] | None = None
    # Of a counterexample: `expected`, `actual`, and the `element` or `address` that they are of.
    detail: dict[str, Any] = field(default_factory=dict)
    where: dict[str, Any] | None = None
    partly_shrunk: bool = False  # shrinking spent its budget, so a smaller counterexample may exist
    timed_out: bool = False  # the clock stopped a solver, or it crashed: another run may decide this
    seconds: float = 0
    cached: bool = False
    stated_bounds: list[str] = field(default_factory=list)  # those of `bounds` that the property states
    proof: Proof | None = field(default=None, compare=False, repr=False)  # no stored result has one

    def __post_init__(self) -> None:
        """A stored result has these as text."""
        self.verdict, self.scope = Verdict(self.verdict), ShapeScope(self.scope)

    def proved_by(self, proof: Proof) -> "Result":
        """The only way to the verdict `proved`. Its bounds and assumptions are the proof's."""
        return replace(self, verdict=PROVED, proof=proof.closed()).within(proof.bounds, proof.premises)

    def within(self, bounds: Collection[Bound], premises: Iterable[str]) -> "Result":
        said, stated = [each.says for each in bounds], [each.says for each in bounds if each.stated]
        return replace(
            self, scope=ShapeScope.within(said), bounds=said, stated_bounds=stated, assumptions=list(premises)
        )

    def chosen_bounds(self) -> list[str]:
        """Those that the tool set because it could do no better."""
        return [bound for bound in self.bounds if bound not in self.stated_bounds]

    def status(self, accept_bounds: bool = False) -> int:
        if self.verdict == PROVED:
            return UNDECIDED if self.chosen_bounds() and not accept_bounds else HOLDS
        if self.verdict == REFUTED and self.known:
            return HOLDS
        return FAILS if self.verdict == REFUTED else UNDECIDED

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(replace(self, proof=None)).items() if value}
