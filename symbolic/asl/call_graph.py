"""Which definitions may reach which, and so what a function may read, write or throw. Nothing here parses.

A local or a field that is spelt like a definition counts as a mention, so every answer may be too large but
is never too small. Whether a definition is certainly used is a question for `symbolic/kernel/entries.py`.
"""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import TypeVar

from symbolic.asl.effects import PRINTING, assigned
from symbolic.asl.index import ROUTINES, STORAGE
from symbolic.asl.spec import Spec

_KEYWORDS = ("ARBITRARY", *PRINTING, "throw", "recurselimit")
_Node = TypeVar("_Node", bound=Hashable)


class CallGraph:
    def __init__(self, *specs: Spec) -> None:
        """Of several revisions, it has what any of them has."""
        self.mentions: dict[str, set[str]] = {}
        self._declarations = [
            each for spec in specs for found in spec.declarations.values() for each in found
        ]
        self.variables = frozenset(each.name for each in self._declarations if each.kind == "var")
        self.configs = frozenset(each.name for each in self._declarations if each.kind == "config")
        declared = {each.name for each in self._declarations}
        types = [{label: each.name for label, each in spec.labels.items()} for spec in specs]
        for each in self._declarations:
            named = self.mentions.setdefault(each.name, set())
            named.update(each.words & declared, (of[word] for of in types for word in each.words & of.keys()))
            named.discard(each.name)
        self.mentioned_by = reversed_edges(self.mentions)

    def above(self, names: Iterable[str]) -> set[str]:
        """These names, and all that mention one of them, directly or not."""
        return closure(names, self.mentioned_by)

    def below(self, names: Iterable[str]) -> set[str]:
        """These names, and all that they mention, directly or not."""
        return closure(names, self.mentions)

    @cached_property
    def cycles(self) -> dict[str, frozenset[str]]:
        """Each name's strongly connected component, callees first."""
        return {name: cycle for cycle in components(self.mentions) for name in cycle}

    def uses(self, name: str) -> frozenset[str]:
        """The `var` globals that a call may read or write, and its keywords that have an effect."""
        return self._uses[name]

    def writes(self, name: str) -> frozenset[str]:
        return self._writes[name]

    def may_vary(self, name: str) -> bool:
        """Whether a global's first value may rest on a choice, or on the order of initialisers."""
        return "ARBITRARY" in self.uses(name) or not self._written_at_start.isdisjoint(self.uses(name))

    @cached_property
    def _written_at_start(self) -> set[str]:
        return {
            name for each in self._declarations if each.kind in STORAGE for name in self.writes(each.name)
        }

    @cached_property
    def _uses(self) -> dict[str, frozenset[str]]:
        sought = self.variables.union(_KEYWORDS)
        return self._passed_up((each.name, each.words & sought) for each in self._declarations)

    @cached_property
    def _writes(self) -> dict[str, frozenset[str]]:
        routines = {e.text: e for e in self._declarations if e.kind in ROUTINES and e.words & self.variables}
        return self._passed_up((e.name, self.variables.intersection(assigned(e))) for e in routines.values())

    def _passed_up(self, own: Iterable[tuple[str, frozenset[str]]]) -> dict[str, frozenset[str]]:
        found = dict.fromkeys(self.mentions, frozenset[str]())
        for name, items in own:
            found[name] |= items
        for cycle in dict.fromkeys(self.cycles.values()):
            reached = cycle.union(*(self.mentions[name] for name in cycle))
            found.update(dict.fromkeys(cycle, frozenset[str]().union(*(found[name] for name in reached))))
        return found


def reversed_edges(edges: Mapping[_Node, set[_Node]]) -> dict[_Node, set[_Node]]:
    found: dict[_Node, set[_Node]] = {node: set() for node in edges}
    for node, targets in edges.items():
        for target in targets:
            found[target].add(node)
    return found


def closure(nodes: Iterable[_Node], edges: Mapping[_Node, set[_Node]]) -> set[_Node]:
    found = {node for node in nodes if node in edges}
    pending = list(found)
    while pending:
        new = edges[pending.pop()] - found
        found |= new
        pending += new
    return found


def components(edges: Mapping[_Node, set[_Node]]) -> list[frozenset[_Node]]:
    """The strongly connected components, each after all that it reaches. This is Kosaraju's algorithm."""
    backwards, finished, seen = reversed_edges(edges), list[_Node](), set[_Node]()
    stack = [(None, iter(edges))]
    while stack:
        if (node := next((each for each in stack[-1][1] if each not in seen), None)) is not None:
            seen.add(node)
            stack.append((node, iter(backwards[node])))  # type: ignore[arg-type]
        elif (done := stack.pop()[0]) is not None:
            finished.append(done)
    found = []
    for start in reversed(finished):
        if start in seen:
            seen.remove(start)
            members = [start]
            for member in members:
                members += (new := edges[member] & seen)
                seen -= new
            found.append(frozenset(members))
    return found
