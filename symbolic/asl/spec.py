"""An ASL specification: its source files and an index of their declarations."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from concrete.errors import InputError
from symbolic.asl import reading
from symbolic.asl.errors import AslError
from symbolic.asl.folders import checkout, read_source
from symbolic.asl.graphs import closure
from symbolic.asl.index import ROUTINES, Declaration, declarations
from symbolic.asl.reading import ReadKind
from symbolic.asl.tokens import significant

_RECORD = re.compile(r"//[ \t]*[\w-]+:[ \t]*\{.*")


@lru_cache(maxsize=2048)  # two revisions have most of their files in common
def _indexed(file: str, text: str) -> tuple[str, list[Declaration]]:
    """Drops a byte-order mark and turns CRLF into LF. A lone CR stays, since it does not end a comment."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return text, list(declarations(file, text))


class _Declarations(dict[str, list[Declaration]]):
    """Declarations by name. Each look-up is noted in the journal of what has been read."""

    def __contains__(self, name: object) -> bool:
        found = super().__contains__(name)
        reading.note(ReadKind.DEFINITION if found else ReadKind.ABSENCE, str(name))
        return found

    def __getitem__(self, name: str) -> list[Declaration]:
        reading.note(ReadKind.DEFINITION, name)
        return super().__getitem__(name)

    def get(self, name: str, default: Any = None) -> Any:
        return super().__getitem__(name) if name in self else default


class Spec:
    """Immutable. Parsed bodies are kept on the declarations, so specs that share a file share them."""

    def __init__(self) -> None:
        self.sources: dict[str, str] = {}
        """File name to text, without a byte-order mark and with LF line ends."""
        self.declarations: dict[str, list[Declaration]] = _Declarations()
        """More than one means overloads, or an `impdef` function and its `implementation`."""
        self.labels: dict[str, Declaration] = {}
        """Each enumeration label's type."""
        self._by_file: dict[str, list[Declaration]] = {}
        self._mentions: dict[str, set[str]] = {}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Spec:
        """Loads a checkout that has an `asl/` folder, a folder of ASL files, or one file."""
        if os.path.isdir(path):
            tree, folder = checkout(path)
            sources = tree.sources(folder)
        else:
            sources = {Path(path).name: read_source(path)}
        spec = cls.from_sources(sources)
        if not spec.declarations:
            raise InputError(f"{path}: no ASL declarations here; give a spec checkout or one .asl file")
        return spec

    @classmethod
    def from_sources(cls, sources: Mapping[str, str]) -> Spec:
        spec = cls()
        for name, text in sources.items():
            spec._add_file(name, text)
        return spec

    def with_source(self, name: str, text: str) -> Spec:
        """This spec with one more file, or with a new text for one that it has."""
        spec = Spec()
        if name not in self.sources:
            spec.sources, spec._by_file = dict(self.sources), dict(self._by_file)
            spec.declarations, spec.labels = _Declarations(self.declarations.items()), dict(self.labels)
            spec._add_file(name, text)
            return spec
        for file, old in self.sources.items():
            if file == name:
                spec._add_file(name, text)
            else:
                spec._add_declarations(file, old, self._by_file[file])
        return spec

    def declared_in(self, file: str) -> list[Declaration]:
        return self._by_file[file]

    def reachable(self, names: Iterable[str]) -> set[str]:
        """The declared names that `names` mention, directly or not, themselves included.

        A label stands for its type. A local or a field that is spelt like a declaration counts as a
        mention, so the set may be too large but is never too small.
        """
        starts = self._declared(name for name in names if name in self.declarations or name in self.labels)
        return closure(starts, self._mentioned_by)

    def reached(self, names: Iterable[str]) -> list[Declaration]:
        """The declarations of all that is `reachable` from these names, in no particular order."""
        return [each for name in self.reachable(names) for each in self.declarations[name]]

    def all_declarations(self) -> list[Declaration]:
        return [each for found in self.declarations.values() for each in found]

    def mentioning(self, word: str) -> list[str]:
        """The names whose declarations have this word."""
        reading.note(ReadKind.MENTIONS, word)
        files = (file for file, text in self.sources.items() if word in text)
        found = (each for file in files for each in self._by_file[file] if word in each.text)
        return sorted({each.name for each in found if word in each.words})

    def _declared(self, words: Iterable[str]) -> set[str]:
        given = set(words)
        given |= {self.labels[word].name for word in given if word in self.labels}
        return given & self.declarations.keys()

    def _mentioned_by(self, name: str) -> set[str]:
        if name not in self._mentions:
            self._mentions[name] = self._declared(w for each in self.declarations[name] for w in each.words)
        return self._mentions[name]

    def fingerprint(self, name: str) -> str:
        """A hash of the tokens of `name`'s declarations, blind to comments, layout and their order."""
        texts = sorted("\0".join(significant(item.text)) for item in self.declarations.get(name, ()))
        return hashlib.sha256("\0\0".join(texts).encode()).hexdigest()

    def tokens(self) -> list[list[str]]:
        """The tokens of each declaration, in the order of the text."""
        return [significant(each.text) for found in self._by_file.values() for each in found]

    def records(self) -> list[str]:
        """The comments that hold data for a program to read, as `// NAME: {…}` does."""
        return [line for text in self.sources.values() for line in _RECORD.findall(text)]

    def check_syntax(self, names: Iterable[str] | None = None) -> None:
        """Parses the named declarations, or all, now instead of when they first run."""
        for name in self.declarations if names is None else sorted(names):
            for declaration in self.declarations.get(name, ()):
                _ = declaration.tree

    def _add_file(self, name: str, text: str) -> None:
        self._add_declarations(name, *_indexed(name, text))

    def _add_declarations(self, file: str, text: str, found: list[Declaration]) -> None:
        self.sources[file], self._by_file[file] = text, found
        for new in found:
            earlier = dict.get(self.declarations, new.name, [])  # not noted in the journal
            for old in earlier:
                if _clash(old, new):
                    raise duplicate(new.name, old, new)
            if new.name in self.labels and new.kind not in ROUTINES:
                raise duplicate(new.name, self.labels[new.name], new)
            self.declarations[new.name] = [*earlier, new]  # A new list: other specs share the old one.
            for label in new.labels:
                others = [old for old in dict.get(self.declarations, label, ()) if old.kind not in ROUTINES]
                if label in self.labels or others:
                    raise duplicate(label, self.labels.get(label) or others[0], new)
                self.labels[label] = new


def _clash(old: Declaration, new: Declaration) -> bool:
    """Whether the text shows two declarations to clash. The executor finds those that a type alias hides."""
    if old.kind not in ROUTINES or new.kind not in ROUTINES:
        return old.kind not in ROUTINES and new.kind not in ROUTINES  # Functions have their own namespace.
    return (
        not overrides(old, new) and not overrides(new, old) and old.argument_types() == new.argument_types()
    )


def overrides(new: Declaration, old: Declaration) -> bool:
    return "implementation" in new.qualifiers and "impdef" in old.qualifiers


def duplicate(name: str, old: Declaration, new: Declaration) -> AslError:
    return AslError(f"`{name}` is already defined at {old.file}:{old.line}", new.file, new.line)
