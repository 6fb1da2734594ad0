"""Checks one global declaration: a type, storage, or a routine's signature and body."""

from __future__ import annotations

import re
from dataclasses import replace

from symbolic.asl.checking.annotations import annotation, check_base_value
from symbolic.asl.checking.numbers import OPAQUE, UNBOUNDED, Variable, constant
from symbolic.asl.checking.scope import (
    CONSTANT,
    FORBIDDEN,
    READS_GLOBAL,
    VARIES,
    Overload,
    StaticScope,
    Symbol,
    number_of,
)
from symbolic.asl.checking.statements import CONTINUES, block, initialised, limit
from symbolic.asl.checking.types import INTEGER, SINGULAR, contains, exactly
from symbolic.asl.parser import Node, Token
from symbolic.asl.tokens import code_only

_QUALIFIERS = {
    "func": re.compile("(pure|readonly|noreturn)?(?:impdef|implementation)?"),
    "accessor": re.compile("()(?:impdef|implementation)?"),
}
_READONLY_GETTER = re.compile(r"\breadonly\s+getter\b")


def binding(scope: StaticScope) -> Symbol:
    """Checks the declaration of a type or a global, and gives what its name stands for."""
    keyword, name, tree = scope.owner.kind, scope.owner.name, scope.owner.tree
    if keyword == "type":
        of = replace(annotation(scope, tree.children[1]), name=name)
        varies = any(effect & CONSTANT for effect, _, _ in scope.effects)
        return Symbol(keyword, of, OPAQUE, READS_GLOBAL if varies else 0)
    names, written, initial = tree.children
    if initial:
        scope.require(len(names.children) == 1, "only one global at a time can be given a value", tree)
        scope.require(written or keyword != "config", "a `config` needs a type", tree)
        of, value = initialised(scope, written, initial)
        scope.require(not contains(of, "collection"), "a collection cannot be given a value", tree)
    else:
        scope.require(written and keyword == "var", f"`{name}` needs a value", tree)
        of, value = annotation(scope, written), OPAQUE
        check_base_value(scope, of, tree)
    if keyword in ("constant", "config"):
        scope.forbid(CONSTANT, f"the value of `{name}` must be constant")
        scope.expect(of, tree, *SINGULAR)
    if keyword == "constant":
        return Symbol(keyword, of, constant(value) if of.may_be("integer") else OPAQUE, 0)
    if keyword == "config":
        annotation(scope, written)  # Refuses `integer{}`, since the value of a `config` may be replaced.
    number = number_of(name, of, value if keyword == "let" else OPAQUE)
    return Symbol(keyword, of, number, READS_GLOBAL | (VARIES if keyword == "var" else 0))


def signature(scope: StaticScope, half: str) -> Overload:
    """Checks a routine's header, and declares its parameters and arguments in the scope."""
    owner, header = scope.owner, scope.owner.header
    _, braces, brackets, stored, result, recursion = header.children
    qualifiers = _QUALIFIERS[owner.kind].fullmatch("".join(owner.qualifiers))
    if not qualifiers or bool(stored) != bool(half) or (half and (result or recursion)):
        scope.refuse(f"this is not how `{owner.kind}` is declared", header, "syntax error: ")
    qualifier = (
        "readonly" if half == "getter" and _READONLY_GETTER.search(code_only(owner.text)) else qualifiers[1]
    )
    scope.require(not result or qualifier != "noreturn", "a `noreturn` function has no result", header)
    limit(scope, recursion)
    scope.distinct(each.children[0] for each in braces.children)
    parameters = {}
    for name, written in (each.children for each in braces.children):
        scope.expect(of := annotation(scope, written) if written else INTEGER, name, "integer")
        scope.require(of.constraint or not of.name, "a parameter's type must be constrained", name)
        parameters[name] = None if of is INTEGER else of
    for name, wanted in parameters.items():
        scope.declare(name, "parameter", wanted or exactly(Variable(name, UNBOUNDED)))
    formals = [each.children for each in brackets.children]
    if half:
        formals, result = (
            ([stored.children[1:], *formals], None) if half == "setter" else (formals, stored.children[2])
        )
    scope.result = annotation(scope, result) if result else None
    arguments = [(name, annotation(scope, written)) for name, written in formals]
    for name, of in arguments:
        scope.declare(name, "argument", of)
    used = [
        name for each in [result, *(each[1] for each in formals)] if each for name in _mentioned(scope, each)
    ]
    if (order := list(dict.fromkeys(name for name in used if name in parameters))) != list(parameters):
        wanted_order = ", ".join(order)
        scope.refuse(
            f"the parameters must be those of the result and then of the arguments: {{{wanted_order}}}",
            header,
        )
    return Overload(owner, half, qualifier or "", parameters, dict(arguments), scope.result)


def _mentioned(scope: StaticScope, node: Node) -> list[Token]:
    """The names in a signature's widths and bounds, from left to right."""
    if node.kind in ("array_type", "bit_fields", "name"):
        return node.children if node.kind == "name" else []
    simple = ("literal", "parenthesised", "unary", "binary", "conditional", "constraint", "constraints")
    if node.kind not in simple and not node.kind.endswith("_type"):
        scope.refuse("a width or a bound in a signature can hold only names, literals and operators", node)
    return [name for part in node.children if isinstance(part, Node) for name in _mentioned(scope, part)]


def body(scope: StaticScope, half: str) -> None:
    routine, tree = signature(scope, half), scope.owner.tree
    if (tree.kind == "accessor") != bool(half):
        scope.refuse("an accessor, and nothing else, has a getter and a setter", tree, "syntax error: ")
    statements = (
        next(each.children[0] for each in tree.children if each.kind == half) if half else tree.children[1]
    )
    ends, name = block(scope, statements), scope.owner.name
    scope.forbid(FORBIDDEN.get(routine.qualifier, 0), f"`{name}` is `{routine.qualifier}`")
    scope.require(
        not (ends and routine.qualifier == "noreturn"), f"`{name}` is `noreturn`, but it can return", tree
    )
    scope.require(
        not (ends & CONTINUES and routine.result), f"`{name}` can end without returning a value", tree
    )
