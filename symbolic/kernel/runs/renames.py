"""Renamed definitions and locals. Undoing a renaming changes no behaviour, and makes texts comparable."""

import re
from collections.abc import Mapping

from symbolic.asl import stdlib
from symbolic.asl.parser import Node, Token
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import KEYWORDS, TOKEN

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


def is_harmless(old: Spec, new: Spec, renames: Mapping[str, str]) -> bool:
    """Whether the renaming can be undone in the new revision without two names becoming one."""
    if not renames:
        return True
    fresh = words(new).isdisjoint(renames.values()) and words(old).isdisjoint(renames)
    labels = (old.labels.keys() | new.labels.keys()).intersection([*renames, *renames.values()])
    reserved = labels or any(map(is_built_in, [*renames, *renames.values()]))
    return fresh and not reserved and len({*renames.values()}) == len(renames)


def is_built_in(word: str) -> bool:
    return word in KEYWORDS or stdlib.defines(word) or re.fullmatch(r"item\d+", word) is not None


def words(spec: Spec) -> set[str]:
    return {word for each in spec.all_declarations() for word in each.words}


def renamed(spec: Spec, names: Mapping[str, str]) -> Spec:
    def rewritten(text: str) -> str:
        concerned = any(name in text for name in names)
        return TOKEN.sub(lambda token: names.get(token[0], token[0]), text) if concerned else text

    return (
        Spec.from_sources({file: rewritten(text) for file, text in spec.sources.items()}) if names else spec
    )
