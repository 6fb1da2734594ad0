"""Which changed definitions may bear on an instruction, as far as the text says."""

from collections import defaultdict
from functools import cached_property

from concrete.pto.vocabulary import OPS
from symbolic.pto.spec.records import Area
from tileproof.signoff.definitions import Changes, record_name
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import DefinitionKind


class ByText:
    def __init__(self, reach: Reach, changes: Changes, proofs: Proofs) -> None:
        self._reach, self._changes, self._proofs, self._revisions = reach, changes, proofs, proofs.revisions

    def reached(self, name: str) -> set[str]:
        """The changed definitions that may bear on it, by their text."""
        changed, text = self._changes.definitions.keys(), self._changes.text
        if self.needs_decoders(name):
            return set(changed)
        found = text.changed_for(name) if name in OPS else set()
        below = (self._changes_below.get(start, ()) for start in self._proofs.starts(name))
        return found.union(*below, self.undecoded(name))

    @cached_property
    def _changes_below(self) -> dict[str, set[str]]:
        found = defaultdict[str, set[str]](set)
        for changed in self._changes.definitions:
            for name in self._revisions.graph.above([changed, self._revisions.renames.get(changed, changed)]):
                found[name].add(changed)
        return found

    def needs_decoders(self, name: str) -> bool:
        """Whether it runs through generated code that is not at hand. A tile op's record says enough."""
        area = self._reach.area(name)
        if area is None:
            return self._reach.decoders_missing and self._reach.uses_undeclared(
                self._revisions.graph.below([name])
            )
        return area is not Area.TILE and (
            self._reach.decoders_missing or not self._proofs.is_dispatched(name)
        )

    def undecoded(self, name: str) -> set[str]:
        """The changed records and scripts that decode it. Another form's may take its encodings."""
        if self._reach.area(name) is None and not self.needs_decoders(name):
            return set()
        others = self._records - {record_name(name)} if self._reach.area(name) is Area.TILE else set()
        return self._generator_inputs - others

    @cached_property
    def _records(self) -> set[str]:
        return self._generator_inputs.intersection(map(record_name, self._reach.instructions))

    @cached_property
    def _generator_inputs(self) -> set[str]:
        return {name for name, each in self._changes.definitions.items() if each.kind != DefinitionKind.ASL}
