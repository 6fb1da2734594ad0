"""A value of one revision of a spec beside that of another, whose type may have changed.

Fields match by name and labels by spelling, so that reordering either changes nothing.
"""

from collections.abc import Iterator
from typing import NamedTuple

from symbolic.asl import types
from symbolic.asl.types import Type
from symbolic.terms import ops, values
from symbolic.terms.dag import Bool, Int, Value
from symbolic.terms.tables import one_of
from symbolic.terms.values import Path

_NO_LABEL = -1


class Part(NamedTuple):
    """A piece of state with its type in each revision. Where one is None, that revision has no such piece."""

    path: Path
    old: Type | None
    new: Type | None

    @property
    def loses_values(self) -> bool:
        """Whether the first type has a value that the second lacks."""
        old, new = self.old, self.new
        if isinstance(old, types.Enumeration) and isinstance(new, types.Enumeration):
            return not set(old.labels) <= set(new.labels)
        return isinstance(old, types.Integer) and new is not None and not types.within(old, new)

    def translated(self, old_value: Value) -> Value:
        """As the new revision numbers it. A label that it lacks equals none that it has."""
        old, new = self.old, self.new
        if old == new or not (isinstance(old, types.Enumeration) and isinstance(new, types.Enumeration)):
            return old_value
        return one_of(old_value, [new.labels.index(x) if x in new.labels else _NO_LABEL for x in old.labels])

    def carried(self, old_value: Value) -> tuple[Value, Bool]:
        """The same value in the new revision, and whether its type there holds it."""
        value, new = self.translated(old_value), self.new
        if self.old == new:
            return value, True
        if isinstance(new, types.Enumeration):
            return _within(value, ((0, len(new.labels) - 1),))
        return _within(value, new.ranges) if isinstance(new, types.Integer) and new.ranges else (value, True)


def _within(value: Int, ranges: tuple[tuple[int, int], ...]) -> tuple[Int, Bool]:
    held = ops.narrow(value, min(lo for lo, _ in ranges), max(hi for _, hi in ranges))
    return held, ops.or_(*(ops.between(lo, value, hi) for lo, hi in ranges))


def parts(path: Path, old: Type | None, new: Type | None) -> Iterator[Part]:
    """The largest pieces that have one type in both revisions, and the scalars and strays that remain."""
    if old is None or new is None or old == new:
        yield Part(path, old, new)
        return
    match old, new:
        case types.RecordOf(), types.RecordOf():
            for name in {**old.fields, **new.fields}:
                yield from parts((*path, name), old.fields.get(name), new.fields.get(name))
        case types.ArrayOf(int(length)), types.ArrayOf(int(other)) if max(length, other) <= values.SHORT:
            for n in range(max(length, other)):
                sides = old.element if n < length else None, new.element if n < other else None
                yield from parts((*path, n), *sides)
        case (types.Integer(), types.Integer()) | (types.Enumeration(), types.Enumeration()):
            yield Part(path, old, new)
        case types.BitVector(), types.BitVector() if old.width == new.width:
            yield Part(path, old, new)
        case _:
            yield from (Part(path, old, None), Part(path, None, new))


def spelt(path: Path) -> str:
    """As in `_Tiles[0].payload`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")
