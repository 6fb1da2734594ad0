"""The term DAG. Equal terms are one object, and constants are plain `bool`, `int` and `Bits`.

Every integer term carries an interval that holds all its values. That is what lets ASL's unbounded
integers become bit-vectors that cannot overflow.
"""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeGuard, TypeVar, final

# Any ASL value, records and arrays included. It is dynamic because only its ASL type says what form it has.
Value = Any

# The class of the constants that a term stands for. A bare `Term` may be of any sort.
if TYPE_CHECKING:
    import typing_extensions

    Constant = typing_extensions.TypeVar("Constant", default=Any)
else:
    Constant = TypeVar("Constant")  # defaults come with Python 3.13

sys.setrecursionlimit(max(sys.getrecursionlimit(), 20_000))


class Unsupported(Exception):
    """Something that cannot be expressed as a term. Never success."""


class Sort(NamedTuple):
    kind: str  # bool, int, bits, array or group
    width: int = 0  # of the bits, or of an array's cells
    length: int = 0


BOOL, INT, GROUP = Sort("bool"), Sort("int"), Sort("group")

# An end of a term's interval that reaches HUGE means "no bound", and `node` makes it UNBOUNDED. It must not
# be treated as a number: code that could make it smaller (a sum, a quotient, a comparison with a constant)
# must test for it first. A query leaves such bounds out.
UNBOUNDED, HUGE = 1 << 4096, 1 << 2048

BUILD: dict[str, Callable[..., Of[Any]]] = {}
_Builder = TypeVar("_Builder", bound=Callable[..., Value])


def builds(op: str) -> Callable[[_Builder], _Builder]:
    """Register the simplifying constructor that rebuilds `op` from its arguments."""

    def register(builder: _Builder) -> _Builder:
        BUILD[op] = builder
        return builder

    return register


def _operator(
    symbol: str, reflected: bool = False
) -> Callable[[_Operators[Constant], Of[Constant] | Int], Of[Constant]]:
    if reflected:
        return lambda self, other: BUILD[symbol](other, self)
    return lambda self, other: BUILD[symbol](self, other)


def _comparison(symbol: str, reflected: bool = False) -> Callable[[_Operators[Constant], Of[Constant]], Bool]:
    method: Callable[..., Value] = _operator(symbol, reflected)
    return method


