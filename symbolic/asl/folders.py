"""Finding and reading a spec's files. What cannot be read is an error, so no part is silently left out."""

import errno
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator, Sequence
from pathlib import Path
from posixpath import join
from typing import NamedTuple

from concrete.errors import InputError
from symbolic.asl.errors import AslError

MAX_FILE_BYTES = 64 << 20
_LEFTOVERS = {".git", ".cache", ".tileproof", ".venv", "_opam", "__pycache__"}  # tools make these


class Unreadable(InputError):
    def __init__(self, message: str, version: str = "") -> None:
        """`version` changes when the file does, so that two revisions can be compared without reading it."""
        super().__init__(message)
        self.version = f"not read {version}"


Contents = dict[str, bytes | Unreadable]


class Target(NamedTuple):
    """What a path leads to, through any links."""

    is_folder: bool
    identity: Hashable


class Tree(ABC):
    """Files under one root, on disk or elsewhere. Paths are relative, with `/`; the root is ""."""

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """Every entry of a folder."""

    @abstractmethod
    def target(self, path: str) -> Target: ...

    @abstractmethod
    def contents(self, paths: Sequence[str]) -> Contents: ...

    @abstractmethod
    def shown(self, path: str) -> str:
        """The path as a message gives it."""

    def is_leftover(self, path: str) -> bool:
        """Whether a build or another tool has left it here."""
        return path.partition("/")[0] == "build" or not _LEFTOVERS.isdisjoint(path.split("/"))

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        found = self.contents(paths)
        for error in (each for each in found.values() if isinstance(each, Unreadable)):
            raise error
        return {path: data for path, data in found.items() if isinstance(data, bytes)}

    def everything(self, but: Collection[str]) -> Contents:
        """Every file but those in `but`, hidden ones included. An unreadable one is listed and not raised."""
        paths, lost = [], Contents()
        pending: list[tuple[str, tuple[Hashable, ...]]] = [("", ())]
        while pending:
            path, inside = pending.pop()
            try:
                is_folder, identity = self.target(path)
                if not is_folder:
                    paths.append(path)
                elif identity not in inside:
                    below = (join(path, name) for name in self.names(path))
                    pending += [
                        (p, (*inside, identity)) for p in below if p not in but and not self.is_leftover(p)
                    ]
            except Unreadable as error:
                lost[path] = error
        return self.contents(paths) | lost

    def files(self, path: str, inside: tuple[Hashable, ...] = ()) -> Iterator[str]:
        """The file at `path`, or those below it. Editors and macOS leave hidden ones, which are skipped."""
        is_folder, identity = self.target(path)
        if not is_folder:
            yield path
        elif identity in inside:
            raise InputError(f"{self.shown(path)}: a link leads back to a folder that holds it")
        else:
            for name in sorted(self.names(path)):
                if not name.startswith("."):
                    yield from self.files(join(path, name), (*inside, identity))

    def sources(self, folder: str) -> dict[str, str]:
        """The text of each ASL file below a folder."""
        found = self.read([path for path in self.files(folder) if is_asl(path)])
        return {path: decoded(data, path) for path, data in found.items()}


class Folder(Tree):
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root)

    def names(self, folder: str) -> list[str]:
        try:
            with os.scandir(os.path.join(self.root, folder)) as entries:
                return [entry.name for entry in entries]
        except OSError as error:
            raise Unreadable(f"{self.shown(folder)}: {error.strerror or error}") from None

    def target(self, path: str) -> Target:
        try:
            found = os.stat(os.path.join(self.root, path))
        except OSError as error:
            dangles = error.errno == errno.ENOENT and os.path.islink(self.root / path)
            why = "a link to nothing" if dangles else error.strerror or error
            raise Unreadable(f"{self.shown(path)}: {why}") from None
        return Target(stat.S_ISDIR(found.st_mode), (found.st_dev, found.st_ino))

    def contents(self, paths: Sequence[str]) -> Contents:
        return {path: _content(os.path.join(self.root, path)) for path in paths}

    def shown(self, path: str) -> str:
        return str(self.root / path)


def is_asl(path: str) -> bool:
    return path.lower().endswith(".asl")


def too_large(path: object, version: str) -> Unreadable:
    return Unreadable(
        f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a file of a spec", version
    )


def read_source(path: str | os.PathLike[str]) -> str:
    """The text of one file."""
    if isinstance(data := _content(path), Unreadable):
        raise data
    return decoded(data, str(path))


def _content(path: str | os.PathLike[str]) -> bytes | Unreadable:
    try:
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode):  # opening a pipe would wait for ever
            return Unreadable(f"{path}: not a file")
        if found.st_size > MAX_FILE_BYTES:
            return too_large(path, f"{found.st_size} {found.st_mtime_ns}")
        with open(path, "rb", buffering=0) as stream:
            return stream.read()
    except OSError as error:
        return Unreadable(f"{path}: {error.strerror or error}")


def decoded(data: bytes, file: str) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        raise AslError("not UTF-8 text", file, data.count(b"\n", 0, error.start) + 1) from None


def checkout(path: str | os.PathLike[str]) -> tuple[Folder, str]:
    """The root that a spec's file names start from, and the folder in it that holds the ASL.

    A checkout and its asl/ folder give the same.
    """
    given = Path(path)
    if os.path.lexists(given / "asl"):
        return Folder(given), "asl"
    if given.name == "asl":
        return Folder(given.parent), "asl"
    return (Folder(given.resolve().parent), "asl") if given.resolve().name == "asl" else (Folder(given), "")
