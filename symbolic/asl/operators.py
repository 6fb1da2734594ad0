"""Unary and binary operators, chosen by the types of their operands."""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction

from symbolic.asl import integers, types
from symbolic.asl.errors import type_error
from symbolic.asl.machine import LONG_CHAIN, Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.scope import EXPRESSIONS, Expr, Scope, known, rule
from symbolic.asl.slices import MAX_BITS, size
from symbolic.asl.types import (
    BOOLEAN,
    INTEGER,
    REAL,
    BitVector,
    Boolean,
    Enumeration,
    Integer,
    Real,
    String,
    Type,
)
from symbolic.running.run import Site
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bits, Bool, Int, Term, Unsupported, Value, Word
from symbolic.terms.values import Encoded, computed

Total = Callable[[Value, Value], Value]
Partial = Callable[[Machine, Value, Value, Site], Value]


def _real_divide(m: Machine, a: Fraction, b: Fraction, site: Site) -> Fraction:
    m.require(b != 0, site, "division by zero")
    return a / b


def _real_power(m: Machine, base: Fraction, exponent: int, site: Site) -> Value:
    m.require(ops.or_(base != 0, exponent >= 0), site, "division by zero")
    return computed("real ^", _raised, base, exponent)


def _raised(base: Fraction, exponent: int) -> Fraction:
    if (max(abs(base.numerator), base.denominator).bit_length() - 1) * abs(exponent) > MAX_BITS:
        raise Unsupported(f"a real of more than {MAX_BITS} bits")
    return Fraction(base**exponent)


def real(number: Int) -> Value:
    return computed("Real", Fraction, number)


def constant(value: Value) -> Value:
    if isinstance(value, Term | Encoded):
        raise Unsupported("a real or a string that depends on a symbolic value")
    return value


def same_width(a: Word, b: Word, site: Site) -> None:
    if a.width != b.width:
        raise type_error(f"one operand is bits({a.width}) and the other bits({b.width})", site)


def _bitwise(fold: Callable[[int, int], int], build: Callable[[Word, Word], Word]) -> Partial:
    def apply(m: Machine, a: Word, b: Word, site: Site) -> Word:
        same_width(a, b, site)
        if type(a) is Bits and type(b) is Bits:
            return Bits(a.width, fold(a.value, b.value) & (1 << a.width) - 1)
        return build(a, b)

    return apply


def _offset(fold: Callable[[int, int], int], build: Callable[[Word, Word], Word]) -> Total:
    def apply(a: Word, b: Value) -> Word:
        if type(a) is Bits and type(b) is int:
            return Bits(a.width, fold(a.value, b) & (1 << a.width) - 1)
        return build(a, bits.of_int(b, a.width))

    return apply


def equal_bits(m: Machine, a: Word, b: Word, site: Site) -> Bool:
    same_width(a, b, site)
    return a.value == b.value if type(a) is Bits and type(b) is Bits else ops.eq(a, b)


def _concat(m: Machine, a: Word, b: Word, site: Site) -> Word:
    size(m, a.width + b.width, site)
    return bits.concat(a, b)


# Terms overload Python's operators, so one function serves constant and symbolic operands.
_COMPARISONS: dict[str, Total] = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EQUALITIES: dict[str, Total] = {"==": operator.eq, "!=": operator.ne}
_ARITHMETIC: dict[str, Total] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_TOTAL: dict[tuple[type, type], dict[str, Total]] = {
    (Integer, Integer): _ARITHMETIC | _COMPARISONS | _EQUALITIES,
    (Real, Real): _ARITHMETIC | _COMPARISONS | _EQUALITIES,
    (Boolean, Boolean): _EQUALITIES | {"<=>": operator.eq},
    (Enumeration, Enumeration): _EQUALITIES,
    (String, String): _EQUALITIES,
    (BitVector, Integer): {"+": _offset(operator.add, bits.add), "-": _offset(operator.sub, bits.sub)},
}
_PARTIAL: dict[tuple[type, type], dict[str, Partial]] = {
    (Integer, Integer): {
        "DIV": integers.divide,
        "DIVRM": integers.floor_divide,
        "MOD": integers.remainder,
        "^": integers.power,
        "<<": integers.shift_left,
        ">>": integers.shift_right,
    },
    (Real, Real): {"/": _real_divide},
    (Real, Integer): {"^": _real_power, "*": lambda m, a, b, site: a * real(b)},
    (Integer, Real): {"*": lambda m, a, b, site: real(a) * b},
    (BitVector, BitVector): {
        "+": _bitwise(operator.add, bits.add),
        "-": _bitwise(operator.sub, bits.sub),
        "AND": _bitwise(operator.and_, bits.and_),
        "OR": _bitwise(operator.or_, bits.or_),
        "XOR": _bitwise(operator.xor, bits.xor),
        "::": _concat,
        "==": equal_bits,
        "!=": lambda m, a, b, site: ops.not_(equal_bits(m, a, b, site)),
    },
}
_LONGEST_NESTED_RUN = 64


@rule(EXPRESSIONS, "binary")
def _binary(scope: Scope, node: Node) -> Expr:
    symbol, operands = node.children[1], node.children[::2]
    if symbol in ("&&", "||", "==>"):
        return _short_circuit(symbol, [scope.expression(operand, BOOLEAN) for operand in operands])
    if len(operands) > _LONGEST_NESTED_RUN * _LONGEST_NESTED_RUN:
        raise Unsupported(f"more than {_LONGEST_NESTED_RUN**2} operands of one `{symbol}`")
    result = scope.expression(operands[0])
    for operand in operands[1:]:
        result = binary(scope, symbol, result, scope.expression(operand), node)
    return result


