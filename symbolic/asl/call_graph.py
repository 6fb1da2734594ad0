"""Which definitions mention which, and so what a function may read, write or throw. Nothing here parses.

A local or a field that is spelt like a definition counts as a mention, so every answer may be too large but
is never too small.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import significant

_KEYWORDS = ("ARBITRARY", "print", "println", "throw", "recurselimit")
_BEFORE_A_PLACE = {";", ",", "=>", "begin", "then", "else", "do", "repeat", "try", "getter", "setter"}
_OPENING, _CLOSING = {"(": 1, "{": 1, "[": 1, "[[": 2}, {")", "}", "]"}


class CallGraph:
    def __init__(self, *specs: Spec) -> None:
        """Of several revisions, it has what any of them has."""
        self.mentions: dict[str, set[str]] = {}
        self._declarations = [
            each for spec in specs for found in spec.declarations.values() for each in found
        ]
        self.variables = frozenset(each.name for each in self._declarations if each.kind == "var")
        declared = {each.name for each in self._declarations}
        types = [{label: each.name for label, each in spec.labels.items()} for spec in specs]
        for each in self._declarations:
            named = self.mentions.setdefault(each.name, set())
            named.update(each.words & declared, (of[word] for of in types for word in each.words & of.keys()))
            named.discard(each.name)
        self.mentioned_by: dict[str, set[str]] = {name: set() for name in declared}
        for name, named in self.mentions.items():
            for other in named:
                self.mentioned_by[other].add(name)

    def above(self, names: Iterable[str]) -> set[str]:
        """These names, and all that mention one of them, directly or not."""
        return _closure(names, self.mentioned_by)

    def below(self, names: Iterable[str]) -> set[str]:
        """These names, and all that they mention, directly or not."""
        return _closure(names, self.mentions)

    @cached_property
    def roots(self) -> set[str]:
        """The names that only what they themselves lead to can mention. A program starts at one of them."""
        unmentioned = {name for name, users in self.mentioned_by.items() if not users}
        rest = self.mentions.keys() - self.below(unmentioned)
        return unmentioned | {name for name in rest if self.above([name]) <= self.below([name])}

    def uses(self, name: str) -> frozenset[str]:
        """The `var` globals that a call may read or write, and its keywords that have an effect."""
        return self._uses[name]

    def writes(self, name: str) -> frozenset[str]:
        return self._writes[name]

    @cached_property
    def _uses(self) -> dict[str, frozenset[str]]:
        sought = self.variables.union(_KEYWORDS)
        return self._passed_up((each.name, each.words & sought) for each in self._declarations)

    @cached_property
    def _writes(self) -> dict[str, frozenset[str]]:
        routines = {e.text: e for e in self._declarations if e.kind in ROUTINES and e.words & self.variables}
        return self._passed_up((e.name, self.variables.intersection(_assigned(e))) for e in routines.values())

    def _passed_up(self, own: Iterable[tuple[str, frozenset[str]]]) -> dict[str, frozenset[str]]:
        found = dict.fromkeys(self.mentions, frozenset[str]())
        for name, items in own:
            found[name] |= items
        pending = {name for name, items in found.items() if items}
        while pending:
            grown = set()
            for name in pending:
                for caller in self.mentioned_by[name]:
                    if not found[name] <= found[caller]:
                        found[caller] |= found[name]
                        grown.add(caller)
            pending = grown
        return found


def _closure(names: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    found = {name for name in names if name in edges}
    pending = list(found)
    while pending:
        new = edges[pending.pop()] - found
        found |= new
        pending += new
    return found


def _assigned(declaration: Declaration) -> Iterator[str]:
    """The tokens on the left of each `=`, but for those of an index or a slice."""
    tokens = significant(declaration.text)
    for end in (position for position, token in enumerate(tokens) if token == "="):
        closers: list[str] = []
        for position in range(end - 1, 0, -1):
            token = tokens[position]
            if not closers and (token in _BEFORE_A_PLACE or token in _OPENING):
                break
            if token in _CLOSING:
                closers.append(token)
            elif token in _OPENING:
                del closers[-_OPENING[token] :]
            elif "]" not in closers:
                yield token
