"""Calls: picking the overload, and passing parameters and arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from symbolic.asl import stdlib
from symbolic.asl.annotations import converted
from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.polynomials import is_sum, rewritten
from symbolic.asl.routines import Routine
from symbolic.asl.scope import EXPRESSIONS, STATEMENTS, Annotation, Expr, Scope, known, rule
from symbolic.asl.slices import MAX_BITS
from symbolic.asl.types import INTEGER, BitVector, TupleOf, Type
from symbolic.running.run import Site
from symbolic.terms.dag import Bits, Value


class _Call:
    def __init__(self, scope: Scope, node: Node) -> None:
        name, given, arguments = node.children
        if given is not None and given.kind == "elided":
            raise scope.error(
                "syntax error: only `let x: bits(N) = F{}(...)` can leave out a parameter", node
            )
        self.scope, self.node, self.name, self.site = scope, node, str(name), scope.site(node)
        self.widths = [scope.expression(part, INTEGER) for part in given.children] if given else []
        self.arguments = [scope.expression(part) for part in arguments.children] if arguments else []
        found = [argument.type for argument in self.arguments]
        candidates: Sequence[Routine] = scope.program.routines(self.name)
        self.routine = self._pick([routine for routine in candidates if routine.half != "setter"], found)
        if not isinstance(self.routine, stdlib.Native) or not self.routine.infers_width(len(self.widths)):
            self.routine.count_widths(len(self.widths), self.site)

    def _pick(self, candidates: Sequence[Routine], found: list[Type]) -> Routine:
        for routine in candidates:
            if routine.accepts(found):
                return routine
        if not candidates:
            raise self.scope.error(f"the function `{self.name}` is not defined", self.node)
        have = " or ".join(f"({', '.join(map(str, r.signature.parameter_types))})" for r in candidates)
        message = f"type error: {self.name} takes {have}, not ({', '.join(map(str, found))})"
        raise self.scope.error(message, self.node)

    def codes(self) -> tuple[list[Code], list[Code]]:
        arguments = [
            converted(self.scope, argument, Annotation(formal.type), self.node)
            for argument, formal in zip(self.arguments, self.routine.arguments, strict=True)
        ]
        return [width.code for width in self.widths], arguments

    def code(self) -> Code:
        routine, site, name, (widths, arguments) = self.routine, self.site, self.name, self.codes()
        if isinstance(routine, stdlib.Native):
            first = self.arguments[0].type if len(widths) < len(routine.widths) else None
            if isinstance(first, BitVector) and first.rechecks:
                arguments[0] = partial(_with_width, first.rechecks, arguments[0], site)
            return routine.compile(widths, arguments, site)
        named = list(zip(routine.widths + routine.names, widths + arguments, strict=True))
        remembered = routine.remembered

        def call(m: Machine) -> Value:
            if name in m.hooks:
                return routine.call(m, [code(m) for code in widths], [code(m) for code in arguments], site)
            variables = {}
            for formal, code in named:
                variables[formal] = code(m)
            return remembered(m, variables, site)

        return call


def _with_width(rechecks: Sequence[Code], argument: Code, site: Site, m: Machine) -> Value:
    """Evaluates the expression for an argument's width, as ASL does when it infers a parameter from it."""
    for code in rechecks:
        m.unless_skipped(code, site, "the expression for the argument's width")
    return argument(m)


def _rechecked(call: _Call, of: Type) -> Type:
    """The result's type, with the checks that ASL makes if it evaluates that type's width again.

    Its type checker substitutes the parameters into the width and expands it, which distributes a `DIV` over
    a sum and so may fail where the written expression does not.
    """
    if isinstance(of, TupleOf):
        return TupleOf(tuple(_rechecked(call, item) for item in of.items))
    if not isinstance(of, BitVector) or of.width is not None or not call.widths:
        return of
    scope, given = call.scope, call.node.children[1].children
    rechecks = [code for part in given if (code := rewritten(scope, part))]
    if "DIV" in call.routine.declaration.header_text and any(is_sum(scope, part) for part in given):
        rechecks.append(lambda m: m.refuse(True, call.site, "a width that divides a sum is evaluated again"))
    return replace(of, rechecks=tuple(rechecks))


@rule(EXPRESSIONS, "call")
def _function(scope: Scope, node: Node) -> Expr:
    call = _Call(scope, node)
    if call.routine.result is None:
        raise scope.error(f"type error: {call.name} returns no value", node)
    of = _rechecked(call, call.routine.result.type)
    if isinstance(call.routine, stdlib.Native) and call.widths and isinstance(of, BitVector):
        width = call.widths[0].constant
        if call.name == "Zeros" and width is not None and 0 <= width <= MAX_BITS:
            # Specs write `Zeros{64} + 1` for every constant; folding it is most of their set-up time.
            return known(Bits(width, 0), replace(of, width=width))
    return Expr(call.code(), of)


@rule(STATEMENTS, "call_statement")
def _procedure(scope: Scope, node: Node) -> Code:
    call = _Call(scope, node.children[0])
    if call.routine.result is not None:
        raise scope.error(
            f"type error: the value of {call.name} is not used; write `- = {call.name}(...)`", node
        )
    return call.code()


class Accessor:
    """A call on the left of an assignment. As in ASL, each use evaluates its arguments again."""

    def __init__(self, scope: Scope, node: Node) -> None:
        call = _Call(scope, node)
        getter = call.routine
        if getter.half is None or getter.result is None:
            raise scope.error(
                f"type error: {call.name} is not an accessor, so it cannot be assigned to", node
            )
        routines: Sequence[Routine] = scope.program.routines(call.name)
        self._setter = next(r for r in routines if r.declaration is getter.declaration and r is not getter)
        self._site, (self._widths, self._arguments) = call.site, call.codes()
        self.type, self.get = getter.result.type, call.code()

    def set(self, m: Machine, value: Code) -> None:
        """The new value is the setter's first argument, so it is evaluated after the parameters."""
        widths = [code(m) for code in self._widths]
        self._setter.call(m, widths, [value(m), *(code(m) for code in self._arguments)], self._site)
