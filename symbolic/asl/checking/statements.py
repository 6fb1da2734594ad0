"""Checks statements, and finds how each can end."""

from __future__ import annotations

from symbolic.asl.checking.annotations import annotation, check_base_value, check_disjoint, inferred, spans
from symbolic.asl.checking.calls import call
from symbolic.asl.checking.constraints import constraint
from symbolic.asl.checking.expressions import SELECTIONS, condition, field_of, patterns, selected
from symbolic.asl.checking.numbers import OPAQUE
from symbolic.asl.checking.scope import ACTS, IMMUTABLE, StaticScope, Typed
from symbolic.asl.checking.types import INTEGER, SINGULAR, STRUCTURED, UNKNOWN, Type
from symbolic.asl.parser import Node, Token

# How a statement can end, besides with an exception or a failure.
CONTINUES, RETURNS = 1, 2


def block(scope: StaticScope, node: Node | None, local: tuple[Token, str, Type] | None = None) -> int:
    """`local` is a name for the block alone: a loop's index, or an exception that was caught."""
    outer, ends = len(scope.locals), CONTINUES
    if local:
        scope.declare(*local)
    for each in node.children if node else ():
        own = _statement(scope, each)
        ends = ends & RETURNS | own if ends & CONTINUES else ends
    while len(scope.locals) > outer:
        scope.locals.popitem()
    return ends


def _statement(scope: StaticScope, node: Node) -> int:
    parts, ends = node.children, 0
    match node.kind:
        case "if_statement":
            for test, body in (arm.children for arm in parts[:-1]):
                condition(scope, test)
                ends |= block(scope, body)
            return ends | block(scope, parts[-1])
        case "case_statement":
            subject = scope.typed(parts[1]).type
            inferred(scope, subject, node)
            for choices, guard, body in (arm.children for arm in parts[2:-1]):
                patterns(scope, subject, choices)
                if guard:
                    condition(scope, guard)
                ends |= block(scope, body)
            return ends | (block(scope, parts[-1]) if parts[-1] else 0)
        case "for_statement":
            limit(scope, parts[4])
            return CONTINUES | block(scope, parts[5], (parts[0], "index", _index(scope, *parts[1:4])))
        case "while_statement":
            condition(scope, parts[1])
            limit(scope, parts[2])
            return CONTINUES | block(scope, parts[3])
        case "repeat_statement":
            ends = block(scope, parts[1])
            condition(scope, parts[2])
            limit(scope, parts[3])
            return ends
        case "try_statement":
            ends = block(scope, parts[1])
            for name, written, body in (arm.children for arm in parts[2:-1]):
                scope.expect(of := annotation(scope, written), written, "exception")
                ends |= block(scope, body, (name, "argument", of) if name else None)
            return ends | (block(scope, parts[-1]) if parts[-1] else 0)
        case "return_statement":
            if bool(parts[1]) != bool(scope.result):
                scope.refuse(f"`{scope.owner.name}` returns {scope.result or 'no value'}", node)
            if scope.result:
                scope.store(scope.typed(parts[1]).type, scope.result, node)
            return RETURNS
        case "throw_statement":
            scope.expect(scope.typed(parts[1]).type, node, "exception")
            scope.effects.append((ACTS, node, "throws"))
            return 0
        case "unreachable_statement":
            return 0
        case "call_statement":
            # A procedure that is not at hand may be `noreturn`.
            routine = call(scope, parts[0], "statement")[1]
            return CONTINUES if routine and routine.qualifier != "noreturn" else 0
        case "assert_statement":
            condition(scope, parts[1], ACTS, "an assertion")
        case "print_statement":
            for each in parts[1].children:
                scope.expect(scope.typed(each).type, each, *SINGULAR)
            scope.effects.append((ACTS, node, "prints"))
        case "pass_statement":
            for each in parts[2].children if parts[1:] else ():
                scope.typed(each)
        case "declare_statement":
            of, value = initialised(scope, parts[2], parts[3])
            _declare(scope, parts[1], parts[0], Typed(of, value if parts[0] == "let" else OPAQUE))
        case "default_statement":
            check_base_value(scope, of := annotation(scope, parts[-1]), node)
            for name in parts[1:-1]:
                _declare(scope, name, "var", Typed(of))
        case _:
            _assign(scope, parts[0], scope.typed(parts[1]).type)
    return CONTINUES


