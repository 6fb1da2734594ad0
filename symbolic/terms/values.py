"""Structured values: records are dicts, then tuples and arrays. None is changed once it is shared."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from typing import Any, Never, overload

from symbolic.terms import arrays, ops
from symbolic.terms.dag import Bits, Bool, Int, Term, Unsupported, Value, Word, same

_CHUNK_BITS = 7
_CHUNK = 1 << _CHUNK_BITS
# Up to this length an array is a row of separate values; a longer one of bit-vectors becomes one term.
SHORT = 256

Path = tuple[Any, ...]  # of field names and indices

# No term is a real or a string. A run that accepts uninterpreted functions in their place sets this.
STAND_IN: ContextVar[Callable[[str, Sequence[Value], bool], Value] | None] = ContextVar(
    "stand-in", default=None
)
CHOICE = "if"


class Array:
    """A persistent array. A write copies one chunk and the table of chunks, never the whole."""

    __slots__ = ("chunks", "default", "length", "term")

    def __init__(self, length: int, default: Value, chunks: dict[int, list[Value]] | None = None) -> None:
        self.length = length
        self.default = default
        self.chunks = chunks or {}
        self.term: Term | None = None  # kept by `as_term`

    def get(self, index: int) -> Value:
        chunk = self.chunks.get(index >> _CHUNK_BITS)
        return self.default if chunk is None else chunk[index & _CHUNK - 1]

    def put(self, index: int, value: Value) -> Array:
        if self.get(index) is value:
            return self
        old = self.chunks.get(index >> _CHUNK_BITS)
        chunk = [self.default] * min(_CHUNK, self.length) if old is None else old.copy()
        chunk[index & _CHUNK - 1] = value
        return Array(self.length, self.default, {**self.chunks, index >> _CHUNK_BITS: chunk})

    def indices_of(self, chunk: int) -> range:
        return range(chunk << _CHUNK_BITS, min(chunk + 1 << _CHUNK_BITS, self.length))

    def differences(self, other: Array) -> Iterator[int]:
        """The indices at which the two do not hold the very same object."""
        if self.default is not other.default:
            numbers: set[int] = set(range((self.length + _CHUNK - 1) >> _CHUNK_BITS))
        else:
            numbers = {
                n for n in (*self.chunks, *other.chunks) if self.chunks.get(n) is not other.chunks.get(n)
            }
        for number in sorted(numbers):
            for index in self.indices_of(number):
                if self.get(index) is not other.get(index):
                    yield index

    def assigned(self) -> Iterator[int]:
        return self.differences(Array(self.length, self.default))


class Encoded:
    """A value that is held as a term or two, and is taken apart on demand.

    Only arrays have `get` and `put`.
    """

    length: int

    def combine(self, a: Value, b: Value, leaf: Callable[[Value, Value], Value]) -> Encoded:
        """As `values.combine`. One of `a` and `b` is this value; the other may be a constant of its type."""
        raise NotImplementedError

    def get(self, index: Int) -> Value:
        raise NotImplementedError

    def put(self, index: Int, value: Value) -> Encoded:
        raise NotImplementedError


def length(array: Value) -> int:
    size: int = array.sort.length if type(array) is Term else array.length
    return size


def is_long(value: Value) -> bool:
    """Whether this is an array that is treated as a whole."""
    if type(value) is not Array:
        return type(value) is Term and value.sort.kind == "array"
    cell = value.default
    return value.length > SHORT and (type(cell) is Bits or (type(cell) is Term and cell.sort.kind == "bits"))


def as_term(array: Value) -> Term:
    if type(array) is Term:
        return array
    term: Term | None = array.term
    if term is None:
        term = arrays.filled(array.default, array.length)
        for index in array.assigned():
            term = arrays.store(term, True, index, 0, array.get(index))
        array.term = term
    return term


def _candidates(array: Array, index: Term) -> range:
    candidates = range(max(index.lo, 0), min(index.hi, array.length - 1) + 1)
    if len(candidates) > 16 * SHORT:
        raise Unsupported(f"a symbolic index into {array.length} values that are not bit-vectors")
    return candidates


def get(array: Value, index: Int) -> Value:
    """The caller has checked the bounds."""
    if type(array) is Array and type(index) is not Term:
        return array.get(index)
    if isinstance(array, Encoded):
        return array.get(index)
    if type(index) is not Term or is_long(array):
        return arrays.select(as_term(array), index)
    *earlier, last = _candidates(array, index) or [0]
    value = array.get(last)
    for candidate in reversed(earlier):
        value = merge(index == candidate, array.get(candidate), value)
    return value


def put(array: Value, index: Int, value: Value) -> Value:
    if type(array) is Array and type(index) is not Term:
        return array.put(index, value)
    if isinstance(array, Encoded):
        return array.put(index, value)
    if is_long(array):
        return arrays.store(as_term(array), True, index, 0, value)
    return update(array, index, lambda _: value)


def update(array: Value, index: Int, change: Callable[[Value], Value]) -> Value:
    """Change one element. At a symbolic index this leaves the fields that `change` keeps untouched."""
    if type(index) is not Term or is_long(array) or isinstance(array, Encoded):
        return put(array, index, change(get(array, index)))
    for candidate in _candidates(array, index):
        old = array.get(candidate)
        array = array.put(candidate, merge(index == candidate, change(old), old))
    return array


@overload
def merge(condition: Bool, a: Never, b: Never) -> Value: ...  # only two dynamic values fit this
@overload
def merge(condition: Bool, a: Bool, b: Bool) -> Bool: ...
@overload
def merge(condition: Bool, a: Int, b: Int) -> Int: ...
@overload
def merge(condition: Bool, a: Word, b: Word) -> Word: ...
@overload
def merge(condition: Bool, a: object, b: object) -> Value: ...
def merge(condition: Bool, a: Value, b: Value) -> Value:
    """`a` if `condition` else `b`, part by part. Parts that the two share stay the same objects."""
    if type(condition) is not Term:
        return a if condition else b

    def chosen(_: Path, x: Value, y: Value) -> Value:
        if type(x) in (Fraction, str) and (stand_in := STAND_IN.get()):
            return stand_in(CHOICE, [condition, x, y], False)
        return ops.ite(condition, x, y)

    return combine(a, b, chosen)


def computed(name: str, fold: Callable[..., Value], *operands: Value, whole: bool = False) -> Value:
    """An operation that no term expresses. It gives a real or a string, or with `whole` an integer."""
    if not any(isinstance(each, Term | Encoded) for each in operands):
        return fold(*operands)
    if stand_in := STAND_IN.get():
        return stand_in(name, operands, whole)
    raise Unsupported("a real or a string that depends on a symbolic value")


def combine(a: Value, b: Value, leaf: Callable[[Path, Value, Value], Value], path: Path = ()) -> Value:
    """`a`, with `leaf(path, x, y)` wherever the scalars or long arrays of two like values differ.

    A dict that fills in missing keys, and copies as its own class, works too.
    """
    if a is b:
        return a
    result = a
    if isinstance(a, dict):
        for key in a if a.keys() == b.keys() else [*a, *(key for key in b if key not in a)]:
            x, y = a[key], b[key]
            if x is not y and (part := combine(x, y, leaf, (*path, key))) is not x:
                result = a.copy() if result is a else result
                result[key] = part
        return result
    if isinstance(a, tuple | list):
        parts = [combine(x, y, leaf, (*path, n)) for n, (x, y) in enumerate(zip(a, b, strict=True))]
        return a if all(part is x for part, x in zip(parts, a, strict=True)) else type(a)(parts)
    if isinstance(a, Encoded) or isinstance(b, Encoded):
        return (a if isinstance(a, Encoded) else b).combine(a, b, partial(leaf, path))
    if is_long(a) or is_long(b):
        x, y = as_term(a), as_term(b)
        return a if x is y else leaf(path, x, y)
    if type(a) is Array:
        for index in a.differences(b):
            result = result.put(index, combine(a.get(index), b.get(index), leaf, (*path, index)))
        return result
    return a if same(a, b) else leaf(path, a, b)


def differences(a: Value, b: Value) -> dict[Path, tuple[Value, Value]]:
    """The scalars and long arrays in which two like values are not the same."""
    differing: dict[Path, tuple[Value, Value]] = {}

    def note(path: Path, x: Value, y: Value) -> Value:
        differing[path] = (x, y)
        return x

    combine(a, b, note)
    return differing


def equal(a: Value, b: Value) -> Bool:
    return ops.and_(*(ops.eq(x, y) for x, y in differences(a, b).values()))


def same_constants(a: Value, b: Value) -> bool:
    """`equal` for values with no terms in them, without turning a long array into one."""
    if a is b:
        return True
    if isinstance(a, dict):
        return all(same_constants(a[key], b[key]) for key in {*a, *b})
    if isinstance(a, tuple | list):
        return all(map(same_constants, a, b))
    if type(a) is Array:
        if same_constants(a.default, b.default):  # then only the cells that were written need a look
            b = Array(b.length, a.default, b.chunks)
        return all(same_constants(a.get(index), b.get(index)) for index in a.differences(b))
    return same(a, b)


def at(value: Value, path: Path) -> Value:
    for key in path:
        value = value.get(key) if type(value) is Array else value[key]
    return value


def replace(value: Value, path: Path, new: Value) -> Value:
    if not path:
        return new
    key: Value = path[0]
    part = replace(at(value, path[:1]), path[1:], new)
    if type(value) is Array:
        return value.put(key, part)
    if isinstance(value, dict):
        result = value.copy()
        result[key] = part
        return result
    return type(value)((*value[:key], part, *value[key + 1 :]))


def map_terms(value: Value, rewrite: Callable[[Term], Value]) -> Value:
    """Rewrite every term in a value. Parts that do not change stay the same objects."""
    done: dict[int, Value] = {}  # by identity, as a state shares most of its parts many times over

    def mapped(part: Value) -> Value:
        if type(part) is Term:
            return rewrite(part)
        if not isinstance(part, dict | tuple | list | Array):
            return part
        if id(part) not in done:
            done[id(part)] = _map_parts(part, mapped)
        return done[id(part)]

    return mapped(value)


def _map_parts(value: Value, mapped: Callable[[Value], Value]) -> Value:
    result = value
    if isinstance(value, dict):
        for key, old in value.items():
            if (new := mapped(old)) is not old:
                result = value.copy() if result is value else result
                result[key] = new
    elif type(value) is Array:
        default, chunks = mapped(value.default), _map_parts(value.chunks, mapped)
        if default is not value.default or chunks is not value.chunks:
            result = Array(value.length, default, chunks)
    else:
        parts = list(map(mapped, value))
        if any(new is not old for new, old in zip(parts, value, strict=True)):
            result = type(value)(parts)
    return result
