"""Whether a spec treats all tile numbers alike, so that a proof for tiles 0, 1, 2 and 3 holds for any.

It does if the code that an op reaches only ever passes a tile number on, compares it for equality with
another, or indexes a per-tile array with it, and if nothing else indexes such an array. Renumbering the
tiles in a state and in the operands then renumbers the whole run and changes nothing else. This is the
scalarset rule of Ip and Dill. Any other use is reported, whether or not it matters.
"""

import operator
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, product
from typing import NamedTuple

from concrete.pto import profile
from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.parser import Node
from symbolic.effort import MOST_NUMBERINGS
from symbolic.running.run import Site

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class SingledOut(NamedTuple):
    """A place that may treat some tiles differently from others."""

    site: Site
    suspects: tuple[int, ...]  # the constants near it, the nearest first


def singled_out(executor: Executor, entries: Iterable[tuple[str, int, Collection[int]]]) -> list[SingledOut]:
    """Each entry is a function, its number of arguments, and the positions of those that are tile numbers."""
    flow = _Flow(executor)
    for name, count, positions in entries:
        flow.call(name, count, frozenset(positions))
    uses = [use for array, use in flow.other_uses if array in flow.per_tile]
    return list(dict.fromkeys(flow.report(*use) for use in (*flow.misuses, *uses)))


def numberings(places: Sequence[SingledOut], operands: int, tiles: int) -> list[tuple[int, ...]]:
    """Other tiles for the operands, among which a difference is likely to show. The likeliest come first."""
    if not places:
        return []
    usual = tuple(range(operands))
    suspects = [n for n in dict.fromkeys(n for place in places for n in place.suspects) if 0 <= n < tiles]

    def one_moved(numbers: Iterable[int]) -> Iterator[tuple[int, ...]]:
        for number, moved in product(numbers, usual):
            yield tuple(number if n == moved else moved if n == number else n for n in usual)

    last = tuple(range(tiles - operands, tiles))
    candidates = chain(
        [last[::-1]],
        one_moved(suspects[:2]),
        [last, usual[::-1]],
        product(*([*suspects[:2], n] for n in usual)),
        one_moved(n + step for n in suspects for step in (0, 1, -1) if 0 <= n + step < tiles),
    )
    fresh = (each for each in dict.fromkeys(candidates) if each != usual and len(set(each)) == operands)
    return list(islice(fresh, MOST_NUMBERINGS))


class _Use(NamedTuple):
    function: Declaration
    statement: Node
    node: Node


def _name(node: Node) -> str | None:
    return str(node.children[0]) if node.kind == "name" else None


