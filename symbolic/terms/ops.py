"""Boolean and integer operators. Each takes constants or terms, and folds what it can.

Every operator is total. Where ASL would fail, the caller records that with `Run.check`, and what the
operator returns then no longer matters.
"""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from math import gcd
from typing import Any, Never, TypeGuard, TypeVar, cast, overload

from symbolic.effort import LONGEST_CHAIN
from symbolic.terms.dag import (
    BOOL,
    HUGE,
    INT,
    UNBOUNDED,
    Bits,
    Bool,
    Int,
    Of,
    Term,
    Unsupported,
    Value,
    Word,
    builds,
    incomparable,
    interval,
    is_bounded,
    is_op,
    node,
    same,
    sort_of,
)
from symbolic.terms.tables import has_constant_arm, same_injective_table, tabulate

# Bit-vectors and arrays add their own ways to merge two values; a rule returns None to decline.
MERGE_RULES: dict[str, Callable[[Term, Value, Value], Value]] = {}


_Operator = TypeVar("_Operator", bound=Callable[..., Bool])


def _remembered(operator: _Operator) -> _Operator:
    """`lru_cache`, whose own type would let any arguments through."""
    return cast(_Operator, lru_cache(maxsize=1 << 17, typed=True)(operator))


@builds("not")
def not_(a: Bool) -> Bool:
    if type(a) is not Term:
        return not a
    if a.op == "not":
        denied: Bool = a.args[0]
        return denied
    return _of_tables(not_, a) if a.op == "table" else node("not", (a,), BOOL)


@cache
def _of_tables(operator: Callable[..., Bool], *tables: Term) -> Value:
    return tabulate(operator, tables)


def conjuncts(a: Bool) -> tuple[Bool, ...]:
    return () if a is True else a.args if is_op(a, "and") else (a,)


@builds("and")
@_remembered  # a run joins the same path conditions again and again
def and_(*parts: Bool) -> Bool:
    kept: dict[Term, None] = {}
    tables: dict[tuple[Term, int, int], Value] = {}
    for part in parts:
        for item in conjuncts(part):
            if item is False:
                return False
            if type(item) is not Term or item.sort is not BOOL:
                raise TypeError(f"expected a Boolean, not {item!r}")
            if item.op == "table":
                key = (item.args[0], item.args[1], len(item.args))
                tables[key] = _of_tables(and_, tables[key], item) if key in tables else item
                if tables[key] is False:
                    return False
            else:
                kept[item] = None
    kept.update(dict.fromkeys(tables.values()))
    shortened: list[Bool] = []  # all in one pass: a grounding can have thousands
    for item in list(kept):
        if item.op == "not":
            denied = conjuncts(item.args[0])
            open_parts = [part for part in denied if part not in kept]
            if len(open_parts) < len(denied):
                del kept[item]
                shortened.append(not_(and_(*open_parts)))
            elif len(denied) > 1 and any(not_(part) in kept for part in denied):
                del kept[item]
    if shortened:
        return and_(*kept, *shortened)
    if len(kept) < 2:
        return next(iter(kept), True)
    return node("and", tuple(sorted(kept, key=lambda term: term.order)), BOOL)


def or_(*parts: Bool) -> Bool:
    return not_(and_(*map(not_, parts)))


def implies(a: Bool, b: Bool) -> Bool:
    return not_(and_(a, not_(b)))


