"""What is known while a function is compiled, and the tables that send each kind of node to its rule.

Compiling works out the general form of each expression's type. That picks overloads, operators and bit
fields as ASL's type checker would. Widths and ranges that it does not settle are checked when code runs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from symbolic.asl.errors import AslError
from symbolic.asl.index import Declaration
from symbolic.asl.machine import Code
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.asl.types import Label, Type, same_form
from symbolic.running.run import Site
from symbolic.terms.dag import Value


class GlobalNames(Protocol):
    """What the compiler asks about a spec's declarations. `program.Program` answers, by compiling them."""

    spec: Spec
    reached: set[Site]
    observer: Callable[[Site, Code, Node], Code] | None

    def find(self, name: str, *kinds: str) -> Declaration | None: ...

    def is_variable(self, name: str) -> bool: ...

    def is_pure(self, name: str) -> bool: ...

    def is_repeatable(self, name: str) -> bool: ...

    def evaluate(self, code: Code) -> Value: ...

    def note_choice(self, site: Site) -> None: ...

    def named_type(self, name: str, site: Site) -> Type: ...

    def unresolved(self, name: str) -> Code | None: ...

    def label(self, name: str) -> tuple[Label, Type]: ...

    def global_type(self, name: str, site: Site) -> Type: ...

    def initial(self, name: str) -> Value: ...

    def routines(self, name: str) -> Sequence[Any]:
        """Each is a `routines.Routine`, which cannot be imported here without a circle."""


class Expr(NamedTuple):
    code: Code
    type: Type
    constant: Value = None
    """The value, if it is known already."""
    plain: bool = False
    """It cannot fail or change anything, so it may run where ASL would skip it."""


def known(value: Value, of: Type) -> Expr:
    return Expr(lambda _: value, of, value, True)


class Annotation(NamedTuple):
    """A type as the spec writes it.

    If a width or a range depends on a local, it is None in `type`, and `resolve` computes the full type.
    """

    type: Type
    resolve: Code | None = None


class Local(NamedTuple):
    annotation: Annotation
    mutable: bool = False
    definition: tuple[Scope, Node] | None = None
    """The expression that a `let` stands for."""


@dataclass(frozen=True)
class Scope:
    program: GlobalNames
    function: str
    file: str
    result: Annotation | None = None
    locals: Mapping[str, Local] = field(default_factory=dict)

    def site(self, node: Node) -> Site:
        return Site(self.function, self.file, node.line)

    def error(self, message: str, node: Node) -> AslError:
        return AslError(message, self.file, node.line)

    def declare(self, name: Node, local: Local) -> Scope:
        """`name` is a token."""
        if str(name) in self.locals:
            raise self.error(f"`{name}` is already defined in {self.function}", name)
        return Scope(self.program, self.function, self.file, self.result, {**self.locals, str(name): local})

    def expression(self, node: Node, wanted: Type | None = None) -> Expr:
        expr = EXPRESSIONS[node.kind](self, node)
        if wanted is not None:
            self.expect(expr.type, wanted, node)
        return expr

    def expect(self, found: Type, wanted: Type, node: Node) -> None:
        if not same_form(found, wanted):
            raise self.error(f"type error: expected {wanted}, found {found}", node)


ExpressionRule = Callable[[Scope, Node], Expr]
StatementRule = Callable[[Scope, Node], Code | tuple[Code, Scope]]
"""A declaration also gives the scope of the statements after it."""
EXPRESSIONS: dict[str, ExpressionRule] = {}
STATEMENTS: dict[str, StatementRule] = {}
_Rule = TypeVar("_Rule", bound=Callable[..., object])


def rule(table: dict[str, _Rule], kind: str) -> Callable[[_Rule], _Rule]:
    def register(compiler: _Rule) -> _Rule:
        table[kind] = compiler
        return compiler

    return register
