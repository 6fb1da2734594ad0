"""Which descriptors a function may store in the tile array, and which fault codes it may raise.

This is an abstract interpreter whose terms know only equality. A label or a number is a constant, any other
operation is an uninterpreted function, tile contents are not followed, and what a loop changes is havocked.
So it covers every real run, and costs little more than reading the text.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count
from typing import Any, NamedTuple, Protocol

from concrete.pto import profile
from symbolic.asl import stdlib
from symbolic.asl.effects import root_of
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.effort import MOST_ALTERNATIVES
from symbolic.running.run import Site
from symbolic.terms import ops
from symbolic.terms.dag import INT, Bool, Int, variable

HOME = "its number"  # beside the fields of a tile that was read from the array
Fields = Mapping[str, Int]
_Arm = tuple[Callable[[], Bool], Callable[[], Any]]


@dataclass(frozen=True, eq=False)
class AbstractTile:
    """A tile's descriptor `now`, and that of the tile in the array that it was copied from, if any."""

    now: Fields
    was: Fields | None = None


class Store(NamedTuple):
    site: Site
    path: Bool
    number: Int
    tile: AbstractTile
    replaced: AbstractTile | None = None


class Allocation(NamedTuple):
    site: Site
    path: Bool
    allocator: Declaration
    arguments: Mapping[str, Any]


class Trap(NamedTuple):
    """An assignment to the fault code."""

    path: Bool
    code: Int


class SpecFacts(Protocol):
    """What a run needs to know of the spec. A call that it does not enter must keep every tile valid."""

    spec: Spec
    fields: Sequence[str]
    allocators: Collection[Declaration]

    def enters(self, function: Declaration, closely: bool) -> bool: ...

    def stores(self, function: str) -> bool: ...

    def is_open(self, function: str) -> bool:
        """Whether what it stores depends on its caller."""

    def passes_on(self, function: Declaration) -> int | None:
        """Which argument's descriptor its result has, if it stores nothing and is known to have one's."""

    def blank(self, type_name: str) -> Mapping[str, Hashable] | None:
        """The base value's descriptor, if this is the type of a tile."""


class Constants(dict[Hashable, int]):
    """A number for each label and each integer. Booleans are 0 and 1."""

    def of(self, value: Hashable) -> int:
        return int(value) if type(value) is bool else self.setdefault(value, len(self) + 2)


equal: Callable[[Int, Int], Bool] = lru_cache(1 << 14)(ops.eq)  # every run numbers its unknowns alike


def truth(value: Int) -> Bool:
    return equal(value, 1)


def _nodes(parts: Iterable[Any]) -> list[Node]:
    return [each for each in parts if type(each) is Node]


def _part(node: Node, kind: str) -> list[Any]:
    return next((each.children for each in _nodes(node.children) if each.kind == kind), [])


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, AbstractTile) and isinstance(b, AbstractTile):
        return _same(a.now, b.now) and _same(a.was, b.was)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[name], b[name]) for name in a)
    return a is b or (type(a) is type(b) is int and a == b)


@dataclass
class _Frame:
    function: Declaration
    depth: int
    returns: list[tuple[Bool, dict[str, Any], Any]] = field(default_factory=list)


