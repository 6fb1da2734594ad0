"""Blocks, and the statements other than assignments, calls and loops."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from symbolic.asl import types
from symbolic.asl.annotations import annotation, converted, default, resolved
from symbolic.asl.errors import UnsupportedAsl
from symbolic.asl.machine import (
    LONG_CHAIN,
    Code,
    Completion,
    Escape,
    Machine,
    Thrown,
    closed,
    first_of,
    join,
    separate,
    with_one_return,
)
from symbolic.asl.operators import printer
from symbolic.asl.parser import Node
from symbolic.asl.patterns import Test, constants, matcher
from symbolic.asl.scope import STATEMENTS, Annotation, Local, Scope, rule
from symbolic.running.run import SpecError
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Int, Term, Unsupported, Value


def block(scope: Scope, node: Node | None) -> Code:
    """Each statement is compiled when it is first reached, so a missing name matters only then."""
    nodes: list[Node] = node.children if node else []
    compiled: list[Code] = []
    scopes = {0: scope}

    def stub(position: int) -> Code:
        def first_time(m: Machine) -> Any:
            here = scopes[position]
            here.program.reached.add(here.site(nodes[position]))
            try:
                result = STATEMENTS[nodes[position].kind](here, nodes[position])
            except SpecError as error:  # in a constant, a type or an initialiser that the statement names
                m.fail(error.site, error.reason)
            code, after = result if isinstance(result, tuple) else (result, here)
            if here.program.observer:
                code = here.program.observer(here.site(nodes[position]), code, nodes[position])
            scopes[position + 1] = after
            compiled[position] = code
            return code(m)

        return first_time

    compiled.extend(map(stub, range(len(nodes))))

    def run(m: Machine) -> Any:
        position = 0
        try:
            for code in compiled:
                result = code(m)
                if result is not None:
                    return result
                position += 1
        except UnsupportedAsl:
            raise
        except Unsupported as error:
            raise UnsupportedAsl(str(error), scope.site(nodes[position])) from None
        return None

    return run


def _when_reached(compile_: Callable[[], Test]) -> Test:
    """Like a statement, the test of an `elsif` or a `when` is compiled when it is first reached."""
    compiled: list[Test] = []

    def test(m: Machine, value: Value) -> Bool:
        if not compiled:
            try:
                compiled.append(compile_())
            except SpecError as error:
                m.fail(error.site, error.reason)
        return compiled[0](m, value)

    return test


def _chain(scope: Scope, arms: list[tuple[Test, Code]], otherwise: Code) -> Callable[..., Any]:
    """Runs the first arm whose test holds. Each symbolic test forks into that arm and the rest."""
    names, count = tuple(scope.locals), len(arms)

    def halved(taken: Int, low: int, high: int, m: Machine) -> Any:
        """Runs arm number `taken` by binary search, which keeps the path condition short."""
        if high - low == 1:
            return arms[low][1](m) if low < count else otherwise(m)
        middle = (low + high) // 2
        first, second = (partial(halved, taken, *ends) for ends in ((low, middle), (middle, high)))
        outcome = m.explore(True, lambda m: m.fork(ops.lt(taken, middle), first, second, names), True)
        return m.resume(with_one_return(outcome, names))

    def choose(m: Machine, subject: Value = None, position: int = 0) -> Any:
        if count > LONG_CHAIN and not position and not m.run.constant:
            tests = [partial(_applied, test, subject) for test, _ in arms]
            if conditions := m.side_by_side(tests, True):
                return halved(_first([*conditions, True], 0), 0, len(conditions) + 1, m)
        while position < count:
            test, body = arms[position]
            condition = test(m, subject)
            position += 1
            if condition is not False:
                break
        else:
            return otherwise(m)
        if condition is True:
            return body(m)
        return m.fork(condition, body, partial_chain(subject, position), names)

    def partial_chain(subject: Value, position: int) -> Code:
        return lambda m: choose(m, subject, position)

    return choose


def _first(conditions: list[Bool], start: int) -> Int:
    """The number of the first condition that holds, if any does."""
    if not (half := len(conditions) // 2):
        return start
    low, high = _first(conditions[:half], start), _first(conditions[half:], start + half)
    return ops.ite(ops.or_(*conditions[:half]), low, high)


def _applied(test: Test, subject: Value, m: Machine) -> Bool:
    return test(m, subject)


def _nothing(m: Machine) -> None:
    return None


@rule(STATEMENTS, "if_statement")
def _if(scope: Scope, node: Node) -> Code:
    *arms, last = node.children
    otherwise, names = block(scope, last) if last else _nothing, tuple(scope.locals)

    def tested(arm: Node) -> tuple[Test, Code]:
        def compile_() -> Test:
            code = scope.expression(arm.children[0], types.BOOLEAN).code
            return lambda m, _: code(m)

        return _when_reached(compile_), block(scope, arm.children[1])

    if len(arms) > 1:
        return _chain(scope, [tested(arm) for arm in arms], otherwise)
    test, then = scope.expression(arms[0].children[0], types.BOOLEAN).code, block(scope, arms[0].children[1])

    def run(m: Machine) -> Any:
        condition = test(m)
        if type(condition) is Term:
            return m.fork(condition, then, otherwise, names)
        return then(m) if condition else otherwise(m)

    return run


@rule(STATEMENTS, "case_statement")
def _case(scope: Scope, node: Node) -> Code:
    _, written, *alternatives, last = node.children
    subject, site = scope.expression(written), scope.site(node)
    # ASL tests a bare name afresh in each arm, so it sees what an earlier `where` wrote to it.
    rereads = written.kind == "name" and any(alternative.children[1] for alternative in alternatives)

    def tested(alternative: Node) -> tuple[Test, Code]:
        patterns, where, body = alternative.children

        def compile_() -> Test:
            test = matcher(scope, subject.type, patterns)
            matches: Test = (lambda m, _: test(m, subject.code(m))) if rereads else test
            if where is None:
                return matches
            guard = scope.expression(where, types.BOOLEAN).code

            def guarded(m: Machine, value: Value) -> Bool:
                matched = matches(m, value)
                return (
                    m.fork(matched, guard, lambda _: False) if type(matched) is Term else matched and guard(m)
                )

            return guarded

        return _when_reached(compile_), block(scope, body)

    otherwise: Code = block(scope, last) if last else lambda m: m.fail(site, "no `when` matches")
    arms = [tested(item) for item in alternatives]
    choose, code = _chain(scope, arms, otherwise), subject.code
    table: dict[Value, Code] = {}
    for alternative, (_, body) in zip(alternatives, arms, strict=True):
        listed = None if alternative.children[1] else constants(scope, subject.type, alternative.children[0])
        if listed is None:
            break
        table.update({value: body for value in listed if value not in table})

    def run(m: Machine) -> Any:
        # Decoders have hundreds of arms. A constant goes straight to its own, if only constants precede it.
        value = code(m)
        body = None if type(value) is Term else table.get(value)
        return choose(m, value) if body is None else body(m)

    return run


@rule(STATEMENTS, "pass_statement")
def _pass(scope: Scope, node: Node) -> Code:
    return _nothing


@rule(STATEMENTS, "return_statement")
def _return(scope: Scope, node: Node) -> Code:
    value = node.children[1]
    if (value is None) != (scope.result is None):
        raise scope.error(f"type error: {scope.function} returns {'no' if value else 'a'} value", node)
    if scope.result is None:
        return lambda m: (None,)
    code = converted(scope, scope.expression(value), scope.result, node)
    return lambda m: (code(m),)


@rule(STATEMENTS, "assert_statement")
def _assert(scope: Scope, node: Node) -> Code:
    test, site = scope.expression(node.children[1], types.BOOLEAN).code, scope.site(node)

    def run(m: Machine) -> None:
        condition = test(m)
        if condition is not True:
            m.require(condition, site, "assertion failed")

    return run


@rule(STATEMENTS, "unreachable_statement")
def _unreachable(scope: Scope, node: Node) -> Code:
    site = scope.site(node)
    return lambda m: m.fail(site, "`unreachable` was reached")


@rule(STATEMENTS, "print_statement")
def _print(scope: Scope, node: Node) -> Code:
    items = [scope.expression(part) for part in node.children[1].children]
    printers = [printer(scope, item.type, node) for item in items]
    end = "\n" if node.children[0] == "println" else ""

    def run(m: Machine) -> None:
        shown = [item.code(m) for item in items]
        if m.on_print:
            for item, value in zip(items, shown, strict=True):
                if isinstance(item.type, types.BitVector) and not value.width:  # No term can hold it.
                    m.on_print(types.STRING, "0x")
                else:
                    m.on_print(item.type, value)
            if end:
                m.on_print(types.STRING, end)
        elif m.output:
            if m.run.path is not True:
                raise Unsupported("printing that depends on a symbolic condition")
            m.output("".join(show(value) for show, value in zip(printers, shown, strict=True)) + end)

    return run


def _bind(scope: Scope, item: Node, local: Local, code: Code) -> tuple[Code, Scope]:
    """Declares a name, or one for each part of a tuple."""
    of, mutable = local.annotation, local.mutable
    if not isinstance(item, Node):
        name = str(item)

        def declare(m: Machine) -> None:
            value = code(m)  # First: a merge inside it replaces `m.locals`.
            m.locals[name] = value

        return declare, scope.declare(item, local)
    if not isinstance(of.type, types.TupleOf) or len(of.type.items) != len(item.children):
        raise scope.error(f"type error: {of.type} cannot be split into {len(item.children)} names", item)
    for token, part in zip(item.children, of.type.items, strict=True):
        scope = scope if token == "-" else scope.declare(token, Local(Annotation(part), mutable))
    names = [str(token) for token in item.children]

    def unpack(m: Machine) -> None:
        value = code(m)
        m.locals.update(zip(names, value, strict=True))

    return unpack, scope


def with_elided_width(value: Node, written: Node | None) -> Node:
    """In `let x: bits(N) = F{}(...)`, the first parameter of F is N."""
    if value.kind != "call" or written is None or written.kind != "bits_type":
        return value
    name, given, arguments = value.children
    if given is None or given.kind != "elided":
        return value
    return Node("call", [name, Node("expressions", [written.children[1], *given.children]), arguments])


@rule(STATEMENTS, "declare_statement")
def _declare(scope: Scope, node: Node) -> tuple[Code, Scope]:
    keyword, item, written, initial = node.children
    value, mutable = scope.expression(with_elided_width(initial, written)), keyword == "var"
    definition = None if mutable else (scope, initial)
    if written is None:
        of = types.widened(value.type) if mutable else value.type
        return _bind(scope, item, Local(Annotation(of), mutable, definition), value.code)
    wanted = annotation(scope, written, declared=True)
    return _bind(scope, item, Local(wanted, mutable, definition), converted(scope, value, wanted, node))


@rule(STATEMENTS, "default_statement")
def _default(scope: Scope, node: Node) -> tuple[Code, Scope]:
    _, *items, written = node.children
    wanted, site = annotation(scope, written), scope.site(node)
    fixed: list[Value] = []  # The same object each time, so that merges and summaries see no change.

    def base(m: Machine) -> Value:
        if not fixed or wanted.resolve is not None:
            fixed[:] = [default(m, resolved(m, wanted), site)]
        return fixed[0]

    codes = []
    for item in items:
        code, scope = _bind(scope, item, Local(wanted, True), base)
        codes.append(code)

    def run(m: Machine) -> None:
        for code in codes:
            code(m)

    return run, scope


@rule(STATEMENTS, "throw_statement")
def _throw(scope: Scope, node: Node) -> Code:
    (code, of, *_), site = scope.expression(node.children[1]), scope.site(node)
    if not isinstance(of, types.RecordOf):
        raise scope.error(f"type error: {of} is not an exception", node)

    def run(m: Machine) -> None:
        raise Thrown(of, code(m), site)

    return run


@rule(STATEMENTS, "try_statement")
def _try(scope: Scope, node: Node) -> Code:
    _, protected, *catchers, last = node.children
    body, names = block(scope, protected), tuple(scope.locals)
    otherwise = (None, block(scope, last)) if last else None
    handlers: dict[str, tuple[str | None, Code]] = {}
    for name, written, handler in (catcher.children for catcher in catchers):
        of = annotation(scope, written)
        inner = scope.declare(name, Local(of)) if name else scope
        handlers.setdefault(str(of.type), (name and str(name), block(inner, handler)))

    def handler_of(escape: Escape) -> tuple[str | None, Code] | None:
        return handlers.get(escape.thrown.exception.name, otherwise) if escape.thrown else None

    def catch(m: Machine, outcome: Completion, handler: tuple[str | None, Code]) -> tuple[Bool, Completion]:
        """Takes one handler's exceptions out of `outcome`. Gives when the handler runs, and how it ends."""
        caught, outcome.escapes = separate(outcome.escapes, lambda escape: handler_of(escape) is handler)
        name, code = handler
        states = [
            (e.condition, (e.globals, {n: e.locals[n] for n in names} | ({name: e.value} if name else {})))
            for e in caught
        ]
        m.globals, m.locals = first_of(states)
        condition = ops.or_(*(escape.condition for escape in caught))
        if outcome.through is None:
            outcome.escapes = closed(outcome.escapes)
        return condition, m.explore(condition, code, True)

    def run(m: Machine) -> Any:
        outcome = m.explore(True, body, True)
        reached = {id(found): found for escape in outcome.escapes if (found := handler_of(escape))}
        handled, path = [], m.run.path
        for handler in reached.values():
            condition, ended = catch(m, outcome, handler)
            handled.append((condition, ended))
            # What is left of `outcome` speaks only of the inputs that this handler did not take.
            m.run.path = ops.and_(m.run.path, ops.not_(condition))
        m.run.path = path
        for condition, ended in reversed(handled):
            outcome = join(condition, ended, outcome, names)
        return m.resume(outcome)

    return run
