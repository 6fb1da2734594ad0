"""A JSON value that knows where it came from, so that each conversion can name its key when it fails."""

import json
import re
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from enum import Enum
from typing import Any, NoReturn, TypeVar

from concrete.errors import InputError
from concrete.pto.datatypes import WORD

T = TypeVar("T")
E = TypeVar("E", bound=Enum)

_HEX = re.compile(r"-?0[xX][0-9a-fA-F]+(?:_[0-9a-fA-F]+)*")
_DECIMAL_KEY = re.compile(r"[0-9]{1,20}")
_PLAIN_KEY = re.compile(r"\w{1,40}", re.ASCII)


def show(value: Any) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    if isinstance(value, dict):
        return "an object"
    if isinstance(value, list):
        return "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"a number of {value.bit_length()} bits"
    if isinstance(value, str) and len(value) > 40:
        value = value[:40] + "..."
    return json.dumps(value, default=repr)


def suggestion(name: str, valid: Iterable[str]) -> str:
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    close = get_close_matches(name[:64].casefold(), by_folded, n=1, cutoff=0.5)
    return f"did you mean {by_folded[close[0]]}?" if close else f"use one of {', '.join(by_folded.values())}"


class Field:
    def __init__(self, value: Any, place: str, path: str = "") -> None:
        self.value, self.place, self.path = value, place, path

    def fail(self, problem: str) -> NoReturn:
        raise InputError(": ".join(part for part in (self.place, self.path, problem) if part))

    def expected(self, what: str) -> NoReturn:
        self.fail(f"expected {what}, got {show(self.value)}")

    def _member(self, key: str, value: Any) -> "Field":
        name = key if _PLAIN_KEY.fullmatch(key) else show(key)
        return Field(value, self.place, f"{self.path}.{name}" if self.path else name)

    def members(self) -> dict[str, "Field"]:
        if not isinstance(self.value, dict):
            self.expected("an object")
        return {key: self._member(key, value) for key, value in self.value.items()}

    def record(self, allowed: Collection[str], required: Iterable[str] = ()) -> dict[str, "Field"]:
        """The members of an object with fixed keys. A null member counts as left out."""
        members = self.members()
        for key, member in members.items():
            if key not in allowed:
                member.fail(f"unknown key; {suggestion(key, allowed)}")
        present = {key: member for key, member in members.items() if member.value is not None}
        self.need(present, *required)
        return present

    def need(self, present: Collection[str], *keys: str) -> None:
        for key in keys:
            if key not in present:
                self._member(key, None).fail("this key is required")

    def numbered(self, limit: int) -> dict[int, "Field"]:
        """The members of an object whose keys are numbers below `limit`, in decimal or hex."""
        numbered = {}
        for key, member in self.members().items():
            if not (_DECIMAL_KEY.fullmatch(key) or _HEX.fullmatch(key)):
                member.fail("the key must be a decimal number, or hex with 0x")
            number = int(key, 10 if key.isdigit() else 16)
            if not 0 <= number < limit:
                member.fail(f"the key must be from 0 to {limit - 1}")
            if number in numbered:
                member.fail(f"duplicate key: {number} is given twice")
            numbered[number] = member
        return numbered

    def items(self, length: int | None = None, what: str = "entries") -> list["Field"]:
        if not isinstance(self.value, list):
            self.expected("a list" if length is None else f"a list of {length} {what}")
        if length is not None and len(self.value) != length:
            self.fail(f"expected {length} {what}, got {len(self.value)}")
        return [Field(item, self.place, f"{self.path}[{i}]") for i, item in enumerate(self.value)]

    def optional(self, convert: Callable[["Field"], T]) -> T | None:
        return None if self.value is None else convert(self)

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            self.expected("true or false")
        return self.value

    def text(self) -> str:
        if not isinstance(self.value, str) or not self.value.isprintable():
            self.expected("one line of printable text")
        return self.value

    def number(self) -> int:
        value = self.value
        if isinstance(value, int) and not isinstance(value, bool):
            return value
        # A string without 0x is refused: "10" could be ten or sixteen.
        if isinstance(value, str) and _HEX.fullmatch(value.strip()):
            return int(value.strip(), 16)
        self.expected('an integer, or a hex string such as "0x1f"')

    def datum(self) -> int | str:
        """A number, a truth value, or the name of a label."""
        if isinstance(self.value, bool) or (isinstance(self.value, str) and self.value.isidentifier()):
            return self.value
        return self.number()

    def integer(self, low: int, high: int) -> int:
        number = self.number()
        if not low <= number <= high:
            self.expected(f"a number from {low} to {high}")
        return number

    def word(self) -> int:
        """64 bits. A negative number stands for its two's complement."""
        number = self.number()
        if not -(1 << 63) <= number <= WORD:
            self.expected("a value that fits in 64 bits")
        return number & WORD

    def name(self, valid: Collection[str], what: str) -> str:
        """One of `valid`, in any letter case."""
        if not isinstance(self.value, str):
            self.expected(f"one of {', '.join(valid)}")
        for candidate in valid:
            if candidate.casefold() == self.value.strip().casefold():
                return candidate
        self.fail(f"unknown {what} {show(self.value)}; {suggestion(self.value, valid)}")

    def enum(self, kind: type[E], what: str) -> E:
        return kind[self.name(kind.__members__, what)]
