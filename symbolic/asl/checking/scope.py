"""What is known at one point of a declaration: its locals, and the effects and references met so far."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, NoReturn, Protocol

from symbolic.asl.checking.numbers import (
    OPAQUE,
    UNBOUNDED,
    Number,
    Variable,
    formula,
    is_polynomial,
    normal,
    reducible,
    samples,
)
from symbolic.asl.checking.types import Type, contains, exactly, satisfies
from symbolic.asl.errors import AslError
from symbolic.asl.index import Declaration
from symbolic.asl.parser import Node, Token

# An effect is a set of these bits. Code reads a local, reads a global, gives a value that may change from one
# evaluation to the next, or acts: it writes a global, prints or throws.
READS_LOCAL, READS_GLOBAL, VARIES, ACTS = 1, 2, 4, 8
# The effects that each kind of code cannot have.
CONSTANT, IMMUTABLE = READS_LOCAL | READS_GLOBAL | ACTS, VARIES | ACTS
FORBIDDEN = {"pure": READS_GLOBAL | ACTS, "readonly": ACTS}

Place = Node | Token


class Typed(NamedTuple):
    """An expression's type, and its value as far as the type system can use it."""

    type: Type
    number: Number = OPAQUE


class Symbol(NamedTuple):
    """What a name stands for: a variable, a constant or a type."""

    keyword: str
    type: Type
    number: Number
    effect: int


@dataclass(frozen=True, eq=False)
class Overload:
    """A function, a procedure or half of an accessor."""

    declaration: Declaration
    half: str
    qualifier: str
    parameters: dict[str, Type | None]
    arguments: dict[str, Type]
    """A setter's first is the value to store."""
    result: Type | None


class GlobalSymbols(Protocol):
    """What a scope asks about the spec's declarations. `checker.Checker` answers."""

    lenient: bool

    def declared(self, name: str) -> Declaration | None: ...
    def binding(self, declaration: Declaration) -> Symbol: ...
    def routines(self, name: str) -> list[Overload]: ...


class StaticScope:
    def __init__(
        self, names: GlobalSymbols, owner: Declaration, typer: Callable[[StaticScope, Node], Typed]
    ) -> None:
        self.globals, self.owner, self._typer = names, owner, typer
        self.locals: dict[str, Symbol] = {}
        self.result: Type | None = None
        self.effects: list[tuple[int, Place, str]] = []
        self.references: set[tuple[Declaration, str]] = set()
        self.undeclared: set[str] = set()

    def refuse(self, message: str, where: Place, kind: str = "type error: ") -> NoReturn:
        raise AslError(kind + message, self.owner.file, where.line or self.owner.line)

    def require(self, holds: object, message: str, where: Place) -> None:
        if not holds:
            self.refuse(message, where)

    def missing(self, what: str, name: Token) -> None:
        if not self.globals.lenient:
            self.refuse(f"{what}`{name}` is not defined", name, "")
        self.undeclared.add(str(name))

    def distinct(self, names: Iterable[Token]) -> None:
        seen = set()
        for name in names:
            self.require(name not in seen, f"`{name}` appears twice", name)
            seen.add(name)

    def forbid(self, effects: int, rule: str, since: int = 0) -> None:
        """Refuses the code if it has had one of these effects, counting from position `since`."""
        for effect, where, deed in self.effects[since:]:
            if effect & effects:
                self.refuse(f"{rule}, but it {deed}", where)

    def typed(self, node: Node, forbidden: int = 0, what: str = "") -> Typed:
        since = len(self.effects)
        typed = self._typer(self, node)
        if forbidden:
            rule = {ACTS: "free of side effects", IMMUTABLE: "immutable", CONSTANT: "constant"}[forbidden]
            self.forbid(forbidden, f"{what} must be {rule}", since)
        return typed

    def expect(self, of: Type, where: Place, *kinds: str) -> None:
        if not of.may_be(*kinds):
            self.refuse(f"expected {' or '.join(kinds)}, found {of}", where)

    def store(self, given: Type, wanted: Type, where: Place) -> None:
        if not satisfies(given, wanted):
            self.refuse(f"expected {wanted}, found {given}", where)

    def static(self, node: Node, what: str, forbidden: int = IMMUTABLE) -> Typed:
        """Checks an integer that a type depends on, such as a width."""
        typed = self.typed(node, forbidden, what)
        if not typed.type.constraint and typed.type.kind != "unknown":
            self.refuse(f"{what} must be a constrained integer, not {typed.type}", node)
        return typed

    def declare(self, name: Token, keyword: str, of: Type, value: Number = OPAQUE) -> None:
        """`value` is an immutable local's definition."""
        # ASLRef lets an argument hide a global for as long as nothing reads it. `lookup` sees to that.
        if name in self.locals or (keyword != "argument" and self.globals.declared(name)):
            self.refuse(f"`{name}` is already declared", name)
        self.require(not contains(of, "collection"), "only a global `var` can be a collection", name)
        effect = READS_LOCAL | (VARIES if keyword == "var" else 0)
        self.locals[name] = Symbol(keyword, of, number_of(name, of, value), effect)

    def lookup(self, name: Token, is_type: bool = False) -> Symbol | None:
        """None for a name that generated code is taken to declare."""
        declaration = self.globals.declared(name)
        if name in self.locals and not is_type:
            self.require(not declaration, f"`{name}` is already declared as a global", name)
            return self.locals[name]
        if not declaration:
            self.missing("the type " if is_type else "", name)
            return None
        self.references.add((declaration, ""))
        binding = self.globals.binding(declaration)
        if is_type != (declaration.kind == "type" and name == declaration.name):
            self.refuse(f"`{name}` is not a {'type' if is_type else 'value'}", name)
        return binding


def number_of(name: str, of: Type, value: Number) -> Number:
    """What ASL puts for a name when it compares widths or bounds."""
    if of.kind != "integer" or value is None:
        return None if of.may_be("integer") else OPAQUE
    only = of.constraint.only if of.constraint else None
    if is_polynomial(value):
        if type(only) is int and set(samples(value)) != {only}:
            return None  # ASL may go by either of the two.
        narrower = of.constraint and not (samples(value) and satisfies(exactly(value), of))
        return formula("as", value, 0) if narrower and type(normal(value)) is not int else reducible(value)
    if only is not None or not of.constraint:
        return Variable(name, UNBOUNDED) if only is None else reducible(only)
    bounds = [(samples(low), samples(high)) for low, high in of.constraint.ranges]
    ends = [end for a, b in bounds if a and b and min(a) <= max(b) for end in (min(a), max(b))]
    if len(set(ends)) < 2 and (ends or not of.constraint.whole):
        return None
    return Variable(name, (min(ends), max(ends)) if ends else ())
