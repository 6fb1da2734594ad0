"""Checks chosen definitions of a spec. Of the others it reads only the signatures and types in use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import combinations

from symbolic.asl.checking import declarations, expressions
from symbolic.asl.checking.library import FILE, LIBRARY
from symbolic.asl.checking.scope import Overload, StaticScope, Symbol
from symbolic.asl.checking.types import clash, contains, same
from symbolic.asl.errors import AslError
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.spec import Spec, duplicate

_HALVES = {"func": ("",), "accessor": ("getter", "setter")}


class Checker:
    def __init__(self, spec: Spec, lenient: bool = False) -> None:
        """With `lenient`, a name that nothing declares comes from generated code, and may have any type."""
        self.spec, self.lenient = spec, lenient
        self._bindings: dict[Declaration, Symbol] = {}
        self._routines: dict[str, list[Overload]] = {}
        self._scopes: dict[Declaration, list[StaticScope]] = {}
        self._resolving: set[Declaration] = set()
        self._without_circle: set[Declaration] = set()

    def check(self, names: Iterable[str]) -> None:
        """Raises AslError if a declaration of one of these names is invalid, even an overridden `impdef`."""
        self.undeclared(names)

    def undeclared(self, names: Iterable[str]) -> set[str]:
        """Checks these definitions, and gives the names in them that nothing declares."""
        found: set[str] = set()
        named = {each for name in names for each in self.spec.declarations.get(name, ())}
        for declaration in sorted(named, key=_place):
            found.update(name for scope in self._checked(declaration) for name in scope.undeclared)
            for each in sorted(
                {declaration, *(each for each, _ in self.references(declaration))}, key=_place
            ):
                if each.kind not in ROUTINES:
                    self._refuse_circle(each)
        return found

    def _refuse_circle(self, start: Declaration) -> None:
        """Refuses a global or a type that depends on itself through the body of a function.

        `_resolve` finds the circles that run through no body.
        """
        seen: set[Declaration] = set()
        fresh = {each for each, _ in self.references(start) if each.kind in ROUTINES}
        while fresh and start not in self._without_circle:
            seen |= fresh
            fresh = {each for one in sorted(fresh, key=_place) for each, _ in self.references(one)} - seen
            if start in fresh:
                raise _circle(start)
        self._without_circle.add(start)

    def references(self, declaration: Declaration) -> set[tuple[Declaration, str]]:
        """The declarations that this one certainly refers to, each with "getter", "setter" or "".

        A label stands for its type. The set may be too small, but is never too large.
        """
        return {each for scope in self._checked(declaration) for each in scope.references}

    def _checked(self, declaration: Declaration) -> list[StaticScope]:
        if declaration.kind not in ROUTINES:
            self.binding(declaration)
        elif declaration not in self._scopes:
            self.routines(declaration.name)
            scopes = {
                half: StaticScope(self, declaration, expressions.typed) for half in _HALVES[declaration.kind]
            }
            for half, scope in scopes.items():
                declarations.body(scope, half)
            self._scopes[declaration] = list(scopes.values())
        return self._scopes[declaration]

    @contextmanager
    def _resolve(self, declaration: Declaration) -> Iterator[StaticScope]:
        if declaration in self._resolving:
            raise _circle(declaration)
        self._resolving.add(declaration)
        try:
            yield StaticScope(self, declaration, expressions.typed)
        except RecursionError:
            message = f"`{declaration.name}` is at the end of too long a chain of definitions"
            raise AslError(message, declaration.file, declaration.line) from None
        finally:
            self._resolving.remove(declaration)

    def declared(self, name: str) -> Declaration | None:
        """The type or global of this name, or the type of this label. Functions have their own namespace."""
        found = (each for each in self.spec.declarations.get(name, ()) if each.kind not in ROUTINES)
        return next(found, None) or self.spec.labels.get(name)

    def binding(self, declaration: Declaration) -> Symbol:
        if declaration not in self._bindings:
            with self._resolve(declaration) as scope:
                self._bindings[declaration], self._scopes[declaration] = declarations.binding(scope), [scope]
        return self._bindings[declaration]

    def routines(self, name: str) -> list[Overload]:
        """The overloads in force, the library's included."""
        if name not in self._routines:
            found = []
            for declaration in (*LIBRARY.get(name, ()), *self.spec.declarations.get(name, ())):
                for half in _HALVES.get(declaration.kind, ()):
                    # The library's arguments may be named like the spec's globals, so it is checked apart.
                    with (_NO_SPEC if declaration.file == FILE else self)._resolve(declaration) as scope:
                        found.append(declarations.signature(scope, half))
            self._routines[name] = _in_force(found)
        return self._routines[name]


_NO_SPEC = Checker(Spec())


def _place(declaration: Declaration) -> tuple[str, int, str]:
    """An order in which to check, so that the first error is the same on every run."""
    return declaration.file, declaration.start, declaration.name


def _circle(start: Declaration) -> AslError:
    return AslError(f"the definition of `{start.name}` depends on itself", start.file, start.line)


def _overrides(new: Overload, old: Overload) -> bool:
    def outline(routine: Overload) -> list[object]:
        return [routine.half, routine.qualifier, *routine.parameters, "", *routine.arguments]

    if "impdef" not in old.declaration.qualifiers or outline(new) != outline(old):
        return False
    ours, theirs = ([*each.parameters.values(), *each.arguments.values(), each.result] for each in (new, old))
    return all(same(a, b) if a and b else a is b for a, b in zip(ours, theirs, strict=True))


def _in_force(routines: list[Overload]) -> list[Overload]:
    """Drops each `impdef` that has an `implementation`, and refuses overloads that cannot be told apart."""
    kept = list(routines)
    for new in (each for each in routines if "implementation" in each.declaration.qualifiers):
        if not (old := next((each for each in kept if _overrides(new, each)), None)):
            message = (
                f"no `impdef` is left with the signature of this `implementation` of `{new.declaration.name}`"
            )
            raise AslError(message, new.declaration.file, new.declaration.line)
        kept.remove(old)
    for old, new in combinations(kept, 2):
        here, pairs = new.declaration, list(zip(old.arguments.values(), new.arguments.values(), strict=False))
        if {old.half, new.half} == {"getter", "setter"}:
            continue
        if old.qualifier != new.qualifier:
            message = f"overloads of `{here.name}` must agree on `{old.qualifier or new.qualifier}`"
            raise AslError(message, here.file, here.line)
        if len(old.arguments) == len(new.arguments) and all(
            clash(a, b) and not contains(a, "unknown") and not contains(b, "unknown") for a, b in pairs
        ):
            raise duplicate(here.name, old.declaration, here)
    return kept
