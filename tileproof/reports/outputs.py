"""What one run writes. No output may replace an input or another output. This module imports nothing slow."""

import errno
import os
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count, permutations
from pathlib import Path
from unicodedata import normalize

from concrete import files
from concrete.errors import InputError
from symbolic.asl.folders import checkout, is_asl
from tileproof.specs.generator_inputs import may_feed_the_build

_MOST_STEM = 200  # characters: file systems allow 255 bytes in a name


class Outputs:
    def __init__(
        self, reports: Mapping[str, Path] = {}, folders: Mapping[str, Path] = {}, builds: bool = False
    ) -> None:
        """Both go by their options. What cannot be written is refused now, and not after the work.

        A run that `builds`, or compares what is built, reads more of a checkout than its ASL.
        """
        self._builds = builds
        self._reports = {flag: file for flag, file in reports.items() if not files.is_stream(file)}
        self._folders, self._inputs = folders, set[tuple[int, int] | None]()
        for flag, path in {**self._reports, **folders}.items():
            _try(flag, path, flag in folders)
        for (flag, file), (other, path) in permutations({**self._reports, **folders}.items(), 2):
            linked = file.exists() and _identity(file) == _identity(path)
            if flag in reports and (linked or _name(path).is_relative_to(_name(file))):
                raise InputError(f"{flag} and {other} would both write {file}; give each its own name")
        self._taken: dict[Path, str | None] = dict.fromkeys(map(_name, self._reports.values()))

    def keep(self, inputs: Iterable[Path]) -> None:
        """Refuses a report that is one of these, by any name."""
        self._inputs |= set(map(_identity, inputs)) - {None}
        for flag, file in self._reports.items():
            if _identity(file) in self._inputs:
                raise _also_an_input(flag, file)

    def keep_spec(self, location: Path) -> None:
        """The same for all that a spec is read or built from. No output may become a part of it either."""
        if not (self._reports or self._folders) or not location.is_dir():
            return self.keep([location])
        tree, folder = checkout(location)
        with suppress(InputError):  # whoever reads the spec will say what is wrong with it
            self.keep(tree.root / path for path in tree.files(folder) if is_asl(path))
        self.keep([])
        for flag, path in {**self._reports, **self._folders}.items():
            below = _below(path, tree.root / folder)
            writes_asl = flag == "--out" or (flag in self._reports and is_asl(path.name))
            if writes_asl and below is not None and not any(part.startswith(".") for part in below.parts):
                raise InputError(f"{flag}: {path} is inside the spec, which would read the ASL written there")
            if (
                self._builds
                and (below := _below(path, tree.root))
                and path.is_file()
                and may_feed_the_build(tree, str(below))
            ):
                raise _also_an_input(flag, path)

    def save(self, folder: Path, name: str, text: str) -> Path:
        """Writes a file whose name is ours to choose. If another text or an input has it, it is numbered."""
        stem, suffix = os.path.splitext(name)
        for number in count(1):
            file = folder / (stem[:_MOST_STEM] + f"-{number}" * (number > 1) + suffix)
            if _identity(file) not in self._inputs and self._taken.setdefault(_name(file), text) == text:
                break
        files.write(file, text)
        return file


def _also_an_input(flag: str, file: Path) -> InputError:
    return InputError(f"{flag}: {file} is also an input; write to another file")


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        found = path.stat()
        return found.st_dev, found.st_ino
    return None


def _name(path: Path) -> Path:
    """As a file system that ignores letter case sees it. Reports are often copied to one."""
    return Path(normalize("NFC", os.path.realpath(path)).casefold())


def _below(path: Path, folder: Path) -> Path | None:
    inner, outer = (Path(os.path.realpath(each)) for each in (path, folder))
    return inner.relative_to(outer) if inner.is_relative_to(outer) else None


def _try(flag: str, path: Path, is_folder: bool) -> None:
    real = Path(os.path.realpath(path))
    try:
        with suppress(FileNotFoundError):
            real.stat()  # which fails on a loop of links, and on a name that is too long
        if real.is_dir() and not is_folder:
            raise OSError(errno.EISDIR, "it is a folder")
        if real.is_file() and not is_folder:
            real.open("ab").close()
            if flag == "--markdown":  # it is appended to, which needs no right to its folder
                return
        nearest = next(each for each in [real] * is_folder + [*real.parents] if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{flag}: cannot write {path}: {error.strerror}") from None
