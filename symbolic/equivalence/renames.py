"""Definitions and locals that were only given another name. Taking a renaming back changes no behaviour."""

import re
from collections.abc import Collection

from symbolic.asl import stdlib
from symbolic.asl.parser import Node, Token
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import KEYWORDS, TOKEN, significant

_DECLARING = (
    "typed",
    "stored",
    "parameter",
    "declare_statement",
    "default_statement",
    "for_statement",
    "catcher",
)


def anonymous(function: Node, spec: Spec) -> list[object]:
    """A function's tree with its locals numbered, but for any that is spelt like a global."""

    def declared(node: Node) -> list[str]:
        parts = [
            name
            for part in node.children
            if type(part) is Node and part.kind == "unpacked"
            for name in part.children
        ]
        return [p for p in (*node.children, *parts) if type(p) is Token and p.type == "NAME"]

    nodes = list(function.walk())
    declarations = [name for node in nodes if node.kind in _DECLARING for name in declared(node)]
    declarations = [
        name for name in declarations if name not in spec.declarations and name not in spec.labels
    ]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(declarations))}
    local = {*map(id, declarations), *(id(node.children[0]) for node in nodes if node.kind == "name")}
    return [
        [
            node.kind,
            *(... if type(p) is Node else numbers.get(p, p) if id(p) in local else p for p in node.children),
        ]
        for node in nodes
    ]


def renames(old: Spec, new: Spec) -> dict[str, str]:
    """From new names to old ones. A wrong guess is harmless: the two are then compared, and may differ.

    What nothing mentions is the spec's interface, so there a new name is a change.
    """
    removed, added = _only_in(old, new), _only_in(new, old)
    blank = {*removed, *added}
    waiting: dict[tuple[str, ...], list[str]] = {}
    for name in removed:
        waiting.setdefault(_text(old, name, blank), []).append(name)
    found = {name: alike.pop(0) for name in added if (alike := waiting.get(_text(new, name, blank)))}
    return found | _fields(old, new, found)


def _fields(old: Spec, new: Spec, known: dict[str, str]) -> dict[str, str]:
    """Those that stand in the same place of a type that is otherwise the same."""
    pairs: list[tuple[str, str]] = []
    for name, (type_, *others) in new.declarations.items():
        earlier = old.declarations.get(name, [type_])[0]
        if type_.kind == "type" and not others and not type_.labels and type_.text != earlier.text:
            ours, theirs = ([known.get(t, t) for t in significant(each.text)] for each in (type_, earlier))
            if len(ours) == len(theirs):
                pairs += ((a, b) for a, b in zip(ours, theirs, strict=True) if a != b)
    if not pairs:
        return {}
    words = _words(old), _words(new)
    taken = {*old.declarations, *new.declarations, *old.labels, *new.labels, *KEYWORDS}
    fresh, gone = words[1] - words[0] - taken, words[0] - words[1] - taken
    one_each = {b: a for a, b in pairs if a in fresh and b in gone and not any(map(_is_built_in, (a, b)))}
    return {a: b for b, a in one_each.items()}


def _is_built_in(word: str) -> bool:
    return stdlib.defines(word) or re.fullmatch(r"item\d+", word) is not None


def _words(spec: Spec) -> set[str]:
    return {word for found in spec.declarations.values() for each in found for word in each.words}


def _only_in(spec: Spec, other: Spec) -> list[str]:
    names = [name for name in spec.declarations if name not in other.declarations and not _is_built_in(name)]
    if not names:
        return []
    mentioned = {
        word for found in spec.declarations.values() for each in found for word in each.words - {each.name}
    }
    taken = _words(other)
    return [name for name in names if name in mentioned and name not in taken]


def _text(spec: Spec, name: str, blank: Collection[str]) -> tuple[str, ...]:
    tokens = (token for each in spec.declarations[name] for token in significant(each.text))
    return tuple("" if token in blank else token for token in tokens)


def renamed(spec: Spec, names: dict[str, str]) -> Spec:
    def rewritten(text: str) -> str:
        concerned = any(name in text for name in names)
        return TOKEN.sub(lambda token: names.get(token[0], token[0]), text) if concerned else text

    return (
        Spec.from_sources({file: rewritten(text) for file, text in spec.sources.items()}) if names else spec
    )
