"""Expressions other than operators, patterns and calls."""

from __future__ import annotations

import re
from fractions import Fraction
from functools import reduce

from symbolic.asl import slices, types
from symbolic.asl.annotations import annotation, arbitrary, conform, converted, resolved
from symbolic.asl.machine import Machine
from symbolic.asl.parser import Node
from symbolic.asl.scope import EXPRESSIONS, Annotation, Expr, Scope, known, rule
from symbolic.asl.types import ArrayOf, BitField, BitVector, Integer, RecordOf, TupleOf, Type
from symbolic.running.run import Site
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bits, Int, Term, Value

_ESCAPES = {"n": "\n", "t": "\t"}


@rule(EXPRESSIONS, "literal")
def _literal(scope: Scope, node: Node) -> Expr:
    text = str(node.children[0])
    if text in ("TRUE", "FALSE"):
        return known(text == "TRUE", types.BOOLEAN)
    if text[0] == '"':
        return known(
            re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text[1:-1]), types.STRING
        )
    if text[0] == "'":
        digits = text[1:-1].replace(" ", "")
        return known(Bits(len(digits), int("0" + digits, 2)), BitVector(len(digits)))
    text = text.replace("_", "")
    if "." in text:
        return known(Fraction(text), types.REAL)
    number = int(text, 16) if text.startswith("0x") else int(text)
    return known(number, Integer(((number, number),)))


@rule(EXPRESSIONS, "name")
def _name(scope: Scope, node: Node) -> Expr:
    name, program = str(node.children[0]), scope.program
    if name in scope.locals:
        return Expr(lambda m: m.locals[name], scope.locals[name].annotation.type, plain=True)
    if name in program.spec.labels:
        return known(*program.label(name))
    of = program.global_type(name, scope.site(node))
    if program.is_variable(name):
        return Expr(lambda m: m.globals[name], of, plain=True)
    return known(program.initial(name), of)


@rule(EXPRESSIONS, "parenthesised")
def _parenthesised(scope: Scope, node: Node) -> Expr:
    return scope.expression(node.children[0])


def member(scope: Scope, of: Type, name: str, node: Node) -> tuple[str | int | BitField, Type]:
    """How to reach a field (a record's key, a tuple's position or a bit field), and its type."""
    if isinstance(of, RecordOf) and name in of.fields:
        return str(name), of.fields[name]
    if isinstance(of, BitVector) and name in of.fields:
        return of.fields[name], of.fields[name].type
    for position, item in enumerate(of.items if isinstance(of, TupleOf) else ()):
        if name == f"item{position}":
            return position, item
    raise scope.error(f"type error: {of} has no field `{name}`", node)


def bit_members(scope: Scope, of: Type, names: Node) -> list[tuple[str | int | BitField, int]]:
    """For `x.[a, b]`: how to reach each field, and its width."""
    found = []
    for name in names.children:
        key, part = member(scope, of, name, names)
        if not isinstance(part, BitVector) or part.width is None:
            raise scope.error(f"type error: the field `{name}` is {part}, not a bit-vector", names)
        found.append((key, part.width))
    return found


@rule(EXPRESSIONS, "field")
def _field(scope: Scope, node: Node) -> Expr:
    whole = scope.expression(node.children[0])
    (key, of), code, site = member(scope, whole.type, node.children[1], node), whole.code, scope.site(node)
    if isinstance(key, BitField):
        return Expr(lambda m: slices.read(m, code(m), key.spans, site), of)
    return Expr(lambda m: code(m)[key], of, plain=whole.plain)


@rule(EXPRESSIONS, "fields")
def _fields(scope: Scope, node: Node) -> Expr:
    whole, site = scope.expression(node.children[0]), scope.site(node)
    members = bit_members(scope, whole.type, node.children[1])

    def fields(m: Machine) -> Value:
        value = whole.code(m)
        parts = (
            slices.read(m, value, k.spans, site) if isinstance(k, BitField) else value[k] for k, _ in members
        )
        return reduce(bits.concat, parts)

    return Expr(fields, BitVector(sum(width for _, width in members)))


