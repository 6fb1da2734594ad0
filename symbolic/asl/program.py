"""The global names of a spec, each resolved when it is first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

# Importing these registers their rules.
from symbolic.asl import calls, effects, expressions, loops, operators, patterns, places, stdlib, types  # noqa: F401
from symbolic.asl.annotations import annotation, converted, default, resolved
from symbolic.asl.errors import AslError, UnsupportedAsl, type_error
from symbolic.asl.index import ROUTINES, STORAGE, Declaration
from symbolic.asl.machine import Code, Globals, Machine, Thrown
from symbolic.asl.parser import Node
from symbolic.asl.routines import Routine
from symbolic.asl.scope import Scope
from symbolic.asl.spec import Spec, duplicate, overrides
from symbolic.asl.statements import with_elided_width
from symbolic.asl.types import Label, Type
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms.dag import Unsupported, Value

_IMPURE = ("ARBITRARY", *effects.PRINTING, "recurselimit")
_UNREPEATABLE = ("ARBITRARY", *effects.PRINTING, "throw")


class Program:
    def __init__(self, spec: Spec, base: Program | None = None) -> None:
        """Names that `base` declares are resolved there, so that its compiled code is shared."""
        self.spec, self._base = spec, base
        self.arbitrary_initialiser: Site | None = None
        self.reached: set[Site] = set()  # the statements that have been compiled, and so have run
        self.observer: Callable[[Site, Code, Node], Code] | None = None
        self.printed: list[str] = []  # by the initialisers of globals
        self._repeatable: dict[str, bool] = {}
        self._types: dict[str, Type] = {}
        self._unresolved: dict[str, Code | None] = {}
        self._storage: dict[str, tuple[Type, Code]] = {}
        self._initial: dict[str, Value] = {}
        self._labels: dict[str, tuple[Label, Type]] = {}
        self._routines: dict[str, list[Routine]] = {}
        self._resolving: list[tuple[str, str]] = []

    def find(self, name: str, *kinds: str) -> Declaration | None:
        return next((item for item in self.spec.declarations.get(name, ()) if item.kind in kinds), None)

    def _owner(self, name: str) -> Program:
        base = self._base
        return base if base and (name in base.spec.declarations or name in base.spec.labels) else self

    def is_variable(self, name: str) -> bool:
        return self.find(name, "var") is not None

    def is_pure(self, name: str) -> bool:
        """Whether a function's result depends on its arguments alone. Its `pure` is not taken on trust."""
        return all(
            item.kind != "var" and item.words.isdisjoint(_IMPURE) for item in self.spec.reached([name])
        )

    def is_repeatable(self, name: str) -> bool:
        """Whether a function only reads, so that it does not matter how often or how early it is called."""
        if (owner := self._owner(name)) is not self:
            return owner.is_repeatable(name)
        if name not in self._repeatable:
            acts = effects.mentions(self.spec, name, _UNREPEATABLE) or effects.writes(self.spec, name)
            self._repeatable[name] = not acts
        return self._repeatable[name]

    def evaluate(self, code: Code) -> Value:
        """Runs code that needs no locals, on the initial globals."""
        m = Machine(Run(), Globals(self.initial, {}))
        m.output = self.printed.append
        try:
            value = code(m)
        except Thrown as thrown:
            raise SpecError(thrown.site, f"uncaught exception {thrown.exception}") from None
        self._initial.update(m.globals)  # An initialiser may write other globals.
        return value

    def note_choice(self, site: Site) -> None:
        """Notes an `ARBITRARY` in an initialiser.

        That runs once on constants, so a proof would miss values.
        """
        if self._resolving:
            self.arbitrary_initialiser = site

    @contextmanager
    def _resolve(self, what: str, declaration: Declaration) -> Iterator[Scope]:
        name, file, line = declaration.name, declaration.file, declaration.line
        if (what, name) in self._resolving:
            raise AslError(f"the {what} of `{name}` depends on itself", file, line)
        self._resolving.append((what, name))
        try:
            yield Scope(self, name, file)
        except UnsupportedAsl:
            raise
        except Unsupported as error:
            raise UnsupportedAsl(str(error), Site(name, file, line)) from None
        finally:
            self._resolving.pop()

    def named_type(self, name: str, site: Site) -> Type:
        if (owner := self._owner(name)) is not self:
            return owner.named_type(name, site)
        if name not in self._types:
            declaration = self.find(name, "type")
            if declaration is None:
                raise AslError(f"the type `{name}` is not defined", site.file, site.line)
            with self._resolve("definition", declaration) as scope:
                of, self._unresolved[name] = annotation(scope, declaration.tree.children[1], str(name))
            # After `type B of A`, B has the fields of the record A, but is another type.
            self._types[str(name)] = replace(of, name=str(name)) if isinstance(of, types.RecordOf) else of
        return self._types[name]

    def unresolved(self, name: str) -> Code | None:
        """Code for a named type that fails when it is evaluated. `named_type` gives what is known of it."""
        return self._owner(name)._unresolved[name]

    def label(self, name: str) -> tuple[Label, Type]:
        if name not in self._labels:
            declaration = self.spec.labels[name]
            of = self.named_type(declaration.name, Site(name, declaration.file, declaration.line))
            assert isinstance(of, types.Enumeration)
            self._labels |= {
                label: (Label(of.labels.index(label), label), of) for label in declaration.labels
            }
        return self._labels[name]

    def global_type(self, name: str, site: Site) -> Type:
        declaration = self.find(name, *STORAGE)
        if declaration is None:
            raise AslError(f"`{name}` is not defined", site.file, site.line)
        return self._owner(name)._compiled(declaration)[0]

    def _compiled(self, declaration: Declaration) -> tuple[Type, Code]:
        if declaration.name not in self._storage:
            with self._resolve("type", declaration) as scope:
                self._storage[declaration.name] = _storage(scope, declaration)
        return self._storage[declaration.name]

    def initial(self, name: str) -> Value:
        if (owner := self._owner(name)) is not self:
            return owner.initial(name)
        if name not in self._initial:
            declaration = self.find(name, *STORAGE)
            if declaration is None:
                raise KeyError(name)
            code = self._compiled(declaration)[1]
            with self._resolve("initial value", declaration):
                try:
                    self._initial[name] = self.evaluate(code)
                except SpecError as error:
                    if declaration.kind == "constant":  # ASL's type checker evaluates it.
                        raise type_error(f"the constant `{name}` has no value: {error}", error.site) from None
                    raise
        return self._initial[name]

    def routines(self, name: str) -> list[Routine]:
        """The overloads of a name: the spec's own, then the library's."""
        if (owner := self._owner(name)) is not self:
            return owner.routines(name)
        if name not in self._routines:
            found: list[Routine] = []
            for declaration in self.spec.declarations.get(name, ()):
                if declaration.kind in ROUTINES:
                    with self._resolve("signature", declaration):
                        found += [Routine(self, declaration, half) for half in declaration.halves]
            self._routines[name] = _in_force(found) + stdlib.natives(self, name)
        return self._routines[name]


