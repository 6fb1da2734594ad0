"""Checking data from a user's file against a type, with a message that names the place.

msgspec does the checking. `reader`, `record` and `mapping` make types for what it cannot say by itself:
a value with several spellings, a null that counts as left out, and a key that belongs in the message.
"""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NoReturn, TypeVar

import msgspec

from concrete.errors import InputError, show, suggestion

_T = TypeVar("_T")
_ERROR = re.compile(r"(.*?)(?: - at `(?:key` in `)?\$\.?([\w.\[\]]*)`)?", re.DOTALL | re.ASCII)
_PLAIN_KEY = re.compile(r"\w{1,40}", re.ASCII)
REQUIRED = "this key is required"


class Misfit(InputError):
    """A value that is not what it should be. `place` is its path, from the value that was being checked."""

    def __init__(self, problem: str, place: str = "") -> None:
        super().__init__(f"{place}: {problem}" if place else problem)
        self.problem, self.place = problem, place

    def within(self, outer: str) -> "Misfit":
        joint = "." if outer and self.place and not self.place.startswith("[") else ""
        return Misfit(self.problem, outer + joint + self.place)


def refuse(value: Any, wanted: str) -> NoReturn:
    raise Misfit(f"expected {wanted}, got {show(value)}")


def _step(key: str) -> str:
    return key if _PLAIN_KEY.fullmatch(key) else show(key)


def validated(data: Any, kind: type[_T], expected: Mapping[str, str] | None = None, at: str = "") -> _T:
    """`expected` says in a user's words what some of the keys must hold. `at` is the path of `data`."""
    try:
        return msgspec.convert(data, kind, dec_hook=lambda of, value: of.read(value))
    except UnicodeError:
        raise Misfit("a key or a value is not Unicode text", at) from None
    except msgspec.ValidationError as error:
        parts, misfit = _ERROR.fullmatch(str(error)), error.__cause__
    assert parts
    problem, place = parts[1].replace("`", ""), parts[2] or ""
    key = problem.partition(" field ")[2]
    if isinstance(misfit, Misfit):
        pass
    elif problem.startswith("Object contains unknown"):
        keys = () if place else getattr(kind, "__struct_encode_fields__", ())
        misfit = Misfit("unknown key" + (f"; {suggestion(key, keys)}" if keys else ""), _step(key))
    elif problem.startswith("Object missing"):
        misfit = Misfit(REQUIRED, key)
    elif expected and (first := place.partition("[")[0]) in expected:
        place, misfit = first, Misfit(f"expected {expected[first]}")
    else:
        misfit = Misfit(problem[:1].lower() + problem[1:])
    raise misfit.within(place).within(at)


class _Reader(type):
    def __instancecheck__(cls, value: object) -> bool:
        return True  # msgspec asks this of what `read` returns


def reader(read: Callable[[Any], Any], of: Any = Any) -> Any:
    """The type of what `read` makes of a value of type `of`. It may raise Misfit."""
    return _Reader("value", (), {"read": read if of is Any else lambda value: read(validated(value, of))})


def record(required: Mapping[str, Any], **optional: Any) -> Any:
    """An object with these keys and types, read as a dictionary. A null member counts as left out."""
    kinds = {**required, **optional}
    names = {key: f"member{n}" for n, key in enumerate(kinds)}  # a key need not be a Python name
    fields: list[Any] = [(name, kinds[key], *[None] * (key in optional)) for key, name in names.items()]
    spellings = {name: key for key, name in names.items()}
    struct = msgspec.defstruct("object", fields, rename=spellings, forbid_unknown_fields=True)

    def read(members: dict[str, Any]) -> dict[str, Any]:
        given = {key: value for key, value in members.items() if value is not None or key not in kinds}
        found = validated(given, struct)
        return {key: getattr(found, names[key]) for key in given}

    return reader(read, dict[str, Any])


def mapping(key_type: Any, value_type: Any) -> Any:
    """An object with any keys, of which no two may mean the same."""

    def read(members: dict[str, Any]) -> dict[Any, Any]:
        found = {}
        for spelt, value in members.items():
            if (key := validated(spelt, key_type, at=_step(spelt))) in found:
                raise Misfit(f"duplicate key: {key} is given twice", _step(spelt))
            found[key] = validated(value, value_type, at=_step(spelt))
        return found

    return reader(read, dict[str, Any])


def one_of(valid: Collection[str], what: str) -> Any:
    """A name in any letter case, read as `valid` spells it."""

    def read(name: str) -> str:
        for candidate in valid:
            if candidate.casefold() == name.strip().casefold():
                return candidate
        raise Misfit(f"unknown {what} {show(name)}; {suggestion(name, valid)}")

    return reader(read, str)
