"""Which instructions two revisions have, and what generated code that is not at hand may use."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from concrete.errors import resolve
from concrete.pto import profile
from concrete.pto.vocabulary import OPS
from symbolic.asl import stdlib
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import KEYWORDS, WORD, code_only
from symbolic.pto.spec.functions import entry_points
from symbolic.pto.spec.operations import DISPATCHERS, Operations
from symbolic.pto.spec.records import Area
from tileproof.specs.generator_inputs import SCRIPTS
from tileproof.specs.revisions import Revision, blaming

# A call, or a name spelt as the spec spells its types, constants and labels.
_GLOBAL_NAME = re.compile(r"(?<![\w.'])(?:[A-Z]\w*|[a-z_]\w*(?=\s*\())", re.ASCII)
# The start of a name that a script completes.
_PREFIX = re.compile(r"\b[A-Za-z]\w*_(?=[{%$'\"])|\b[A-Z][a-z]\w*(?=\$?\{[a-z_]|%s)", re.ASCII)


class Reach:
    def __init__(self, old: Revision, new: Revision) -> None:
        self._revisions, self.specs = (old, new), (old.spec, new.spec)
        self.operations = [_operations(each) for each in (old, new)]
        self._areas = [
            {op: Area.TILE for op in OPS if entry_points(op)[0] in side.original.declarations}
            | {name: forms[0].area for name, forms in side.by_name.items()}
            for side in self.operations
        ]

    @cached_property
    def instructions(self) -> list[str]:
        """Those of either revision, the ones that are modelled twice first."""
        found = self._areas[0] | self._areas[1]
        return [*(op for op in OPS if op in found), *sorted(found.keys() - OPS.keys())]

    def resolve(self, name: str) -> str:
        """The instruction or the definition that a user means."""
        known = [*OPS, *self.instructions, *(name for spec in self.specs for name in spec.declarations)]
        return name if name in known else resolve(name, dict.fromkeys(known), "op")

    def has(self, name: str) -> list[bool]:
        """In the old and in the new revision."""
        if name in OPS or self.area(name):
            return [name in areas for areas in self._areas]
        return [name in spec.declarations for spec in self.specs]

    def area(self, name: str) -> Area | None:
        return self._areas[1].get(name) or self._areas[0].get(name)

    @cached_property
    def has_decoders(self) -> bool:
        """Whether both revisions hold the code that their records stand for."""
        return all(
            each.built or (DISPATCHERS[Area.TILE] in each.spec.declarations and not _has_scripts(each))
            for each in self._revisions
        )

    @cached_property
    def decoders_missing(self) -> bool:
        """Whether a revision has generated code that was not read."""
        return any(map(self._lacks_decoders, self._revisions, self._areas))

    @staticmethod
    def _lacks_decoders(revision: Revision, areas: Mapping[str, Area]) -> bool:
        if revision.built:
            return False
        spec, scripts = revision.spec, _has_scripts(revision)
        # A tile op's record says what it runs. Only a dispatcher says that of any other instruction.
        if any(
            area is not Area.TILE and DISPATCHERS[area] not in spec.declarations for area in areas.values()
        ):
            return True
        if DISPATCHERS[Area.TILE] in spec.declarations:
            return scripts and _uses_undeclared(spec, spec.declarations)
        return scripts or (bool(areas) and _uses_undeclared(spec, spec.declarations))

    def uses_undeclared(self, names: Collection[str]) -> bool:
        return any(_uses_undeclared(spec, names) for spec in self.specs)

    def generated_code_may_use(self, name: str) -> bool:
        """A generator can name a definition only as its inputs spell it. Without those, it may name any."""
        if not self.decoders_missing:
            return False
        if not all(map(_has_scripts, self._revisions)):
            return True
        labels = [
            label for spec in self.specs for each in spec.declarations.get(name, ()) for label in each.labels
        ]
        return any(map(self._generator_spells, (name, *labels)))

    def may_generate(self, word: str) -> bool:
        """Whether generated code may declare a name that the old revision does not use."""
        if _has_scripts(self._revisions[1]):
            return self._generator_spells(word)
        encoded = any(area is not Area.TILE for area in self._areas[1].values())
        return encoded or self._lacks_decoders(self._revisions[0], self._areas[0])

    def _generator_spells(self, word: str) -> bool:
        words, prefixes = self._generator_names
        return word in words or word.startswith(prefixes)

    @cached_property
    def _generator_names(self) -> tuple[set[str], tuple[str, ...]]:
        files = {
            data.decode(errors="replace") for each in self._revisions for data in each.generator.values()
        }
        records = {
            record
            for spec in self.specs
            for text in spec.sources.values()
            for _, record in re.findall(profile.RECORD, text)
        }
        words = {word for text in files | records for word in WORD.findall(text)}
        return words, tuple({prefix for text in files for prefix in _PREFIX.findall(text)})


def _operations(revision: Revision) -> Operations:
    with blaming(revision.name):
        return Operations(revision.spec)


def _has_scripts(revision: Revision) -> bool:
    return any(path.startswith(SCRIPTS) for path in revision.generator)


def _uses_undeclared(spec: Spec, names: Iterable[str]) -> bool:
    return any(
        not (word in spec.declarations or word in spec.labels or word in KEYWORDS or stdlib.defines(word))
        for name in names
        for each in spec.declarations.get(name, ())
        for word in _GLOBAL_NAME.findall(code_only(each.text))
    )
