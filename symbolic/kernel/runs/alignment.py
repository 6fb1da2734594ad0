"""Two revisions of a program, lined up so that a value of one means the same in the other.

Both number an enumeration's labels alike, and both have every field of a record and every global. Code that
does not know a field leaves it alone, so one that only the other revision writes shows as a difference.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache, cached_property, partial
from itertools import product, zip_longest
from typing import NamedTuple

from symbolic.asl import effects, stdlib, types
from symbolic.asl.annotations import resolved
from symbolic.asl.call_graph import CallGraph
from symbolic.asl.errors import AslError
from symbolic.asl.index import ROUTINES
from symbolic.asl.machine import Machine
from symbolic.asl.program import Program
from symbolic.asl.routines import Routine
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import significant
from symbolic.kernel.runs import layouts
from symbolic.kernel.runs.handles import HANDLE
from symbolic.kernel.runs.layouts import Scalar, ValueLayout
from symbolic.kernel.runs.renames import anonymous, is_harmless, renamed
from symbolic.running.run import Site
from symbolic.terms import bits, values
from symbolic.terms.dag import Unsupported, Value
from symbolic.terms.values import Path

Slot = tuple[Path, Scalar]
LOOPS = frozenset(("for", "while", "repeat"))
_NOWHERE = Site("")
_COMPUTED_TYPES = ("constraints", "bits_type", "array_type")


class Side(IntEnum):
    OLD = 0
    NEW = 1


class FunctionPair(NamedTuple):
    """One overload, or one half of an accessor, as each revision has it."""

    old: Routine
    new: Routine


class CallLayout(NamedTuple):
    """The layouts of a function's arguments and of its result."""

    arguments: list[ValueLayout]
    result: ValueLayout | None

    def free_arguments(self, constants: Sequence[Value] = ()) -> list[Value]:
        """Any arguments that both revisions take. Those for which a constant is given have that value."""
        return [
            layout.free(f"argument {n}") if constant is None else constant
            for n, (layout, constant) in enumerate(zip_longest(self.arguments, constants))
        ]


def changed_names(old: Spec, new: Spec) -> set[str]:
    """The names whose tokens differ, or that only one revision declares."""

    def texts(spec: Spec, name: str) -> list[str]:
        return [declaration.text for declaration in spec.declarations.get(name, ())]

    edited = (name for name in {*old.declarations, *new.declarations} if texts(old, name) != texts(new, name))
    return {name for name in edited if old.fingerprint(name) != new.fingerprint(name)}


def racing(old: Spec, new: Spec) -> set[str]:
    """The globals whose initialisers may now run in another order, where that matters.

    ASLRef's order follows from all names and their places, so any edit but to comments may alter it.
    """
    found = {each.name for spec in (old, new) for pair in effects.races(spec) for each in pair}
    return found if found and old.tokens() != new.tokens() else set()


class _Aligned(Program):
    """One revision's program, with its enumerations and records widened to fit the other revision's."""

    other: _Aligned

    def __init__(self, spec: Spec, graph: Callable[[], CallGraph]) -> None:
        super().__init__(spec)
        self._aligned: dict[str, types.Type] = {}
        self._graph = graph
        self.choices = 0  # how often any run has met an `ARBITRARY`

    def note_choice(self, site: Site) -> None:
        self.choices += 1

    def initial(self, name: str) -> Value:
        """A `let` or a `config` is read as a constant, so it must have just one possible value."""
        if not self.is_variable(name) and not self.find(name, "constant") and self._graph().may_vary(name):
            raise Unsupported(f"the value of `{name}` comes from a choice or a side effect")
        return super().initial(name)

    def named_type(self, name: str, site: Site) -> types.Type:
        if name not in self._aligned:
            self._aligned[name] = self._align(name, super().named_type(name, site), site)
        return self._aligned[name]

    def _align(self, name: str, own: types.Type, site: Site) -> types.Type:
        declared = self.other.find(name, "type")
        if declared and isinstance(own, types.Enumeration) and own.name == name:
            if declared.labels == own.labels:
                return own
            both = {*own.labels} & {*declared.labels}
            labels = (*sorted(both), *sorted({*own.labels, *declared.labels} - both))
            return replace(own, labels=labels, first=labels.index(own.labels[0]))
        if declared and isinstance(own, types.RecordOf):
            theirs = Program.named_type(self.other, name, site)
            if isinstance(theirs, types.RecordOf):
                foreign = frozenset(theirs.fields.keys() - own.fields.keys())
                return replace(own, fields={**theirs.fields, **own.fields}, foreign=foreign)
        return own


