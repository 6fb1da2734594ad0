"""What earlier sign-offs against the same old revision found, where the edits since cannot have altered it.

A row that differs is kept with what was proved of it. Every `equivalent` is proved afresh in each run.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from concrete.pto.profile import SETUP
from concrete.pto.vocabulary import OPS
from concrete.validation import validated
from symbolic.kernel.changes import Change
from symbolic.pto.spec.records import instructions, shared_records
from tileproof.proving.cache import anchored, placed
from tileproof.proving.results import REFUTED
from tileproof.signoff.definitions import Changes
from tileproof.signoff.jobs import Checked, Settings
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import DefinitionKind, Json, OpVerdict, Regression
from tileproof.specs.hashing import digest


class Earlier:
    def __init__(self, reach: Reach, changes: Changes, proofs: Proofs, settings: Settings) -> None:
        self._reach, self._changes, self._proofs, self._settings = reach, changes, proofs, settings

    @cached_property
    def _setting(self) -> str:
        """All that two runs must have in common, whatever they share."""
        (old, new), settings = self._reach.specs, self._settings
        records = [each.behaviour for each in (*instructions(new).values(), *shared_records(new))]
        built = self._reach.has_decoders, self._reach.decoders_missing
        return digest([old.sources, records, built, settings.thorough, self._proofs.is_wide])

    def _kept(self, *question: Any) -> Any:
        return self._settings.cache and self._settings.cache.kept([self._setting, question])

    def _keep(self, answer: Any, *question: Any) -> None:
        if self._settings.cache:
            self._settings.cache.keep([self._setting, question], answer)

    # A row is proved the same but for its causes. So it is what it was, as long as they are.

    @cached_property
    def _rows(self) -> dict[str, Json]:
        """A shard must find the very witnesses that the others would lend it."""
        return (not self._settings.shard and self._kept("rows")) or {}

    @cached_property
    def _setup(self) -> set[str]:
        """A witness starts from the reset, and builds and reads tiles."""
        return self._changes.text.changed_under(SETUP)

    def _stamp(self, row: OpVerdict, causes: Iterable[str]) -> str:
        """The row of an op with models speaks of all its text. A waiver of kinds asks for a fuller search.

        A kind of change is ruled out only on the tiles that allocation builds, and any op may leave others.
        """
        own = self._changes.text.changed_for(row.op) if row.op in OPS else ()
        waivers = [each for each in self._settings.waivers if each.get("op") == row.op and "changes" in each]
        kinds = [[each.get(key) for key in ("fingerprint", "changes", "may_change")] for each in waivers]
        rules_out = row.findings and {*Change} - {*row.changes, *row.undecided}
        others = self._behaviour if rules_out else None
        return digest([self._changes.fingerprint({*causes, *own, *self._setup}), kinds, others])

    def row(self, fresh: OpVerdict, causes: Callable[[], Iterable[str]]) -> OpVerdict | None:
        """With the places, and the fingerprint of all that it may reach, as they are now."""
        op, changes = fresh.op, self._changes
        if op not in self._rows:
            return None
        row = validated(self._rows[op]["row"], OpVerdict)
        if self._rows[op]["stamp"] != self._stamp(row, causes()):
            return None
        if op not in OPS or row.fingerprint != changes.fingerprint(changes.text.changed_for(op)):
            row.fingerprint = fresh.fingerprint
        return replace(row, definitions=fresh.definitions, cached=True)

    def keep_rows(self, rows: Iterable[OpVerdict]) -> None:
        """An `unknown` row may get more effort beside other edits, unless it only follows another."""
        found = {
            row.op: {"stamp": self._stamp(row, row.causes), "row": asdict(row)}
            for row in rows
            if row.area and row.causes and (row.findings or row.follows)
            if not (row.proof or row.cached or row.timed_out or row.intents)
        }
        if found and not self._settings.shard:
            self._keep(self._rows | found, "rows")

    # The rest may depend on any edit that is more than a rephrasing.

    @cached_property
    def _behaviour(self) -> str:
        def is_rephrased(name: str) -> bool:
            revisions = self._proofs.revisions
            is_kept = name in revisions.changed and revisions.is_called_alike(name)
            return is_kept and self._proofs.of_definition(name).same

        every = self._changes.definitions.values()
        return self._changes.fingerprint(
            each.name for each in every if each.kind != DefinitionKind.ASL or not is_rephrased(each.name)
        )

    def searched(self, question: Any, search: Callable[[], Checked]) -> Checked:
        """A search for counterexamples. The question is JSON, and has all that it takes but the revisions."""
        new = self._reach.specs[1]
        with suppress(LookupError):
            if kept := self._kept("searched", self._behaviour, question):
                found = validated(kept["found"], list[Regression])
                for each in found:
                    each.result = replace(each.result, where=placed(new, each.result.where), cached=True)
                return Checked(found, kept["open"])
        checked = search()
        if all(each.result.verdict == REFUTED for each in checked.found):
            with suppress(LookupError):
                stored = [asdict(each) for each in checked.found]
                for result in (each["result"] for each in stored):
                    result["where"] = anchored(new, result["where"])
                self._keep({"found": stored, "open": checked.open}, "searched", self._behaviour, question)
        return checked

    @cached_property
    def _tests(self) -> dict[str, bool]:
        return self._kept("tests", self._behaviour) or {}

    def passed(self, texts: Sequence[str]) -> bool | None:
        """Of a test that the change did not break, given its old and new text. None if that is not known."""
        return self._tests.get(digest(texts))

    def keep_tests(self, passed: Mapping[tuple[str, str], bool]) -> None:
        if passed:
            self._keep(
                self._tests | {digest(texts): each for texts, each in passed.items()},
                "tests",
                self._behaviour,
            )