def binary(scope: Scope, symbol: str, left: Expr, right: Expr, node: Node) -> Expr:
    a, b, kinds = left.code, right.code, (type(left.type), type(right.type))
    if symbol == "++":
        first, second = _text(scope, left.type, node), _text(scope, right.type, node)
        return Expr(lambda m: computed("++", operator.add, first(a(m)), second(b(m))), types.STRING)
    result = _result(symbol, left.type, right.type)
    total, partial = _TOTAL.get(kinds, {}).get(symbol), _PARTIAL.get(kinds, {}).get(symbol)
    if partial:
        site = scope.site(node)
        return Expr(lambda m: partial(m, a(m), b(m), site), result)
    if total is None or (Enumeration in kinds and not types.alike(left.type, right.type)):
        raise scope.error(f"type error: `{symbol}` does not apply to {left.type} and {right.type}", node)
    fixed, plain = right.constant, left.plain and right.plain
    if fixed is None:
        return Expr(lambda m: total(a(m), b(m)), result, plain=plain)
    if left.constant is None and symbol == "==":  # The commonest operator by far: save it a call.
        return Expr(lambda m: a(m) == fixed, result, plain=plain)
    if left.constant is None:
        return Expr(lambda m: total(a(m), fixed), result, plain=plain)
    value = total(left.constant, fixed)
    return known(value, Integer(((value, value),)) if result is INTEGER else result)


def _result(symbol: str, left: Type, right: Type) -> Type:
    if symbol in _COMPARISONS or symbol in _EQUALITIES or symbol == "<=>":
        return BOOLEAN
    if not isinstance(left, BitVector):
        return REAL if REAL in (left, right) else INTEGER
    if symbol != "::":
        return BitVector(left.width, rechecks=left.rechecks)
    if not isinstance(right, BitVector):
        return left  # The caller reports it.
    width = None if left.width is None or right.width is None else left.width + right.width
    return BitVector(width, rechecks=left.rechecks + right.rechecks)


def _short_circuit(symbol: str, operands: list[Expr]) -> Expr:
    codes = [operand.code for operand in operands]
    if symbol == "==>":
        premise = codes[0]
        codes[0] = lambda m: ops.not_(premise(m))
    decisive = symbol != "&&"  # the operand value that ends evaluation, and is then the result
    combine = ops.or_ if decisive else ops.and_
    plain_from = max((n + 1 for n, operand in enumerate(operands) if not operand.plain), default=0)
    numbered = list(enumerate(codes[:-1]))

    def evaluate(m: Machine, start: int = 0) -> Value:
        for position, code in numbered[start:] if start else numbered:
            value = code(m)
            if value is decisive:
                return decisive
            if type(value) is Term:
                return undecided(m, value, position + 1)
        return codes[-1](m)

    def undecided(m: Machine, value: Term, rest: int) -> Value:
        if rest >= plain_from:
            return combine(value, *(code(m) for code in codes[rest:]))
        arms: list[Code] = [lambda _: decisive, lambda m: evaluate(m, rest)]
        return m.fork(value, arms[not decisive], arms[decisive])

    def long(m: Machine) -> Value:
        found = m.side_by_side(codes, decisive)
        return combine(*found) if found else evaluate(m)

    return Expr(long if len(codes) > LONG_CHAIN else evaluate, BOOLEAN, plain=plain_from == 0)


_UNARY: dict[tuple[str, type], Callable[[Value], Value]] = {
    ("!", Boolean): ops.not_,
    ("-", Integer): operator.neg,
    ("-", Real): operator.neg,
    ("NOT", BitVector): bits.invert,
}


@rule(EXPRESSIONS, "unary")
def _unary(scope: Scope, node: Node) -> Expr:
    symbol, operand = str(node.children[0]), scope.expression(node.children[1])
    apply, code, result = _UNARY.get((symbol, type(operand.type))), operand.code, types.widened(operand.type)
    if apply is None:
        raise scope.error(f"type error: `{symbol}` does not apply to {operand.type}", node)
    if operand.constant is not None:
        return known(apply(operand.constant), result)
    return Expr(lambda m: apply(code(m)), result, plain=operand.plain)


def _text(scope: Scope, of: Type, node: Node) -> Callable[[Value], Value]:
    show, kind = printer(scope, of, node), of.labels if isinstance(of, Enumeration) else type(of).__name__

    def text(value: Value) -> Value:
        width = value.width if isinstance(of, BitVector) else ""
        return value if isinstance(of, String) else computed(f"text of {kind}{width}", show, value)

    return text


def printer(scope: Scope, of: Type, node: Node) -> Callable[[Value], str]:
    """How `print` and `++` write a value."""
    if isinstance(of, types.RecordOf | types.ArrayOf | types.TupleOf):
        raise scope.error(f"type error: {of} cannot be written as text", node)

    def show(value: Value) -> str:
        value = constant(value)
        match of:
            case Boolean():
                return "TRUE" if value else "FALSE"
            case Enumeration():
                return of.labels[int(value)]
            case BitVector():
                return f"0x{value.value:0{(value.width + 3) // 4}x}" if value.width else "0x"
            case String():
                return str(value)
        try:
            return str(value)
        except ValueError:
            raise Unsupported("printing a number of more than a million digits") from None

    return show