class Alignment:
    def __init__(self, old: Spec, new: Spec, renames: Mapping[str, str], at_rest: bool) -> None:
        """`renames` go from new names to old ones.

        With `at_rest`, a field or a global that only one revision has is taken to hold its first value, and
        is not free.
        """
        self.at_rest = at_rest
        self.has_lone_state = False
        """Whether a comparison has met a field or a global that only one revision has."""
        self.unpaired: set[str] = set()
        """Functions whose arguments mean something else in each revision. They are run, never compared."""
        self.renames = renames if is_harmless(old, new, renames) else {}
        self.specs = old, renamed(new, self.renames)
        self.racing = {self.renames.get(name, name) for name in racing(old, new)}
        self.changed = changed_names(*self.specs) | self.racing
        self.programs = tuple(_Aligned(spec, lambda: self.graph) for spec in self.specs)
        self.programs[0].other, self.programs[1].other = self.programs[::-1]
        self.functions, self.signature = cache(self._functions), cache(self._signature)
        self.layout, self.global_layout = cache(self._layout), cache(self._global_layout)
        self.defaults = cache(self._defaults)
        self.is_edited, self.compiles_alike = cache(self._is_edited), cache(self._compiles_alike)

    @cached_property
    def graph(self) -> CallGraph:
        return CallGraph(*self.specs)

    @cached_property
    def affected(self) -> set[str]:
        """The names from which a change can be reached. All others mean the same in both revisions."""
        return self.graph.above(self.changed)

    def initial(self, name: str) -> Value:
        """A global's first value, in the old revision if that has it."""
        return next(program for program in self.programs if program.is_variable(name)).initial(name)

    def is_routine(self, name: str) -> bool:
        return all(each.kind in ROUTINES for spec in self.specs for each in spec.declarations.get(name, ()))

    def only_function(self, name: str) -> FunctionPair:
        found = set(self.functions(name).values())
        if len(found) != 1 or not (function := found.pop()):
            raise Unsupported(f"the two revisions do not declare {name} alike")
        return function

    def _is_edited(self, name: str) -> bool:
        """Whether a function's text, or a type, global or signature that it mentions, may have changed."""
        named = self.graph.mentions[name] & self.affected
        if name in self.changed and not self._only_renames_locals(name):
            return True
        return not all(map(self.is_called_alike, named))

    def _compiles_alike(self, name: str) -> bool:
        """Whether it is not edited, and no type in it calls a changed function, which a run would miss."""
        if name not in self.affected or self.is_edited(name):
            return name not in self.affected
        trees = (each.tree for each in self.specs[0].declarations[name])
        written = (node for tree in trees for node in tree.walk() if node.kind in _COMPUTED_TYPES)
        called = (part.children[0] for node in written for part in node.walk() if part.kind == "call")
        return self.affected.isdisjoint(called)

    def limits_recursion_alike(self, function: FunctionPair) -> bool:
        """Whether both have the same `recurselimit`.

        An uninterpreted recursive call would hide a change in it.
        """
        old, new = (routine.limit for routine in function)
        if old is None or new is None:
            return old is new
        for routine in function:
            written = routine.declaration.header.children[-1].walk()
            if any(part.kind == "name" and part.children[0] in routine.scope.locals for part in written):
                return self.is_called_alike(routine.name)
        return bool(self.programs[0].evaluate(old) == self.programs[1].evaluate(new))

    def has_changed_type(self, label: types.Label) -> bool:
        declared = (spec.labels[label.name] for spec in self.specs if label.name in spec.labels)
        return any(each.name in self.changed for each in declared)

    def _only_renames_locals(self, name: str) -> bool:
        try:
            old, new = (
                [anonymous(each.tree, spec) for each in spec.declarations.get(name, ())]
                for spec in self.specs
            )
        except AslError:  # reported if the function is run
            return False
        qualifiers = [[each.qualifiers for each in spec.declarations.get(name, ())] for spec in self.specs]
        return self.is_routine(name) and old == new and qualifiers[0] == qualifiers[1]

    def is_called_alike(self, name: str) -> bool:
        """Whether a call picks the same overload, and checks its arguments alike, in both revisions."""
        if not self.is_routine(name):
            return False
        old, new = ([each.header_text for each in spec.declarations.get(name, ())] for spec in self.specs)
        headers = sorted(map(significant, old))
        named = {word for header in headers for word in header} & self.graph.mentions[name] & self.affected
        return not named and headers == sorted(map(significant, new))

    def _functions(self, name: str) -> dict[Routine, FunctionPair | None]:
        """Each revision's overloads of a name, and their counterparts where they have one."""
        old, new = ([r for r in p.routines(name) if not isinstance(r, stdlib.Native)] for p in self.programs)
        return self._paired(old, new) if name not in self.unpaired else dict.fromkeys([*old, *new])

    def _defaults(self, name: str) -> dict[Routine, FunctionPair | None]:
        """Like `_functions`, for the `impdef` defaults of a name that either revision overrides."""
        sides = [
            [
                Routine(program, each, half)
                for each in program.spec.declarations.get(name, ())
                if "impdef" in each.qualifiers
                for half in each.halves
            ]
            for program in self.programs
        ]
        in_force = {each.declaration for each in self.functions(name)}
        found = self._paired(*sides)
        return {
            r: pair for r, pair in found.items() if any(e.declaration not in in_force for e in pair or [r])
        }

    @staticmethod
    def _paired(old: Sequence[Routine], new: Sequence[Routine]) -> dict[Routine, FunctionPair | None]:
        found: dict[Routine, FunctionPair | None] = dict.fromkeys([*old, *new])
        for a, b in product(old, new):
            if (a.half, len(a.widths)) == (b.half, len(b.widths)) and a.accepts(b.signature.parameter_types):
                results = a.signature.result, b.signature.result
                if results == (None, None) or (
                    results[0] and results[1] and types.alike(results[0], results[1])
                ):
                    found[a] = found[b] = FunctionPair(a, b)
        return found

    def _signature(self, function: FunctionPair, widths: tuple[int, ...]) -> CallLayout:
        def written(routine: Routine, program: Program) -> list[types.Type]:
            def resolve(m: Machine) -> list[types.Type]:
                m.locals = dict(zip(routine.widths, widths, strict=True))
                return [resolved(m, of) for of in [*routine.arguments, *filter(None, [routine.result])]]

            found: list[types.Type] = program.evaluate(resolve)
            return found

        found = [self.layout(*pair) for pair in zip(*map(written, function, self.programs), strict=True)]
        return CallLayout(found[: len(function.old.names)], found[-1] if function.old.result else None)

    def _global_layout(self, name: str) -> ValueLayout:
        found = [p.global_type(name, _NOWHERE) for p in self.programs if p.is_variable(name)]
        layout = self.layout(found[0], found[-1])
        if len(found) > 1:
            return layout
        return ValueLayout(layout.type, list(self._of_one_revision(layout.slots, lambda: self.initial(name))))

    def _of_one_revision(self, slots: Iterable[Slot], first: Callable[[], Value]) -> Iterator[Slot]:
        self.has_lone_state = True
        for path, slot in slots:
            yield path, layouts.at_rest(slot, values.at(first(), path)) if self.at_rest else slot

    def _layout(self, old: types.Type, new: types.Type) -> ValueLayout:
        # Only one revision's type was given, so look up the other's.
        if isinstance(old, types.RecordOf) and old is new:
            both = [p.named_type(old.name, _NOWHERE) for p in self.programs if p.find(old.name, "type")]
            if both and both[0] != both[-1]:
                return self.layout(both[0], both[-1])
        return ValueLayout(old, list(self._slots(old, new, ())))

    def _slots(self, old: types.Type, new: types.Type, path: Path) -> Iterator[Slot]:
        match old, new:
            case types.RecordOf(), types.RecordOf() if path:
                yield from (((*path, *inner), slot) for inner, slot in self.layout(old, new).slots)
            case types.RecordOf(), types.RecordOf() if old.fields.keys() == new.fields.keys():
                for name, member in old.fields.items():
                    slots = self._slots(member, new.fields[name], (name,))
                    is_lone = name in old.foreign | new.foreign
                    yield from (
                        self._of_one_revision(slots, partial(types.base_value, old)) if is_lone else slots
                    )
            case types.TupleOf(), types.TupleOf() if len(old.items) == len(new.items):
                for position, pair in enumerate(zip(old.items, new.items, strict=True)):
                    yield from self._slots(*pair, (*path, position))
            case types.BitVector(0), types.BitVector(0):
                pass
            case _:
                yield path, self._slot(old, new)

    def _slot(self, old: types.Type, new: types.Type) -> Scalar:
        match old, new:
            case types.Boolean(), types.Boolean():
                return layouts.FLAG
            case (types.Real(), types.Real()) | (types.String(), types.String()):
                return layouts.REAL_OR_STRING
            case types.BitVector(int(width)), types.BitVector() if new.width == width:
                return layouts.vector(width)
            case types.Integer(), types.Integer():
                return layouts.number(_overlap(old.ranges, new.ranges), old != new)
            case types.Enumeration(), types.Enumeration() if old.labels == new.labels:
                shared = len(self.shared_labels(old))
                return layouts.number([(0, shared - 1)] if shared else [], shared < len(old.labels))
            case types.ArrayOf(int(length)), types.ArrayOf() if new.length == length:
                element = old.element
                if isinstance(element, types.BitVector) and 0 < (element.width or 0) <= bits.WIDEST:
                    cell = self._slot(element, new.element)
                    if isinstance(cell, layouts.Sealed):
                        return cell
                    return layouts.Cells(HANDLE, length=length, width=cell.sort.width)
                layout = self.layout(element, new.element)
                return layouts.Cells(HANDLE, length=length, width=HANDLE.width, element=layout)
            case (types.BitVector(int()), types.BitVector(int())) | (
                types.ArrayOf(int()),
                types.ArrayOf(int()),
            ):
                reason = (
                    f"a look at, or a new value for, what is {old} in one revision and {new} in the other"
                )
                return layouts.Sealed(HANDLE, reason=reason)
        raise Unsupported(f"a value that is {old} in one revision and {new} in the other")

    def shared_labels(self, of: types.Enumeration) -> set[str]:
        found = (program.find(of.name, "type") for program in self.programs)
        return set(of.labels).intersection(*(each.labels for each in found if each))


Ranges = Sequence[tuple[int, int]] | None


def _overlap(a: Ranges, b: Ranges) -> Ranges:
    if a is None or b is None:
        return b if a is None else a
    pieces = {(max(lo, least), min(hi, most)) for lo, hi in a for least, most in b}
    return [(lo, hi) for lo, hi in pieces if lo <= hi]
