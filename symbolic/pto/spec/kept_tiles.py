"""The step of the induction behind "operands are tiles as the allocators build them".

Every function that stores in the tile array must leave a descriptor that some allocator builds, or release
the tile. A function that may not, such as a helper that stores the tile it is given, is *open*: it is judged
again inside each of its callers. One that is still open when no caller is left is a *stray*, and becomes a
bound of every proof on tiles.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple, Protocol

from concrete.pto import profile
from concrete.pto.vocabulary import Layout
from symbolic.asl import types
from symbolic.asl.effects import accessed, assigned, root_of
from symbolic.asl.index import ROUTINES, STORAGE, Declaration
from symbolic.asl.operation import header
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import free
from symbolic.effort import MOST_CALLERS, MOST_ENTERED_TEXT
from symbolic.pto.interface import AT_REST, CONTENTS, Record
from symbolic.pto.model.shapes import CUBE_LAYOUTS
from symbolic.pto.spec.intrinsics.base import BoundSpec
from symbolic.pto.spec.operations import FILE, Operations
from symbolic.pto.spec.records import Area
from symbolic.pto.spec.revisions import without
from symbolic.pto.spec.tile_stores import HOME, Allocation, Constants, Fields, Store, Stores, equal, truth
from symbolic.running.choices import Choices
from symbolic.running.loop_rules import assuming
from symbolic.running.run import Run, Site
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops, values
from symbolic.terms.dag import Bool, Substitution, Term, Value

_ONLY_BUILT = "only tiles that the known allocators build"
_CUBES = [profile.LAYOUT_ + Layout(each).name for each in CUBE_LAYOUTS]


class Kept(NamedTuple):
    bounds: list[str]
    released: list[str]
    """The fields in which an unallocated tile may differ from one after the reset."""
    doubted: list[str]
    """The functions that may leave a tile which no allocator builds, from the store up to the strays."""
    careless: list[str]
    """The functions that set a tile's summaries or its flags without going over its elements."""


class _Judged(NamedTuple):
    doubt: Site | None  # the first store that may break the assumption
    released: set[str]
    entered: set[str]  # functions, by their text
    called: set[str]


_JUDGED: dict[Hashable, _Judged] = {}


class Allocators(BoundSpec, Protocol):
    """What a binding knows of a spec's tiles and of how they are built."""

    @property
    def any_tile(self) -> Callable[[str], Value]: ...

    @property
    def given_fields(self) -> Callable[[str], list[str]]: ...

    @property
    def tile_type(self) -> types.RecordOf: ...

    @property
    def families(self) -> list[str]: ...

    @property
    def always_given(self) -> list[str]: ...

    @property
    def settings(self) -> set[str]: ...

    def general_allocator(self, family: str) -> str | None: ...

    def any_start(self, ambient: Record) -> Value: ...


