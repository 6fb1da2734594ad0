"""Options that several sub-commands share. This module imports nothing slow."""

import errno
import json
import os
import tempfile
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from concrete.errors import InputError

if TYPE_CHECKING:
    from symbolic.asl.spec import Spec


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise ArgumentTypeError(f"expected a whole number from 1, got {text!r}")
    return int(text)


def path(text: str) -> Path:
    # An unset shell variable would otherwise stand for the current folder.
    if not text:
        raise ArgumentTypeError("the path is empty")
    return Path(text)


def output_file(text: str) -> Path:
    """A file that can be written: better to learn that it cannot before the work than after."""
    file = path(text)
    if file.is_dir():
        raise ArgumentTypeError(f"cannot write {file}: it is a folder")
    if not file.exists():
        _try_folder(file.parent, file)
    elif not os.access(file, os.W_OK):
        raise ArgumentTypeError(f"cannot write {file}: {os.strerror(errno.EACCES)}")
    return file


def output_folder(text: str) -> Path:
    folder = path(text)
    _try_folder(folder, folder)
    return folder


def _try_folder(folder: Path, wanted: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise ArgumentTypeError(f"cannot write {wanted}: {error.strerror}") from None


def keep_inputs(output: Path | None, inputs: Iterable[Path | None]) -> None:
    if output and output.exists() and any(one and one.exists() and output.samefile(one) for one in inputs):
        raise InputError(f"{output} is also an input; write the report to another file")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", type=output_file, metavar="FILE", help="write the results as JSON")


def add_spec(parser: ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--spec", type=path, required=required, help="a pto-spec checkout, or one assembled .asl file"
    )


def add_build(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--build",
        action="store_true",
        help="generate the spec's decoders with its own scripts, which are run",
    )


def add_properties(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--properties",
        type=path,
        metavar="FILE",
        help="a Python file of your own properties and known defects",
    )


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=positive, metavar="N", help="processes (default: one per core)")


def add_solver(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--solver",
        action="append",
        metavar="NAME",
        help="z3, cvc5 or bitwuzla; repeat it, and all must agree",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="the limit for each query")
    parser.add_argument("--smt2", type=output_folder, metavar="DIR", help="export every query as SMT-LIB")


def load_spec(location: Path | None, build: bool = False) -> "Spec | None":
    from tileproof.pto import building

    if build and location is None:
        raise InputError("--build needs --spec")
    return None if location is None else building.load_spec(location, build)


def write(file: Path, text: str, append: bool = False) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a" if append else "w", encoding="utf-8", errors="backslashreplace") as stream:
        stream.write(text)


def write_json(file: Path | None, content: dict[str, Any]) -> None:
    if file:
        write(file, json.dumps({"format": 1} | content, indent=1) + "\n")
