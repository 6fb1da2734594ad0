"""Everything that differs between two revisions and can bear on behaviour, with its place and its diff."""

import difflib
import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from posixpath import basename
from typing import Any

from concrete.pto.profile import ALLOCATORS, READERS, RESET, WRITERS
from symbolic.asl.index import Declaration
from symbolic.asl.tokens import code_only
from symbolic.kernel.runs.alignment import racing
from symbolic.pto.spec.records import Comment, catalog_behaviour, instructions, shared_records
from symbolic.pto.spec.revisions import TextChanges
from tileproof.signoff.record import Definition, DefinitionKind, EditKind
from tileproof.specs.generator_inputs import CATALOGS
from tileproof.specs.hashing import digest
from tileproof.specs.revisions import Revision

_SETUP = {
    ALLOCATORS: "Allocation changed ({}). Ops are compared on the tiles that both revisions allocate alike.",
    READERS: "How tiles are read changed ({}). Ops are compared by what each revision's own readers return.",
    WRITERS: "How tiles are written changed ({}). Ops are compared on any contents.",
    (RESET,): "The reset changed ({}). Ops are compared from any state, not only from the reset one.",
}
_CONTEXT, _MOST_LINES, _MOST_COLUMNS = 2, 60, 200  # of a diff
_MOST_COMPARED = 1500  # lines: difflib is quadratic on the generated decoders


def record_name(mnemonic: str) -> str:
    return f"the record of {mnemonic}"


class Changes:
    def __init__(self, old: Revision, new: Revision, has_decoders: bool) -> None:
        self.text = TextChanges(old.spec, new.spec)
        self._hashes: dict[str, list[str]] = {}
        found = [self._declared(name) for name in sorted(self.text.changed | racing(old.spec, new.spec))]
        if not has_decoders:  # else the generated definitions show all that these do
            found += [*self._records(), *self._generator(old, new)]
        self.definitions = {each.name: each for each in found}

    def fingerprint(self, names: Iterable[str]) -> str:
        """Identifies an edit: the tokens of these definitions before and after it."""
        return digest({name: self._hashes[name] for name in names})[:16]

    def setup_notes(self) -> list[str]:
        changed = {note: sorted(self.text.changed_under(functions)) for functions, note in _SETUP.items()}
        return [note.format(", ".join(names)) for note, names in changed.items() if names]

    def _declared(self, name: str) -> Definition:
        specs = self.text.old, self.text.new
        old, new = (spec.declarations.get(name, []) for spec in specs)
        self._hashes[name] = [spec.fingerprint(name) for spec in specs]
        if (
            name not in self.text.changed
        ):  # only the order of initialisers may have, which all the text decides
            self._hashes[name] = [digest(spec.tokens()) for spec in specs]
        diff = _diff(*("\n".join(each.text for each in side) for side in (old, new)))
        return Definition(name, edit(old, new), *first_change(old, new), self.fingerprint([name]), diff=diff)

    def _other(self, name: str, kind: DefinitionKind, file: str, line: int, old: str, new: str) -> Definition:
        self._hashes[name] = [digest(old), digest(new)]
        return Definition(
            name, edit(old, new), file, line, self.fingerprint([name]), kind, diff=_diff(old, new)
        )

    def _records(self) -> Iterator[Definition]:
        old, new = (
            {record_name(mnemonic): [each] for mnemonic, each in instructions(spec).items()}
            for spec in (self.text.old, self.text.new)
        )
        sides: list[dict[str, list[Comment]]] = [{k: [*v] for k, v in side.items()} for side in (old, new)]
        # A shared record has no name, so those that both revisions have are set aside first.
        shared = [shared_records(spec) for spec in (self.text.old, self.text.new)]
        for side, ours, theirs in zip(sides, shared, reversed(shared), strict=True):
            unmatched = [_canonical(each.behaviour) for each in theirs]
            for each in ours:
                if _canonical(each.behaviour) in unmatched:
                    unmatched.remove(_canonical(each.behaviour))
                else:
                    side.setdefault(f"the metadata of {each.file}", []).append(each)
        for name in sorted({*sides[0], *sides[1]}):
            before, after = ([each.behaviour for each in side.get(name, [])] for side in sides)
            if _canonical(before) != _canonical(after):
                first = (sides[1].get(name) or sides[0][name])[0]
                texts = ("\n".join(map(_laid_out, each)) for each in (before, after))
                yield self._other(name, DefinitionKind.RECORD, first.file, first.line, *texts)

    def _generator(self, old: Revision, new: Revision) -> Iterator[Definition]:
        for path in sorted({*old.generator, *new.generator}):
            sides = old.generator.get(path), new.generator.get(path)
            if sides[0] != sides[1] and (texts := [_meaning(path, each) for each in sides])[0] != texts[1]:
                line = _common(*((each or b"").split(b"\n") for each in sides)) + 1
                yield self._other(
                    f"./{path}" if path.isidentifier() else path, DefinitionKind.GENERATOR, path, line, *texts
                )


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _laid_out(value: Any) -> str:
    return json.dumps(value, sort_keys=True, indent=1)


def _meaning(path: str, data: bytes | None) -> str:
    """A file as text, less what cannot matter. Only a file that is not there gives ""."""
    if data is None:
        return ""
    if path.startswith(CATALOGS):
        with suppress(ValueError, TypeError, AttributeError, RecursionError):  # then all of it counts
            return _laid_out(catalog_behaviour(basename(path), json.loads(data)))
    try:
        return data.decode() + "\n"
    except UnicodeDecodeError:
        return f"binary, SHA-256 {hashlib.sha256(data).hexdigest()}"


def edit(old: object, new: object) -> EditKind:
    return EditKind.CHANGED if old and new else EditKind.ADDED if new else EditKind.REMOVED


def _common(old: list[Any], new: list[Any]) -> int:
    """How many items they start with alike."""
    return next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )


def _diff(before: str, after: str) -> list[str]:
    old, new = before.splitlines(), after.splitlines()
    start = max(0, _common(old, new) - _CONTEXT)
    hunks = difflib.unified_diff(
        old[start : start + _MOST_COMPARED], new[start : start + _MOST_COMPARED], n=_CONTEXT, lineterm=""
    )
    lines = ["..." if line.startswith("@@") else line[:_MOST_COLUMNS].rstrip() for line in list(hunks)[3:]]
    cut = len(lines) > _MOST_LINES or max(len(old), len(new)) > start + _MOST_COMPARED
    return lines[:_MOST_LINES] + ["... the rest is not shown"] * cut


def first_change(old: list[Declaration], new: list[Declaration]) -> tuple[str, int]:
    def lines(declaration: Declaration) -> list[str]:
        return ["".join(line.split()) for line in code_only(declaration.text).split("\n")]

    before = [list(filter(None, lines(each))) for each in old]
    for declaration in new:
        numbered = [(n, line) for n, line in enumerate(lines(declaration)) if line]
        if [line for _, line in numbered] not in before:
            # Of several overloads, the one that it agrees with for longest is the one that it was.
            offsets = (
                next((n for (n, a), b in zip(numbered, was, strict=False) if a != b), 0) for was in before
            )
            return declaration.file, declaration.line + max(offsets, default=0)
    return (new or old)[0].file, (new or old)[0].line
