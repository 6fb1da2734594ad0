"""Why status 0 covers the whole spec: every changed definition must be accounted for.

A change is followed upwards until it meets functions that are proved the same, or instructions, which have
rows of their own. If it gets to any other place where running can start, it is *exposed* there.
"""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from symbolic.asl.index import STORAGE
from symbolic.asl.tokens import code_only
from symbolic.equivalence.abstract_run import CANNOT_FOLLOW, Call
from symbolic.equivalence.comparison import Finding, Standing
from symbolic.equivalence.showing import described
from symbolic.pto.spec.binding import SETUP
from symbolic.pto.spec.operations import LEGAL
from symbolic.solving.answers import Undecided
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import GENERATED, Definition, Edit, Kind, Signoff, Verdict

_MOST_EXPOSURES = 3
_HIDDEN = "all that use it are proved the same"


class Accounts:
    def __init__(self, reach: Reach, proofs: Proofs, rows: Collection[str]) -> None:
        """`rows` are those of the whole spec, whichever of them this run decides."""
        self._reach, self._proofs, self._revisions = reach, proofs, proofs.revisions
        self._spoken_for = proofs.synthesised | {start for row in rows for start in proofs.starts(row)}

    def settle(self, definition: Definition, closer: bool) -> None:
        """Gives it its verdict and its exposures. Looking `closer` pays only while a sign-off is in reach."""
        if definition.kind != Kind.ASL:
            definition.exposed = [GENERATED]
            return
        name = self._revisions.renames.get(definition.name, definition.name)
        found = self._proofs.of_definition(name)
        exposures = self._first_exposures(name, False)
        if closer and exposures and not any(each.counterexample for each in exposures.values()):
            found, exposures = self._proofs.of_definition(name, True), self._first_exposures(name, True)
        if definition.name in self._revisions.renames.values():  # what is not at hand still has the old name
            if self._reach.generated_code_may_use(name):
                exposures[GENERATED] = Finding(Standing.UNKNOWN)
            elif name in SETUP:
                exposures[name] = Finding(Standing.UNKNOWN)
        definition.exposed = list(exposures)
        definition.timed_out = not found.same and not self._proofs.timed_out.isdisjoint([name, *exposures])
        definition.shown_outside = any(each.standing is Standing.DIFFERS for each in exposures.values())
        definition.verdict, definition.reason = Verdict(found.standing), found.reason or None
        if found.counterexample:
            definition.counterexample = described(self._revisions, found.counterexample)
        renamed = {**self._revisions.renames, **{old: new for new, old in self._revisions.renames.items()}}
        if definition.name in renamed and not (found.same and exposures):
            definition.reason = (
                f"it is only another name for {renamed[definition.name]}" if found.same else definition.reason
            )
        elif definition.change != Edit.CHANGED:
            definition.verdict = Verdict.ADDED if definition.change == Edit.ADDED else Verdict.RETIRED
            definition.reason = None
        elif GENERATED in exposures and found.standing is not Standing.DIFFERS:
            definition.verdict = Verdict.UNCHECKED
            if self._reach.uses_undeclared([name]):
                definition.reason = None
        elif not exposures and not found.counterexample and not found.same and not self._gets_to_a_row(name):
            definition.verdict, definition.reason = Verdict.EQUIVALENT, _HIDDEN

    def _gets_to_a_row(self, changed: str) -> bool:
        return any(name in self._spoken_for for name, _ in self._proofs.above(changed))

    def _first_exposures(self, changed: str, closer: bool) -> dict[str, Finding]:
        # Whether the missing decoders are among them must be known, so then the search goes on.
        most = None if self._reach.decoders_missing else _MOST_EXPOSURES
        found = list(islice(self._exposures(changed, closer), most))
        return dict(found[: _MOST_EXPOSURES - 1] + found[_MOST_EXPOSURES - 1 :][-1:])

    def _exposures(self, changed: str, closer: bool) -> Iterator[tuple[str, Finding]]:
        for name, found in self._proofs.above(changed, closer):
            area = self._proofs.dispatchers.get(name)
            is_written = name not in self._proofs.synthesised and not self._is_new(name)
            if (is_written and self._reach.generated_code_may_use(name)) or (
                area and self._reach.decoders_missing
            ):
                yield GENERATED, Finding(Standing.UNKNOWN)
                return
            if area and self._proofs.of_undecoded(area).standing is not Standing.SAME:
                yield f"{name}, for encodings of no instruction", Finding(Standing.UNKNOWN)
            if name not in self._spoken_for and self._can_start(name):
                found = self._proofs.of_function(name) if closer else found
                if not found.same:
                    yield name, found

    def _is_new(self, name: str) -> bool:
        return name not in self._revisions.specs[0].declarations

    def _can_start(self, name: str) -> bool:
        """Whether a definition that is not the same matters even if all that mention it are."""
        revisions, graph = self._revisions, self._revisions.graph
        found = [each for spec in revisions.specs for each in spec.declarations.get(name, ())]
        if not revisions.is_routine(name):
            if graph.uses(name) - graph.variables or graph.writes(name) or self._fails_at_start(name):
                return True  # its initialiser has an effect
            # Functions are compared from any state, so a global's first value is behaviour by itself.
            in_both = all(name in spec.declarations for spec in revisions.specs)
            kinds = {each.kind for each in found}
            return in_both and bool(
                kinds - {"type", "constant"} or (name in graph.roots and "type" not in kinds)
            )
        if self._is_new(name):
            return False
        if name in graph.roots or name in SETUP:  # tests and cases build their states with those
            return True
        if any(name.removeprefix(LEGAL) in side.helpers for side in self._reach.operations):
            return True  # a case can run it by name, whatever else calls it
        try:
            return self._has_uncalled_change(name)
        except (Undecided, *CANNOT_FOLLOW):
            return True

    def _has_uncalled_change(self, name: str) -> bool:
        revisions, graph = self._revisions, self._revisions.graph
        functions = revisions.functions(name)
        if len(set(functions.values())) == 1 and len(functions) <= 2:
            return not self._is_called(name)
        # The text does not say which overload is called, but a run does.
        for caller in sorted(graph.mentioned_by[name]):
            self._proofs.of_definition(caller)
        called, old = self._proofs.first.state.called, revisions.programs[0]
        return any(
            routine not in called
            and not (pair and not routine.widths and self._proofs.first.of_call(Call.any(pair)).same)
            for routine, pair in functions.items()
            if routine.scope.program is old
        )

    def _fails_at_start(self, name: str) -> bool:
        try:
            for program in self._revisions.programs:
                if program.find(name, *STORAGE):
                    program.initial(name)
        except CANNOT_FOLLOW:
            return True
        return False

    def _is_called(self, name: str) -> bool:
        """A field that is spelt like a function is no call of it."""
        old, call = self._revisions.specs[0], re.compile(rf"(?<![\w.]){name}\s*[({{]")
        callers = self._revisions.graph.mentioned_by[name]
        return any(
            call.search(code_only(each.text))
            for caller in callers
            for each in old.declarations.get(caller, ())
        )


def conclude(signoff: Signoff) -> None:
    """What the rows say of the definitions that got no verdict by themselves."""
    signoff.not_checked.sort()  # so that a merge has the order of a whole run
    signoff.properties.sort(key=lambda each: (each.result.op, each.result.property))
    if signoff.shard:
        return
    open_rows = [row for row in signoff.ops if not row.is_same]
    all_same = not (open_rows or signoff.only or signoff.missing_shards)
    sole_causes = {row.definitions[0].name for row in open_rows if row.findings and len(row.definitions) == 1}
    for definition in signoff.definitions:
        if definition.verdict.is_change or definition.verdict == Verdict.EQUIVALENT:
            continue
        if definition.name in sole_causes:
            definition.verdict, definition.reason = Verdict.DIFFERS, None
        elif all_same and not definition.exposed:
            definition.verdict, definition.reason = Verdict.EQUIVALENT, _HIDDEN