def _storage(scope: Scope, declaration: Declaration) -> tuple[Type, Code]:
    node = declaration.tree
    names, written, initial = node.children
    if initial is None:
        if written is None or declaration.kind != "var":
            raise scope.error(f"syntax error: `{declaration.name}` needs a value", node)
        of = annotation(scope, written, declaration.name)
        return of.type, lambda m: default(m, resolved(m, of), scope.site(node))
    if len(names.children) > 1:
        raise scope.error("syntax error: only one global at a time can be given a value", node)
    value = scope.expression(with_elided_width(initial, written))
    if written is None:
        return types.widened(value.type) if declaration.kind == "var" else value.type, value.code
    wanted = annotation(scope, written, declaration.name, declared=True)
    return wanted.type, converted(scope, value, wanted, node)


def _in_force(routines: list[Routine]) -> list[Routine]:
    """Drops each `impdef` that has an `implementation`, and rejects overloads that cannot be told apart."""

    def rivals(a: Routine, b: Routine) -> bool:
        return (a.half == "setter") == (b.half == "setter") and a.accepts(b.signature.parameter_types)

    kept = [
        old
        for old in routines
        if not any(rivals(old, new) and overrides(new.declaration, old.declaration) for new in routines)
    ]
    for position, new in enumerate(kept):
        for old in kept[:position]:
            if rivals(old, new):
                raise duplicate(new.name, old.declaration, new.declaration)
    return kept
