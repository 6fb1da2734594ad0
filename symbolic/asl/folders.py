"""Finding and reading a spec's files. What cannot be read is an error, so no part is silently left out."""

import errno
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from posixpath import join
from typing import NamedTuple

from concrete.errors import InputError
from symbolic.asl.errors import AslError

MAX_FILE_BYTES = 64 << 20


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
    def read(self, paths: Sequence[str]) -> dict[str, bytes]: ...

    @abstractmethod
    def shown(self, path: str) -> str:
        """The path as a message gives it."""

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
        return {path: _decoded(data, path) for path, data in found.items()}


class Folder(Tree):
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root)

    def names(self, folder: str) -> list[str]:
        try:
            with os.scandir(self.root / folder) as entries:
                return [entry.name for entry in entries]
        except OSError as error:
            raise InputError(f"{self.shown(folder)}: {error.strerror or error}") from None

    def target(self, path: str) -> Target:
        try:
            found = os.stat(self.root / path)
        except OSError as error:
            dangles = error.errno == errno.ENOENT and os.path.islink(self.root / path)
            why = "a link to nothing" if dangles else error.strerror or error
            raise InputError(f"{self.shown(path)}: {why}") from None
        return Target(stat.S_ISDIR(found.st_mode), (found.st_dev, found.st_ino))

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        return {path: _content(self.root / path) for path in paths}

    def shown(self, path: str) -> str:
        return str(self.root / path)


def is_asl(path: str) -> bool:
    return path.lower().endswith(".asl")


def check_size(size: int, path: object) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a file of a spec")


def read_source(path: str | os.PathLike[str]) -> str:
    """The text of one file."""
    return _decoded(_content(path), str(path))


def _content(path: str | os.PathLike[str]) -> bytes:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
            raise InputError(f"{path}: not a file")
        with open(path, "rb") as stream:
            check_size(os.fstat(stream.fileno()).st_size, path)
            return stream.read()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _decoded(data: bytes, file: str) -> str:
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
