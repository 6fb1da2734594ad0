"""Picks the overload that a call means, and checks what it is given."""

from __future__ import annotations

from symbolic.asl.checking.library import FILE
from symbolic.asl.checking.numbers import Variable
from symbolic.asl.checking.scope import ACTS, READS_GLOBAL, VARIES, Overload, StaticScope, Typed
from symbolic.asl.checking.types import UNKNOWN, Type, clash, exactly, instantiated, satisfies
from symbolic.asl.parser import Node

_EFFECTS = {"pure": 0, "readonly": READS_GLOBAL | VARIES}
_USES = {"value": "returns no value", "statement": "returns a value", "setter": "is not an accessor"}


def _serves(routine: Overload, use: str) -> bool:
    return use == ("setter" if routine.half == "setter" else "value" if routine.result else "statement")


def call(
    scope: StaticScope, node: Node, use: str, stored: Type | None = None, width: Node | None = None
) -> tuple[Type, Overload | None]:
    """The result's type, and the overload if only one fits. `width` fills in a parameter that is left out."""
    name, braces, brackets = node.children
    nodes = list(brackets.children) if brackets else []
    given = [scope.typed(each).type for each in nodes]
    if stored:
        nodes, given = [node, *nodes], [stored, *given]
    written = list(braces.children) if braces else []
    if braces and braces.kind == "elided":
        scope.require(width, "a parameter can be left out only after `: bits(...) =`", node)
        written.insert(0, width)
    since = len(scope.effects)
    parameters = [scope.static(each, "a parameter") for each in written]
    del scope.effects[since:]  # ASL ignores the effects of parameters.
    if not (routine := _overload(scope, node, use, given)):
        return UNKNOWN, None
    kind = "`readonly`" if routine.qualifier != "readonly" else "`pure`"
    effect = _EFFECTS.get(routine.qualifier, ACTS | VARIES)
    scope.effects.append((effect, node, f"calls `{name}`, which is not {kind}"))
    if routine.declaration.file != FILE:
        scope.references.add((routine.declaration, routine.half))
    elif len(parameters) < len(routine.parameters) and given:
        # The library's last parameter may be left out if it is the width of the first argument.
        size = next(iter(routine.arguments.values())).size
        parameters += [Typed(exactly(given[0].size), given[0].size)] if type(size) is Variable else []
    if len(parameters) != len(routine.parameters):
        scope.refuse(f"`{name}` takes {len(routine.parameters)} in braces, not {len(written)}", node)
    for actual, wanted in zip(parameters, routine.parameters.values(), strict=True):
        scope.store(actual.type, wanted or UNKNOWN, node)
    numbers = {formal: actual.number for formal, actual in zip(routine.parameters, parameters, strict=True)}
    for where, of, (formal, declared) in zip(nodes, given, routine.arguments.items(), strict=True):
        if not satisfies(of, wanted := instantiated(declared, numbers)):
            scope.refuse(f"`{formal}` of `{name}` is {wanted}, but it is given {of}", where)
    return instantiated(routine.result or UNKNOWN, numbers), routine


def _overload(scope: StaticScope, node: Node, use: str, given: list[Type]) -> Overload | None:
    name = node.children[0]
    if not (every := scope.globals.routines(name)):
        scope.missing("the function ", name)
        return None
    if not (usable := [each for each in every if _serves(each, use)]):
        scope.refuse(f"`{name}` {_USES[use]}", node)
    counted = [each for each in usable if len(each.arguments) == len(given)]
    found = [each for each in counted if all(map(clash, given, each.arguments.values()))]
    if not found:
        offered = " or ".join(f"({', '.join(map(str, each.arguments.values()))})" for each in usable[:4])
        scope.refuse(f"`{name}` takes {offered}, not ({', '.join(map(str, given))})", node)
    return found[0] if len(found) == 1 else None
