"""The record of one sign-off, which every report is drawn from, and its JSON form."""

from dataclasses import asdict, dataclass, field
from typing import Any

from tileproof.results import FAILS, HOLDS, UNDECIDED, UNKNOWN, UNSUPPORTED, Result, exit_status

EQUIVALENT, REFINES, DIFFERS, ADDED, RETIRED = "equivalent", "refines", "differs", "added", "retired"
HELD, FIXED, NEWLY_BROKEN, ALREADY_BROKEN = "holds", "fixed", "newly broken", "already broken"
BROKEN, OPEN = "broken", "undecided"  # broken: whether it was so before is not known

Json = dict[str, Any]


@dataclass
class Definition:
    """A changed definition, at its first changed line: in the new revision, unless it was removed."""

    name: str
    change: str  # changed, added or removed
    file: str
    line: int


@dataclass
class Finding:
    """One kind of change, with a case that shows it. The case's `expect` is the old result."""

    change: str
    claim: str
    witness: Json
    old: Json
    new: Json
    state: dict[str, list[str]] = field(default_factory=dict)  # the old and new value of what differs
    only_in: str | None = None  # of an op with several results: the revision that alone permits this one


@dataclass
class OpVerdict:
    op: str
    verdict: str
    scope: str = "all-shapes"
    by: str = "text"  # or solver
    findings: list[Finding] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)  # kinds of change neither shown nor ruled out
    reason: str | None = None
    where: Json | None = None
    bounds: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    fingerprint: str | None = None  # of those definitions, before and after
    waiver: Json | None = None
    seconds: float = 0

    @property
    def changes(self) -> list[str]:
        return [finding.change for finding in self.findings]

    @property
    def is_change(self) -> bool:
        return self.verdict in (REFINES, DIFFERS, ADDED, RETIRED)

    @property
    def is_same(self) -> bool:
        return (self.verdict, self.scope) == (EQUIVALENT, "all-shapes")

    def status(self) -> int:
        if self.verdict in (UNKNOWN, UNSUPPORTED):
            return UNDECIDED
        return FAILS if self.is_change and not self.waiver else HOLDS

    def to_json(self) -> Json:
        # A changed result is the one that a program meets without any warning.
        ranked = sorted(self.findings, key=lambda finding: finding.change != "result")
        witness = ranked[0].witness if ranked else None
        given = {key: value for key, value in asdict(self).items() if value}
        return given | {"changes": self.changes, "witness": witness}


@dataclass
class Regression:
    """A property's result on the new revision, and how that stands to the old."""

    state: str
    result: Result
    waiver: Json | None = None

    @property
    def needs_waiver(self) -> bool:
        """A known defect needs none, unless this change brings it in."""
        return self.state == NEWLY_BROKEN or (
            self.state in (ALREADY_BROKEN, BROKEN) and not self.result.known
        )

    def status(self) -> int:
        if self.needs_waiver:
            return HOLDS if self.waiver else FAILS
        return UNDECIDED if self.state == OPEN else HOLDS

    def to_json(self) -> Json:
        return {
            "state": self.state,
            **self.result.to_json(),
            **({"waiver": self.waiver} if self.waiver else {}),
        }


@dataclass
class Signoff:
    old: Json  # the name as given, the commit if there is one, and a hash of the ASL
    new: Json
    tool: Json
    solvers: Json
    ops: list[OpVerdict] = field(default_factory=list)
    properties: list[Regression] = field(default_factory=list)
    properties_checked: bool = True
    absent: list[str] = field(default_factory=list)  # from both revisions
    not_checked: list[str] = field(default_factory=list)  # properties, and why
    setup: list[str] = field(default_factory=list)  # what changed in how tiles are built and stored
    unreached: list[Definition] = field(default_factory=list)
    stale_waivers: list[Json] = field(default_factory=list)

    def status(self) -> int:
        statuses = [each.status() for each in self.ops] or [UNDECIDED]
        statuses += [each.status() for each in self.properties]
        return exit_status([*statuses, *(FAILS for _ in self.stale_waivers)])

    def to_json(self) -> Json:
        return {
            "format": 1,
            "status": self.status(),
            **{key: getattr(self, key) for key in ("old", "new", "tool", "solvers")},
            "ops": [each.to_json() for each in self.ops],
            "properties": [each.to_json() for each in self.properties],
            "unreached": [asdict(each) for each in self.unreached],
            **{key: getattr(self, key) for key in ("properties_checked", "not_checked", "absent", "setup")},
            "stale_waivers": self.stale_waivers,
        }
