"""Patterns, for `IN`, `case` and comparisons with a mask."""

from __future__ import annotations

import re
from collections.abc import Callable

from symbolic.asl.machine import Machine
from symbolic.asl.operators import equal_bits, same_width
from symbolic.asl.parser import Node
from symbolic.asl.scope import EXPRESSIONS, Expr, Scope, rule
from symbolic.asl.types import BITS, BOOLEAN, ArrayOf, BitVector, Integer, Real, RecordOf, TupleOf, Type
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bits, Bool, Term, Value

Test = Callable[[Machine, Value], Bool]


@rule(EXPRESSIONS, "membership")
def _membership(scope: Scope, node: Node) -> Expr:
    subject = scope.expression(node.children[0])
    code, test = subject.code, matcher(scope, subject.type, node.children[1])
    return Expr(lambda m: test(m, code(m)), BOOLEAN)


@rule(EXPRESSIONS, "mask")
def _stray_mask(scope: Scope, node: Node) -> Expr:
    raise scope.error("syntax error: a mask belongs in a pattern, or after `==` or `!=`", node)


def matcher(scope: Scope, of: Type, node: Node) -> Test:
    if node.kind == "negated":
        inner = matcher(scope, of, node.children[1])
        return lambda m, value: ops.not_(inner(m, value))
    tests = [_pattern(scope, of, part) for part in node.children]
    if len(tests) == 1:
        return tests[0]

    def any_of(m: Machine, value: Value) -> Bool:
        # ASL evaluates every pattern of a list, so one that fails does so even after a match.
        results = [test(m, value) for test in tests]
        return ops.or_(*results) if Term in map(type, results) else any(results)

    return any_of


def constants(scope: Scope, of: Type, node: Node) -> list[Value] | None:
    """The values that a list of patterns matches, if each is a literal or a label."""
    if node.kind != "patterns" or any(part.kind != "equal_to" for part in node.children):
        return None
    found = []
    for (item,) in (part.children for part in node.children):
        is_label = item.kind == "name" and item.children[0] in scope.program.spec.labels
        if item.kind != "literal" and not is_label:
            return None
        expr = scope.expression(item, of)
        if expr.constant is None or (isinstance(of, BitVector) and expr.type != BitVector(of.width)):
            return None
        found.append(expr.constant)
    return found


def _pattern(scope: Scope, of: Type, node: Node) -> Test:
    parts, site = node.children, scope.site(node)
    if node.kind == "anything":
        return lambda m, value: True
    if node.kind == "equal_to" and parts[0].kind == "mask":
        scope.expect(of, BITS, node)
        return _mask(scope, parts[0])
    if isinstance(of, RecordOf | ArrayOf | TupleOf) or not (
        node.kind == "equal_to" or isinstance(of, Integer | Real)
    ):
        raise scope.error(f"type error: this pattern cannot match {of}", node)
    last = scope.expression(parts[-1], of).code
    if node.kind == "between":
        first = scope.expression(parts[0], of).code
        return lambda m, value: (first(m) <= value) & (value <= last(m))
    if node.kind == "bounded":
        return (lambda m, value: value <= last(m)) if parts[0] == "<=" else lambda m, value: value >= last(m)
    if isinstance(of, BitVector):
        return lambda m, value: equal_bits(m, value, last(m), site)
    return lambda m, value: value == last(m)


def _mask(scope: Scope, node: Node) -> Test:
    # Bits in parentheses are ignored, like `x`.
    digits = re.sub(r"\((.*?)\)", lambda found: "x" * len(found[1]), node.children[0][1:-1].replace(" ", ""))
    cared = Bits(len(digits), int("0" + digits.replace("0", "1").replace("x", "0"), 2))
    wanted = Bits(len(digits), int("0" + digits.replace("x", "0"), 2))
    site = scope.site(node)

    def test(m: Machine, value: Value) -> Bool:
        same_width(value, wanted, site)
        return ops.eq(bits.and_(value, cared), wanted)

    return test
