"""From a file to its JSON objects, whether it is JSON Lines, one indented object or a list."""

import json
import re
from collections import Counter
from os import PathLike
from typing import Any

from concrete.errors import InputError, show

MAX_BYTES = 32 * 2**20
MAX_DEPTH = 16

_CONTENT = re.compile(r"[^\s\ufeff]")  # files joined with `cat` keep their byte order marks
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"


def read_objects(path: str | PathLike[str]) -> list[tuple[str, dict[str, Any]]]:
    """Each object in the file, after a description of its place for messages."""
    text = _read_text(path)
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates)
    found = []
    line, counted, end = 1, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", counted, content.start())
        counted = content.start()
        place = f"{path}:{line}"
        try:
            value, end = decoder.raw_decode(text, content.start())
        except json.JSONDecodeError as error:
            within = "" if error.lineno == line else f", in the value that starts on line {line}"
            raise InputError(
                f"{path}:{error.lineno}: not valid JSON at column {error.colno}: {error.msg}{within}"
            ) from None
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        except RecursionError:
            raise InputError(f"{place}: {_TOO_DEEP}") from None
        except ValueError:  # Python's limit on the digits of an integer
            raise InputError(f"{place}: a number has too many digits") from None
        _check_depth(value, place)
        found += _objects_in(value, place)
    if not found:
        raise InputError(f"{path}: the file is empty: it holds no cases")
    return found


def _read_text(path: str | PathLike[str]) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB; split the file")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not Unicode text; save the file as UTF-8") from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    obj = dict(pairs)
    if len(obj) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"duplicate key {show(key)}")
    return obj


def _check_depth(value: Any, place: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise InputError(f"{place}: {_TOO_DEEP}")


def _objects_in(value: Any, place: str) -> list[tuple[str, dict[str, Any]]]:
    if isinstance(value, dict) and "op" not in value and isinstance(value.get("cases"), list):
        value = value["cases"]  # what `tileproof generate --json` writes
    if isinstance(value, list):
        placed = [(f"{place}, case {number}", item) for number, item in enumerate(value, 1)]
    else:
        placed = [(place, value)]
    for where, item in placed:
        if not isinstance(item, dict):
            raise InputError(f"{where}: expected a case as a JSON object, got {show(item)}")
    return placed
