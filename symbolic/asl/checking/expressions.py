"""The types of expressions and patterns."""

from __future__ import annotations

import re
from dataclasses import replace

from symbolic.asl.checking import types
from symbolic.asl.checking.annotations import annotation, spans, total
from symbolic.asl.checking.calls import call
from symbolic.asl.checking.constraints import arithmetic, constraint
from symbolic.asl.checking.numbers import OPERATORS, differ, formula, reducible
from symbolic.asl.checking.scope import IMMUTABLE, READS_GLOBAL, VARIES, StaticScope, Typed
from symbolic.asl.checking.types import BOOLEAN, INTEGER, REAL, SINGULAR, STRING, UNKNOWN, Type, bits, exactly
from symbolic.asl.parser import Node, Token

SELECTIONS = ("field", "fields", "element", "slice")
_ORDERS, _LOGICAL = ("<", "<=", ">", ">="), ("&&", "||", "==>", "<=>")
_RESULTS = {
    **{(symbol, "boolean", "boolean"): BOOLEAN for symbol in _LOGICAL},
    **{(symbol, kind, kind): BOOLEAN for symbol in _ORDERS for kind in ("integer", "real")},
    **{(symbol, "real", "real"): REAL for symbol in "+-*/"},
    **dict.fromkeys([("*", "real", "integer"), ("*", "integer", "real"), ("^", "real", "integer")], REAL),
}
_LONGEST_LITERAL = 1000


def typed(scope: StaticScope, node: Node) -> Typed:
    parts = node.children
    match node.kind:
        case "literal":
            return _literal(parts[0])
        case "name":
            if not (binding := scope.lookup(parts[0])):
                return Typed(UNKNOWN, None)
            scope.effects.append((binding.effect, node, f"reads `{parts[0]}`"))
            return Typed(binding.type, binding.number)
        case "parenthesised":
            return typed(scope, parts[0])
        case "call":
            return Typed(call(scope, node, "value")[0])
        case "binary":
            left = typed(scope, parts[0])
            for symbol, operand in zip(parts[1::2], parts[2::2], strict=True):
                right = typed(scope, operand)
                of = _binary(scope, symbol, left.type, right.type)
                left = (
                    Typed(of, formula(symbol, left.number, right.number))
                    if symbol in OPERATORS
                    else Typed(of)
                )
            return left
        case "unary":
            return _unary(scope, parts[0], typed(scope, parts[1]))
        case "conditional":
            condition(scope, parts[0])
            a, b = typed(scope, parts[1]), typed(scope, parts[2])
            if not (joined := types.common(a.type, b.type)):
                scope.refuse(f"the arms of `if` are {a.type} and {b.type}", node)
            return Typed(joined, formula("if", a.number, b.number))
        case "conversion":
            value, since = typed(scope, parts[0]), len(scope.effects)
            wanted = annotation(scope, parts[2])
            if not _convertible(value.type, wanted):
                scope.refuse(f"{value.type} cannot be converted to {wanted}", parts[1])
            if wanted.constraint and not types.satisfies(replace(value.type, name=""), wanted):
                return Typed(wanted, reducible(value.number))
            # ASL drops a conversion that cannot fail, and with it what its type reads.
            del scope.effects[since:]
            return Typed(wanted, value.number)
        case "membership":
            patterns(scope, typed(scope, parts[0]).type, parts[1])
            return Typed(BOOLEAN)
        case "tuple":
            return Typed(Type("tuple", parts=tuple(typed(scope, part).type for part in parts)))
        case "record":
            return Typed(_record(scope, parts[0], parts[1:]))
        case "arbitrary":
            scope.effects.append((READS_GLOBAL | VARIES, node, "uses `ARBITRARY`"))
            return Typed(annotation(scope, parts[1]))
        case "mask":
            scope.refuse("a mask can only be a pattern", node)
    return Typed(selected(scope, node, typed(scope, parts[0]).type))


def condition(scope: StaticScope, node: Node, forbidden: int = 0, what: str = "") -> None:
    scope.expect(scope.typed(node, forbidden, what).type, node, "boolean")


def _literal(text: str) -> Typed:
    if text[0] == "'":
        return Typed(bits(len(text.replace(" ", "")) - 2))
    if not text[0].isdigit() or "." in text:
        return Typed(STRING if text[0] == '"' else REAL if text[0].isdigit() else BOOLEAN)
    digits = text.replace("_", "")
    value = int(digits, 16 if digits.startswith("0x") else 10) if len(digits) <= _LONGEST_LITERAL else None
    return Typed(exactly(value), value)