@overload
def ite(condition: Bool, a: Never, b: Never) -> Of[Any]: ...  # only two dynamic values fit this
@overload
def ite(condition: Bool, a: Bool, b: Bool) -> Bool: ...
@overload
def ite(condition: Bool, a: Int, b: Int) -> Int: ...
@overload
def ite(condition: Bool, a: Word, b: Word) -> Word: ...
@builds("ite")
def ite(condition: Bool, a: Value, b: Value) -> Value:
    """Choose between two scalars. `values.merge` does it for records and arrays."""
    if type(condition) is not Term:
        return a if condition else b
    if condition.op == "not":
        condition, a, b = condition.args[0], b, a
    if is_op(a, "ite") and a.args[0] is condition:
        a = a.args[1]
    if is_op(b, "ite") and b.args[0] is condition:
        b = b.args[2]
    if same(a, b):
        return a
    if is_op(b, "ite") and same(a, b.args[1]):
        return ite(or_(condition, b.args[0]), a, b.args[2])
    sort = sort_of(a)
    if sort != sort_of(b):
        raise TypeError(f"cannot choose between {a!r} and {b!r}")
    if (folded := tabulate(ite, [condition, a, b])) is not None:
        return folded
    if sort is BOOL:
        if type(a) is bool:
            return or_(condition, b) if a else and_(not_(condition), b)
        if type(b) is bool:
            return implies(condition, a) if b else and_(condition, a)
    elif sort is INT:
        (a_lo, a_hi), (b_lo, b_hi) = interval(a), interval(b)
        return node("ite", (condition, _plain(a), _plain(b)), INT, min(a_lo, b_lo), max(a_hi, b_hi))
    elif (merged := MERGE_RULES[sort.kind](condition, a, b)) is not None:
        return merged
    return node("ite", (condition, a, b), sort)


def _plain(a: Int) -> Int:
    return a if type(a) is Term else int(a)


@builds("eq")
def eq(a: Value, b: Value) -> Bool:
    if a is b:
        return True
    if type(a) is not Term and type(b) is not Term:
        return bool(a == b)
    if str in (type(a), type(b)) or (sort := sort_of(a)) != sort_of(b):
        raise incomparable(a, b)
    for choice, constant in ((a, b), (b, a)):
        if type(constant) is not Term and has_constant_arm(choice):
            return _arms_equal(choice, constant)
        if type(constant) is Bits and choice.op in ("concat", "bvand"):
            known, value = _known_bits(choice)
            if (constant.value ^ value) & known or known.bit_count() == constant.width:
                return constant.value == value
    if (folded := tabulate(eq, [a, b], small_keys=True)) is not None:
        return folded
    if sort is BOOL:
        return ite(a, b, not_(b))
    if same_injective_table(a, b):
        return eq(a.args[0], b.args[0])
    if sort is INT:
        lo, hi = interval(sub(a, b))
        if lo > 0 or hi < 0 or lo == hi:
            return lo == 0
        a, b = _sides(sub(a, b))
    if type(a) is not Term or (type(b) is Term and b.order < a.order):
        a, b = b, a
    return node("eq", (a, b), BOOL)


@cache
def _known_bits(word: Word) -> tuple[int, int]:
    """A mask of the bits that are constant, and their values. With these, a decoder's tests fold."""
    if type(word) is Bits:
        return (1 << word.width) - 1, word.value
    if word.op not in ("concat", "bvand"):
        return 0, 0
    (a_known, a), (b_known, b) = map(_known_bits, word.args)
    if word.op == "concat":
        return a_known << word.args[1].width | b_known, a << word.args[1].width | b
    return a_known & b_known | a_known & ~a | b_known & ~b, a & b


@cache
def _arms_equal(choice: Term, constant: Value) -> Bool:
    """A word that is read through many writes is a long chain, and spelling that out takes quadratic time."""
    arms = eq(choice.args[1], constant), eq(choice.args[2], constant)
    if type(constant) is Bits and any(
        len(conjuncts(e)) + len(conjuncts(not_(e))) > LONGEST_CHAIN for e in arms
    ):
        return node("eq", (choice, constant), BOOL)
    return ite(choice.args[0], *arms)


@builds("lt")
def lt(a: Int, b: Int) -> Bool:
    return _lt(a, b) if type(a) is Term or type(b) is Term else a < b


