"""Slice lengths, array lengths, range bounds and limits, which ASL rewrites before it evaluates them.

Where such an expression is a polynomial in immutable integers, ASL evaluates its sum of monomials instead.
The value is the same, but not the failures: every `as` is gone, and `DIV` applies to each monomial.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from math import lcm, prod

from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.scope import Scope
from symbolic.asl.types import INTEGER, Integer
from symbolic.running.run import SpecError
from symbolic.terms import ops
from symbolic.terms.dag import Int, Unsupported

Polynomial = dict[tuple[str, ...], Fraction]
"""The coefficient of each sorted product of names. None of them is zero."""

_MOST_MONOMIALS = 256


class _NotPolynomialError(Exception):
    """ASL evaluates this expression as it is written."""


class _MaybePolynomialError(_NotPolynomialError):
    """ASL may or may not rewrite this expression, depending on what its type checker knows."""


def _sum(terms: Iterable[tuple[tuple[str, ...], Fraction]]) -> Polynomial:
    total: Polynomial = defaultdict(Fraction)
    for names, coefficient in terms:
        total[tuple(sorted(names))] += coefficient
    if len(total) > _MOST_MONOMIALS:
        raise Unsupported(f"a length, a bound or a limit of more than {_MOST_MONOMIALS} monomials")
    return {names: coefficient for names, coefficient in total.items() if coefficient}


def _number(value: int) -> Polynomial:
    return {(): Fraction(value)} if value else {}


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    return _sum((x + y, j * k) for x, j in a.items() for y, k in b.items())


def _quotient(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(b) != 1:
        raise _MaybePolynomialError
    ((divisor, factor),) = b.items()

    def cancelled(names: tuple[str, ...]) -> tuple[str, ...]:
        left = list(names)
        for name in divisor:
            if name not in left:
                raise _MaybePolynomialError
            left.remove(name)
        return tuple(left)

    return {cancelled(names): coefficient / factor for names, coefficient in a.items()}


class _Expansion:
    def __init__(self) -> None:
        self.checks = False
        """Whether it has met an `as` or a `DIV`. With neither, the rewriting changes nothing."""
        self._lets: dict[str, Polynomial] = {}

    def of(self, scope: Scope, node: Node) -> Polynomial:
        parts = node.children
        if _is_literal(scope, node):
            return _number(scope.expression(node, INTEGER).constant)
        match node.kind:
            case "name":
                return self._name(scope, node)
            case "parenthesised":
                return self.of(scope, parts[0])
            case "conversion":
                self.checks = True
                return self.of(scope, parts[0])
            case "unary" if parts[0] == "-":
                return _product(_number(-1), self.of(scope, parts[1]))
            case "binary":
                return self._binary(scope, node)
        raise _NotPolynomialError

    def _name(self, scope: Scope, node: Node) -> Polynomial:
        name = str(node.children[0])
        local = scope.locals.get(name)
        if local.mutable if local else scope.program.is_variable(name):
            raise _NotPolynomialError
        of = local.annotation.type if local else scope.program.global_type(name, scope.site(node))
        if not isinstance(of, Integer):
            raise _NotPolynomialError
        definition = local.definition if local else None
        if not local and (declaration := scope.program.find(name, "let")):
            definition = Scope(scope.program, name, declaration.file), declaration.tree.children[2]
        if definition is None:
            return {(name,): Fraction(1)}
        if name not in self._lets:
            self._lets[name] = self._let(name, *definition)
        return self._lets[name]

    def _let(self, name: str, scope: Scope, value: Node) -> Polynomial:
        """ASL puts a `let`'s polynomial in place of its name."""
        checks = self.checks
        itself: Polynomial = {(name,): Fraction(1)}
        try:
            expanded = self.of(scope, value)
        except _NotPolynomialError:
            expanded = itself
        # The definition has passed its own checks. What can still fail is a `DIV` that is distributed over a
        # sum.
        self.checks = checks or any(coefficient.denominator > 1 for coefficient in expanded.values())
        # A `let` that only renames another value keeps its name, since its own range may be narrower.
        renames = len(expanded) == 1 and all(len(names) == 1 and k == 1 for names, k in expanded.items())
        return itself if renames else expanded

    def _binary(self, scope: Scope, node: Node) -> Polynomial:
        symbol, operands = node.children[1], node.children[::2]
        literals = [_is_literal(scope, operand) for operand in operands]
        if symbol not in ("+", "-", "*", "DIV") and not (symbol == "<<" and literals[1]):
            if all(literals):
                try:
                    return _number(scope.program.evaluate(scope.expression(node, INTEGER).code))
                except SpecError:
                    raise _NotPolynomialError from None
            # The type checker drops an `as` that a literal fits, which leaves the literal.
            bare = [_is_literal(scope, _unconverted(operand)) for operand in operands]
            raise _MaybePolynomialError if bare[1] and (bare[0] or symbol == "<<") else _NotPolynomialError
        result, *others = (self.of(scope, operand) for operand in operands)
        for other in others:
            if symbol == "*":
                result = _product(result, other)
            elif symbol == "DIV":
                self.checks, result = True, _quotient(result, other)
            elif symbol == "<<":
                amount = int(other.get((), 0))
                if not 0 <= amount <= 1 << 16:
                    raise _NotPolynomialError
                result = _product(result, _number(1 << amount))
            else:
                sign = 1 if symbol == "+" else -1
                result = _sum([*result.items(), *((names, sign * k) for names, k in other.items())])
        return result


