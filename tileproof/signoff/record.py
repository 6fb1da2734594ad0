"""The record of one sign-off, which every report is drawn from, and its JSON form."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from concrete.pto.vocabulary import OPS, VALUES
from symbolic.kernel.proof import Proof
from tileproof.proving.results import Result, ShapeScope
from tileproof.specs.revisions import Source
from tileproof.statuses import FAILS, HOLDS, UNDECIDED, exit_status

Json = dict[str, Any]
GENERATED = "the generated decoders"  # where a change is exposed that they may use, if they are not at hand
HIDDEN = "all that use it are proved the same"
ALWAYS = "TRUE"  # the condition that leaves out nothing
BUILD = "add --build, or give assembled files"


class ChangeVerdict(StrEnum):
    """On an instruction or a definition. The gravest comes first."""

    DIFFERS = "differs"
    REFINES = "refines"
    RETIRED = "retired"
    ADDED = "added"
    UNSUPPORTED = "unsupported"
    UNKNOWN = "unknown"
    VACUOUS = "vacuous"
    UNCHECKED = "unchecked"
    FOLLOWS = "follows"
    EQUIVALENT = "equivalent"

    @classmethod
    def short_of_a_proof(cls, said: str) -> "ChangeVerdict":
        """The verdict that a search gives in its own words. Only a proof gives `equivalent`."""
        return cls.UNKNOWN if said == cls.EQUIVALENT else cls(said)

    @property
    def is_change(self) -> bool:
        return self in (
            ChangeVerdict.DIFFERS,
            ChangeVerdict.REFINES,
            ChangeVerdict.RETIRED,
            ChangeVerdict.ADDED,
        )

    @property
    def rank(self) -> int:
        return list(ChangeVerdict).index(self)


class PropertyState(StrEnum):
    """How a property's result on the new revision stands to that on the old."""

    HOLDS = "holds"
    FIXED = "fixed"
    NEWLY_BROKEN = "newly broken"
    ALREADY_BROKEN = "already broken"
    BROKEN = "broken"  # and whether it was so before is not known
    UNDECIDED = "undecided"


class EditKind(StrEnum):
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"


class DefinitionKind(StrEnum):
    ASL = "asl"
    RECORD = "record"  # a comment that the decoders are generated from
    GENERATOR = "generator"  # a file that they are generated with


@dataclass
class ChangedPlace:
    """A changed definition, at its first changed line: in the new revision, unless it was removed."""

    name: str
    change: EditKind
    file: str
    line: int


@dataclass
class Definition(ChangedPlace):
    """Something that changed, and what is known of its effect."""

    fingerprint: str
    kind: DefinitionKind = DefinitionKind.ASL
    verdict: ChangeVerdict = ChangeVerdict.UNCHECKED
    reason: str | None = None
    diff: list[str] = field(default_factory=list)
    counterexample: Json | None = None  # of a function by itself, from any state
    # Some places outside the instructions where running can start, and that it may make different.
    exposed: list[str] = field(default_factory=list)
    shown_outside: bool = False  # whether one of them was shown to differ
    timed_out: bool = False
    waiver: Json | None = None

    @property
    def place(self) -> ChangedPlace:
        return ChangedPlace(self.name, self.change, self.file, self.line)

    @property
    def is_harmless(self) -> bool:
        """One that comes or goes does nothing by itself. What uses it changes too, and has a verdict."""
        return not self.exposed and self.verdict in (
            ChangeVerdict.EQUIVALENT,
            ChangeVerdict.ADDED,
            ChangeVerdict.RETIRED,
        )

    @property
    def is_same_by_itself(self) -> bool:
        return self.verdict == ChangeVerdict.EQUIVALENT and self.reason != HIDDEN

    def contained_by(self, proof: Proof, is_same: bool, reason: str | None = None) -> None:
        """The only way to be exposed nowhere. If it `is_same`, no row is left to speak for it either."""
        proof.closed()
        self.exposed = []
        if is_same:
            self.verdict, self.reason = ChangeVerdict.EQUIVALENT, reason

    def status(self) -> int:
        if self.waiver or not self.exposed:  # then all that it can alter has a row
            return HOLDS
        return FAILS if self.shown_outside else UNDECIDED

    def to_json(self) -> Json:
        return {key: value for key, value in asdict(self).items() if value}