@cache
def _lt(a: Int, b: Int) -> Bool:
    if (folded := tabulate(lt, [a, b], small_keys=True)) is not None:
        return folded
    difference = sub(a, b)
    lo, hi = interval(difference)
    if hi < 0 or lo >= 0:
        return hi < 0
    # One form for a < b and for not (b < a + 1), so that a test and its negation meet.
    if is_op(difference, "sum") and difference.args[1] < 0:
        return not_(node("lt", _sides(sub(-1, difference)), BOOL))
    return node("lt", _sides(difference), BOOL)


def le(a: Int, b: Int) -> Bool:
    return not_(lt(b, a))


def between(lo: Int, a: Int, hi: Int) -> Bool:
    return and_(le(lo, a), le(a, hi))


def fits(a: Int, name: Term) -> Bool:
    """Whether `a` lies in this variable's range. An end with no bound is no number to compare with."""
    return and_(name.lo <= -HUGE or le(name.lo, a), name.hi >= HUGE or le(a, name.hi))


def among(a: Value, options: Iterable[Value]) -> Bool:
    return or_(*(eq(a, option) for option in options))


def linear(a: Int) -> tuple[int, dict[Term, int]]:
    """The constant of a sum, and the coefficient of each of its other parts."""
    if type(a) is not Term:
        return int(a), {}
    if a.op == "sum":
        return a.args[0], dict(zip(a.args[2::2], a.args[1::2], strict=True))
    return 0, {a: 1}


def _sides(difference: Int) -> tuple[Int, Int]:
    constant, parts = linear(difference)
    left = _sum_of(max(constant, 0), {part: k for part, k in parts.items() if k > 0})
    return left, _sum_of(max(-constant, 0), {part: -k for part, k in parts.items() if k < 0})


def _sum_of(constant: int, parts: dict[Term, int]) -> Int:
    ordered = sorted(((part, k) for part, k in parts.items() if k), key=lambda item: item[0].order)
    if not ordered:
        return constant
    if constant == 0 and len(ordered) == 1 and ordered[0][1] == 1:
        return ordered[0][0]
    folded = tabulate(
        lambda *values: constant + sum(k * value for (_, k), value in zip(ordered, values, strict=True)),
        [part for part, _ in ordered],
    )
    if folded is not None:
        return folded
    lo = constant + sum(k * (part.lo if k > 0 else part.hi) for part, k in ordered)
    hi = constant + sum(k * (part.hi if k > 0 else part.lo) for part, k in ordered)
    for part, k in ordered:
        if part.hi >= HUGE:
            lo, hi = (lo, UNBOUNDED) if k > 0 else (-UNBOUNDED, hi)
        if part.lo <= -HUGE:
            lo, hi = (-UNBOUNDED, hi) if k > 0 else (lo, UNBOUNDED)
    return node("sum", (constant, *(item for part, k in ordered for item in (k, part))), INT, lo, hi)


@builds("sum")
def weighted_sum(constant: int, *pairs: Value) -> Int:
    """`constant + k1 * a1 + k2 * a2 + ...`, given as constant, k1, a1, k2, a2, ..."""
    parts: dict[Term, int] = {}
    for factor, addend in zip(pairs[::2], pairs[1::2], strict=True):
        if type(addend) is Term and addend.sort is not INT:
            raise TypeError(f"expected an integer, not {addend!r}")
        offset, inner = linear(addend)
        constant += factor * offset
        for part, k in inner.items():
            parts[part] = parts.get(part, 0) + factor * k
    return _sum_of(constant, parts)


def add(a: Int, b: Int) -> Int:
    return weighted_sum(0, 1, a, 1, b)


def sub(a: Int, b: Int) -> Int:
    return weighted_sum(0, 1, a, -1, b)


@builds("mul")
def mul(a: Int, b: Int) -> Int:
    if type(a) is not Term:
        return weighted_sum(0, int(a), b)
    if type(b) is not Term:
        return weighted_sum(0, int(b), a)
    if (folded := tabulate(mul, [a, b])) is not None:
        return folded
    for x, y in ((a, b), (b, a)):
        if _is_product_of_tables(y) and x.op != "table":
            return mul(mul(x, y.args[0]), y.args[1])
    corners = [x * y for x in (a.lo, a.hi) for y in (b.lo, b.hi)]
    return node("mul", (a, b) if a.order < b.order else (b, a), INT, min(corners), max(corners))