class InductionStep:
    def __init__(self, binding: Allocators, spec: Spec) -> None:
        # Generated code calls a tile op's handler, behind its guard, whoever else does.
        sources = (each.source for [each, *_] in Operations(spec).callable.values() if each.area is Area.TILE)
        self.spec, self._binding = spec.with_source(FILE, "".join(sources)), binding
        self._executor, self._constants = binding.executor, Constants()
        self._types = binding.tile_type.fields
        self.fields: Sequence[str] = [name for name in self._types if name not in CONTENTS]
        self._families = {
            function: family
            for family in binding.families
            for name in filter(None, (profile.ALLOCATOR_OF[family], binding.general_allocator(family)))
            for function in [max(self._routines([name]), key=lambda each: len(header(each).arguments))]
        }
        self.allocators: Collection[Declaration] = self._families.keys()
        self._writers = [each for each in self._assigning(profile.TILES) if each not in self.allocators]
        self._open: dict[Declaration, Site] = {}  # those that keep the assumption only for some arguments
        self._passed: dict[Declaration, int | None] = {}
        self._released: set[str] = set()
        # The answer is part of the key of a cached verdict, so it must not depend on the user's choice of
        # solver.
        self._solver = Solver(("z3",))
        self.stores, self.blank, self._forbidden = (
            cache(self._stores),
            cache(self._blank),
            cache(self._changes),
        )

    def kept(self) -> Kept:
        strays = list(self._strays())
        first = {self._open[each]: each for each in reversed(strays)}  # for each store, the nearest to it
        bounds = [
            f"{_ONLY_BUILT}: {each.name} may leave others ({each.file}:{each.line})"
            for each in first.values()
        ]
        bounds += [*self._left_by_the_reset(), *self._changed_settings()]
        return Kept(bounds, sorted(self._released), sorted({each.name for each in strays}), self._careless())

    # The methods of `tile_stores.SpecFacts`.

    def enters(self, function: Declaration, closely: bool) -> bool:
        if function in self._open:
            return True
        result = function.header.children[-2] or function.header.children[-3]
        named = [each.children[0] for each in result.walk() if each.kind == "named_type"] if result else []
        if any(self.blank(str(name)) for name in named):
            return True
        labelled = (self.spec.declarations.get(str(name), ()) for name in named)
        decides = header(function).result == "boolean" or any(d.labels for each in labelled for d in each)
        plain = "recurselimit" not in function.words and len(function.text) <= MOST_ENTERED_TEXT
        return closely and decides and plain and not self.stores(function.name)

    def passes_on(self, function: Declaration) -> int | None:
        if function not in self._passed:
            self._passed[function] = None  # in case it calls itself
            if self.blank(header(function).result or "") and not self.stores(function.name):
                self._passed[function] = Stores(self, self._constants, function, None).passed_on
        return self._passed[function]

    def is_open(self, function: str) -> bool:
        return any(each.name == function for each in (*self._open, *self.allocators))

    def _stores(self, function: str) -> bool:
        reached = self.spec.reachable([function])
        return any(each.name in reached for each in (*self._writers, *self.allocators))

    def _blank(self, type_name: str) -> Mapping[str, Hashable] | None:
        if not any("payload" in each.words for each in self.spec.declarations.get(type_name, ())):
            return None
        of = self._executor.named_type(type_name)
        return self._descriptor(types.base_value(of)) if of == self._binding.tile_type else None

    def _descriptor(self, tile: Value) -> dict[str, Hashable]:
        return {name: _spelt(tile[name], self._types[name]) for name in self.fields}

    # From the stores up to the callers.

    def _routines(self, names: Iterable[str]) -> list[Declaration]:
        return [each for name in names for each in self.spec.declarations[name] if each.kind in ROUTINES]

    def _assigning(self, name: str) -> list[Declaration]:
        return [each for each in self._routines(self.spec.mentioning(name)) if name in assigned(each)]

    def _callers(self, functions: Iterable[Declaration]) -> list[Declaration]:
        """The callers of these functions. A caller that is open is replaced by its own callers."""
        names, seen = [each.name for each in functions], dict[Declaration, None]()
        for name in names:
            for caller in self._routines(self.spec.mentioning(name)):
                if caller not in seen and (caller.name != name or caller.text.count(name) > 1):
                    seen[caller] = None
                    names += [caller.name] * (caller in self._open)
        return [each for each in seen if each not in self._open and each not in self.allocators]

    def _strays(self) -> Iterator[Declaration]:
        """The open functions that were not judged inside a closed caller.

        An allocator's helpers are exempt.
        """
        cubes, closed = "cube" in self._binding.families, dict[Declaration, _Judged]()
        linear = (each for each, family in self._families.items() if cubes and family == "linear")
        pending, entered = list(dict.fromkeys([*self._writers, *self._callers(linear)])), set[str]()
        for _ in range(MOST_CALLERS):
            judged = {each: self._judged(each) for each in pending}
            opened = {each: found.doubt for each, found in judged.items() if found.doubt}
            for function in judged.keys() - opened.keys():
                closed[function] = judged[function]
                entered |= judged[function].entered
                self._released |= judged[function].released
            self._open |= opened
            texts = {each.text for each in opened}
            pending = [
                each for each in self._callers(opened) if each not in closed or closed[each].called & texts
            ]
        names = {each.name for each in self.allocators}
        helpers = self.spec.reachable(names) - names
        for function in self._open:
            users = (self.spec.declarations[name] for name in self.spec.mentioning(function.name))
            initialises = any(each.kind in STORAGE for found in users for each in found)
            spoken_for = function.text in entered or function.name in helpers or self._takes_a_tile(function)
            if initialises or (pending and function in opened) or not spoken_for:
                yield function

    def _takes_a_tile(self, function: Declaration) -> bool:
        """Whether it has a tile as an argument.

        No instruction word holds one, so only its callers are judged.
        """
        return function.file != FILE and any(map(self.blank, header(function).arguments.values()))

    def _judged(self, function: Declaration) -> _Judged:
        """The judgement, memoised by text: revisions and mutants of a spec have most functions in common."""
        below = self.spec.reached([function.name])
        texts = (frozenset(each.text for each in some) for some in (below, self._open.keys() & below))
        key = function.text, self._setup, *texts
        if key not in _JUDGED:
            _JUDGED[key] = self._judge(function)
        return _JUDGED[key]

    @cached_property
    def _setup(self) -> Hashable:
        """All else that a judgement depends on."""
        texts = frozenset(each.text for each in self.spec.reached([*profile.SETUP, profile.TILES]))
        return tuple(self._binding.families), texts

    def _judge(self, function: Declaration) -> _Judged:
        """Tries first with no globals and no solver, which settles most functions, and then closely."""
        for closely in (False, True):
            changing = accessed(self.spec, [function.name])[1] if closely else None
            run = Stores(self, self._constants, function, changing)
            released: set[str] = set()
            breaks: dict[Site, Bool] = {each.site: False for each in run.found}
            for each in run.found:
                keeps = self._keeps(each, released) if isinstance(each, Store) else self._is_linear(each)
                breaks[each.site] = ops.or_(breaks[each.site], ops.and_(each.path, ops.not_(keeps)))
            doubts = (site for site, broken in breaks.items() if self._may_hold(broken, closely))
            if not (site := next(doubts, None)):
                break
            if any(isinstance(each, Store) and self._is_foreign(each) for each in run.found):
                break  # the tile is not from the array, and a close run would not trace it either
        return _Judged(site, released, *({each.text for each in some} for some in (run.entered, run.called)))

    def _may_hold(self, condition: Bool, closely: bool) -> bool:
        if type(condition) is not Term or not closely:
            return condition is not False
        return self._solver.check(condition).status is not Status.UNSAT

    # What a store must keep.

    def _among(self, value: Value, labels: Iterable[Hashable]) -> Bool:
        return ops.or_(*(equal(value, self._constants.of(each)) for each in labels))

    def _is_linear(self, call: Allocation) -> Bool:
        """The linear allocator may accept a CUBE layout, but no proof is about such a tile."""
        if self._families[call.allocator] != "linear" or "cube" not in self._binding.families:
            return True
        layout = call.arguments.get("layout")
        return isinstance(layout, int | Term) and ops.not_(self._among(layout, _CUBES))

    @staticmethod
    def _is_foreign(store: Store) -> bool:
        return not store.tile.was and truth(store.tile.now["allocated"]) is not False

    def _keeps(self, store: Store, released: set[str]) -> Bool:
        now, was = store.tile.now, store.tile.was
        if truth(now["allocated"]) is False:
            at_reset = self._descriptor(self._binding.reset()[profile.TILES].get(0))
            released.update(f for f in now if equal(now[f], self._constants.of(at_reset[f])) is not True)
            return True
        if not was:
            return False
        keeps = [self._keeps_the_budget(store, was)]
        for name in (name for name in now if equal(now[name], was[name]) is not True):
            keeps.append(ops.or_(equal(now[name], was[name]), self._may_change(name, was, now)))
        return ops.and_(*keeps)

    def _is_of(self, family: str, tile: Fields) -> Bool:
        families = self._binding.families
        mask = "predicate" in families and self._among(tile["storage_kind"], [profile.PREDICATE_KIND])
        if mask is not False:  # it has the type and the layout that its allocator gives
            built = self._binding.any_tile("predicate")
            for name in (each for each in ("data_type", "layout") if type(built[each]) is not Term):
                mask = ops.and_(mask, self._among(tile[name], [_spelt(built[name], self._types[name])]))
        cube = ops.and_(ops.not_(mask), "cube" in families and self._among(tile["layout"], _CUBES))
        return {"predicate": mask, "cube": cube, "linear": ops.not_(ops.or_(mask, cube))}[family]

    def _keeps_the_budget(self, store: Store, was: Fields) -> Bool:
        """Whether the store keeps the tiles within the core's capacity, if allocation checks that.

        A copy of another tile may exceed it, unless both are linear and of one size, as a linear tile fills
        its capacity.
        """
        if (at_home := equal(was[HOME], store.number)) is True or not self._binding.settings:
            return True
        assert store.replaced
        old = store.replaced.now
        alike = (equal(old[name], was[name]) for name in ("allocated", "rows", "columns", "data_type"))
        as_large = ops.and_(*alike, self._is_of("linear", old), self._is_of("linear", was))
        return ops.or_(at_home, as_large)

    def _may_change(self, name: str, was: Fields, now: Fields) -> Bool:
        binding = self._binding
        if name in binding.always_given:
            return True
        allowed = [truth(was["allocated"])]
        for family in (each for each in binding.families if name not in binding.given_fields(each)):
            forbidden = self._forbidden(family, name)
            steps = (
                ops.and_(self._among(was[name], a), self._among(now[name], b))
                for b, a in (forbidden or {}).items()
            )
            allowed.append(ops.not_(ops.and_(self._is_of(family, was), forbidden is None or ops.or_(*steps))))
        return ops.and_(*allowed)

    def _changes(self, family: str, name: str) -> Mapping[tuple[str, ...], list[str]] | None:
        """Which changes of an enumeration field are forbidden: new labels, each set with the old ones.

        A change is safe if the allocator takes the field as it is given, and builds the very same tiles with
        both labels. None if no change is known to be safe.
        """
        of, function = self._types[name], profile.ALLOCATOR_OF[family]
        formals = self._binding.names.parameters(function)
        if not isinstance(of, types.Enumeration) or name not in formals:
            return None
        any_of = {formal: free(formal, each, "asked ") for formal, each in formals.items()}
        args = any_of | {"index": 0}
        run, start = Run(choices=Choices()), self._binding.any_start(AT_REST)
        accepted, state = self._executor.call(run, start, function, list(args.values()))
        accepted = accepted is None or accepted
        tile = {
            f: values.map_terms(v, lambda t: assuming(accepted, t))
            for f, v in state[profile.TILES].get(0).items()
            if f in self.fields
        }
        asked = tile.pop(name)
        if not isinstance(asked, Term) or asked is not any_of[name]:
            return None
        built = {}
        for number, label in enumerate(of.labels):
            chosen = Substitution({asked: number})
            succeeds = chosen(ops.and_(accepted, ops.not_(run.failed)))
            ours = name != "layout" or (label in _CUBES) == (family == "cube")
            built[label] = ours and succeeds, values.map_terms(tile, chosen)
        forbidden = defaultdict(list)
        for label, (succeeds, fields) in built.items():
            others = (
                b
                for b, each in built.items()
                if each[0] is not succeeds or values.differences(each[1], fields)
            )
            forbidden[() if succeeds is False else tuple(others)].append(label)
        return forbidden

    def _careless(self) -> list[str]:
        """A heuristic, not a proof: the functions that set a tile's summaries of definedness with no loop."""
        setup = self.spec.reachable(each.name for each in self.allocators) | set(profile.SETUP)
        cut, writing = without(self.spec, setup), self.spec.reachable(profile.WRITERS)
        names, found = list(dict.fromkeys(each.name for each in self._writers if each.name not in setup)), []
        for name in names:
            below = self._routines(sorted(cut.reachable([name])))
            if any(not each.words.isdisjoint(("for", "while", "repeat")) for each in below):
                continue
            if marking := {each.name for each in below if _sets_a_mark(each)}:
                users = [each for each in self.spec.mentioning(name) if each != name and each not in setup]
                callers = [each for each in users if self.spec.declarations[each][0].file != FILE]
                names += [each for each in callers if each not in names]
                found += [name] * (callers != users or (not users and not marking <= writing))
        return found

    # The base case of the induction, and the settings that it assumes are unchanged.

    def _left_by_the_reset(self) -> Iterator[str]:
        tiles = self._binding.reset()[profile.TILES]
        first, *others = (self._descriptor(tiles.get(number)) for number in range(tiles.length))
        if first["allocated"] or any(each != first for each in others):
            yield f"{_ONLY_BUILT}: {profile.RESET} leaves others"

    def _changed_settings(self) -> Iterator[str]:
        """A bound for each global that allocation reads, such as the core's capacity, and code may set."""

        def parts(nodes: Iterable[Node], name: str) -> set[str | None]:
            """The fields of a global that these places name. None is all of it."""
            places = (root_of(each) for each in nodes)
            firsts = (path[0] if path else root for root, path in places if root.children[:1] == [name])
            return {str(each.children[1]) if each.kind == "field" else None for each in firsts}

        builders = self._routines(self.spec.reachable(each.name for each in self.allocators))
        for name in sorted(self._binding.settings & self.spec.reachable(e.name for e in builders)):
            nodes = [node for each in builders if name in each.words for node in each.tree.walk()]
            inner = {id(node.children[0]) for node in nodes if node.kind == "field"}
            read = parts((node for node in nodes if id(node) not in inner), name)
            for function in self._assigning(name):
                if set(self.spec.mentioning(function.name)) - {function.name} == {profile.RESET}:
                    continue
                targets = (n.children[0] for n in function.tree.walk() if n.kind == "assign_statement")
                written = parts((each for target in targets for each in _places(target)), name)
                overlap = None in read | written or not read.isdisjoint(written)
                if written and overlap and function.name != profile.RESET:
                    yield f"`{name}` is as when the operands were allocated, though {function.name} sets it"


def _spelt(value: Value, of: types.Type) -> Hashable:
    if isinstance(of, types.Enumeration):
        return str(of.labels[value])
    return value if isinstance(value, int) else (repr(value),)


def _sets_a_mark(function: Declaration) -> bool:
    """Whether it sets a tile's definedness flags or summaries, other than by a copy or in releasing it."""
    statements = (node.children for node in function.tree.walk() if node.kind == "assign_statement")
    written = {
        str(access.children[1])
        for target, value in statements
        for place in _places(target)
        for access in root_of(place)[1]
        if access.kind == "field" and (value.kind, value.children[1:]) != ("field", access.children[1:])
    }
    return "allocated" not in written and not written.isdisjoint(set(CONTENTS) - {"payload"})


def _places(target: Node) -> list[Node]:
    return (
        [each for item in target.children for each in _places(item)] if target.kind == "tuple" else [target]
    )
