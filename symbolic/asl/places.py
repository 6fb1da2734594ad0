"""The left-hand sides of assignments. A store rebuilds the path to the part that changes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from symbolic.asl import calls, slices
from symbolic.asl.annotations import checker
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
    """One access. `wrap` takes the rebuilder of the accesses after it, or None for the last."""

    type: Type
    wrap: Callable[[Rebuild | None], Rebuild]


@rule(STATEMENTS, "assign_statement")
def _assign(scope: Scope, node: Node) -> Code:
    value = scope.expression(node.children[1])
    code, store = value.code, _target(scope, node.children[0], value.type)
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


def root_of(node: Node) -> tuple[Node, list[Node]]:
    """The variable or accessor that a place starts from, and the accesses in order."""
    accesses = []
    while node.kind in ("field", "fields", "element", "slice", "each_field"):
        accesses.append(node)
        node = node.children[0]
    return node, accesses[::-1]


def _place(scope: Scope, node: Node, of: Type) -> Store:
    root, accesses = root_of(node)
    accessor = calls.Accessor(scope, root) if root.kind == "call" else None
    wanted, write = (Annotation(accessor.type), None) if accessor else _variable(scope, root)
    indices: list[Code] = []
    steps: list[_Step] = []
    for access in accesses:
        steps.append(_step(scope, access, wanted.type, indices))
        wanted = Annotation(steps[-1].type)
    rebuild: Rebuild | None = None
    for step in reversed(steps):
        rebuild = step.wrap(rebuild)
    if accessor:
        store = _through(accessor, indices, rebuild)
    else:
        assert write is not None
        store = write if rebuild is None else _partly(scope.expression(root).code, write, indices, rebuild)
    check = checker(scope, of, wanted, node)
    return store if check is None else lambda m, value: store(m, check(m, value))


def _partly(read: Code, write: Store, indices: list[Code], rebuild: Rebuild) -> Store:
    def store(m: Machine, value: Value) -> None:
        keys = [index(m) for index in indices]
        write(m, rebuild(m, read(m), keys, value))

    return store


def _through(accessor: calls.Accessor, indices: list[Code], rebuild: Rebuild | None) -> Store:
    def store(m: Machine, value: Value) -> None:
        if rebuild is not None:
            old = accessor.get(m)
            value = rebuild(m, old, [index(m) for index in indices], value)
        accessor.set(m, value)

    return store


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