class _Flow:
    """Follows tile numbers from call to call. `numbers` is always the set of names in scope that hold one."""

    def __init__(self, executor: Executor) -> None:
        self._executor, self._spec = executor, executor.spec
        self._tiles = getattr(executor.global_type(profile.TILES), "length", 0)
        self._seen: set[tuple[str, int, frozenset[int]]] = set()
        self.per_tile = {profile.TILES}
        self.misuses: list[_Use] = []
        self.other_uses: list[tuple[str, _Use]] = []  # of a global, with no tile number as its index

    def call(self, name: str, count: int, positions: frozenset[int]) -> bool:
        """Follow a call into every overload that it may mean. False if they do not take any tile number."""
        overloads = [
            (each, arguments)
            for each in self._spec.declarations.get(name, ())
            if each.kind in ROUTINES
            for arguments in each.header.nodes()
            if arguments.kind == "arguments" and len(arguments.children) == count
        ]
        is_new = (name, count, positions) not in self._seen
        self._seen.add((name, count, positions))
        for function, arguments in overloads if is_new else ():
            typed = [arguments.children[n] for n in positions]
            self.misuses += [_Use(function, t, t) for t in typed if not self._holds_any(t.children[1])]
            for body in function.tree.nodes()[1:]:
                self._walk(_Use(function, body, body), {str(each.children[0]) for each in typed})
        return bool(overloads) or not positions

    def _walk(self, use: _Use, numbers: set[str]) -> None:
        node, parts = use.node, use.node.children
        if node.kind.endswith("_statement"):
            use = use._replace(statement=node)
        rest = node.nodes()
        if node.kind == "block":
            numbers = set(numbers)
        elif self._is_number(node, numbers):
            self.misuses.append(use)
            return
        elif (name := _name(node)) in self._spec.declarations:
            self.other_uses.append((str(name), use))
        elif node.kind == "element" and self._is_number(parts[1], numbers) and self._is_per_tile(parts[0]):
            self.per_tile.add(str(_name(parts[0])))
            rest = self._conditions(parts[1])
        elif node.kind == "binary" and parts[1:-1] in (["=="], ["!="]):
            if all(self._is_number(side, numbers) for side in rest):
                rest = [each for side in rest for each in self._conditions(side)]
        elif node.kind == "call":
            rest = [*filter(None, [parts[1]]), *self._pass_on(use, numbers)]
        elif node.kind == "declare_statement" and parts[0] == "let" and type(parts[1]) is not Node:
            if self._is_number(parts[3], numbers) and (parts[2] is None or self._holds_any(parts[2])):
                numbers.add(str(parts[1]))
                rest = self._conditions(parts[3])
        elif node.kind == "for_statement" and self._sums_over_tiles(node):
            numbers = {*numbers, str(parts[0])}
        for child in rest:
            self._walk(use._replace(node=child), numbers)

    def _pass_on(self, use: _Use, numbers: set[str]) -> list[Node]:
        """Follows a call, and gives the parts of its arguments that are still to be walked."""
        name, _, given = use.node.children
        arguments = given.nodes() if given else []
        positions = frozenset(n for n, each in enumerate(arguments) if self._is_number(each, numbers))
        if not self.call(str(name), len(arguments), positions):
            return arguments
        return [
            left
            for n, each in enumerate(arguments)
            for left in (self._conditions(each) if n in positions else [each])
        ]

    def _is_number(self, node: Node, numbers: Collection[str]) -> bool:
        if node.kind == "conditional":
            return all(self._is_number(arm, numbers) for arm in node.children[1:])
        if node.kind == "conversion":
            return self._is_number(node.children[0], numbers) and self._holds_any(node.children[-1])
        return _name(node) in numbers

    def _conditions(self, number: Node) -> list[Node]:
        """The expressions that choose which tile number this one is."""
        if number.kind == "conditional":
            return [number.children[0], *(c for arm in number.children[1:] for c in self._conditions(arm))]
        return self._conditions(number.children[0]) if number.kind == "conversion" else []

    def _is_per_tile(self, node: Node) -> bool:
        name = _name(node)
        if not name or not any(each.kind == "var" for each in self._spec.declarations.get(name, ())):
            return False
        of = self._executor.global_type(name)
        return isinstance(of, types.ArrayOf) and of.length == self._tiles

    def _holds_any(self, annotation: Node) -> bool:
        """Whether a type admits every tile number."""
        if annotation.kind == "named_type":
            of = self._executor.named_type(str(annotation.children[0]))
            return isinstance(of, types.Integer) and types.within(types.Integer(((0, self._tiles - 1),)), of)
        if annotation.kind not in ("integer_type", "constraints"):
            return False
        ranges = [each.nodes() for each in annotation.walk() if each.kind == "constraint"]
        return not ranges or any(self._spans_tiles(each[0], each[-1]) for each in ranges)

    def _spans_tiles(self, first: Node, last: Node) -> bool:
        return (self._constant(first), self._constant(last)) == (0, self._tiles - 1)

    def _sums_over_tiles(self, loop: Node) -> bool:
        """Whether a loop only adds up something about every tile, so that their order cannot matter."""
        index, first, direction, last, limit, body = loop.children
        inside = list(body.walk())
        indexed = ([_name(part) for part in each.children] for each in inside if each.kind == "element")
        if (
            [profile.TILES, index] not in indexed
            or limit
            or direction != "to"
            or not self._spans_tiles(first, last)
        ):
            return False
        called = [str(each.children[0]) for each in inside if each.kind == "call"]
        names = [_name(each) for each in inside]

        def adds_up(statement: Node) -> bool:
            if statement.kind != "assign_statement":
                return statement.kind in ("if_statement", "declare_statement")
            target, value = statement.children
            total = _name(target)
            adds = value.kind == "binary" and (_name(value.children[0]), value.children[1]) == (total, "+")
            return adds and bool(total) and total not in self._spec.declarations and names.count(total) == 2

        statements = (each for each in inside if each.kind.endswith("_statement"))
        return all(map(adds_up, statements)) and not self._executor.effects(called)[1]

    def _constant(self, node: Node) -> int | None:
        """The value of a literal, a named constant, or plain arithmetic on those."""
        if node.kind == "literal":
            text = str(node.children[0]).replace("_", "").replace(" ", "")
            if text[0] == "'":
                return int(text.strip("'") or "0", 2)
            return int(text, 16) if text.startswith("0x") else int(text) if text.isdigit() else None
        if name := _name(node):
            kinds = {each.kind for each in self._spec.declarations.get(name, ())}
            value = self._executor.initial(name) if kinds & {"constant", "config", "let"} else None
            return value if type(value) is int else None
        if node.kind == "binary" and len(node.children) == 3 and node.children[1] in _ARITHMETIC:
            left, right = map(self._constant, node.nodes())
            return None if left is None or right is None else _ARITHMETIC[node.children[1]](left, right)
        return None

    def report(self, function: Declaration, statement: Node, node: Node) -> SingledOut:
        near = sorted(statement.walk(), key=lambda each: abs(each.line - node.line))
        constants = (self._constant(each) for each in (*near, *function.tree.walk()))
        suspects = dict.fromkeys(each for each in constants if each is not None)
        # The usual numbering has tried the lowest numbers already.
        ranked = sorted(suspects, key=lambda number: not 1 < number < self._tiles)
        return SingledOut(Site(function.name, function.file, node.line), tuple(ranked))
