"""A spec together with the claims about its machine: the built-in ones, a user's, and their helpers."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

from concrete.errors import InputError
from concrete.pto import profile
from symbolic.asl.checking.checker import Checker
from symbolic.asl.errors import AslError
from symbolic.asl.executor import Executor
from symbolic.asl.index import Declaration
from symbolic.asl.operation import header
from symbolic.asl.spec import Spec
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.machine.claim_run import Roles
from symbolic.kernel.machine.rules import Invariant
from symbolic.pto.machine.contracts import Contracts, claim_of
from symbolic.pto.machine.encodings import FORMALS, Encodings
from symbolic.pto.machine.roles import roles_of
from symbolic.pto.machine.state import state_helpers
from symbolic.pto.spec.operations import Operations
from tileproof.proving.systems import MACHINE

BUILT_IN, GENERATED = "<built-in claims>", "<claim helpers>"
CONTRACTS, BITS_MATTER, COMPLETES = "contracts-agree", "bits-matter", "completes"
CLAIM, INVARIANT, KNOWN = "Claim_", "Invariant_", "_Known_"
NEVER_COMPLETES, BIT_IS_INERT = "NeverCompletes", "BitIsInert"
_OF_A_TILE_OP = "BeforeTileOp", "TileOpKeeps"
_STEP = f"- = {profile.STEP}(word, length);"
_CONTRACTS_SAY = (
    f"The instruction does what its {profile.CONTRACT} functions say. Clause: its own DECISION-BINDING."
)


@dataclass(frozen=True)
class Claim:
    id: str
    function: str
    says: str
    only: str | None = None  # the one instruction that it is about
    is_lemma: bool = False  # only a proof of it is of use


def built_in_text(spec: Spec) -> str:
    """A claim makes no exception for a global that the spec does not have, so it still fits that spec."""
    text = files("properties.pto").joinpath("machine.asl").read_text(encoding="utf-8")
    return re.sub(
        r"\b(?:state|expected)\.(_\w+).*;", lambda e: e[0] if e[1] in spec.declarations else "pass;", text
    )


def dashed(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_+", "-", name).strip("-").lower()


class Suite:
    def __init__(self, spec: Spec, own: Mapping[str, str] | None = None) -> None:
        """`own` has the text of each of a user's files. Raises InputError if one is not valid."""
        self.original, self.operations, self.own = spec, Operations(spec), dict(own or {})
        if why := self.operations.cannot_step:
            raise InputError(f"{MACHINE}: {why}")
        self.encodings, built_in = Encodings(spec), built_in_text(spec)
        helpers = [*state_helpers(Executor(spec)), *self.encodings.helpers(re.findall(r"\bIs_\w+", built_in))]
        self.spec = spec.with_source(BUILT_IN, built_in)
        self.contracts = Contracts(spec, self.encodings, {e.name for e in self.spec.declared_in(BUILT_IN)})
        for name, text in self.own.items():
            if name in self.spec.sources:
                raise InputError(f"{name}: the spec has a file of this name too; rename yours")
            self.spec = self.spec.with_source(name, text)
        self._files = [BUILT_IN, *self.own]
        self.flags = [
            e.name
            for e in spec.all_declarations()
            if e.kind == "var" and re.search(r":\s*boolean\s*;", e.text)
        ]
        """The spec's Boolean globals."""
        wrappers = (line for each in self._declared(INVARIANT) for line in _asserting(each))
        generated = [
            *helpers,
            *self.contracts.claims.values(),
            *wrappers,
            *(e for f in self.flags for e in _of_flag(f)),
        ]
        self.spec = self.spec.with_source(GENERATED, "\n".join(generated) + "\n")
        self.revisions = Revisions(self.spec, self.spec)
        self._checker = Checker(self.spec)
        self._check_own()

    def _declared(self, prefix: str) -> list[Declaration]:
        return [e for file in self._files for e in self.spec.declared_in(file) if e.name.startswith(prefix)]

    def _check_own(self) -> None:
        for file in self.own:
            declared = self.spec.declared_in(file)
            for each in declared:
                if missing := sorted(self._checker.undeclared([each.name])):
                    raise AslError(
                        f"{each.name} uses `{missing[0]}`, which nothing declares", file, each.line
                    )
                if problem := self._misfit(each):
                    raise AslError(f"{each.name} {problem}", file, each.line)
        if self.own and not self.own_ids:
            raise InputError(f"{', '.join(self.own)}: no function here is called {CLAIM}… or {INVARIANT}…")

    def _misfit(self, each: Declaration) -> str | None:
        if each.name in self.original.declarations:
            return "is the spec's own name. A file of claims may not change what the spec means"
        if each.has_initialiser and self.revisions.graph.writes(each.name):
            return "may write a global when the program starts"
        if each.name.startswith(KNOWN):
            return (
                None
                if re.search(r"\Avar \w+\s*:\s*boolean\s*;", each.text)
                else "must be a Boolean `var`, with no value"
            )
        if not each.name.startswith((CLAIM, INVARIANT)):
            return None
        if each.kind != "func" or len(self.spec.declarations[each.name]) > 1 or header(each).widths:
            return "must be one function, with no overloads and no parameters in braces"
        if each.name.startswith(CLAIM):
            return "must assert, and return nothing" if header(each).result else None
        if header(each).arguments or header(each).result not in (None, "boolean"):
            return "must take no arguments, and return a Boolean or assert"
        return "may not write a global" if self.revisions.graph.writes(each.name) else None

    def lacks(self, function: str) -> str | None:
        """Why a built-in or generated function cannot be stated of this spec, if it cannot."""
        try:
            missing = sorted(self._checker.undeclared(each.name for each in self.added_for(function)))
        except AslError as error:
            return f"it does not fit this spec: {error}"
        return f"the spec has no {', '.join(missing)}" if missing else None

    def added_for(self, function: str) -> list[Declaration]:
        """What it needs beside the spec."""
        names = self.revisions.graph.below([function]) - self.original.declarations.keys()
        return [each for name in sorted(names) for each in self.spec.declarations[name]]

    def comment_on(self, each: Declaration) -> str:
        above = self.spec.sources[each.file][: each.start].rstrip(" ").split("\n")[:-1]
        lines = list[str]()
        while above and above[-1].lstrip().startswith("//"):
            lines.insert(0, above.pop().strip().removeprefix("//").strip())
        return " ".join(lines)

    def _id(self, each: Declaration) -> str:
        return each.name if each.file in self.own else dashed(each.name.partition("_")[2])

    @cached_property
    def invariants(self) -> dict[Invariant, Claim]:
        """Each with the claim that a step keeps it."""
        return {
            invariant: Claim(
                self._id(each), invariant.after_step, self.comment_on(each) or f"{each.name} is kept"
            )
            for each in self._declared(INVARIANT)
            if each.file in self.own or not self.lacks(each.name)
            for invariant in [invariant_of(each.name)]
        }

    @cached_property
    def claims(self) -> list[Claim]:
        """Those in ASL, the invariants aside."""
        written = (
            Claim(self._id(each), each.name, self.comment_on(each) or f"{each.name} asserts nothing false")
            for each in self._declared(CLAIM)
        )
        return [
            *written,
            *(Claim(CONTRACTS, claim_of(op), _CONTRACTS_SAY, op) for op in self.contracts.claims),
        ]

    @cached_property
    def ids(self) -> list[str]:
        named = (each.id for each in (*self.claims, *self.invariants.values()))
        return list(dict.fromkeys([*named, BITS_MATTER, COMPLETES]))

    @cached_property
    def own_ids(self) -> set[str]:
        return {
            each.name for each in self._declared(CLAIM) + self._declared(INVARIANT) if each.file in self.own
        }

    @cached_property
    def defects(self) -> dict[str, tuple[str, str]]:
        """The id and the summary of each known defect, by the global that excuses it."""
        return {
            e.name: (dashed(e.name.removeprefix(KNOWN)), self.comment_on(e)) for e in self._declared(KNOWN)
        }

    def notes(self, name: str) -> list[str]:
        """What the claim of this id leaves unchecked."""
        tied = self.revisions.graph.below(map(claim_of, self.contracts.claims))
        every = [each for own in self.contracts.all.values() for each in own if name == CONTRACTS]
        subjects = Counter(each.subject for each in every if each.function not in tied)
        listed = ", ".join(f"{n} {subject}" for subject, n in subjects.most_common())
        said = f"{subjects.total()} of {len(every)} contracts with parameters are not tied to execution"
        return [f"{said}: {listed}"] * bool(subjects)

    @cached_property
    def roles(self) -> Roles:
        relation = None if any(map(self.lacks, _OF_A_TILE_OP)) else _OF_A_TILE_OP
        return roles_of(self.revisions, self.operations, profile.STEP)._replace(relation=relation)


def invariant_of(name: str) -> Invariant:
    return Invariant(name, f"Holds_{name}", f"Reset_{name}", f"Kept_{name}")


def _asserting(declared: Declaration) -> Iterator[str]:
    name, now, after_reset, after_step = invariant_of(declared.name)
    is_test = declared.kind == "func" and header(declared).result
    yield f"func {now}() begin {f'let holds = {name}(); assert holds' if is_test else f'{name}()'}; end;"
    yield f"func {after_reset}() begin {profile.RESET}(); {now}(); end;"
    yield f"func {after_step}({FORMALS}) begin {_STEP} {now}(); end;"


def _of_flag(flag: str) -> Iterator[str]:
    """The claims that no program sets a flag. They assume it themselves, so that no other claim does."""
    _, _, after_reset, after_step = invariant_of(flag)
    unless = f"if {flag} then return; end;"
    yield f"func {after_reset}() begin {profile.RESET}(); assert !{flag}; end;"
    yield f"func {after_step}({FORMALS}) begin {unless} {_STEP} assert !{flag}; end;"
    yield f"func {NEVER_COMPLETES}{flag}({FORMALS}) begin {unless} {NEVER_COMPLETES}(word, length); end;"
