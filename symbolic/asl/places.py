"""The left-hand sides of assignments. Values are immutable, so a store rebuilds the path to what changes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from symbolic.asl import calls, slices
from symbolic.asl.annotations import checker
from symbolic.asl.effects import root_of
from symbolic.asl.expressions import bit_members, checked_index, element_type, member
from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.scope import STATEMENTS, Annotation, Scope, rule
from symbolic.asl.types import BITS, INTEGER, BitField, BitVector, TupleOf, Type
from symbolic.running.run import Site
from symbolic.terms import bits, values
from symbolic.terms.dag import Value

Store = Callable[[Machine, Value], None]
Rebuild = Callable[[Machine, Value, list[Any], Value], Value]
"""From the old whole, the evaluated indices of the place and the new part, to the new whole."""


class _Step(NamedTuple):
    """One `[[i]]`, `.field` or slice of a left-hand side, and the type of the part that it selects.

    `wrap` makes its `Rebuild` from that of the accesses after it, which is None for the last.
    """

    type: Type
    wrap: Callable[[Rebuild | None], Rebuild]


@rule(STATEMENTS, "assign_statement")
def _assign(scope: Scope, node: Node) -> Code:
    target, value = node.children[0], scope.expression(node.children[1])
    if target.kind != "each_field" and root_of(target)[0].kind == "call":
        assign = _through_accessor(scope, target, value.type)
        return lambda m: assign(m, value.code)
    code, store = value.code, _target(scope, target, value.type)
    return lambda m: store(m, code(m))


def _target(scope: Scope, node: Node, of: Type) -> Store:
    if node.kind == "discard":
        return lambda m, value: None
    if node.kind not in ("tuple", "each_field"):
        return _place(scope, node, of)
    parts = node.children
    if node.kind == "each_field":
        parts = [Node("discard" if name == "-" else "field", [parts[0], name]) for name in parts[1].children]
    if not isinstance(of, TupleOf) or len(of.items) != len(parts):
        raise scope.error(f"type error: {of} cannot be assigned to {len(parts)} places", node)
    stores = [_target(scope, part, item) for part, item in zip(parts, of.items, strict=True)]

    def each(m: Machine, value: Value) -> None:
        for store, item in zip(stores, value, strict=True):
            store(m, item)

    return each


def _place(scope: Scope, node: Node, of: Type) -> Store:
    root, accesses = root_of(node)
    if root.kind == "call":
        assign = _through_accessor(scope, node, of)
        return lambda m, value: assign(m, lambda _: value)
    wanted, store = _variable(scope, root)
    # ASL assigns to `p[[i]]` or `p.f` by reading `p`, changing the copy and assigning that to `p`, so it
    # evaluates outer indices again at each level. If they only read, one pass gives the same result.
    in_one_pass = len(accesses) > 1 and all(_only_reads(scope, access.children[1]) for access in accesses)
    for stage in [accesses] if in_one_pass else [[access] for access in accesses]:
        part, indices, rebuild = _path(scope, stage, wanted.type)
        read = scope.expression(stage[0].children[0]).code
        wanted, store = Annotation(part), _partly(read, store, indices, rebuild)
    check = checker(scope, of, wanted, node)
    return store if check is None else lambda m, value: store(m, check(m, value))


def _only_reads(scope: Scope, selector: Node | str) -> bool:
    return not isinstance(selector, Node) or not any(
        part.kind == "arbitrary"
        or (part.kind == "call" and not scope.program.is_repeatable(part.children[0]))
        for part in selector.walk()
    )


def _path(scope: Scope, accesses: list[Node], of: Type) -> tuple[Type, list[Code], Rebuild]:
    """For one or more accesses into a value: the part's type, the indices, and how to replace the part."""
    indices: list[Code] = []
    steps: list[_Step] = []
    for access in accesses:
        steps.append(_step(scope, access, steps[-1].type if steps else of, indices))
    rebuild = steps[-1].wrap(None)
    for step in reversed(steps[:-1]):
        rebuild = step.wrap(rebuild)
    return steps[-1].type, indices, rebuild


def _partly(read: Code, write: Store, indices: list[Code], rebuild: Rebuild) -> Store:
    def store(m: Machine, value: Value) -> None:
        write(m, rebuild(m, read(m), [index(m) for index in indices], value))

    return store