def element_type(scope: Scope, of: Type, node: Node) -> Type:
    if not isinstance(of, ArrayOf):
        raise scope.error(f"type error: `[[ ]]` needs an array, not {of}", node)
    return of.element


def checked_index(m: Machine, array: Value, index: Int, site: Site) -> Int:
    last = values.length(array) - 1
    if type(index) is Term and last >= 0:
        m.require(ops.between(0, index, last), site, "an array index is out of bounds")
        return ops.narrow(index, 0, last)
    if last < 0 or not 0 <= index <= last:
        m.fail(site, f"the array index {index} is out of bounds 0..{last}")
    return index


@rule(EXPRESSIONS, "element")
def _element(scope: Scope, node: Node) -> Expr:
    whole, site = scope.expression(node.children[0]), scope.site(node)
    code, position = whole.code, scope.expression(node.children[1], types.INTEGER).code

    def element(m: Machine) -> Value:
        array, index = code(m), position(m)
        if type(array) is values.Array and type(index) is int and 0 <= index < array.length:
            return array.get(index)
        return values.get(array, checked_index(m, array, index, site))

    return Expr(element, element_type(scope, whole.type, node))


@rule(EXPRESSIONS, "slice")
def _slice(scope: Scope, node: Node) -> Expr:
    whole, site = scope.expression(node.children[0]), scope.site(node)
    if not isinstance(whole.type, BitVector | Integer):
        raise scope.error(f"type error: {whole.type} cannot be sliced", node)
    read = slices.read if isinstance(whole.type, BitVector) else slices.read_integer
    code, (spans, width) = whole.code, slices.spans(scope, node.children[1])
    return Expr(lambda m: read(m, code(m), spans(m), site), BitVector(width))


@rule(EXPRESSIONS, "tuple")
def _tuple(scope: Scope, node: Node) -> Expr:
    items = [scope.expression(part) for part in node.children]
    codes = [item.code for item in items]
    return Expr(lambda m: tuple([code(m) for code in codes]), TupleOf(tuple(item.type for item in items)))


@rule(EXPRESSIONS, "record")
def _record(scope: Scope, node: Node) -> Expr:
    name, *members = node.children
    of = scope.program.named_type(name, scope.site(node))
    given = [part.children[0] for part in members]
    if not isinstance(of, RecordOf) or sorted([*given, *of.foreign]) != sorted(of.fields):
        raise scope.error(f"type error: `{name} {{...}}` must give each field of a record once", node)
    codes = [
        (str(field), converted(scope, scope.expression(value), Annotation(of.fields[field]), value))
        for field, value in (part.children for part in members)
    ]
    foreign = {field: types.base_value(of.fields[field]) for field in sorted(of.foreign)}
    return Expr(lambda m: {field: code(m) for field, code in codes} | foreign, of)


@rule(EXPRESSIONS, "conditional")
def _conditional(scope: Scope, node: Node) -> Expr:
    test = scope.expression(node.children[0], types.BOOLEAN).code
    first = scope.expression(node.children[1])
    second = scope.expression(node.children[2], first.type)
    then, otherwise = first.code, second.code

    def conditional(m: Machine) -> Value:
        condition = test(m)
        if type(condition) is Term:
            return m.fork(condition, then, otherwise)
        return then(m) if condition else otherwise(m)

    return Expr(conditional, types.common(first.type, second.type))


@rule(EXPRESSIONS, "conversion")
def _conversion(scope: Scope, node: Node) -> Expr:
    (of, resolve), site = annotation(scope, node.children[2]), scope.site(node.children[1])
    code = scope.expression(node.children[0], of).code
    if resolve is not None:
        return Expr(lambda m: conform(m, code(m), m.unless_skipped(resolve, site, "this type"), site), of)
    return Expr(lambda m: conform(m, code(m), of, site), of)


@rule(EXPRESSIONS, "arbitrary")
def _arbitrary(scope: Scope, node: Node) -> Expr:
    written, site = annotation(scope, node.children[1]), scope.site(node)

    def choose(m: Machine) -> Value:
        scope.program.note_choice(site)
        return arbitrary(m, resolved(m, written), site)

    return Expr(choose, written.type)
