"""Constant states as data: one entry for each scalar, under a path such as `_Tiles[1].payload[0..7]`.

A step of a path is `.field`, `[index]`, `[first..last]` for several elements alike, or `[lowest+:count]` for
some bits. Data names fields and labels and not their positions, so it means the same on another revision.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, TypeVar

from concrete.errors import InputError, show
from symbolic import effort, shrinking
from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.asl.typed_values import Datum, from_datum, literal, number_of, to_datum
from symbolic.asl.types import Type
from symbolic.terms import bits, values
from symbolic.terms.dag import Bits, Value, same
from symbolic.terms.values import Array

Data = dict[str, Datum]
_State = TypeVar("_State", bound=Mapping[str, Value])

_STEP = re.compile(r"\.(\w+)|\[\[?(\d{1,9})(?:(\.\.|\+:)(\d{1,9}))?\]\]?", re.ASCII)
_LONGEST_WHOLE, _SLICE = 256, 64  # bits
_SHORTEST_RUN = 4


class NoSuchPlace(InputError):
    """A path that leads to no scalar. On another revision of a spec, that is no mistake."""


class _Place(NamedTuple):
    keys: tuple[str | int | range | slice, ...]
    """A range is of elements, and a slice is of bits."""
    type: Type
    text: str
    """As ASL. The index over the Nth range is called `index_N`."""
    tuples: tuple[tuple[str, int, int], ...]
    """Each tuple on the way: its text, its length, and the item taken."""

    def assignment(self, text: str, value: str) -> str:
        """ASL cannot assign to an item of a tuple, so each tuple is taken apart and put together again."""
        before = after = root = local = ""
        for depth, (whole, length, taken) in enumerate(self.tuples):
            items = ", ".join(f"item_{depth}_{n}" for n in range(length))
            holder = local + whole.removeprefix(root)
            before += f"if TRUE then var ({items}) = {holder}; "
            after = f" {holder} = ({items}); end;{after}"
            root, local = f"{whole}.item{taken}", f"item_{depth}_{taken}"
        return f"{before}{local}{text.removeprefix(root)} = {value};{after}"


def flattened(data: Mapping[str, Datum]) -> Data:
    """Records and lists among the values are spread over longer paths."""
    flat: Data = {}
    for path, datum in data.items():
        if isinstance(datum, list | dict):
            parts = datum.items() if isinstance(datum, dict) else enumerate(datum)
            flat |= flattened(
                {f"{path}[{k}]" if str(k)[:1].isdigit() else f"{path}.{k}": v for k, v in parts}
            )
        else:
            flat[path] = datum
    return flat


class Variables:
    """Some named values, by their types: a spec's globals, an operation's arguments, or both."""

    def __init__(
        self, executor: Executor | None = None, others: Mapping[str, Type] | None = None, gaps: bool = False
    ) -> None:
        self._executor, self._others, self._gaps = executor, others or {}, gaps
        self._places: dict[str, _Place] = {}

    def type_of(self, name: str) -> Type | None:
        if name in self._others or not self._executor:
            return self._others.get(name)
        declared = self._executor.spec.declarations.get(name, ())
        return self._executor.global_type(name) if any(each.kind == "var" for each in declared) else None

    def place(self, path: str) -> _Place:
        if path not in self._places:
            self._places[path] = self._resolved(path)
        return self._places[path]

    def has(self, path: str) -> bool:
        try:
            return bool(self.place(path))
        except NoSuchPlace:
            return False

    def _resolved(self, path: str) -> _Place:
        text = re.split(r"[.[]", path, maxsplit=1)[0]
        keys: list[str | int | range | slice] = [text]
        of, at, tuples = self.type_of(text), len(text), []
        while of and (step := _STEP.match(path, at)):
            field, first, kind, at = step[1], int(step[2] or 0), step[3], step.end()
            last = first + int(step[4]) - 1 if kind == "+:" else int(step[4] or first)
            key: str | int | range | slice = first
            match of:
                case types.RecordOf() if field:
                    key, text, of = field, f"{text}.{field}", of.fields.get(field)
                case types.TupleOf(items) if not field and not kind and first < len(items):
                    tuples.append((text, len(items), first))
                    text, of = f"{text}.item{first}", items[first]
                case types.ArrayOf(int(length)) if not field and kind != "+:" and first <= last < length:
                    key = range(first, last + 1) if kind else first
                    text, of = f"{text}[[{f'index_{len(keys)}' if kind else first}]]", of.element
                case types.BitVector(int(width)) if not field and kind != ".." and first <= last < width:
                    key, text, of = (
                        slice(first, last + 1),
                        f"{text}[{last}:{first}]",
                        types.BitVector(last + 1 - first),
                    )
                case _:
                    of = None
            keys.append(key)
        if of is None or at < len(path) or isinstance(of, types.RecordOf | types.ArrayOf | types.TupleOf):
            raise NoSuchPlace(f"the spec has no single value at {show(path)}")
        return _Place(tuple(keys), of, text, tuple(tuples))

    def _value(self, path: str, datum: Datum) -> Value:
        of = self.place(path).type
        try:
            return from_datum(datum, of, self._gaps)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def with_data(self, state: _State, data: Mapping[str, Datum]) -> _State:
        """`state` with these scalars set, in order."""
        for path, datum in flattened(data).items():
            state = _with(state, self.place(path).keys, self._value(path, datum))
        return state

    def read(self, state: Mapping[str, Value], path: str) -> Datum:
        """The scalar at a path that has no range."""
        value: Value = state
        for key in self.place(path).keys:
            if isinstance(key, slice):
                value = bits.extract(value, key.start, key.stop - key.start)
            else:
                value = values.at(value, (key,))
        return to_datum(value, self.place(path).type)

    def changes(self, before: Mapping[str, Value], after: Mapping[str, Value], runs: bool = True) -> Data:
        """The data that turns one state into the other. Without `runs`, no path has a range."""
        found: Data = {}
        for name in sorted({*before, *after}):
            if before[name] is not after[name] and (of := self.type_of(name)):
                found.update(_changes(name, before[name], after[name], of, runs))
        return found

    def assignments(self, data: Mapping[str, Datum]) -> Iterator[str]:
        """ASL statements that do what `with_data` does."""
        return self._statements(data, _Place.assignment)

    def assertions(self, data: Mapping[str, Datum]) -> Iterator[str]:
        """ASL statements that fail unless the state agrees with the data."""
        return self._statements(data, lambda _, text, value: f"assert {text} == {value};")

    @cached_property
    def _configured(self) -> list[Value]:
        """The values of the spec's integer `config`s."""
        declared = self._executor.spec.declarations.values() if self._executor else ()
        found = (
            self._executor.initial(d.name)
            for each in declared
            for d in each
            if self._executor and d.kind == "config"
        )
        return [value for value in found if type(value) is int]

    def _statements(
        self, data: Mapping[str, Datum], form: Callable[[_Place, str, str], str]
    ) -> Iterator[str]:
        for path, datum in flattened(data).items():
            place = self.place(path)
            text, of = place.text, place.type
            # A type checker takes a width that is a `config` to be unlike any number, but not so a slice's.
            if (
                isinstance(of, types.BitVector)
                and of.width in self._configured
                and not isinstance(place.keys[-1], slice)
            ):
                text += f"[{(of.width or 0) - 1}:0]"
            statement = form(place, text, literal(self._value(path, datum), place.type))
            for depth, key in enumerate(place.keys):
                if isinstance(key, range):
                    statement = f"for index_{depth} = {key[0]} to {key[-1]} do {statement} end;"
            yield statement