def _is_product_of_tables(a: Int) -> TypeGuard[Term[int]]:
    """Taken one factor at a time, it costs a solver two choices among constants, not a multiplier."""
    return is_op(a, "mul") and all(factor.op == "table" and factor.lo > 0 for factor in a.args)


@builds("div")
def div(a: Int, b: Int) -> Int:
    """Division that rounds down. A divisor below one counts as one."""
    return _divide("div", a, b)


@builds("mod")
def mod(a: Int, b: Int) -> Int:
    return _divide("mod", a, b)


def _divide(op: str, a: Int, b: Int) -> Int:
    b = narrow(b, 1, max(interval(b)[1], 1))
    if type(a) is not Term and type(b) is not Term:
        return a // b if op == "div" else a % b
    if (folded := tabulate(_divide, [op, a, b])) is not None:
        return folded
    if _is_product_of_tables(b):
        first, second = b.args
        return (
            div(div(a, first), second)
            if op == "div"
            else add(mul(mod(div(a, first), second), first), mod(a, first))
        )
    (lo, hi), (least, most) = interval(a), interval(b)
    if type(b) is not Term:
        if lo // b == hi // b and is_bounded(a):
            return lo // b if op == "div" else sub(a, lo // b * b)
        constant, parts = linear(a)
        if exact := {part: k // b for part, k in parts.items() if k % b == 0}:
            whole = _sum_of(constant // b, exact)
            # Not by subtraction: a multiple of a table folds to another table, which would not cancel.
            rest = _divide(op, _sum_of(constant % b, {part: k for part, k in parts.items() if k % b}), b)
            return add(whole, rest) if op == "div" else rest
    if op == "mod":
        return node(op, (_plain(a), _plain(b)), INT, 0, min(most - 1, hi) if lo >= 0 else most - 1)
    corners = [x // y for x in (lo, hi) for y in (least, most)]
    if not is_bounded(a):
        corners += [end for end in (lo, hi) if abs(end) >= HUGE]
    if not is_bounded(b):
        corners += [-(end < 0) for end in (lo, hi)]
    if min(corners) == max(corners):
        return corners[0]
    return node(op, (_plain(a), _plain(b)), INT, min(corners), max(corners))


@builds("narrow")
def narrow(a: Int, lo: int, hi: int) -> Int:
    """`a`, held within lo..hi. Only for values whose range was checked: loop summaries see through it."""
    least, most = interval(a)
    if not is_bounded(a) and (lo >= HUGE or hi <= -HUGE):
        raise Unsupported(f"a range of integers that all have more than {HUGE.bit_length() - 1} bits")
    if (lo <= least or lo <= -HUGE) and (most <= hi or hi >= HUGE):
        return a
    if most <= lo or least >= hi or lo == hi:
        return lo if most <= lo else hi
    if (folded := tabulate(narrow, [a, lo, hi])) is not None:
        return folded
    lo, hi = max(lo, least), min(hi, most)
    return node("narrow", (a, lo, hi), INT, lo, hi)


def unnarrowed(a: Value) -> Value:
    while is_op(a, "narrow"):
        a = a.args[0]
    return a


def minimum(a: Int, b: Int) -> Int:
    return ite(lt(b, a), b, a)


def maximum(a: Int, b: Int) -> Int:
    return ite(lt(a, b), b, a)


def stride(a: Int) -> int:
    """A number that divides every value of `a`."""
    if type(a) is not Term:
        return abs(int(a))
    match a.op:
        case "table":
            return gcd(*a.args[2:])
        case "ite":
            return gcd(stride(a.args[1]), stride(a.args[2]))
        case "narrow":
            return gcd(stride(a.args[0]), a.lo, a.hi)
        case "sum":
            constant, parts = linear(a)
            return gcd(constant, *(k * stride(part) for part, k in parts.items()))
    return 1