class _Operators(Generic[Constant]):
    __slots__ = ()
    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __and__, __rand__ = _operator("&"), _operator("&", True)
    __or__, __ror__ = _operator("|"), _operator("|", True)
    __xor__, __rxor__ = _operator("^"), _operator("^", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", True)
    __lt__, __gt__ = _comparison("<"), _comparison("<", True)
    __le__, __ge__ = _comparison("<="), _comparison("<=", True)

    def __neg__(self) -> Of[Constant]:
        return 0 - self

    def __invert__(self) -> Of[Constant]:
        if sort_of(self) is BOOL:  # in a replay it would be a bool, and Python's ~True is -2
            raise TypeError("~ does not negate a condition: use not_()")
        return -1 - self if sort_of(self) is INT else self ^ -1


def incomparable(a: object, b: object) -> TypeError:
    hint = "name a member, as in DataType.U8" if str in (type(a), type(b)) else "use uint() or const()"
    return TypeError(f"cannot compare {a!r} with {b!r}; {hint}")


class EnumerationValue(int):
    """The constant value of an enumeration. Like a term, it refuses to be compared with a name."""

    __hash__ = int.__hash__

    def __eq__(self, other: object) -> Any:
        if isinstance(other, str):
            raise incomparable(self, other)
        return int.__eq__(self, other)

    def __ne__(self, other: object) -> Any:
        return BUILD["not"](BUILD["eq"](self, other))


def enumerated(value: Int) -> Int:
    return value if type(value) is Term else EnumerationValue(value)


@final
class Bits(_Operators["Bits"]):
    """A constant bit-vector. `value` is unsigned and already fits."""

    __slots__ = ("value", "width")

    def __init__(self, width: int, value: int) -> None:
        self.width = width
        self.value = value

    def __eq__(self, other: object) -> bool:
        if type(other) is Bits and self.width == other.width:
            return self.value == other.value
        if isinstance(other, Bits | int | str):  # to answer False would make `word != 0` true of every word
            raise incomparable(self, other)
        return NotImplemented

    def __hash__(self) -> int:
        return hash((self.width, self.value))

    def __repr__(self) -> str:
        return f"Bits({self.width}, {self.value:#x})"


@final
class Term(_Operators[Constant]):
    __slots__ = ("args", "hi", "lo", "op", "order", "sort", "support", "width")
    op: str
    args: tuple[Any, ...]  # dynamic, because each `op` has arguments of its own kinds
    sort: Sort
    width: int
    lo: int
    hi: int
    order: int  # where it sorts among the arguments of a commutative operator; see `order_of`
    support: int  # one bit for each free variable

    __hash__ = object.__hash__

    def __eq__(self, other: object) -> Any:
        return BUILD["eq"](self, other)

    def __ne__(self, other: object) -> Any:
        return BUILD["not"](self == other)

    def __bool__(self) -> bool:
        raise TypeError("a symbolic value has no truth value: use &, |, not_() or ite() for and, or, not, if")

    def __repr__(self) -> str:
        return _show(self, 4)


# A constant or a term of one sort. Models are written once for both.
Of: TypeAlias = Constant | Term[Constant]
Bool: TypeAlias = bool | Term[bool]
Int: TypeAlias = int | Term[int]
Word: TypeAlias = Bits | Term[Bits]


def _show(value: Value, depth: int) -> str:
    if type(value) is not Term:
        return repr(value)
    if value.op == "var":
        return str(value.args[0])
    return f"{value.op}({', '.join(_show(a, depth - 1) for a in value.args) if depth else '…'})"


_interned: dict[tuple[Any, ...], Term] = {}
_variable_bits = count()
_NUMBERED, _unknowns = "~", count()
GLOBAL = "global "  # the prefix of the variables that stand for a spec's globals
BINDERS = frozenset({"search", "written", "tally", "fold"})  # their first argument declares the indices


def bound_variables(binder: Term) -> tuple[Term, ...]:
    variables: tuple[Term, ...] = binder.args[0].args[::3]
    return (*variables, binder.args[1]) if binder.op == "fold" else variables


def _variable_bit(name: str) -> int:
    # A spec's globals make thousands of variables that nothing needs to tell apart by their support.
    return 1 if name.startswith(GLOBAL) else 2 << next(_variable_bits)


def order_of(*parts: Any) -> int:
    """A term's height, then a hash of its structure.

    Terms are sorted by this and not by age, so a query's text, and with it the solver's model, does not
    depend on what the process built before. A tie costs at most a simplification.
    """
    keys, highest = [], 0
    for part in parts:
        if type(part) is str:  # Python's own hash of a string differs from one process to the next
            keys.append(zlib.crc32(part.partition(_NUMBERED)[0].encode()))
        elif type(part) is Bits or isinstance(part, int):
            keys.append(hash(part))
        else:
            keys.append(part.order)
            highest = max(highest, part.order)
    return ((highest >> 64) + 1 << 64) + hash(tuple(keys)) % (1 << 64)


def node(op: str, args: tuple[Any, ...], sort: Sort, lo: int = 0, hi: int = 0) -> Term:
    """The one term with this operator and these arguments, unsimplified."""
    key = (op, sort, args)
    term = _interned.get(key)
    if term is None:
        term = _interned[key] = Term()
        term.op, term.args, term.sort, term.width = op, args, sort, sort.width
        term.lo = -UNBOUNDED if lo <= -HUGE else lo if lo < HUGE else HUGE - 1
        term.hi = UNBOUNDED if hi >= HUGE else hi if hi > -HUGE else 1 - HUGE
        term.order = order_of(op, sort.width, sort.length, *args)
        term.support = _variable_bit(args[0]) if op == "var" else support(args)
        if op in BINDERS:
            term.support &= ~support(bound_variables(term))
    return term


def variable(name: str, sort: Sort, lo: int = 0, hi: int = 0) -> Term:
    return node("var", (name, lo, hi), sort, lo, hi)


def auxiliary(name: str, sort: Sort, lo: int = 0, hi: int = 0) -> Term:
    """A variable that a query adds to a formula. No input is the same one, whatever its name."""
    return variable(name + _NUMBERED, sort, lo, hi)


def fresh_variable(name: str, sort: Sort) -> Term:
    """A variable that differs from every other."""
    return variable(f"{name}{_NUMBERED}{next(_unknowns)}", sort)


@builds("group")
def group(*items: Value) -> Term:
    # True and 1 hash alike, so the sort tells them apart.
    flags = sum(1 << n for n, item in enumerate(items) if type(item) is bool)
    return node("group", items, Sort("group", 0, flags))


def support(values: Iterable[Value]) -> int:
    """The free variables of these values, as a mask with one bit for each."""
    mask = 0
    for value in values:
        if type(value) is Term:
            mask |= value.support
    return mask


def is_op(value: object, op: str) -> TypeGuard[Term]:
    return type(value) is Term and value.op == op


def same(a: Value, b: Value) -> bool:
    """Whether two scalars are the same term or the same constant."""
    if type(a) is Bits or type(b) is Bits:
        return type(a) is type(b) and a.width == b.width and a.value == b.value
    return a is b or (type(a) is not Term and type(b) is not Term and bool(a == b))


def sort_of(value: object) -> Sort:
    if type(value) is Term:
        return value.sort
    if type(value) is bool:
        return BOOL
    if type(value) is Bits:
        return Sort("bits", value.width)
    if isinstance(value, int):
        return INT
    raise Unsupported(f"a {type(value).__name__} value that depends on a symbolic condition")


def as_constant(value: Of[Constant]) -> Constant:
    """A value of a replay or a constant run, where there are no terms."""
    if isinstance(value, Term):
        raise TypeError(f"expected a constant, not {value!r}")
    return value


def interval(value: Int) -> tuple[int, int]:
    return (value.lo, value.hi) if type(value) is Term else (int(value), int(value))


def is_bounded(value: Int) -> bool:
    return type(value) is not Term or (value.lo > -HUGE and value.hi < HUGE)


def subterms(roots: Iterable[Value], within: int | None = None) -> Iterator[Term]:
    """Each term once, arguments first. `within` keeps to terms that mention those variables."""
    seen: set[Term] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        term, finished = stack.pop()
        if finished:
            yield term
        elif type(term) is Term and term not in seen and (within is None or term.support & within):
            seen.add(term)
            stack.append((term, True))
            stack.extend((argument, False) for argument in reversed(term.args))


def rebuild(term: Term[Constant], args: list[Value]) -> Of[Constant]:
    for old, new in zip(term.args, args, strict=True):
        if old is not new:
            return BUILD[term.op](*args)
    return term


class Substitution:
    """Replaces terms by values and simplifies again. Call it on many terms to share the work."""

    def __init__(self, mapping: Mapping[Term, Value]) -> None:
        self._mapping = mapping
        self._done: dict[Term, Value] = dict(mapping)
        self._mask = support(mapping) if all(key.support for key in mapping) else -1
        self._incoming = support(mapping.values())
        self._lowest = min((key.order for key in mapping), default=0)  # a term sorts after all of its parts

    def __call__(self, value: Value) -> Value:
        if (
            type(value) is not Term
            or value.order < self._lowest
            or (self._mask != -1 and not value.support & self._mask)
        ):
            return value
        if value not in self._done:
            rewrite = self._under(value) if value.op in BINDERS else self
            self._done[value] = rebuild(value, [rewrite(argument) for argument in value.args])
        return self._done[value]

    def _under(self, binder: Term) -> Substitution:
        bound = support(bound_variables(binder))
        if not bound & (self._incoming | self._mask):
            return self
        reached = {
            key: value
            for key, value in self._mapping.items()
            if not key.support & bound and not key.support & ~binder.support
        }
        if support(reached.values()) & bound:
            raise Unsupported("a loop index would be captured by another loop")
        return Substitution(reached)


def substitute(value: Value, mapping: Mapping[Term, Value]) -> Value:
    return Substitution(mapping)(value)


def transform(value: Of[Constant], change: Callable[[Term], Bool | Int | Word]) -> Of[Constant]:
    """Rebuild from the leaves up, also under binders, passing each term through `change`."""
    done: dict[Term, Of[Any]] = {}
    for term in subterms([value]):
        built = rebuild(term, [done[a] if type(a) is Term else a for a in term.args])
        done[term] = change(built) if type(built) is Term else built
    return done[value] if type(value) is Term else value