def _unary(scope: StaticScope, symbol: Token, operand: Typed) -> Typed:
    of = operand.type
    scope.expect(of, symbol, *{"!": ["boolean"], "NOT": ["bits"], "-": ["integer", "real"]}[symbol])
    if symbol != "-":
        return Typed(BOOLEAN if symbol == "!" else of)
    if old := of.constraint:
        ranges = [(formula("-", 0, high), formula("-", 0, low)) for low, high in old.ranges]
        of = Type("integer", constraint=constraint(ranges, old.whole, old.imprecise))
    return Typed(Type(of.kind, constraint=of.constraint), formula("-", 0, operand.number))


def _binary(scope: StaticScope, symbol: Token, a: Type, b: Type) -> Type:
    kinds = (a.kind, b.kind)
    if symbol in ("==", "!="):
        result = BOOLEAN if types.comparable(a, b) else None
    elif symbol == "++":
        result = STRING if a.may_be(*SINGULAR) and b.may_be(*SINGULAR) else None
    elif "unknown" in kinds:
        result = BOOLEAN if symbol in _ORDERS or symbol in _LOGICAL else UNKNOWN
    elif kinds == ("integer", "integer") and symbol in OPERATORS:
        if not a.constraint or not b.constraint:
            return INTEGER
        if not (values := arithmetic(symbol, a.constraint, b.constraint)):
            scope.refuse(f"`{symbol}` fails on every value of {a} and {b}", symbol)
        return Type("integer", constraint=values)
    elif kinds == ("bits", "bits") and symbol == "::":
        return bits(total([a.size, b.size]))
    elif kinds == ("bits", "bits") and symbol in ("AND", "OR", "XOR", "+", "-"):
        result = None if differ(a.size, b.size) else bits(a.size)
    elif kinds == ("bits", "integer") and symbol in ("+", "-"):
        return bits(a.size)
    else:
        result = _RESULTS.get((symbol, *kinds))
    return result or scope.refuse(f"`{symbol}` does not apply to {a} and {b}", symbol)


def _convertible(a: Type, b: Type) -> bool:
    if a.kind == b.kind == "array":
        return not differ(a.size, b.size) and _convertible(a.parts[0], b.parts[0])
    if a.kind == b.kind and a.kind in types.STRUCTURED:
        return a.fields.keys() == b.fields.keys()
    if a.kind == b.kind == "tuple":
        return len(a.parts) == len(b.parts) and all(map(_convertible, a.parts, b.parts))
    return types.clash(a, b)


def _record(scope: StaticScope, name: Token, members: list[Node]) -> Type:
    binding = scope.lookup(name, is_type=True)
    of = binding.type if binding else UNKNOWN
    scope.expect(of, name, "record", "exception")
    scope.distinct(given := [member.children[0] for member in members])
    for field, value in (member.children for member in members):
        scope.store(typed(scope, value).type, field_of(scope, of, field), value)
    for field in sorted(of.fields.keys() - given):
        scope.refuse(f"the field `{field}` of {of} is not given a value", name)
    return of


def field_of(scope: StaticScope, of: Type, name: Token) -> Type:
    item = re.fullmatch(r"item(\d{1,9})\w*", name) if of.kind == "tuple" else None
    if item and int(item[1]) < len(of.parts):
        return of.parts[int(item[1])]
    if name not in of.fields and of.kind != "unknown":
        scope.refuse(f"{of} has no field `{name}`", name)
    return of.fields.get(name, UNKNOWN)


def selected(scope: StaticScope, node: Node, of: Type) -> Type:
    """The type of a field, an element or a slice of a value of type `of`."""
    selector = node.children[1]
    match node.kind:
        case "field":
            return field_of(scope, of, selector)
        case "element":
            scope.expect(of, node, "array")
            scope.expect(typed(scope, selector).type, selector, "integer")
            return of.parts[0] if of.parts else UNKNOWN
        case "slice":
            scope.expect(of, node, "bits", "integer")
            return bits(total([length for _, length in spans(scope, selector)]))
    scope.expect(of, node, "bits", *types.STRUCTURED)
    fields = [field_of(scope, of, name) for name in selector.children]
    for each in fields:
        scope.expect(each, node, "bits")
    return bits(total([each.size for each in fields]))


def patterns(scope: StaticScope, subject: Type, node: Node) -> None:
    for pattern in (node.children[1] if node.kind == "negated" else node).children:
        if pattern.kind in ("between", "bounded"):
            scope.expect(subject, pattern, "integer", "real")
        for part in (part for part in pattern.children if isinstance(part, Node)):
            if part.kind == "mask":
                of = bits(len(re.sub("[^01x]", "", part.children[0])))
            else:
                of = scope.typed(part, IMMUTABLE, "a pattern").type
            if not types.comparable(subject, of):
                scope.refuse(f"a pattern of {of} cannot match {subject}", part)
