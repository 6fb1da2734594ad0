"""Reachability and strongly connected components, for any directed graph."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reversed_edges(edges: Mapping[_Node, set[_Node]]) -> dict[_Node, set[_Node]]:
    found: dict[_Node, set[_Node]] = {node: set() for node in edges}
    for node, targets in edges.items():
        for target in targets:
            found[target].add(node)
    return found


def closure(starts: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
    """These nodes, and all that can be reached from them."""
    found, fresh = set[_Node](), set(starts)
    while fresh:
        found |= fresh
        fresh = set[_Node]().union(*map(successors, fresh)) - found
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
