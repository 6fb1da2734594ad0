"""The rule that accounts for a changed definition, so that exit status 0 covers the whole spec.

A change is followed up through its users until it meets definitions that are proved the same, or the function
at which a row starts, as a row has a verdict of its own. If it gets to any other place where execution can
start, the change is *exposed* there and is not accounted for.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Protocol

from symbolic.asl.index import STORAGE
from symbolic.asl.routines import Routine
from symbolic.kernel.entries import Entries
from symbolic.kernel.equivalence import Equivalence, Lemma, NoProof, Same, SameInstruction
from symbolic.kernel.proof import Proof, conclude
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, Call
from symbolic.kernel.runs.alignment import FunctionPair
from symbolic.kernel.runs.cases import NO_INSTRUCTION

_UNSEEN = "code that is not at hand uses no definition that its generator's inputs do not spell"


@dataclass(frozen=True)
class Contained:
    """The statement that any change in this definition's behaviour shows in some row of the sign-off."""

    name: str


class ExposedAt(Enum):
    ENTRY = auto()  # a definition at which running can start
    DEFAULT = auto()  # an `impdef` default that an implementation overrides
    UNSEEN = auto()  # code that is not at hand
    UNDECODED = auto()  # the calls of a dispatcher that belong to no instruction


class Exposure(NamedTuple):
    where: ExposedAt
    name: str
    function: FunctionPair | None = None  # if it is only one overload


class Lemmas(Protocol):
    """Where the rule gets proofs that things are the same. Each method gives None if it finds none."""

    def of_name(self, name: str) -> Lemma: ...
    def of_call(self, call: Call) -> Lemma: ...
    def of_entry(self, name: str) -> Lemma:
        """Like `of_name`, but with more effort, as the definition is an entry point."""

    def of_undecoded(self, dispatcher: str) -> Lemma: ...