def limit(scope: StaticScope, node: Node | None) -> None:
    if node:
        scope.static(node, "a limit")


def _index(scope: StaticScope, start: Node, direction: str, end: Node) -> Type:
    bounds = [scope.typed(each, ACTS, "a loop's bound") for each in (start, end)]
    for each in bounds:
        scope.expect(each.type, start, "integer")
    if not all(each.type.constraint for each in bounds):
        return UNKNOWN if any(each.type.kind == "unknown" for each in bounds) else INTEGER
    low, high = bounds if direction == "to" else bounds[::-1]
    return Type("integer", constraint=constraint([(low.number, high.number)]))


def initialised(scope: StaticScope, written: Node | None, initial: Node) -> Typed:
    """The type of storage, and its initial value if that is immutable."""
    since = len(scope.effects)
    if initial.kind == "call" and written and written.kind == "bits_type":
        value = Typed(call(scope, initial, "value", width=written.children[1])[0])
    else:
        value = scope.typed(initial)
    varies = any(effect & IMMUTABLE for effect, _, _ in scope.effects[since:])
    of = annotation(scope, written, value.type) if written else inferred(scope, value.type, initial)
    if written:
        scope.store(value.type, of, initial)
    return Typed(of, OPAQUE if varies else value.number)


def _items(scope: StaticScope, of: Type, node: Node) -> tuple[Type, ...]:
    count = len(node.children)
    if not of.may_be("tuple") or len(of.parts) not in (0, count):
        scope.refuse(f"expected a tuple of {count}, found {of}", node)
    return of.parts or (UNKNOWN,) * count


def _declare(scope: StaticScope, target: Token | Node, keyword: str, value: Typed) -> None:
    if isinstance(target, Token):
        return scope.declare(target, keyword, *value)
    scope.require(set(target.children) != {"-"}, "a declaration must declare a name", target)
    for name, of in zip(target.children, _items(scope, value.type, target), strict=True):
        if name != "-":
            scope.declare(name, keyword, of)


def _assign(scope: StaticScope, target: Node, given: Type) -> None:
    parts = target.children
    match target.kind:
        case "tuple":
            scope.require(not given.name, f"expected a tuple that has no name, found {given}", target)
            for part, of in zip(parts, _items(scope, given, target), strict=True):
                _assign(scope, part, of)
        case "each_field":
            whole, names = _place(scope, parts[0]), parts[1].children
            scope.distinct(name for name in names if name != "-")
            for name, of in zip(names, _items(scope, given, parts[1]), strict=True):
                scope.store(of, UNKNOWN if name == "-" else field_of(scope, whole, name), name)
        case "call":
            call(scope, target, "setter", given)
        case kind if kind != "discard":
            scope.store(given, _place(scope, target), target)


def _place(scope: StaticScope, node: Node) -> Type:
    """The type of something that is assigned to, or of which a part is."""
    base = node.children[0]
    if node.kind == "call":
        call(scope, node, "setter", of := call(scope, node, "value")[0])
        return of
    if node.kind not in SELECTIONS:
        if binding := scope.lookup(base):
            scope.require(
                binding.keyword == "var", f"`{base}` is not a `var`, so it cannot be assigned to", node
            )
            scope.effects.append((0 if base in scope.locals else ACTS, node, f"writes `{base}`"))
        return binding.type if binding else UNKNOWN
    scope.require(base.kind not in ("slice", "fields"), "a slice must come last in what is assigned to", node)
    of = _place(scope, base)
    if node.kind != "element":
        scope.expect(of, node, "bits", *(() if node.kind == "slice" else STRUCTURED))
    if node.kind == "slice" and len(node.children[1].children) > 1:
        check_disjoint(scope, spans(scope, node.children[1]), node)
    if node.kind == "fields":
        slices = [span for name in node.children[1].children for span in of.spans.get(name, ())]
        check_disjoint(scope, slices, node)
    return selected(scope, node, of)
