"""Checking data from a user's file against a type, with a message that names the place."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from concrete.errors import InputError
from concrete.pto.casefile.fields import suggestion

_T = TypeVar("_T")
_ERROR = re.compile(r"(.*?)(?: - at `(?:key` in `)?\$\.?(.*)`)?", re.DOTALL)


def validated(data: Any, kind: type[_T], expected: Mapping[str, str] | None = None) -> _T:
    """`expected` says in a user's words what some of the keys must hold."""
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        parts = _ERROR.fullmatch(str(error))
        assert parts
        problem, place = parts[1].replace("`", ""), parts[2] or ""
    key = problem.partition(" field ")[2]
    if problem.startswith("Object contains unknown"):
        keys = () if place else getattr(kind, "__struct_fields__", ())
        problem = f"unknown key {key!r}" + (f"; {suggestion(key, keys)}" if keys else "")
    elif problem.startswith("Object missing"):
        problem = f"it lacks {key}"
    elif expected and (first := place.partition("[")[0]) in expected:
        place, problem = first, f"expected {expected[first]}"
    problem = problem[:1].lower() + problem[1:]
    raise InputError(f"{place}: {problem}" if place else problem)
