"""Functions, procedures and the two halves of an accessor: their signatures, and running their bodies."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from symbolic.asl import types
from symbolic.asl.annotations import annotation, conform, default, resolved
from symbolic.asl.errors import AslError, UnsupportedAsl, type_error
from symbolic.asl.index import Declaration
from symbolic.asl.machine import (
    Code,
    Completion,
    Dead,
    Escape,
    Globals,
    Locals,
    Machine,
    Thrown,
    closed,
    first_of,
    separate,
)
from symbolic.asl.memo import Memo
from symbolic.asl.polynomials import static_integer
from symbolic.asl.scope import Annotation, GlobalNames, Local, Scope
from symbolic.asl.statements import block
from symbolic.asl.types import Type
from symbolic.running.run import Run, Site
from symbolic.terms.dag import Term, Unsupported, Value

MAX_CALL_DEPTH = 1200
_CALLS_BEFORE_REMEMBERING = 64  # Showing that a function is pure costs more than a few calls of it.
_SCALARS = (types.Boolean, types.Integer, types.Enumeration, types.BitVector)


@dataclass(frozen=True)
class Signature:
    name: str
    parameter_names: tuple[str, ...]
    """Of the arguments, in round brackets."""
    parameter_types: tuple[Type, ...]
    """A size that depends on a parameter in braces is None in them."""
    result: Type | None
    site: Site


class Frame:
    """What a hook sees of the call that it intercepts."""

    def __init__(self, m: Machine, signature: Signature, widths: Sequence[Value], caller: Site) -> None:
        self._machine = m
        self.run: Run = m.run
        self.signature, self.parameter_names = signature, signature.parameter_names
        self.widths, self.caller = tuple(widths), caller

    @property
    def globals(self) -> Mapping[str, Value]:
        return self._machine.globals

    @globals.setter
    def globals(self, new: Mapping[str, Value]) -> None:
        initial = self._machine.globals.initial
        self._machine.globals = new if isinstance(new, Globals) else Globals(initial, new)


Hook = Callable[[Frame, Sequence[Value], Callable[[Sequence[Value]], Value]], Value]


class Routine:
    def __init__(self, program: GlobalNames, declaration: Declaration, half: str | None = None) -> None:
        """`half` is "getter" or "setter" for an accessor. A setter takes the new value first."""
        self.declaration, self.half, self.name = declaration, half, declaration.name
        _, parameters, arguments, stored, result, limit = declaration.header.children
        scope = Scope(program, self.name, declaration.file)
        for name, _ in (item.children for item in parameters.children):
            scope = scope.declare(name, Local(Annotation(types.INTEGER)))
        self.widths = tuple(scope.locals)
        if (stored is None) != (half is None):
            raise scope.error(
                "syntax error: an accessor has `<=>`, and a function has not", declaration.header
            )
        formals = [item.children[-2:] for item in ([stored] if half == "setter" else []) + arguments.children]
        self.names = tuple(str(name) for name, _ in formals)
        self.arguments = [annotation(scope, written, declared=True) for _, written in formals]
        ranges = [
            (str(p.children[0]), annotation(scope, p.children[1]))
            for p in parameters.children
            if p.children[1]
        ]
        self.width_types = dict(ranges)
        # Callers check the arguments whose types they can know. The rest wait for the parameters.
        self._late = ranges + [
            pair for pair in zip(self.names, self.arguments, strict=True) if pair[1].resolve
        ]
        for (name, _), of in zip(formals, self.arguments, strict=True):
            scope = scope.declare(name, Local(of))
        result = stored.children[-1] if half == "getter" else result
        self.result = annotation(scope, result, declared=True) if result else None
        self.limit: Code | None = static_integer(scope, limit) if limit else None
        self.scope = replace(scope, result=self.result)
        self.site = Site(self.name, declaration.file, declaration.line)
        self._calls = 0

    @cached_property
    def _memo(self) -> Memo | None:
        scalar = all(isinstance(argument.type, _SCALARS) for argument in self.arguments)
        return Memo(self.enter) if scalar and self.result and self.scope.program.is_pure(self.name) else None

    @cached_property
    def _reached(self) -> set[str]:
        return self.scope.program.spec.reachable([self.name])

    def remembered(self, m: Machine, variables: Locals, caller: Site) -> Value:
        """Runs the body, or reuses the result of an earlier call of a pure function with these arguments."""
        if m.on_call:
            return m.on_call(m, self, variables, caller)
        self._calls += 1
        if m.run.constant and self._calls < _CALLS_BEFORE_REMEMBERING:
            return self.enter(m, variables, caller)
        if self._memo is None or m.on_assign or not self._reached.isdisjoint(m.hooks):
            return self.enter(m, variables, caller)
        return self._memo(m, variables, caller)

    @cached_property
    def signature(self) -> Signature:
        formals = tuple(argument.type for argument in self.arguments)
        result = self.result.type if self.result else None
        return Signature(self.name, self.names, formals, result, self.site)

    @cached_property
    def body(self) -> Code:
        tree = self.declaration.tree
        parts = {part.kind: part for part in tree.children}
        if (self.half or "block") not in parts:
            raise self.scope.error(
                "syntax error: only an accessor has a getter and a setter, and it has both", tree
            )
        return block(self.scope, parts[self.half].children[0] if self.half else parts["block"])

    def bind(self, widths: Sequence[Value], arguments: Sequence[Value]) -> Locals:
        variables = dict(zip(self.names, arguments, strict=True))
        variables.update(zip(self.widths, widths, strict=True))
        return variables

    def call(self, m: Machine, widths: Sequence[Value], arguments: Sequence[Value], caller: Site) -> Value:
        hook = m.hooks.get(self.name)
        if m.on_call:
            return m.on_call(m, self, self.bind(widths, arguments), caller)
        if hook is None:
            return self.enter(m, self.bind(widths, arguments), caller)

        def proceed(given: Sequence[Value]) -> Value:
            variables = self.bind(widths, given)
            if m.run.constant:
                return self.enter(m, variables, caller)
            # The hook may call this inside a branch of its own, so no Python exception may leave it.
            outcome = m.explore(True, lambda m: self.enter(m, variables, caller), False)
            if outcome.escapes:
                raise UnsupportedAsl("an exception leaves a function that has a hook", self.site)
            return self.placeholder(m, variables) if outcome.dead else m.resume(outcome)

        return hook(Frame(m, self.signature, widths, caller), arguments, proceed)

    def placeholder(self, m: Machine, variables: Locals) -> Value:
        """A result of the right form for a call that has certainly failed."""
        outer, m.locals = m.locals, variables
        try:
            return self.result and default(m, resolved(m, self.result), self.site)
        finally:
            m.locals = outer

    def check_arguments(self, m: Machine, variables: Locals, caller: Site) -> None:
        """The checks that depend on the parameters in braces."""
        outer, m.locals = m.locals, variables
        try:
            for name, of in self._late:
                variables[name] = conform(m, variables[name], resolved(m, of), caller)
        finally:
            m.locals = outer

    def enter(self, m: Machine, variables: Locals, caller: Site) -> Value:
        outer, mark, path = m.locals, len(m.escapes), m.run.path
        m.locals = variables
        m.depth += 1
        last: Escape | None
        try:
            if m.depth > MAX_CALL_DEPTH:
                raise self._runaway(m, caller)
            if self._late:
                self.check_arguments(m, variables, caller)
            result = self.body(m) if self.limit is None else self._limited(m, self.limit(m), caller)
            if result is None and self.result is not None:
                m.fail(self.site, "the function ends without returning a value")
            if len(m.escapes) == mark:
                return result and result[0]
            last = Escape(True, result and result[0], m.globals, outer)
        except (Thrown, Dead) as error:
            if len(m.escapes) == mark:
                raise
            last = Escape(True, error.value, m.globals, outer, error) if isinstance(error, Thrown) else None
        finally:
            m.locals = outer
            m.depth -= 1
        m.run.path = path
        return m.resume(_returned(m.collect(mark, last).escapes, outer))

    def _limited(self, m: Machine, limit: Value, caller: Site) -> Value:
        if type(limit) is Term:
            raise UnsupportedAsl("a recursion limit that depends on a symbolic value", self.site)
        m.active[self] += 1
        try:
            m.require(m.active[self] <= limit, caller, "recursion limit reached")
            return self.body(m)
        finally:
            m.active[self] -= 1

    def _runaway(self, m: Machine, caller: Site) -> AslError | Unsupported:
        if m.run.path is not True:
            return UnsupportedAsl(f"the recursion of {self.name} has no bound on symbolic values", caller)
        message = f"runaway recursion: calls of {self.name} are nested more than {MAX_CALL_DEPTH} deep"
        return AslError(message, caller.file, caller.line)

    def accepts(self, arguments: Sequence[Type]) -> bool:
        formals = self.signature.parameter_types
        return len(formals) == len(arguments) and all(map(types.alike, formals, arguments))

    def count_widths(self, given: int, caller: Site) -> None:
        if given != len(self.widths):
            raise type_error(
                f"{self.name} takes {len(self.widths)} parameters in braces, not {given}", caller
            )


def _returned(escapes: list[Escape], caller: Locals) -> Completion:
    """The outcome of a call: its returns become one value, and its throws go on in the caller."""
    if any(escape.thrown for escape in escapes):
        throws = separate(escapes, lambda escape: escape.thrown is not None)[0]
        throws = [replace(escape, locals=caller.copy()) for escape in throws]
    else:
        throws = []
    returns = [(escape.condition, (escape.value, escape.globals)) for escape in escapes if not escape.thrown]
    if not returns:
        return Completion(closed(throws))
    value, globals_ = first_of(returns)
    return Completion(throws, (value, globals_, caller))
