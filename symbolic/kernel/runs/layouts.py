"""A value of any ASL type as a row of scalars, to be left free, compared, or passed to a function.

An array, a very wide vector, a real and a string each take one scalar that stands for the whole. A layout is
made from a type as two revisions have it, and its values are those that both have.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import count

from symbolic.asl import types
from symbolic.kernel.runs import reals
from symbolic.kernel.runs.handles import HANDLE, array_of, handle_of, read
from symbolic.terms import arrays, bits, ops, values
from symbolic.terms.dag import (
    BOOL,
    INT,
    UNBOUNDED,
    Bits,
    Bool,
    Int,
    Sort,
    Term,
    Unsupported,
    Value,
    group,
    is_op,
    same,
    variable,
)
from symbolic.terms.loop_terms import uninterpreted
from symbolic.terms.values import Array, Encoded, Path

_serials = count()


@dataclass(frozen=True, eq=False)
class Scalar:
    """A slot: one scalar of a layout.

    This class is for a Boolean or a bit-vector, and is the others' base.
    """

    sort: Sort
    lo: int = 0
    hi: int = 0

    @property
    def form(self) -> str:
        """A key for the encoding. Equal scalars mean equal values only in slots of the same form."""
        return f"{self.sort.kind}{self.sort.width or ''}"

    @property
    def is_partial(self) -> bool:
        """Whether a revision has values that are not `shared`."""
        return False

    def scalar(self, value: Value) -> Value:
        return value

    def value(self, scalar: Value) -> Value:
        return scalar

    def shared(self, value: Value) -> Bool:
        """Whether a value of one revision is also a value of the other."""
        return True

    def unequal(self, a: Value, b: Value, depth: int = 0) -> Bool:
        """A formula that is satisfiable exactly if the values differ. It may have free indices of its own."""
        return False if same(a, b) else ops.not_(ops.eq(a, b))


@dataclass(frozen=True, eq=False)
class IntegerSlot(Scalar):
    """An integer or an enumeration."""

    ranges: tuple[tuple[int, int], ...] = ()
    narrowed: bool = False  # one revision has more values

    @property
    def form(self) -> str:
        return f"int {self.ranges}" if self.narrowed else "int"

    @property
    def is_partial(self) -> bool:
        return self.narrowed

    def _within(self, number: Int) -> Bool:
        return ops.or_(*(ops.between(lo, number, hi) for lo, hi in self.ranges))

    def scalar(self, value: Value) -> Value:
        return value if type(value) is Term else int(value)

    def value(self, scalar: Value) -> Value:
        if self.lo == self.hi:
            return self.lo
        number = ops.narrow(scalar, self.lo, self.hi)
        return number if len(self.ranges) == 1 else ops.ite(self._within(number), number, self.lo)

    def shared(self, value: Value) -> Bool:
        return not self.narrowed or self._within(value)


@dataclass(frozen=True, eq=False)
class Wide(Scalar):
    """A bit-vector that is held as an array of its bits."""

    width: int = 0

    @property
    def form(self) -> str:
        return f"bits{self.width}"

    def scalar(self, value: Value) -> Value:
        return handle_of(arrays.bit_array(value))

    def value(self, scalar: Value) -> Value:
        return arrays.wide(array_of(scalar, 1, self.width))

    def unequal(self, a: Value, b: Value, depth: int = 0) -> Bool:
        return Cells(HANDLE, length=self.width, width=1).unequal(a, b, depth)


@dataclass(frozen=True, eq=False)
class Cells(Scalar):
    """An array of bit-vectors of some `width`. With an `element` layout they are handles of such values."""

    length: int = 0
    width: int = 0
    element: ValueLayout | None = None

    @property
    def form(self) -> str:
        parts = sorted(named(path) + slot.form for path, slot in self.element.slots) if self.element else ""
        return f"{self.length} of {self.width} {parts}"

    @property
    def is_partial(self) -> bool:
        return self.element is not None and self.element.narrowed

    def scalar(self, value: Value) -> Value:
        return handle_of(_Records.of(self.element, value).term if self.element else values.as_term(value))

    def value(self, scalar: Value) -> Value:
        array = array_of(scalar, self.width, self.length)
        return _Records(array, True, self.element) if self.element else array

    def shared(self, value: Value) -> Bool:
        return _Records.of(self.element, value).shared if self.element else True

    def unequal(self, a: Value, b: Value, depth: int = 0) -> Bool:
        if a is b:
            return False
        cell = variable(f"some cell {depth}", INT, 0, self.length - 1) if self.length > 1 else 0
        x, y = (read(array_of(each, self.width, self.length), cell) for each in (a, b))
        if not self.element:
            return super().unequal(x, y)
        return self.element.unequal(self.element.of_cell(x), self.element.of_cell(y), depth + 1)


@dataclass(frozen=True, eq=False)
class NumberedSlot(Scalar):
    """A real or a string, held as the number that `reals` gives it."""

    @property
    def form(self) -> str:
        return "token"

    def scalar(self, value: Value) -> Value:
        return reals.number_of(value)

    def value(self, scalar: Value) -> Value:
        return reals.SymbolicReal(scalar)


@dataclass(frozen=True, eq=False)
class Sealed(Scalar):
    """A vector or an array whose size the revisions do not agree on, so that they have no value in common.

    Its handle stands for a pair of unrelated values, one in each revision. Code that only passes it along
    keeps every such pair together, whichever values one holds to correspond.
    """

    reason: str = ""

    @property
    def form(self) -> str:
        return f"sealed: {self.reason}"

    def scalar(self, value: Value) -> Value:
        if type(value) is not _Passed:
            raise Unsupported(self.reason)
        return value.term

    def value(self, scalar: Value) -> Value:
        return _Passed(scalar, self.reason)

    def shared(self, value: Value) -> Bool:
        return type(value) is _Passed


@dataclass(frozen=True, eq=False)
class Resting(Scalar):
    """State that only one revision has, fixed at its first value, which the other revision never changes."""

    rest: Value = None

    @property
    def form(self) -> str:
        return f"{super().form} at {self.rest}"

    @property
    def is_partial(self) -> bool:
        return True

    def value(self, scalar: Value) -> Value:
        return self.rest

    def shared(self, value: Value) -> Bool:
        return ops.eq(value, self.rest)


def at_rest(slot: Scalar, rest: Value) -> Scalar:
    """The slot, fixed at the value `rest`.

    Arrays and the like stay free, which only makes a proof stronger.
    """
    if type(slot) is IntegerSlot:
        return number([(int(rest), int(rest))], narrowed=True)
    return Resting(slot.sort, rest=rest) if type(slot) is Scalar else slot


class ValueLayout:
    """The slots of a type, each with its path in a value."""

    def __init__(self, of: types.Type, slots: Sequence[tuple[Path, Scalar]]) -> None:
        self.type, self.slots = of, slots
        self.narrowed = any(slot.is_partial for _, slot in slots)
        self._constructor = uninterpreted(f"value {next(_serials)}", HANDLE)
        self._parts: dict[Term, Value] = {}
        self._handles: dict[Term, Term] = {}  # by the scalars that were taken out of them

    @cached_property
    def sealed(self) -> str:
        """Why some part of a value can only be passed along, if one can."""
        inner = (s.element.sealed for _, s in self.slots if isinstance(s, Cells) and s.element)
        return next(filter(None, [*(s.reason for _, s in self.slots if isinstance(s, Sealed)), *inner]), "")

    def scalars(self, value: Value) -> list[Value]:
        return [slot.scalar(values.at(value, path)) for path, slot in self.slots]

    def shared(self, value: Value) -> Bool:
        return ops.and_(*(slot.shared(values.at(value, path)) for path, slot in self.slots))

    def build(self, scalar: Callable[[str, Scalar], Value]) -> Value:
        """The value that has `scalar(name, slot)` in each slot."""
        return _assembled(
            self.type, {path: slot.value(scalar(named(path), slot)) for path, slot in self.slots}
        )

    def free(self, name: str) -> Value:
        return self.build(lambda part, slot: variable(name + part, slot.sort, slot.lo, slot.hi))

    def part_of(self, handle: Term, name: str) -> Value:
        """The value that an uninterpreted function of this `name` takes out of a handle."""
        return self.build(lambda part, slot: uninterpreted(name + part, slot.sort, slot.lo, slot.hi)(handle))

    def unequal(self, a: Value, b: Value, depth: int = 0) -> Bool:
        pairs = () if a is b else zip(self.slots, self.scalars(a), self.scalars(b), strict=True)
        return ops.or_(*(slot.unequal(x, y, depth) for (_, slot), x, y in pairs))

    def cell(self, value: Value) -> Term:
        """The handle under which an array holds this value."""
        scalars = self.scalars(value)
        if (handle := self._handles.get(group(*scalars))) is None:
            handle = self._constructor(*scalars)
            self._parts.setdefault(handle, value)
        return handle

    def scalars_in(self, handle: Value) -> list[Value]:
        """The scalars of the value that an array holds under this handle, even after substitution."""
        if is_op(handle, "ite"):
            arms = zip(*map(self.scalars_in, handle.args[1:]), strict=True)
            return [ops.ite(handle.args[0], a, b) for a, b in arms]
        if handle.args[0] is self._constructor:
            return list(handle.args[1:])
        return [uninterpreted("element" + named(path), s.sort, s.lo, s.hi)(handle) for path, s in self.slots]

    def of_cell(self, handle: Value) -> Value:
        """The value that an array holds under this handle."""
        if handle not in self._parts:
            if is_op(handle, "ite"):
                self._parts[handle] = values.merge(handle.args[0], *map(self.of_cell, handle.args[1:]))
            else:
                self._parts[handle] = self.part_of(handle, "element")
                if handle.args[0] is not self._constructor:  # a constructed handle has its own scalars
                    self._handles[group(*self.scalars(self._parts[handle]))] = handle
        return self._parts[handle]


@cache
def named(path: Path) -> str:
    return "".join(f".{key}" for key in path)


def _assembled(of: types.Type, leaves: Mapping[Path, Value], path: Path = ()) -> Value:
    if isinstance(of, types.RecordOf):
        return {name: _assembled(member, leaves, (*path, name)) for name, member in of.fields.items()}
    if isinstance(of, types.TupleOf):
        return tuple(_assembled(item, leaves, (*path, n)) for n, item in enumerate(of.items))
    return Bits(0, 0) if isinstance(of, types.BitVector) and of.width == 0 else leaves[path]


def number(ranges: Sequence[tuple[int, int]] | None, narrowed: bool = False) -> IntegerSlot:
    ranges = tuple(sorted(ranges)) if ranges is not None else ((-UNBOUNDED, UNBOUNDED),)
    if not ranges:
        raise Unsupported("a type with no values, or with none that both revisions have")
    return IntegerSlot(INT, ranges[0][0], max(hi for _, hi in ranges), ranges, narrowed)


def vector(width: int) -> Scalar:
    return Wide(HANDLE, width=width) if width > bits.WIDEST else Scalar(Sort("bits", width))


FLAG, REAL_OR_STRING = Scalar(BOOL), NumberedSlot(INT, 0, reals.LAST)


class _Records(Encoded):
    """An array of records, or of anything else that is no bit-vector, held as one array term of handles."""

    def __init__(self, term: Term, shared: Bool, element: ValueLayout) -> None:
        self.term, self.shared, self.element, self.length = term, shared, element, term.sort.length

    @classmethod
    def of(cls, element: ValueLayout, array: Array | _Records) -> _Records:
        if isinstance(array, _Records):
            if array.element is not element and (element.narrowed or element.sealed):
                # Its `shared` was worked out for another type of element.
                raise Unsupported("a copy between arrays whose elements' type has changed")
            return array
        filled = cls(arrays.filled(element.cell(array.default), array.length), True, element)
        filled.shared = element.shared(array.default)
        return reduce(lambda whole, index: whole.put(index, array.get(index)), array.assigned(), filled)

    def get(self, index: Int) -> Value:
        return self.element.of_cell(read(self.term, index))

    def put(self, index: Int, value: Value) -> _Records:
        older, cell = self.term, self.element.cell(value)
        if older.op == "store" and same(older.args[2], index):  # so that fields can be set in any order
            older = older.args[0]
        term = older if read(older, index) is cell else arrays.store(older, True, index, 0, cell)
        return _Records(term, ops.and_(self.shared, self.element.shared(value)), self.element)

    def combine(self, a: Value, b: Value, leaf: Callable[[Value, Value], Value]) -> _Records:
        a, b = _Records.of(self.element, a), _Records.of(self.element, b)
        return _Records(leaf(a.term, b.term), leaf(a.shared, b.shared), self.element)


class _Passed(Encoded):
    """The value of a `Sealed` slot. It has no width, length or cells, so whatever looks at it is refused."""

    def __init__(self, term: Term, reason: str) -> None:
        self.term, self._reason = term, reason

    def combine(self, a: Value, b: Value, leaf: Callable[[Value, Value], Value]) -> _Passed:
        if type(a) is not _Passed or type(b) is not _Passed:
            self._refuse()
        return _Passed(leaf(a.term, b.term), self._reason)

    def _refuse(self, *_: object) -> Value:
        raise Unsupported(self._reason)

    def get(self, index: Int) -> Value:
        raise Unsupported(self._reason)

    def put(self, index: Int, value: Value) -> Encoded:
        raise Unsupported(self._reason)

    __eq__ = __ne__ = __getattr__ = _refuse
    __hash__ = object.__hash__