@dataclass
class AslTest:
    """It was run on both revisions, and fails on the other."""

    name: str
    text: str
    passes_on: str  # `old`, or `new` if the old revision trips one of its own checks


@dataclass
class ShownChange:
    """One kind of change, with a case that shows it. The case's `expect` is the old result."""

    change: str
    claim: str
    witness: Json
    old: Json
    new: Json
    state: dict[str, list[str]] = field(default_factory=dict)  # the old and new value of what differs
    only_in: str | None = None  # of an op with several results: the revision that alone permits this one
    fields: dict[str, str] = field(default_factory=dict)  # of an instruction word, as its record has them
    outside_waiver: bool = False  # whether it lies outside a waiver's `when` or `changes_only`
    test: AslTest | None = None  # for `--out`, and no part of the JSON


@dataclass
class Sibling:
    """The instruction that an added one is most like."""

    op: str
    differences: list[str]


@dataclass
class Rewording:
    """A part of a record's prose or assembly syntax, or a clause, that is not what it was."""

    subject: str  # an instruction, or a clause's id
    part: str
    file: str
    line: int
    removed: list[str]
    added: list[str]


@dataclass
class OpVerdict:
    """The row of one instruction, or of a definition that `--op` names."""

    op: str
    verdict: ChangeVerdict
    scope: ShapeScope = ShapeScope.ALL_SHAPES
    by: str = "text"  # or solver
    findings: list[ShownChange] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)  # kinds of change neither shown nor ruled out
    reason: str | None = None
    where: Json | None = None
    bounds: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    area: str | None = None  # tile, scalar or block
    definitions: list[ChangedPlace] = field(
        default_factory=list
    )  # the changed ones that it is known to reach
    fingerprint: str | None = None  # of what it may reach, before and after
    test: str | None = None  # the file of an ASL test that passes on the old revision and fails on the new
    reverse_test: str | None = None  # in its place, one that passes on the new and fails on the old
    when: str | None = None  # ASL: it is proved the same wherever this does not hold
    changes_only: list[str] | None = None  # all other state is proved to end the same
    follows: list[str] = field(default_factory=list)  # tile ops, or the commit: it is the same if they are
    causes: list[str] = field(default_factory=list)  # changed definitions: it is proved the same without them
    cause: str | None = None  # their fingerprint
    intents: dict[str, bool] = field(default_factory=dict)  # of the waivers for it: whether each is proved
    prose: dict[str, list[str]] = field(default_factory=dict)  # what its record and clauses still say
    sibling: Sibling | None = None  # of an added instruction
    proved: list[str] = field(default_factory=list)  # the properties of an added instruction that hold
    new_tests: list[str] = field(default_factory=list)  # files that test an accepted change's behaviour
    waiver: Json | None = None
    timed_out: bool = False  # the clock stopped a solver, or it crashed
    seconds: float = 0
    cached: bool = False  # whether an earlier run found it. This is no part of the JSON
    proof: Proof | None = field(default=None, compare=False, repr=False)  # no stored row has one

    def proved_by(self, proof: Proof) -> "OpVerdict":
        """The only way to the verdict `equivalent`. Its bounds and assumptions are the proof's."""
        self.verdict, self.proof, self.reason, self.timed_out = (
            ChangeVerdict.EQUIVALENT,
            proof.closed(),
            None,
            False,
        )
        self.bounds, self.assumptions = [each.says for each in proof.bounds], list(proof.premises)
        self.scope = ShapeScope.within(self.bounds)
        return self

    def but_for(self, added: list[str]) -> None:
        """Its proofs say nothing of a run that selects one of these added ops."""
        if added and self.is_same:
            self.verdict, self.follows, self.proof = ChangeVerdict.FOLLOWS, added, None
        elif added:
            self.assumptions = list(
                dict.fromkeys([*self.assumptions, f"it does not select {', '.join(added)}"])
            )

    @property
    def changes(self) -> list[str]:
        return [finding.change for finding in self.findings]

    @property
    def is_same(self) -> bool:
        return (self.verdict, self.scope) == (ChangeVerdict.EQUIVALENT, ShapeScope.ALL_SHAPES)

    @property
    def telling(self) -> list[ShownChange]:
        """The findings, a changed result first: a program meets that one without any warning."""
        return sorted(self.findings, key=lambda each: (not each.outside_waiver, each.change != "result"))

    def fold_under(self, open_rows: "list[OpVerdict]") -> None:
        """It follows only ops that are not the same, and only if their waivers would cover all its causes."""
        leaders = [row for row in open_rows if row.op in self.follows and not self.is_same]
        is_covered = self.causes and {*self.causes} <= {name for row in leaders for name in row.causes}
        self.follows = [row.op for row in leaders if is_covered or row.verdict == ChangeVerdict.ADDED]
        if self.follows and self.verdict == ChangeVerdict.UNKNOWN:
            self.verdict, self.reason = ChangeVerdict.FOLLOWS, None

    def status(self) -> int:
        # The ops that it follows have rows of their own. A waiver of its own that it exceeds still fails it.
        if self.is_same or self.waiver or (self.follows and all(self.intents.values())):
            return HOLDS
        return FAILS if self.verdict.is_change else UNDECIDED

    def to_json(self) -> Json:
        given = {
            key: value for key, value in asdict(replace(self, proof=None, cached=False)).items() if value
        }
        for finding in given.get("findings", ()):
            del finding["test"]
            if not finding["outside_waiver"]:
                del finding["outside_waiver"]
        given |= {"values_checked": VALUES in self.proved} if self.verdict == ChangeVerdict.ADDED else {}
        return given | {
            "changes": self.changes,
            "witness": self.telling[0].witness if self.findings else None,
        }