def _with(value: Value, keys: tuple[str | int | range | slice, ...], new: Value) -> Value:
    if not keys:
        return new
    key, rest = keys[0], keys[1:]
    if isinstance(key, slice):
        return bits.insert(
            value, key.start, _with(bits.extract(value, key.start, key.stop - key.start), rest, new)
        )
    if isinstance(key, range) and len(key) == value.length and not rest:
        return Array(value.length, new)
    for each in key if isinstance(key, range) else [key]:
        value = values.replace(value, (each,), _with(values.at(value, (each,)), rest, new))
    return value


def _changes(path: str, old: Value, new: Value, of: Type, runs: bool) -> Iterator[tuple[str, Datum]]:
    if old is new:
        return
    match of:
        case types.RecordOf():
            for field, member in of.fields.items():
                yield from _changes(f"{path}.{field}", old[field], new[field], member, runs)
        case types.TupleOf():
            for n, item in enumerate(of.items):
                yield from _changes(f"{path}[{n}]", old[n], new[n], item, runs)
        case types.ArrayOf():
            if values.same_constants(old.default, new.default):  # then only written cells need a look
                new = Array(new.length, old.default, new.chunks)
            cells = (
                (n, list(_changes("", old.get(n), new.get(n), of.element, runs)))
                for n in old.differences(new)
            )
            for (_, parts), run in groupby(enumerate(cells), lambda each: (each[1][0] - each[0], each[1][1])):
                indices: list[object] = [n for _, (n, _) in run]
                if runs and len(indices) >= _SHORTEST_RUN:
                    indices = [f"{indices[0]}..{indices[-1]}"]
                yield from ((f"{path}[{n}]{rest}", datum) for n in indices for rest, datum in parts)
        case types.BitVector() if (old.value | new.value) >> _LONGEST_WHOLE:
            yield from _slices(path, old, new)
        case _ if not same(old, new):
            yield path, to_datum(new, of)


def _slices(path: str, old: Bits, new: Bits) -> Iterator[tuple[str, Datum]]:
    """A wide vector in words, or in longer stretches where it is all zeros or all ones."""
    differing = old.value ^ new.value
    while differing:
        lowest = ((differing & -differing).bit_length() - 1) // _SLICE * _SLICE
        rest = new.value >> lowest
        unlike = ~rest if rest & 1 else rest
        alike = min(
            (unlike & -unlike).bit_length() - 1 if unlike else new.width, differing.bit_length() - lowest
        )
        count = min(max(alike, _SLICE), new.width - lowest)
        yield f"{path}[{lowest}+:{count}]", hex(-(rest & 1) if count > _SLICE else rest % (1 << count))
        differing = differing >> lowest + count << lowest + count


def smaller_data(datum: Datum, smaller: Callable[[int], Iterable[int]]) -> Iterator[Datum]:
    """A number, or a list with one of its numbers, made smaller and spelt as it was."""
    if isinstance(datum, list):
        for n, part in enumerate(datum):
            yield from ([*datum[:n], each, *datum[n + 1 :]] for each in smaller_data(part, smaller))
    elif type(number := number_of(datum)) is int:
        yield from (hex(each) if isinstance(datum, str) else each for each in smaller(number))


def shrunk(data: Data, still: Callable[[Data], bool]) -> Data:
    """Fewer entries and smaller numbers, for which `still` holds. It must refuse an ill-typed candidate."""

    def fewer(data: Data) -> Iterator[Data]:
        return (shrinking.without(data, part) for part in shrinking.parts(list(data)))

    def smaller(data: Data) -> Iterator[Data]:
        return (
            data | {path: each} for path in data for each in smaller_data(data[path], shrinking.few_smaller)
        )

    return shrinking.shrunk(data, [fewer, smaller], shrinking.at_most(effort.SHRINKING_REPLAYS, still))[0]
