"""Entry points: the declarations that nothing certainly uses, so that execution may start there.

Uses come from the static checker's resolved names. A local or a field of the same spelling is not a use, and
nor is a call of another overload. In doubt there is no use, so there may be too many entries but never too
few.
"""

from contextlib import suppress
from functools import cache

from symbolic.asl.call_graph import CallGraph
from symbolic.asl.checking.checker import Checker
from symbolic.asl.errors import AslError
from symbolic.asl.graphs import closure, components, reversed_edges
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.spec import Spec

Part = tuple[Declaration, str]  # with "getter" or "setter" for an accessor, and else ""


class Entries:
    def __init__(self, spec: Spec, graph: CallGraph) -> None:
        self._spec, self._graph, self._checker = spec, graph, Checker(spec, lenient=True)
        self._among = cache(self._find_among)

    def has(self, declaration: Declaration, half: str | None = None) -> bool:
        return (declaration, half or "") in self._among(self._graph.cycles[declaration.name])

    def of_name(self, name: str) -> list[bool]:
        """For each overload and accessor half, whether it is an entry. Overridden defaults are left out."""
        found = self._spec.declarations.get(name, [])
        own = [each for each in found if "impdef" not in each.qualifiers] or found
        return [self.has(*part) for each in own for part in _parts(each)]

    def _uses(self, user: Declaration) -> set[Part]:
        """What a declaration certainly uses. A call inside a type does not count, as it may never run."""
        with suppress(AslError):
            found = self._checker.references(user)
            return {each for each in found if user.kind != "type" or each[0].kind not in ROUTINES}
        return set()

    def _declared(self, names: frozenset[str]) -> list[Declaration]:
        return [each for name in sorted(names) for each in self._spec.declarations.get(name, ())]

    def _find_among(self, cycle: frozenset[str]) -> set[Part]:
        """The entries among names that mention each other: those that no use from outside them reaches."""
        parts = {part for each in self._declared(cycle) for part in _parts(each)}
        entered: set[Part] = set()
        outside = frozenset(user for name in cycle for user in self._graph.mentioned_by[name]) - cycle
        for user in sorted(self._declared(outside), key=lambda each: len(each.text)):
            if (entered := entered | (self._uses(user) & parts)) == parts:
                return set()
        # The checker does not say which half of an accessor makes a call, so neither counts as a user.
        edges = {(each, half): set() if half else self._uses(each) & parts for each, half in parts}
        users, reached = reversed_edges(edges), closure(entered, edges.__getitem__)
        sources = (each for each in components(edges) if all(users[part] <= each for part in each))
        return set[Part]().union(*sources) - reached


def _parts(declaration: Declaration) -> list[Part]:
    return [(declaration, half or "") for half in declaration.halves]