@dataclass
class Regression:
    state: PropertyState
    result: Result
    changed_ops: list[str] = field(default_factory=list)  # of those that it runs; a law runs several
    waiver: Json | None = None

    @property
    def needs_waiver(self) -> bool:
        """A known defect needs none, unless this change brings it in."""
        return self.state in (PropertyState.NEWLY_BROKEN, PropertyState.UNDECIDED) or (
            self.state in (PropertyState.ALREADY_BROKEN, PropertyState.BROKEN) and not self.result.known
        )

    def status(self) -> int:
        if self.waiver or not self.needs_waiver:
            return HOLDS
        return UNDECIDED if self.state == PropertyState.UNDECIDED else FAILS

    def to_json(self) -> Json:
        more = {"changed_ops": self.changed_ops, "waiver": self.waiver}
        return {"state": self.state, **self.result.to_json(), **{k: v for k, v in more.items() if v}}


@dataclass
class BrokenTest:
    """One of the spec's own, which passed before the change. No waiver accepts it."""

    file: str
    error: str
    result: str  # as `asl run` says it

    def status(self) -> int:
        return FAILS if self.result in ("failed", "invalid") else UNDECIDED


@dataclass
class Shard:
    index: int
    count: int
    plan: dict[str, int]  # every row of the whole sign-off, and the shard that it falls to


