"""The verdict on each changed definition, and the places outside the rows at which it is exposed."""

from collections.abc import Collection
from itertools import islice

from concrete.pto.profile import LEGAL, SETUP
from symbolic.equivalence.comparison import Finding, Standing
from symbolic.equivalence.showing import described
from symbolic.kernel.accounts import Accounts, ExposedAt, Exposure
from symbolic.kernel.equivalence import Lemma
from symbolic.kernel.proof import Proof
from symbolic.kernel.runs.abstract_run import Call
from symbolic.pto.spec.operations import DISPATCHERS
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import GENERATED, HIDDEN, ChangeVerdict, Definition, DefinitionKind, EditKind

_MOST_EXPOSURES = 3


class _Lemmas:
    def __init__(self, proofs: Proofs, closer: bool) -> None:
        self._proofs, self._closer = proofs, closer

    def of_name(self, name: str) -> Lemma:
        return self._proofs.of_definition(name, self._closer).proof

    def of_call(self, call: Call) -> Lemma:
        return self._proofs.guarded(
            call.name, lambda: self._proofs.comparison(self._closer).of_call(call)
        ).proof

    def of_entry(self, name: str) -> Lemma:
        return self.at(Exposure(ExposedAt.ENTRY, name)).proof

    def of_undecoded(self, dispatcher: str) -> Lemma:
        return self._proofs.of_undecoded(self._proofs.dispatchers[dispatcher]).proof

    def at(self, exposure: Exposure) -> Finding:
        proofs, (where, name, function) = self._proofs, exposure
        if function:
            return proofs.of_overload(function, self._closer)
        if where is ExposedAt.ENTRY:
            return proofs.of_function(name) if self._closer else proofs.of_definition(name)
        return Finding(Standing.UNKNOWN)


class Accounting:
    def __init__(self, reach: Reach, proofs: Proofs) -> None:
        self._reach, self._proofs, self._revisions = reach, proofs, proofs.revisions
        self._rules = Accounts(
            proofs.first.rules, proofs.dispatchers, self._is_called_by_name, self._generated_code_may_use
        )

    def _is_called_by_name(self, name: str) -> bool:
        """Tests and cases build their states with some functions, and a case can run a helper's."""
        return name in SETUP or any(
            name.removeprefix(LEGAL) in side.helpers for side in self._reach.operations
        )

    def _generated_code_may_use(self, name: str) -> bool:
        if name in self._proofs.synthesised or name not in self._revisions.specs[0].declarations:
            return False
        is_dispatcher = self._reach.decoders_missing and name in DISPATCHERS.values()
        return is_dispatcher or self._reach.generated_code_may_use(name)

    def entry_functions(self) -> list[str]:
        """Those at which a program can start. Names are resolved only where a change can make that matter."""
        revisions, graph = self._revisions, self._revisions.graph
        cycles = set(graph.cycles.values())
        unmentioned = {n for c in cycles if all(graph.mentioned_by[each] <= c for each in c) for n in c}
        found = {*(unmentioned - revisions.affected), *filter(self._is_entry, revisions.affected)}
        return sorted(filter(revisions.is_routine, found))

    def _is_entry(self, name: str) -> bool:
        return any(parts and all(parts) for parts in (each.of_name(name) for each in self._rules.entries))

    def of_generated(self, instruction: str) -> Proof | None:
        """For one that runs through generated code which is not at hand."""
        return self._rules.of_unseen_code(instruction, _Lemmas(self._proofs, closer=False))

    def of_defaults(self, name: str) -> Finding | None:
        """What stands against a function's overridden `impdef` defaults, if anything."""
        lemmas = _Lemmas(self._proofs, closer=True)
        return next(map(lemmas.at, self._rules.changed_defaults(name, lemmas)), None)

    def settle(self, definition: Definition, rows: Collection[str], closer: bool) -> None:
        """`rows` are the starts of the whole spec's. Looking `closer` pays while a sign-off is in reach."""
        if definition.kind != DefinitionKind.ASL:
            definition.exposed = [GENERATED]
            return
        name = self._revisions.renames.get(definition.name, definition.name)
        exposures = self._first_exposures(name, rows, _Lemmas(self._proofs, False))
        closer = closer and bool(exposures) and not any(each.counterexample for each in exposures.values())
        lemmas, found = _Lemmas(self._proofs, closer), self._proofs.of_definition(name, closer)
        exposures = self._first_exposures(name, rows, lemmas) if closer else exposures
        if found.same and name in exposures:  # in its `impdef` default
            found = exposures[name]
        if found.standing is Standing.VACUOUS:  # no proof that hides it is worth much
            exposures[name] = found
        if definition.name in self._revisions.renames.values():  # what is not at hand still has the old name
            if self._reach.generated_code_may_use(name):
                exposures[GENERATED] = Finding(Standing.UNKNOWN)
            elif name in SETUP or any(self._rules.entries[0].of_name(name)):
                exposures[name] = Finding(Standing.UNKNOWN)
        definition.exposed = list(exposures) or [name]
        definition.timed_out = not found.same and not self._proofs.timed_out.isdisjoint([name, *exposures])
        definition.shown_outside = any(each.standing is Standing.DIFFERS for each in exposures.values())
        definition.verdict, definition.reason = (
            ChangeVerdict.short_of_a_proof(found.standing),
            found.reason or None,
        )
        if found.counterexample:
            definition.counterexample = described(self._revisions, found.counterexample)
        renamed = {**self._revisions.renames, **{old: new for new, old in self._revisions.renames.items()}}
        proof = None if exposures else self._rules.contained(name, rows, lemmas)
        if proof:
            hidden = not found.counterexample and not any(
                each in rows for each, same in self._rules.above(name, lemmas) if not same
            )
            other = (
                f"it is only another name for {renamed[definition.name]}"
                if definition.name in renamed
                else None
            )
            definition.contained_by(proof, hidden, other if found.same else HIDDEN)
        if definition.change != EditKind.CHANGED and (
            definition.name not in renamed or (found.same and not proof)
        ):
            definition.verdict = (
                ChangeVerdict.ADDED if definition.change == EditKind.ADDED else ChangeVerdict.RETIRED
            )
            definition.reason = None
        elif GENERATED in exposures and found.standing is not Standing.DIFFERS:
            definition.verdict = ChangeVerdict.UNCHECKED
            if self._reach.uses_undeclared([name]):
                definition.reason = None

    def _first_exposures(self, changed: str, rows: Collection[str], lemmas: _Lemmas) -> dict[str, Finding]:
        # Whether the missing decoders are among them must be known, so then the search goes on.
        most = None if self._reach.decoders_missing else _MOST_EXPOSURES
        found = list(islice(self._rules.exposures(changed, rows, lemmas), most))
        shown = found[: _MOST_EXPOSURES - 1] + found[_MOST_EXPOSURES - 1 :][-1:]
        return {_place(each): lemmas.at(each) for each in shown}


def _place(exposure: Exposure) -> str:
    places = {
        ExposedAt.UNSEEN: GENERATED,
        ExposedAt.UNDECODED: f"{exposure.name}, for encodings of no instruction",
    }
    return places.get(exposure.where, exposure.name)
