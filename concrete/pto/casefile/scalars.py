"""The types of a case file's single values, each with the spellings that docs/formats.md allows."""

import re
from enum import Enum
from typing import Any

from concrete.pto.datatypes import WORD
from concrete.validation import Misfit, one_of, reader, refuse

_HEX = re.compile(r"-?0[xX][0-9a-fA-F]+(?:_[0-9a-fA-F]+)*")


def _number(value: Any) -> int:
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    # A string without 0x is refused: "10" could be ten or sixteen.
    if isinstance(value, str) and _HEX.fullmatch(value.strip()):
        return int(value.strip(), 16)
    refuse(value, 'an integer, or a hex string such as "0x1f"')


def _bounded(value: Any, low: int, high: int, wanted: str = "") -> int:
    number = _number(value)
    return number if low <= number <= high else refuse(value, wanted or f"a number from {low} to {high}")


def _word(value: Any) -> int:
    """A negative number stands for its two's complement."""
    return _bounded(value, -(1 << 63), WORD, "a value that fits in 64 bits") & WORD


def _bytes(value: Any) -> bytes:
    try:
        return bytes.fromhex(value)
    except (TypeError, ValueError):
        refuse(value, 'two hex digits for each byte and no 0x, such as "00ff"')


def integer(low: int, high: int) -> Any:
    return reader(lambda value: _bounded(value, low, high))


def key_below(limit: int) -> Any:
    def read(key: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,20}", key) or _HEX.fullmatch(key)):
            raise Misfit("the key must be a decimal number, or hex with 0x")
        if not 0 <= (number := int(key, 10 if key.isdigit() else 16)) < limit:
            raise Misfit(f"the key must be from 0 to {limit - 1}")
        return number

    return reader(read)


def member_of(kind: type[Enum], what: str) -> Any:
    return reader(kind.__getitem__, one_of(kind.__members__, what))


Version: Any = reader(lambda value: _bounded(value, 1, 1, "1, the only version of the format"))
Text: Any = reader(
    lambda text: text if text.isprintable() else refuse(text, "one line of printable text"), str
)
Word: Any = reader(_word)
HexWord: Any = reader(lambda value: hex(_word(value)))  # spelt as results are
Bytes: Any = reader(_bytes)
Bit: Any = reader(lambda value: int(value) if isinstance(value, bool) else _bounded(value, 0, 1))
Number: Any = reader(lambda value: int(value) if isinstance(value, bool) else _number(value))
# A number, a truth value or the name of a label. The spec says which it must be.
Datum: Any = reader(
    lambda v: v if isinstance(v, bool) or (isinstance(v, str) and v.isidentifier()) else _number(v)
)