@dataclass
class Signoff:
    old: Source
    new: Source
    tool: dict[str, str]
    solvers: dict[str, str]
    ops: list[OpVerdict] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    properties: list[Regression] = field(default_factory=list)
    broken_tests: list[BrokenTest] = field(default_factory=list)
    reworded: list[Rewording] = field(default_factory=list)
    interrupted: bool = False  # then whatever it does not decide is undecided
    fingerprint: str = ""  # of the whole change
    only: list[str] = field(default_factory=list)  # the ops that it is limited to
    properties_checked: bool = True
    thorough: bool = False
    absent: list[str] = field(default_factory=list)  # from both revisions
    not_checked: list[str] = field(default_factory=list)  # properties, and why
    setup: list[str] = field(default_factory=list)  # what changed in how tiles are built and stored
    unreached: list[ChangedPlace] = field(default_factory=list)
    given_waivers: list[Json] = field(default_factory=list)
    stale_waivers: list[Json] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    shard: Shard | None = None
    missing_shards: list[int] = field(default_factory=list)
    config: dict[str, str] = field(default_factory=dict)  # the ASL configs that were set from outside

    @property
    def is_partial(self) -> bool:
        return bool(self.shard or self.missing_shards or self.interrupted)

    def binding_definitions(self) -> list[Definition]:
        """Those whose own status counts.

        With `--op` the rows alone do. But the fingerprint of an op that is compared as a whole leaves out
        what the decoders are made from, so its waiver cannot speak for that.
        """
        if not self.only:
            return [each for each in self.definitions if each.exposed]
        compared = (row for row in self.ops if row.op in OPS and row.verdict != ChangeVerdict.UNCHECKED)
        reached = {place.name for row in compared for place in row.definitions}
        return [each for each in self.definitions if each.kind != DefinitionKind.ASL and each.name in reached]

    def conclude(self) -> None:
        """What the rows say of the definitions that got no verdict by themselves. No status depends on it."""
        self.not_checked = sorted({*self.not_checked})  # so that a merge has the order of a whole run
        self.properties.sort(key=lambda each: (each.result.op, each.result.property))
        open_rows = [row for row in self.ops if not row.is_same]
        for row in self.ops:
            if not self.shard:
                row.fold_under(open_rows)
            held = (each.result for each in self.properties if each.state == PropertyState.HOLDS)
            if row.verdict == ChangeVerdict.ADDED:
                row.proved = list(dict.fromkeys(each.property for each in held if each.op == row.op))
        all_same = not (open_rows or self.only or self.missing_shards or self.interrupted)
        causes = {row.definitions[0].name for row in open_rows if row.findings and len(row.definitions) == 1}
        for definition in () if self.shard else self.definitions:
            if definition.verdict.is_change or definition.verdict == ChangeVerdict.EQUIVALENT:
                continue
            if definition.name in causes:
                definition.verdict, definition.reason = ChangeVerdict.DIFFERS, None
            elif all_same and not definition.exposed:
                definition.verdict, definition.reason = ChangeVerdict.EQUIVALENT, HIDDEN

    def status(self) -> int:
        judged: list[OpVerdict | Definition | Regression | BrokenTest] = [
            *self.ops,
            *self.binding_definitions(),
            *self.properties,
            *self.broken_tests,
        ]
        statuses = [each.status() for each in judged]
        statuses += [HOLDS] * bool(self.shard and self.shard.plan)  # there may be more shards than rows
        statuses += [FAILS] * len(self.stale_waivers) + [UNDECIDED] * (
            len(self.missing_shards) + self.interrupted
        )
        return exit_status(statuses)

    def to_json(self) -> Json:
        always = ("tool", "solvers", "fingerprint", "properties_checked", "not_checked", "absent", "setup")
        optional = ("only", "thorough", "warnings", "missing_shards", "config", "interrupted")
        return {
            "format": 1,
            "status": self.status(),
            "old": asdict(self.old),
            "new": asdict(self.new),
            **{key: getattr(self, key) for key in always},
            **{key: getattr(self, key) for key in optional if getattr(self, key)},
            # Only the merge can tell which waivers are stale, so a shard hands them on.
            **({"shard": asdict(self.shard), "given_waivers": self.given_waivers} if self.shard else {}),
            "definitions": [each.to_json() for each in self.definitions],
            "ops": [each.to_json() for each in self.ops],
            "properties": [each.to_json() for each in self.properties],
            "broken_tests": [asdict(each) for each in self.broken_tests],
            "reworded": [asdict(each) for each in self.reworded],
            "unreached": [asdict(each) for each in self.unreached],
            "stale_waivers": self.stale_waivers,
        }