class Stores:
    """One abstract run of a function on any arguments.

    `changing` has the globals that it may write. With None the run is quick and coarse: each read of a global
    may give any value.
    """

    def __init__(
        self, plan: SpecFacts, constants: Constants, function: Declaration, changing: Collection[str] | None
    ) -> None:
        self._plan, self._constant, self._changing = plan, constants.of, changing
        self.found: list[Store | Allocation] = []
        self.traps: list[Trap] = []
        self.entered: set[Declaration] = set()
        self.called: set[Declaration] = set()
        self._known: dict[Hashable, Int] = {}
        self._numbers, self._frames = count(), list[_Frame]()
        self._outer: list[Bool] = []
        self._path: Bool = True
        self._pending: Store | None = None  # consecutive stores to one tile count as one
        self._names: dict[str, Any] = {profile.TILES: self._any()}  # the locals, and a version of the array
        self._closely = changing is not None
        typed = (each.children[1].children[0] for each in _part(function.header, "arguments"))
        self.arguments = [self._tile(self._any()) if plan.blank(str(of)) else self._any() for of in typed]
        self.result = self._enter(function, self.arguments, None)
        if function.kind == "accessor":
            self._path = True
            self._enter(function, self.arguments, self._any())

    @property
    def passed_on(self) -> int | None:
        found = (
            n
            for n, each in enumerate(self.arguments)
            if isinstance(each, AbstractTile) and _same(each, self.result)
        )
        return next(found, None)

    # Values.

    def _any(self) -> Int:
        return variable(f"value {next(self._numbers)}", INT, 0, 1 << 20)

    def _function_of(self, *key: Any) -> Int:
        if any(isinstance(each, AbstractTile | tuple) for each in key):
            return self._any()
        if key not in self._known:
            self._known[key] = self._any()
        return self._known[key]

    def _tile(self, value: Any) -> AbstractTile:
        if isinstance(value, AbstractTile):
            return value
        return AbstractTile({name: self._function_of("field", value, name) for name in self._plan.fields})

    def _scalar(self, value: Any) -> Int:
        return self._any() if value is None or isinstance(value, AbstractTile | tuple) else value

    def _merged(self, condition: Bool, a: Any, b: Any) -> Any:
        if _same(a, b):
            return a
        if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
            return tuple(map(partial(self._merged, condition), a, b))
        if isinstance(a, AbstractTile) or isinstance(b, AbstractTile):
            a, b = self._tile(a), self._tile(b)
            was = a.was and b.was and self._merged(condition, a.was, b.was)
            return AbstractTile(self._merged(condition, a.now, b.now), was)
        if isinstance(a, dict):
            return {name: self._merged(condition, a[name], b[name]) for name in a if name in b}
        return ops.ite(condition, self._scalar(a), self._scalar(b))

    # The tile array.

    def _read(self, number: Int) -> AbstractTile:
        if self._pending and _same(self._pending.number, number):
            return self._pending.tile
        self._settle()
        fields = self._tile(self._function_of("tile", self._names[profile.TILES], number)).now
        return AbstractTile(fields, {**fields, HOME: number})

    def _settle(self) -> None:
        """Records the pending store, unless it changed nothing."""
        store, self._pending = self._pending, None
        if store and not _same(store.tile, replaced := self._read(store.number)):
            self.found.append(store._replace(replaced=replaced))
            self._names[profile.TILES] = self._any()

    def _site(self, node: Node) -> Site:
        function = self._frames[-1].function
        return Site(function.name, function.file, node.line)

    # Control.

    def _join(self, ends: Sequence[tuple[Bool, dict[str, Any], Any]]) -> Any:
        """Merges the paths, locals and values of some arms, whose paths must exclude each other."""
        value, live = None, [each for each in ends if each[0] is not False]
        for n, (path, names, result) in enumerate(reversed(live)):
            self._names = self._merged(path, names, self._names) if n else names
            value = self._merged(path, result, value) if n else result
        self._path = ops.or_(*(each[0] for each in live))
        return value

    def _first_of(self, arms: Iterable[_Arm], otherwise: Callable[[], Any] = lambda: None) -> Any:
        """Runs the first arm whose test holds, as an `if` does."""
        self._settle()
        ends, whole = [], True
        with self._within():
            for test, arm in (*arms, (lambda: True, otherwise)):
                rest, condition = self._path, test()
                self._settle()
                path, names = self._path, dict(self._names)
                self._path = start = ops.and_(path, condition)
                if start is not False:
                    value = arm()
                    self._settle()
                    ends.append((self._path, self._names, value))
                whole = whole and path is rest and self._path is start
                self._path, self._names = ops.and_(path, ops.not_(condition)), names
            value = self._join(ends)
            self._path = whole or self._path
        return value

    def _any_of(self, arms: Sequence[Callable[[], Any]]) -> Any:
        """Runs any one of the arms."""
        if len(arms) == 1:
            return arms[0]()
        first, second = (partial(self._any_of, half) for half in (arms[::2], arms[1::2]))
        return self._first_of([(self._perhaps, first)], second)

    @contextmanager
    def _within(self) -> Iterator[None]:
        """Sets the path so far aside, which keeps the terms of the block small."""
        self._outer.append(self._path)
        self._path = self._path is not False
        yield
        self._path = ops.and_(self._outer.pop(), self._path)

    def _since(self, depth: int = 0) -> Bool:
        return ops.and_(*self._outer[depth:], self._path)

    def _perhaps(self) -> Bool:
        return truth(self._any())

    def _loop(self, parts: Sequence[Node]) -> None:
        self._settle()
        path, names, inside = self._path, self._names, self._perhaps()
        returns, unknown = self._frames[-1].returns, set[str]()
        # The tests in a loop are followed closely only if the loop stores a tile.
        calls = (str(node.children[0]) for part in parts for node in part.walk() if node.kind == "call")
        closely, self._closely = self._closely, self._closely and any(map(self._plan.stores, calls))
        marks = len(self.found), len(returns), len(self.traps)
        while True:
            self._path, self._names = ops.and_(path, inside), dict(names)
            for part in parts:
                self._value(part)
            changed = [n for n in names if n not in unknown and not _same(names[n], self._names.get(n))]
            if not changed:
                break
            unknown.update(changed)
            names = names | {name: self._any() for name in changed}
            del self.found[marks[0] :], returns[marks[1] :], self.traps[marks[2] :]
        self._path, self._names = ops.and_(path, ops.not_(inside)), names
        self._closely = closely

    def _enter(self, function: Declaration, arguments: Sequence[Any], stored: Any) -> Any:
        self._settle()
        if any(each.function is function for each in self._frames):  # a recursive call may do anything
            self.found.append(Store(self._site(function.header), self._since(), 0, self._tile(self._any())))
            self.traps.append(Trap(self._since(), self._any()))
            return self._any()
        self.entered.add(function)
        header, outer, body = function.header, self._names, function.tree.children[1]
        self._names = {str(each.children[0]): self._any() for each in _part(header, "parameters")}
        self._names |= self._named(function, arguments) | {profile.TILES: outer[profile.TILES]}
        if function.kind == "accessor":
            [body] = _nodes(_part(function.tree, "getter" if stored is None else "setter"))
            self._names[str(_part(header, "stored")[-2])] = stored
        with self._within():
            self._frames.append(_Frame(function, len(self._outer)))
            self._value(body)
            self._leave(None)
            value = self._join(self._frames.pop().returns)
        self._names = outer | {profile.TILES: self._names[profile.TILES]}
        return value

    @staticmethod
    def _named(function: Declaration, arguments: Sequence[Any]) -> dict[str, Any]:
        formals = _part(function.header, "arguments")
        return {str(each.children[0]): value for each, value in zip(formals, arguments, strict=True)}

    def _leave(self, value: Any) -> None:
        self._settle()
        frame = self._frames[-1]
        frame.returns.append((self._since(frame.depth), {profile.TILES: self._names[profile.TILES]}, value))
        self._path = False

    def _call(self, node: Node, arguments: Sequence[Any], stored: Any = None) -> Any:
        name, plan = str(node.children[0]), self._plan
        declared = (each for each in plan.spec.declarations.get(name, ()) if each.kind in ROUTINES)
        overloads = [each for each in declared if len(_part(each.header, "arguments")) == len(arguments)]
        if not overloads:
            widths = self._value(node.children[1]) if node.children[1] else None
            return self._function_of(name, widths, *arguments) if stdlib.defines(name) else self._any()

        def run(function: Declaration) -> Any:
            self.called.add(function)
            result = None
            if function in plan.allocators:
                named = self._named(function, arguments)
                self.found.append(Allocation(self._site(node), self._since(), function, named))
            elif (place := plan.passes_on(function)) is not None:
                result = arguments[place]
            elif plan.enters(function, self._closely):
                return self._enter(function, arguments, stored)
            reached = plan.spec.reached([name]) if self._pending else []
            if any(each.name == profile.TILES or "throw" in each.words for each in reached):
                self._settle()
            if plan.stores(name):
                self._names[profile.TILES] = self._any()
            return self._any() if result is None else result

        runs: list[Callable[[], Any]] = [partial(run, each) for each in overloads]
        return self._any_of(runs + [self._any] * stdlib.defines(name))

    def _arguments(self, call: Node) -> list[Any]:
        return [self._value(each) for each in _nodes(call.children[2].children if call.children[2] else ())]

    # Assignments.

    def _assign(self, target: Node, value: Any) -> None:
        if target.kind == "tuple":
            for each, item in zip(target.children, self._items(value, len(target.children)), strict=True):
                self._assign(each, item)
            return
        root, accesses = root_of(target)
        given = self._arguments(root) if root.kind == "call" else []
        indices = [[self._value(each) for each in _nodes(access.children[1:])] for access in accesses]
        name = str(root.children[0])
        if root.kind == "call":
            new = self._updated(self._call(root, given), accesses, value) if accesses else value
            self._call(root, given, new)
        elif name == profile.TILES:
            number = self._scalar(indices[0][0] if accesses else None)
            new = self._updated(self._read(number), accesses[1:], value if accesses else self._any())
            self._pending = Store(self._site(target), self._since(), number, self._tile(new))
        elif name == profile.LAST_FAULT:
            self.traps.append(Trap(self._since(), self._scalar(value)))
        elif name in self._names:
            self._names[name] = self._updated(self._names[name], accesses, value)

    def _updated(self, old: Any, accesses: Sequence[Node], value: Any) -> Any:
        if not accesses:
            return value
        if accesses[0].kind != "field" or not isinstance(old, AbstractTile):
            return self._any()
        if (name := str(accesses[0].children[1])) not in old.now:
            return old
        return AbstractTile({**old.now, name: self._any() if accesses[1:] else self._scalar(value)}, old.was)

    def _items(self, value: Any, length: int) -> Sequence[Any]:
        return (
            value
            if isinstance(value, tuple) and len(value) == length
            else [*map(self._scalar, [None] * length)]
        )

    def _declare(self, names: Any, value: Any) -> None:
        if type(names) is Node:
            self._names |= zip(map(str, names.children), self._items(value, len(names.children)), strict=True)
        else:
            self._names[str(names)] = value

    # Statements and expressions.

    def _later(self, node: Node | None) -> Callable[[], Any]:
        return partial(self._value, node)

    def _test(self, node: Node) -> Bool:
        return truth(self._scalar(self._value(node)))

    def _matches(self, subject: Any, patterns: Node, where: Node | None = None) -> Bool:
        listed = patterns.children if patterns.kind == "patterns" else []
        if listed and all(each.kind == "equal_to" and each.children[0].kind == "name" for each in listed):
            values = (self._scalar(self._value(each.children[0])) for each in listed)
            matches = ops.or_(*(equal(self._scalar(subject), each) for each in values))
        else:
            matches = truth(self._function_of("in", subject, self._value(patterns)))
        if not where:
            return matches
        return truth(
            self._scalar(self._first_of([(lambda: matches, partial(self._value, where))], lambda: 0))
        )

    def _value(self, node: Node | None) -> Any:
        """The value of an expression. A statement is run, and gives None."""
        if node is None or self._path is False:
            return None
        parts, later = node.children, self._later
        match node.kind:
            case "block":
                for statement in parts:
                    self._value(statement)
                self._settle()
            case "if_statement":
                arms = [each.children for each in _nodes(parts) if each.kind == "arm"]
                tests = [(partial(self._test, test), later(block)) for test, block in arms]
                self._first_of(tests, later(parts[-1]))
            case "case_statement":
                subject, alternatives = self._value(parts[1]), [each.children for each in parts[2:-1]]
                otherwise = later(parts[-1]) if parts[-1] else partial(self._join, [])
                if len(alternatives) > MOST_ALTERNATIVES and not any(each[1] for each in alternatives):
                    self._any_of([*(partial(self._alternative, each[2]) for each in alternatives), otherwise])
                else:
                    tests = [(partial(self._matches, subject, *a[:2]), later(a[2])) for a in alternatives]
                    self._first_of(tests, otherwise)
            case "for_statement":
                for bound in _nodes(parts[:-1]):
                    self._value(bound)
                self._declare(parts[0], self._any())
                self._loop(parts[-1:])
            case "while_statement" | "repeat_statement":
                self._loop(_nodes(parts))
            case "try_statement":
                body, *catchers = _nodes(parts)
                self._any_of([*(partial(self._caught, each) for each in catchers), later(body)])
            case "return_statement":
                self._leave(self._value(parts[1]))
            case "assert_statement":
                holds = self._test(parts[1])
                self._path = ops.and_(self._path, holds)
            case "unreachable_statement" | "throw_statement":
                self._value(parts[-1] if parts[1:] else None)
                self._settle()
                self._path = False
            case "declare_statement":
                self._declare(parts[1], self._value(parts[3]))
            case "default_statement":
                blank = parts[-1].kind == "named_type" and self._plan.blank(str(parts[-1].children[0]))
                for names in parts[1:-1]:
                    tile = blank and AbstractTile(
                        {name: self._constant(each) for name, each in blank.items()}
                    )
                    self._declare(names, tile or self._any())
            case "assign_statement":
                value = self._value(parts[1])
                value = self._any() if value is None else value
                if parts[0].kind != "discard":
                    self._assign(parts[0], value)
            case _:
                return self._expression(node)
        return None

    def _alternative(self, block: Node) -> None:
        """Runs one arm of a very long `case`, closely only if it calls an open function."""
        calls = (str(each.children[0]) for each in block.walk() if each.kind == "call")
        closely, self._closely = self._closely, self._closely and any(map(self._plan.is_open, calls))
        self._value(block)
        self._closely = closely

    def _caught(self, catcher: Node) -> None:
        self._names = {name: self._any() for name in self._names}
        if catcher.kind == "catcher" and catcher.children[0]:
            self._declare(catcher.children[0], self._any())
        self._value(catcher.children[-1] if catcher.kind == "catcher" else catcher)

    def _expression(self, node: Node) -> Any:
        parts, later = node.children, self._later
        match node.kind:
            case "name":
                return self._name(str(parts[0]))
            case "literal" if parts[0] in ("TRUE", "FALSE"):
                return int(parts[0] == "TRUE")
            case "literal" if parts[0].isdigit() and len(parts[0]) < 20:
                return self._constant(int(parts[0]))
            case "arbitrary":
                return self._any()
            case "parenthesised" | "conversion":
                return self._value(parts[0])
            case "tuple":
                return tuple(map(self._value, parts))
            case "call":
                return self._call(node, self._arguments(node))
            case "conditional":
                return self._first_of([(partial(self._test, parts[0]), later(parts[1]))], later(parts[2]))
            case "membership":
                return ops.ite(self._matches(self._value(parts[0]), parts[1]), 1, 0)
            case "unary" if parts[0] == "!":
                return ops.ite(self._test(parts[1]), 0, 1)
            case "binary" if parts[1] in ("&&", "||", "==>"):  # the first operand to decide it ends it

                def decides(operand: Node) -> Bool:
                    return ops.eq(self._test(operand), parts[1] == "||")

                arms = [(partial(decides, each), lambda: int(parts[1] != "&&")) for each in parts[:-1:2]]
                return self._first_of(arms, later(parts[-1]))
            case "binary" if parts[1] in ("==", "!="):
                alike = equal(*(self._scalar(self._value(each)) for each in parts[::2]))
                return ops.ite(ops.eq(alike, parts[1] == "=="), 1, 0)
            case "element" if parts[0].kind == "name" and parts[0].children[0] == profile.TILES:
                return self._read(self._scalar(self._value(parts[1])))
            case "field":
                record, name = self._value(parts[0]), str(parts[1])
                if isinstance(record, AbstractTile) and name in record.now:
                    return record.now[name]
                return self._function_of("field", record, name)
            case "record":
                members = {str(each.children[0]): self._value(each.children[1]) for each in _nodes(parts)}
                if not self._plan.blank(str(parts[0])):
                    return self._any()
                return AbstractTile({name: self._scalar(members.get(name)) for name in self._plan.fields})
        return self._function_of(node.kind, *(self._value(p) if type(p) is Node else p for p in parts))

    def _name(self, name: str) -> Any:
        if name == profile.TILES:
            self._settle()
            return self._any()
        if name in self._names:
            return self._names[name]
        if name in self._plan.spec.labels:
            return self._constant(name)
        return self._any() if self._changing is None or name in self._changing else self._function_of(name)
