"""What a declaration may do besides giving a value, read off its words. In doubt the answer is yes."""

from collections.abc import Iterable, Iterator

from symbolic.asl.graphs import closure
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import significant

PRINTING = ("print", "println")
_BEFORE_A_PLACE = {";", ",", "=>", "begin", "then", "else", "do", "repeat", "try", "getter", "setter"}
_OPENING, _CLOSING = {"(": 1, "{": 1, "[": 1, "[[": 2}, {")", "}", "]"}


def root_of(node: Node) -> tuple[Node, list[Node]]:
    """The variable or accessor that a place starts from, and the accesses in order."""
    accesses = []
    while node.kind in ("field", "fields", "element", "slice", "each_field"):
        accesses.append(node)
        node = node.children[0]
    return node, accesses[::-1]


def assigned(declaration: Declaration) -> Iterator[str]:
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


def accessed(spec: Spec, names: Iterable[str]) -> tuple[set[str], set[str]]:
    """The `var` globals that these declarations may read, and those that they may write."""
    reached = spec.reached(names)
    variables = {item.name for item in reached if item.kind == "var"}
    written: set[str] = set()
    for item in reached:
        if item.kind in ROUTINES and not variables.isdisjoint(item.words):
            written.update(assigned(item))
    return variables, written & variables


def mentions(spec: Spec, name: str, keywords: Iterable[str]) -> bool:
    """Whether a declaration, or one that it reaches, has one of the keywords."""
    return any(not item.words.isdisjoint(keywords) for item in spec.reached([name]))


def writes(spec: Spec, name: str) -> bool:
    return bool(accessed(spec, [name])[1])


def races(spec: Spec) -> Iterator[tuple[Declaration, Declaration]]:
    """Pairs of globals whose initialisers may run in either order, though the order matters.

    It matters if the first writes what the second uses, or if both print.
    """
    initialised = [item for item in spec.all_declarations() if item.has_initialiser]
    printing = {item for item in initialised if mentions(spec, item.name, PRINTING)}
    for first in (item for item in initialised if item in printing or writes(spec, item.name)):
        before, written = _needed(spec, first), accessed(spec, [first.name])[1]
        for second in (item for item in initialised if item not in before):
            meet = {first, second} <= printing or not written.isdisjoint(spec.reachable([second.name]))
            if meet and first not in _needed(spec, second):
                yield first, second


def _needed(spec: Spec, start: Declaration) -> set[Declaration]:
    """This global, and every declaration that is certainly initialised before it."""
    from symbolic.asl.checking.checker import Checker  # Few specs have an initialiser with an effect.

    checker = Checker(spec, lenient=True)
    return closure([start], lambda user: (each for each, _ in checker.references(user)))


def dependency_order(spec: Spec) -> list[Declaration]:
    """The declarations, each after all that it mentions.

    ASL may initialise globals in any such order. This one is ASLRef's: it starts from the last declaration,
    and visits the functions that one mentions before its other names, each sorted by name.
    """
    order: list[Declaration] = []
    seen: set[tuple[bool, str]] = set()

    def visit(is_routine: bool, name: str) -> None:
        if (is_routine, name) in seen:
            return
        seen.add((is_routine, name))
        own = [item for item in spec.declarations[name] if (item.kind in ROUTINES) == is_routine]
        words = {word for item in own for word in item.words}
        words |= {spec.labels[word].name for word in words if word in spec.labels}
        mentioned = sorted(word for word in words if word in spec.declarations and word != name)
        for routines in (True, False):
            for word in mentioned:
                visit(routines, word)
        if not is_routine and any(item.text.count(name) > 1 for item in own):
            visit(True, name)  # A global may be initialised by a function of its own name.
        order.extend(own)

    for file in reversed(spec.sources):
        for item in reversed(spec.declared_in(file)):
            visit(item.kind in ROUTINES, item.name)
    return order