def _through_accessor(scope: Scope, node: Node, of: Type) -> Callable[[Machine, Code], None]:
    """Compiles an assignment to an accessor, or to a part of one.

    The result takes the right-hand side as code, because ASL runs the getter before it evaluates that.
    """
    root, accesses = root_of(node)
    accessor = calls.Accessor(scope, root)
    path = _path(scope, accesses, accessor.type) if accesses else None
    check = checker(scope, of, Annotation(path[0] if path else accessor.type), node) or (lambda m, new: new)

    def assign(m: Machine, value: Code) -> None:
        if path is None:
            return accessor.set(m, lambda m: check(m, value(m)))
        _, indices, rebuild = path
        old, part = accessor.get(m), check(m, value(m))
        new = rebuild(m, old, [index(m) for index in indices], part)
        return accessor.set(m, lambda _: new)

    return assign


def _variable(scope: Scope, node: Node) -> tuple[Annotation, Store]:
    name, site = str(node.children[0]), scope.site(node)

    def write_local(m: Machine, value: Value) -> None:
        if m.on_assign:
            m.on_assign(None, m.locals[name], value, site)
        m.locals[name] = value

    def write_global(m: Machine, value: Value) -> None:
        if m.on_assign:
            m.on_assign(name, m.globals[name], value, site)
        if m.on_write:
            m.on_write(name, site)
        m.globals = m.globals.copy()
        m.globals[name] = value

    if name in scope.locals:
        if scope.locals[name].mutable:
            return scope.locals[name].annotation, write_local
    elif name not in scope.program.spec.labels:
        of = scope.program.global_type(name, site)
        if scope.program.is_variable(name):
            return Annotation(of), write_global
    raise scope.error(f"type error: `{name}` is not a `var`, so it cannot be assigned to", node)


def _step(scope: Scope, node: Node, of: Type, indices: list[Code]) -> _Step:
    """Adds to `indices` what the access must evaluate first."""
    site, slot, selector = scope.site(node), len(indices), node.children[1]
    if node.kind == "element":
        indices.append(scope.expression(selector, INTEGER).code)
        return _Step(element_type(scope, of, node), lambda inner: _element(slot, site, inner))
    if node.kind == "slice":
        scope.expect(of, BITS, node)
        indices.append(slices.spans(scope, selector)[0])
        return _Step(BITS, lambda inner: _bits(slot, site, inner))
    if node.kind == "field":
        key, part = member(scope, of, selector, node)
        if not isinstance(key, BitField):
            return _Step(part, lambda inner: _field(key, inner))
        indices.append(lambda _: key.spans)
        return _Step(part, lambda inner: _bits(slot, site, inner))
    members = bit_members(scope, of, selector)
    joined = BitVector(sum(width for _, width in members))
    if isinstance(of, BitVector):
        spans = [span for field, _ in members if isinstance(field, BitField) for span in field.spans]
        indices.append(lambda _: spans)
        return _Step(joined, lambda inner: _bits(slot, site, inner))

    def spread(inner: Rebuild | None) -> Rebuild:
        if inner is not None:
            raise scope.error("syntax error: `.[ ]` must end the left-hand side", node)
        return _fields(members)

    return _Step(joined, spread)


def _element(slot: int, site: Site, inner: Rebuild | None) -> Rebuild:
    def rebuild(m: Machine, array: Value, keys: list[Any], value: Value) -> Value:
        index = checked_index(m, array, keys[slot], site)
        if inner is None:
            return values.put(array, index, value)
        return values.update(array, index, lambda old: inner(m, old, keys, value))

    return rebuild


def _bits(slot: int, site: Site, inner: Rebuild | None) -> Rebuild:
    def rebuild(m: Machine, word: Value, keys: list[Any], value: Value) -> Value:
        if inner is not None:
            value = inner(m, slices.read(m, word, keys[slot], site), keys, value)
        return slices.write(m, word, keys[slot], value, site)

    return rebuild


def _field(key: Any, inner: Rebuild | None) -> Rebuild:
    def rebuild(m: Machine, whole: Value, keys: list[Any], value: Value) -> Value:
        old = whole[key]
        if inner is not None:
            value = inner(m, old, keys, value)
        if value is old:
            return whole
        return (*whole[:key], value, *whole[key + 1 :]) if type(key) is int else {**whole, key: value}

    return rebuild


def _fields(members: list[tuple[Any, int]]) -> Rebuild:
    def rebuild(m: Machine, whole: Value, keys: list[Any], value: Value) -> Value:
        low = value.width
        for key, width in members:
            low -= width
            whole = values.replace(whole, (key,), bits.extract(value, low, width))
        return whole

    return rebuild
