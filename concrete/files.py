"""The one way in which a file is written: whole, or not at all."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def is_stream(file: Path) -> bool:
    """A device, a pipe, or where this process prints to. Such a file is written to, and never replaced."""
    with suppress(OSError):
        found = os.stat(file)
        if not (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)):
            return True
        return os.path.abspath(file).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return False


def write(file: Path, text: str, append: bool = False) -> None:
    """Makes its folder if need be. A link stays a link, and a file keeps its permissions."""
    data, real = text.encode(errors="backslashreplace"), Path(os.path.realpath(file))
    try:
        if is_stream(file):
            # Opened again, a file that standard output goes to would be written over by what is printed.
            shared = next((fd for fd in (1, 2) if os.path.samestat(file.stat(), os.fstat(fd))), None)
            with open(shared or file, "ab", closefd=not shared) as stream:
                stream.write(data)
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        (_append if append and real.exists() else _replace)(real, data)
    except OSError as error:  # which names no file, or the draft
        raise OSError(error.errno, error.strerror, str(file)) from None


def _replace(file: Path, data: bytes) -> None:
    draft = file.with_name(f".{os.urandom(8).hex()}.tmp")  # hidden, so that no spec takes it for a source
    try:
        with draft.open("xb") as stream:
            with suppress(FileNotFoundError):
                os.fchmod(stream.fileno(), stat.S_IMODE(file.stat().st_mode))
            stream.write(data)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _append(file: Path, data: bytes) -> None:
    """In place, since other programs may have the file open to append to it too."""
    size = file.stat().st_size
    try:
        with file.open("ab") as stream:
            stream.write(data)
    except BaseException:
        os.truncate(file, size)
        raise
