"""A constant state that notes which of its scalars a run reads, so that a search can vary just those.

It is a guide and no more: what a run reads after it has written to the same global goes unseen.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from symbolic.asl.machine import Globals
from symbolic.terms.dag import Value
from symbolic.terms.values import Array

Read = tuple[Any, ...]
"""A global's name, then field names and indices."""


def path_of(read: Read) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in read)[1:]


class Watched(Globals):
    """Equal to `state`, with each scalar that is read added to `log`."""

    __slots__ = ("log", "state")

    def __init__(self, initial: Callable[[str], Value], state: Mapping[str, Value], log: list[Read]) -> None:
        super().__init__(initial, state)
        self.state, self.log = state, log

    def __getitem__(self, name: str) -> Value:
        value = super().__getitem__(name)
        unwritten = value is (self.state[name] if name in self.state else self.initial(name))
        return _watch(value, (name,), self.log) if unwritten else value

    def copy(self) -> Watched:
        copied = Watched(self.initial, self, self.log)
        copied.state = self.state
        return copied


def _watch(value: Value, at: Read, log: list[Read]) -> Value:
    if type(value) is dict:
        return _Record(value, at, log)
    if type(value) is Array:
        array = Array(value.length, value.default)
        array.chunks = _Chunks(value, at, log)
        return array
    log.append(at)
    return value


class _Record(dict[str, Value]):
    def __init__(self, fields: dict[str, Value], at: Read, log: list[Read]) -> None:
        super().__init__(fields)
        self.at, self.log = at, log

    def __getitem__(self, name: str) -> Value:
        return _watch(super().__getitem__(name), (*self.at, name), self.log)


class _Chunks(dict[int, Any]):
    def __init__(self, array: Array, at: Read, log: list[Read]) -> None:
        super().__init__(array.chunks)
        self.array, self.at, self.log = array, at, log

    def get(self, number: int, _: Any = None) -> Any:
        return _Chunk(self, self.array.indices_of(number))


class _Chunk:
    def __init__(self, of: _Chunks, indices: range) -> None:
        self.of, self.indices = of, indices

    def __getitem__(self, offset: int) -> Value:
        index = self.indices[offset]
        return _watch(self.of.array.get(index), (*self.of.at, index), self.of.log)

    def copy(self) -> list[Value]:
        return list(map(self.of.array.get, self.indices))