class Accounts:
    def __init__(
        self,
        equivalence: Equivalence,
        dispatchers: Collection[str],
        is_called_by_name: Callable[[str], bool],
        unseen_code_may_use: Callable[[str], bool],
    ) -> None:
        """A dispatcher has a row for each instruction.

        A name that passes either test is an entry point too.
        """
        self._equivalence, self._revisions, self._dispatchers = (
            equivalence,
            equivalence.revisions,
            dispatchers,
        )
        self._is_called_by_name, self._unseen_code_may_use = is_called_by_name, unseen_code_may_use
        self._unseen_code_differs: bool | None = None
        self.entries = [Entries(spec, self._revisions.graph) for spec in self._revisions.specs]

    def contained(self, changed: str, rows: Collection[str], lemmas: Lemmas) -> Proof | None:
        """Proves that the change is exposed nowhere. `rows` are the definitions at which the rows start."""
        if any(self.exposures(changed, rows, lemmas)):
            return None
        return conclude(Contained(changed), reads=self._revisions.graph.above([changed]))

    def of_unseen_code(self, instruction: str, lemmas: Lemmas) -> Proof | None:
        """An instruction whose generated code is missing is the same if no change reaches what it may use."""
        if self._unseen_code_differs is None:
            reached = (each for name in sorted(self._revisions.changed) for each in self.above(name, lemmas))
            self._unseen_code_differs = any(self._unseen_code_may_use(n) for n, same in reached if not same)
        if self._unseen_code_differs:
            return None
        premises = [_UNSEEN] * bool(self._revisions.changed)
        return conclude(SameInstruction(instruction), premises=premises, reads=self._revisions.changed)

    def above(self, changed: str, lemmas: Lemmas) -> Iterator[tuple[str, bool]]:
        """The changed definition and its users, nearest first, each with whether it is proved the same.

        The users of one that is the same are not followed.
        """
        seen, pending = {changed}, deque([changed])
        while pending:
            name = pending.popleft()
            yield name, (same := _proves(lemmas.of_name(name), Same(name)))
            if not same and name not in self._dispatchers:  # their callers only run instructions
                users = sorted(self._revisions.graph.mentioned_by[name] - seen)
                seen.update(users)
                pending += users

    def exposures(self, changed: str, rows: Collection[str], lemmas: Lemmas) -> Iterator[Exposure]:
        for name, same in self.above(changed, lemmas):
            yield from self.changed_defaults(name, lemmas)
            if same:
                continue
            if self._unseen_code_may_use(name):
                yield Exposure(ExposedAt.UNSEEN, name)
                return
            if name in self._dispatchers:
                if not _proves(lemmas.of_undecoded(name), SameInstruction(NO_INSTRUCTION)):
                    yield Exposure(ExposedAt.UNDECODED, name)
            elif name not in rows:
                found = self._at_entries(name, lemmas)
                yield from found if found and not _proves(lemmas.of_entry(name), Same(name)) else ()

    def changed_defaults(self, name: str, lemmas: Lemmas) -> list[Exposure]:
        """The overridden `impdef` defaults that changed. No call runs one, but another build may."""
        if all(
            "impdef" not in each.qualifiers for each in self._revisions.specs[0].declarations.get(name, ())
        ):
            return []
        try:
            return self._unproved(ExposedAt.DEFAULT, self._revisions.defaults(name), lemmas)
        except CANNOT_FOLLOW:
            return [Exposure(ExposedAt.DEFAULT, name)]

    def _at_entries(self, name: str, lemmas: Lemmas) -> list[Exposure]:
        """The overloads of a changed definition that are entry points, and so matter whatever users do."""
        revisions, whole = self._revisions, [Exposure(ExposedAt.ENTRY, name)]
        if not revisions.is_routine(name):
            return whole if self._matters_by_itself(name) else []
        if name not in revisions.specs[0].declarations:
            return []
        try:
            functions = revisions.functions(name)
            starts = {each: pair for each, pair in functions.items() if self.is_entry(each, pair)}
            if self._is_called_by_name(name) or (starts and len(starts) == len(functions)):
                return whole
            return self._unproved(ExposedAt.ENTRY, starts, lemmas)
        except CANNOT_FOLLOW:
            return whole

    def is_entry(self, routine: Routine, pair: FunctionPair | None) -> bool:
        """Whether the routine is an entry point in either revision."""
        programs = self._revisions.programs
        sides = ((each, programs.index(each.scope.program)) for each in pair or [routine])
        return any(self.entries[side].has(each.declaration, each.half) for each, side in sides)

    def _unproved(
        self, where: ExposedAt, routines: dict[Routine, FunctionPair | None], lemmas: Lemmas
    ) -> list[Exposure]:
        """Those of the old revision's routines that are not proved the same.

        A new routine changes nothing.
        """

        def is_same(pair: FunctionPair) -> bool:
            with suppress(NoProof):
                return not self._equivalence.by_widths(pair, lemmas.of_call).hypotheses
            return False

        old = (
            (each, pair)
            for each, pair in routines.items()
            if each.scope.program is self._revisions.programs[0]
        )
        return [Exposure(where, each.name, pair) for each, pair in old if not (pair and is_same(pair))]

    def _matters_by_itself(self, name: str) -> bool:
        """Whether a change to this global or type is a change of behaviour even if every user is the same."""
        revisions, graph = self._revisions, self._revisions.graph
        if graph.uses(name) - graph.variables or graph.writes(name) or self._fails_at_start(name):
            return True  # its initialiser has an effect
        sides = [spec.declarations.get(name, []) for spec in revisions.specs]
        kinds = {each.kind for side in sides for each in side}
        if not all(sides) or kinds == {"type"}:
            return False
        # Functions are compared from any state, so a global's first value is behaviour by itself.
        unused = (
            entries.has(each) for entries, side in zip(self.entries, sides, strict=True) for each in side
        )
        return bool(kinds - {"type", "constant"}) or any(unused)

    def _fails_at_start(self, name: str) -> bool:
        try:
            for program in (each for each in self._revisions.programs if each.find(name, *STORAGE)):
                program.initial(name)
        except CANNOT_FOLLOW:
            return True
        return False


def _proves(lemma: Lemma, statement: object) -> bool:
    return (
        isinstance(lemma, Proof) and lemma.statement == statement and not (lemma.hypotheses or lemma.bounds)
    )