def _unconverted(node: Node) -> Node:
    return _unconverted(node.children[0]) if node.kind == "conversion" else node


def _is_literal(scope: Scope, node: Node) -> bool:
    """An integer that is written out, or a `constant` that stands for one."""
    if node.kind == "parenthesised":
        return _is_literal(scope, node.children[0])
    if node.kind == "name":
        if node.children[0] in scope.locals or not scope.program.find(node.children[0], "constant"):
            return False
    elif node.kind != "literal":
        return False
    return type(scope.expression(node).constant) is int


def is_sum(scope: Scope, node: Node) -> bool:
    """Whether it is a polynomial of several terms."""
    try:
        return len(_Expansion().of(scope, node)) > 1
    except _NotPolynomialError:
        return False


def rewritten(scope: Scope, node: Node, low: Node | None = None) -> Code | None:
    """Code for `node`, or for `node - low + 1`, as ASL rewrites it. None if the rewriting changes nothing."""
    if node.kind == "literal" and (low is None or low.kind == "literal"):
        return None
    expansion, site = _Expansion(), scope.site(node)
    try:
        polynomial = expansion.of(scope, node)
        if low is not None:
            below = _product(_number(-1), expansion.of(scope, low))
            polynomial = _sum([*polynomial.items(), *below.items(), *_number(1).items()])
    except _MaybePolynomialError:
        high, start = (part and scope.expression(part, INTEGER).code for part in (node, low))
        assert high
        written: Code = (lambda m: high(m) - start(m) + 1) if start else high
        return lambda m: m.unless_skipped(written, site, "a length, a bound or a limit")
    except _NotPolynomialError:
        return None
    if not expansion.checks:
        return None
    divisor = lcm(*(k.denominator for k in polynomial.values()))

    def read(name: str) -> Code:
        return (lambda m: m.locals[name]) if name in scope.locals else lambda m: scope.program.initial(name)

    monomials = [(int(k * divisor), list(map(read, names))) for names, k in polynomial.items()]

    def evaluate(m: Machine) -> Int:
        terms = [prod((code(m) for code in codes), start=k) for k, codes in monomials]
        total = sum(terms)
        exact = ops.eq(ops.mod(total, divisor), 0)
        m.require(exact, site, "division with DIV is not exact")
        each_exact = ops.and_(*(ops.eq(ops.mod(term, divisor), 0) for term in terms))
        # ASL fails here unless its type checker knows the value of each name, and we cannot tell whether it
        # does.
        reason = "a length, a bound or a limit whose DIV is exact for a sum but not its terms"
        m.refuse(ops.and_(exact, ops.not_(each_exact)), site, reason)
        return ops.div(total, divisor)

    return evaluate


def static_integer(scope: Scope, node: Node) -> Code:
    """Code for an array's length, a bound of a range, or a loop or recursion limit."""
    written = scope.expression(node, INTEGER).code
    return rewritten(scope, node) or written
