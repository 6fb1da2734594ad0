"""Which definitions may reach which, and so what a function may read, write or throw.

It is built at once for a whole spec, or for two revisions together, from the words of each definition and
with no parsing. A local or a field that is spelt like a definition counts as a mention, so an answer may be
too large but is never too small. `symbolic/kernel/entries.py` tells whether a definition is certainly used.
"""

from collections.abc import Iterable
from functools import cached_property

from symbolic.asl.effects import PRINTING, assigned
from symbolic.asl.graphs import closure, components, reversed_edges
from symbolic.asl.index import ROUTINES, STORAGE
from symbolic.asl.spec import Spec

_KEYWORDS = ("ARBITRARY", *PRINTING, "throw", "recurselimit")


class CallGraph:
    def __init__(self, *specs: Spec) -> None:
        """Given several revisions, the graph has every edge that any of them has."""
        self.mentions: dict[str, set[str]] = {}
        self._declarations = dict.fromkeys(each for spec in specs for each in spec.all_declarations())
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
        return closure(self.mentions.keys() & names, self.mentioned_by.__getitem__)

    def below(self, names: Iterable[str]) -> set[str]:
        """These names, and all that they mention, directly or not."""
        return closure(self.mentions.keys() & names, self.mentions.__getitem__)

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
        """Whether a global's first value may depend on `ARBITRARY`, or on the order of initialisers."""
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
        """For each name, its own items and those of everything that it reaches."""
        found = dict.fromkeys(self.mentions, frozenset[str]())
        for name, items in own:
            found[name] |= items
        for cycle in dict.fromkeys(self.cycles.values()):
            reached = cycle.union(*(self.mentions[name] for name in cycle))
            found.update(dict.fromkeys(cycle, frozenset[str]().union(*(found[name] for name in reached))))
        return found
