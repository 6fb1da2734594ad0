"""A journal of all that is read while a verdict is worked out. The cache's key is made from it.

Entries are made where the reading happens: at each look-up in a spec, and at each file that Python opens.
"""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import cache
from importlib.util import source_from_cache
from typing import Any, NamedTuple


class ReadKind(StrEnum):
    DEFINITION = "definition"  # of a name, and of all that it reaches
    ABSENCE = "absence"  # that the spec does not declare a name
    MENTIONS = "mentions"  # which definitions have a word
    PATH = "path"  # the bytes of a file, or the names in a folder
    OUTSIDE = "outside"  # a program, a database, a device or a socket, which no hash describes


class Read(NamedTuple):
    kind: ReadKind
    name: str
    seen: str = ""  # for a path, the hash of what was there; it may change during the run


_OPENING = ("open", "os.listdir", "os.scandir")
_LEAVING = ("subprocess.Popen", "os.system", "sqlite3.connect", "socket.connect")
_journals: list[set[Read]] = []
_watching: list[bool] = []
# Entries other than definitions count for every later verdict too, since a memo may hide a second reading.
_lasting: set[Read] = set()


def note(kind: ReadKind, name: str, seen: str = "") -> None:
    if kind is not ReadKind.DEFINITION:
        _lasting.add(Read(kind, name, seen))
    elif _journals:
        _journals[-1].add(Read(kind, name))


def so_far() -> frozenset[Read]:
    return frozenset(_journals[-1] | _lasting) if _journals else frozenset()


@contextmanager
def recording(journal: set[Read], files: bool) -> Iterator[None]:
    """Adds to `journal` what the block reads. With `files`, as for a user's code, that includes files.

    Verdicts that share runs must share a journal, since only the first of them does the reading.
    """
    if files:
        _listen()
    _journals.append(journal)
    _watching.append(files)
    try:
        yield
    finally:
        del _journals[-1], _watching[-1]


def content(path: str) -> str | None:
    """A hash of a file or of a folder's names, "" if it cannot be read, and None for a device or a pipe."""
    _watching.append(False)
    try:
        if os.path.isdir(path):
            return hashlib.sha256(repr(sorted(os.listdir(path))).encode()).hexdigest()
        if os.path.exists(path) and not os.path.isfile(path):
            return "" if path == os.devnull else None
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
    finally:
        _watching.pop()


@cache
def _listen() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, args: tuple[Any, ...]) -> None:
    """The audit hook: notes each file that is read, and each program, database or socket that is used."""
    if not (_watching and _watching[-1]) or event not in _OPENING + _LEAVING:
        return
    frame: Any = sys._getframe(1)
    is_import = "importlib" in frame.f_globals.get("__name__", "")
    if event in _LEAVING:
        while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in sys.stdlib_module_names:
            frame = frame.f_back
        if not frame.f_globals.get("__name__", "").startswith("symbolic.solving"):
            note(ReadKind.OUTSIDE, event)
    elif not isinstance(args[0], int) and (args[2] & os.O_WRONLY == 0 if event == "open" else not is_import):
        path = os.path.abspath(os.fsdecode(args[0] or "."))
        with suppress(ValueError):  # an import opens the compiled file, which stands for its source
            path = source_from_cache(path)
        seen = content(path)
        note(ReadKind.OUTSIDE if seen is None else ReadKind.PATH, path, seen or "")
