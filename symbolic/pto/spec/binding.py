"""The spec's own ASL as a PTO model. A state is the spec's globals; tiles go through its own functions."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial

from concrete.pto import profile
from concrete.pto.profile import ALLOCATOR_OF, BUILDERS, RECORDERS, SETUP, TRAP_GLOBALS, TRAP_NEEDS
from concrete.pto.vocabulary import OPS, DataType, Fault, Layout, Operand, Pad
from symbolic.asl import types
from symbolic.asl.errors import UnsupportedAsl
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Variables
from symbolic.asl.routines import Hook
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import parameter_types
from symbolic.asl.typed_values import free
from symbolic.pto.interface import (
    AT_REST,
    CONTENTS,
    DESCRIPTOR,
    EVENT_BUFFER,
    MEMORY_BYTES,
    NO_ACCESSES,
    TILES,
    Arguments,
    Record,
)
from symbolic.pto.model import shapes
from symbolic.pto.spec import assumptions, tile_numbers
from symbolic.pto.spec.conformance import check_conformance
from symbolic.pto.spec.functions import DESCRIBING, argument_order, entry_points, passed_by_record
from symbolic.pto.spec.intrinsics import EVENT_GLOBALS, TRACE, Intrinsics, Recorders
from symbolic.pto.spec.kept_tiles import InductionStep, Kept
from symbolic.pto.spec.names import Names
from symbolic.pto.spec.operations import MODEL, Operations, PtoOperation
from symbolic.running.choices import Choices
from symbolic.running.loop_rules import assuming
from symbolic.running.run import Run, Site
from symbolic.solving.answers import Undecided
from symbolic.solving.prover import solver_of
from symbolic.solving.solver import Solver
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import INT, Bits, Bool, Int, Unsupported, Value, Word, variable
from symbolic.terms.tables import one_of
from symbolic.terms.values import Array, Path

AMBIENT_GHOST = "the ambient"  # a ghost among the globals
_PLACES: dict[str, Path] = {
    "memory": (profile.MEMORY,),
    "ring": (profile.RING,),
    "capture": (profile.CAPTURE,),
    "agent": (profile.AGENT,),
    "reserved": (profile.RESERVED,),
    "reservation": (profile.RESERVATION,),
    "acquire": (profile.ORDERING, "acquire"),
    "release": (profile.ORDERING, "release"),
}
_SHOWN_APART = {
    profile.TILES,
    profile.LAST_FAULT,
    profile.FAULT_ADDRESS,
    TRACE,
    AMBIENT_GHOST,
    *TRAP_GLOBALS,
    *EVENT_GLOBALS,
}
_SHOWN_APART |= {str(path[0]) for path in _PLACES.values() if len(path) == 1}


class Binding:
    # The properties tell a fault by the fault code, so for them it cannot be free.
    frees_pending_fault = False
    keeps_summaries = False

    def __init__(self, spec: Spec | Operations, executor: Executor | None = None) -> None:
        """The executor's spec must have the text of the operations."""
        self.operations = spec if isinstance(spec, Operations) else Operations(spec)
        self.executor = executor or Executor(self.operations.spec)
        self.spec, self.written = self.executor.spec, self.operations.original
        self.recall: Callable[[object, Callable[[], Kept]], Sequence[list[str]]] = lambda _, answer: answer()
        """Whoever has a cache puts its look-up here."""
        self._tiles: dict[int, tuple[Value, Record]] = {}
        self._free = cache(lambda name: free(name, self.executor.global_type(name)))
        self._effects, self._reached = cache(self.executor.effects), cache(self.spec.reachable)
        self._sees_pending_fault = cache(partial(assumptions.sees_pending_fault, self.executor))
        self.singled_out = cache(self._singled_out)
        self.any_tile, self.given_fields = cache(self._any_tile), cache(self._given_fields)

    def find(self, op: str) -> PtoOperation | None:
        """Where an op comes from: here, the signature of its models. The lemmas on storage are no op."""
        return self.operations.modelled.get(op)

    def operation(self, op: str) -> PtoOperation:
        for function in () if self.find(op) else entry_points(op):
            self.names.overload(function, argument_order(self.written, op))  # which says what is amiss
        if not (found := self.find(op)):
            raise Unsupported(f"{op} is not declared with `func`")
        return found

    def formals(self, op: str) -> Mapping[str, types.Type]:
        return parameter_types(self.executor, self.operation(op))

    def roles(self, op: str) -> list[str]:
        """The parameters that are tile numbers."""
        if (operation := self.operation(op)).form == MODEL:
            return [name for name, kind in OPS[op].items() if kind is Operand.TILE]
        return self.operations.tile_operands(operation)

    def entry_points(self, op: str) -> tuple[str, ...]:
        """The op's body, and then its guard."""
        found = self.find(op)
        return (found.body_function, found.guard_function) if found else entry_points(op)

    def functions_of(self, op_names: Sequence[str]) -> tuple[str, ...]:
        return tuple(function for op in op_names for function in self.entry_points(op))

    def _operands(self, op_names: Sequence[str]) -> tuple[list[PtoOperation], set[str]]:
        return list(map(self.operation, op_names)), {role for op in op_names for role in self.roles(op)}

    def _singled_out(self, op_names: tuple[str, ...]) -> list[tile_numbers.SingledOut]:
        return assumptions.singled_out(self.executor, self.names, *self._operands(op_names))

    @cached_property
    def names(self) -> Names:
        check_conformance(self.executor)
        return Names(self.executor)

    @cached_property
    def intrinsics(self) -> Intrinsics:
        return Intrinsics(self)

    @property
    def recorders(self) -> Recorders:
        return self.intrinsics[Recorders]

    @property
    def data_types(self) -> Collection[DataType]:
        return [DataType(each) for each in self.names.data_type.shared]

    @property
    def layouts(self) -> Collection[Layout]:
        cubes = self._declares(profile.CUBE_ALLOCATOR)
        return [Layout(each) for each in self.names.layout.shared if cubes or each not in shapes.CUBE_LAYOUTS]

    @property
    def masks(self) -> bool:
        return self._declares(profile.PREDICATE_ALLOCATOR)

    def bounds(self, op_names: Sequence[str], solver: Solver) -> Iterator[str]:
        if unknown := self._labels_left_out():
            yield f"no operand is of {', '.join(unknown)}"
        yield from () if op_names else self.kept.bounds  # the lemmas are about every tile
        for site, _ in self.singled_out(tuple(op_names))[:1]:
            yield f"only some tile numbers: {site.function} may tell them apart ({site.file}:{site.line})"
        operations, tiles = self._operands(op_names)
        yield from assumptions.inputs_left_out(self.executor, self.names, operations, bool(tiles))
        if self.sees_pending_fault(op_names) and not self.frees_pending_fault:
            yield "no fault is pending, though the op may read or clear one"
        if self.records(op_names) and self.recorders.goes_around_recorders(self.functions_of(op_names)):
            yield "the op finds none of its own events in the event buffer, which it uses directly"
        if self._buffer_stays_empty(op_names, solver):
            yield f"the event buffer starts empty: the recorders may not hold any {EVENT_BUFFER} events"

    def _labels_left_out(self) -> list[str]:
        """Those that we have no word for, or know no allocator of."""
        names = self.names
        left = [*names.data_type.unknown, *names.layout.unknown, *names.pad.unknown]
        if not self._declares(profile.CUBE_ALLOCATOR):
            left += [label.name for each, label in names.layout.shared.items() if each in shapes.CUBE_LAYOUTS]
        if self._declares(profile.PREDICATE_ALLOCATOR):
            kinds = getattr(self.tile_type.fields["storage_kind"], "labels", ())
            left += [each for each in kinds if each not in (profile.NUMERIC_KIND, profile.PREDICATE_KIND)]
        return left

    def sees_pending_fault(self, op_names: Sequence[str]) -> bool:
        cleared = any((found := self.find(op)) and found.prologue for op in op_names)
        return not cleared and self._sees_pending_fault(self.functions_of(op_names))

    def records(self, op_names: Sequence[str]) -> bool:
        return not self._reached(self.functions_of(op_names)).isdisjoint(RECORDERS.values())

    def _buffer_stays_empty(self, op_names: Sequence[str], solver: Solver) -> bool:
        """A recorder that no trace can stand in for has to run, and needs a constant count to do so."""
        return self.records(op_names) and not self.recorders.captures_faithfully(solver)

    def numberings(self, op_names: Sequence[str], operands: int) -> Sequence[tuple[int, ...]]:
        tiles = min(self.reset()[profile.TILES].length, TILES)
        return tile_numbers.numberings(self.singled_out(tuple(op_names)), operands, tiles)

    def _declares(self, name: str) -> bool:
        return name in self.spec.declarations

    def has(self, op: str) -> bool:
        return self._declares(self.entry_points(op)[0])

    def fingerprint(self, op: str) -> str:
        """With what was found out from the rest of the spec, and not that text: most edits leave it alone."""
        can_fault = profile.LAST_FAULT in self.spec.reachable(self.entry_points(op))
        reached = self.spec.reachable([*self.entry_points(op), *SETUP, *(TRAP_NEEDS if can_fault else ())])
        parts = [passed_by_record(self.written, op), *map(self.spec.fingerprint, sorted(reached))]
        try:
            found = [self.kept.bounds, self.kept.released, self.kept.careless, self.families]
        except (Unsupported, Undecided) as error:
            found = [[str(error)]]
        return hashlib.sha256(repr([parts, found]).encode()).hexdigest()

    def call(
        self,
        run: Run,
        state: Value,
        function: str,
        offered: Mapping[str, Value],
        hooks: Mapping[str, Hook] | None = None,
    ) -> tuple[Value, Globals]:
        """Call one of the spec's functions, with those of the offered arguments that it takes."""
        hooks = self.intrinsics.hooks if hooks is None else hooks
        args = self.names.arguments(function, offered)
        return self.executor.call(run, state, function, args, hooks=hooks)

    @cached_property
    def _after_reset(self) -> Globals:
        check_conformance(self.executor)
        state = self.executor.call(Run(), {TRACE: NO_ACCESSES}, profile.RESET)[1].copy()
        state[profile.LAST_FAULT] = self.names.fault.theirs(Fault.NoFault)
        return state

    @cached_property
    def _places(self) -> dict[str, Path]:
        """Memory of another size stays out of the ambient. An op that does not touch it is none the worse."""
        fits = values.length(self._after_reset[profile.MEMORY]) == MEMORY_BYTES
        return {name: path for name, path in _PLACES.items() if fits or name != "memory"}

    def _check_memory(self, op: str) -> None:
        if "memory" not in self._places and profile.MEMORY in self.touched([op]):
            size = values.length(self._after_reset[profile.MEMORY])
            raise Unsupported(f"{op} uses `{profile.MEMORY}`, which has {size} bytes and not {MEMORY_BYTES}")

    def reset(self) -> Globals:
        return self._after_reset.copy()

    def start(self, ambient: Record, others: Mapping[str, int]) -> Value:
        state = self.reset()
        state[AMBIENT_GHOST] = ambient
        return self.with_globals(state, others)

    def with_globals(self, state: Value, others: Mapping[str, int]) -> Value:
        state = Variables(self.executor, gaps=True).with_data(state, others)
        return self._with_ambient(state, state[AMBIENT_GHOST])

    @cached_property
    def settings(self) -> set[str]:
        """The globals that building a tile reads and does not write, but for tables of other tiles."""
        read, written = self._effects(BUILDERS)
        typed = {name: self.executor.global_type(name) for name in read - written}
        return {
            name for name, of in typed.items() if not isinstance(getattr(of, "element", None), types.RecordOf)
        }

    def any_start(self, ambient: Record) -> Value:
        state = self.reset()
        state.update({name: self._free(name) for name in self.settings - {profile.LAST_FAULT}})
        return self._with_ambient(state, ambient)

    def any_history(self, ambient: Record) -> Value:
        """`any_start`, with any tile 0, and any value for what else allocation keeps but tables of tiles."""
        state = self.any_start(ambient)
        for name in self._effects(BUILDERS)[1]:
            if not isinstance(getattr(self.executor.global_type(name), "element", None), types.RecordOf):
                state[name] = self._free(name)
        return values.replace(state, (profile.TILES, 0), free("earlier tile", self.tile_type, ""))

    def _with_ambient(self, state: Value, ambient: Record) -> Value:
        for name, path in self._places.items():
            state = values.replace(state, path, ambient[name])
        # Null is also the pad value of a bundle with no data attributes, whatever bits they hold.
        present = ops.or_(ops.not_(ops.eq(ambient.pad, Pad.Null)), state[profile.HAS_ATTRIBUTES])
        field: Path = (profile.ATTRIBUTES, "pad_value")
        encoded = one_of(ambient.pad, [Bits(2, pad) for pad in Pad])
        state = values.replace(state, field, ops.ite(present, encoded, values.at(state, field)))
        state[profile.HAS_ATTRIBUTES], state[AMBIENT_GHOST] = present, ambient
        return state

    def touched(self, op_names: Sequence[str]) -> set[str]:
        """The globals that these ops may read or write."""
        return self._effects(self.functions_of(op_names))[0]

    def loosen(self, run: Run, state: Value, op_names: Sequence[str], operands: Collection[int]) -> Value:
        solver = solver_of(run)
        assert solver
        touched = self.touched(op_names)
        if self._buffer_stays_empty(op_names, solver):
            touched = touched - set(EVENT_GLOBALS)
        if not (self.frees_pending_fault and self.sees_pending_fault(op_names)):
            touched = touched - {profile.LAST_FAULT}
        loose = state.copy()
        loose.update({name: self._free(name) for name in touched})
        for path in [(profile.TILES, number) for number in operands]:
            loose = values.replace(loose, path, values.at(state, path))
        return self._with_ambient(loose, state[AMBIENT_GHOST])

    def _register(self, name: str) -> list[Path]:
        """The path of a system register, if the spec has it."""
        held = (
            self._declares(profile.SYSTEM_REGISTERS) and name in self._after_reset[profile.SYSTEM_REGISTERS]
        )
        return [(profile.SYSTEM_REGISTERS, name)] if held else []

    def tile(self, theirs: Mapping[str, Value]) -> Record:
        if id(theirs) not in self._tiles:
            if len(self._tiles) > 4096:
                self._tiles.clear()
            ours = Record(theirs, data_type=self.names.data_type.ours(theirs["data_type"]))
            ours["layout"] = self.names.layout.ours(theirs["layout"])
            ours["predicate"] = self.masks and ops.eq(
                ours.pop("storage_kind"), self.executor.label(profile.PREDICATE_KIND)
            )
            self._tiles[id(theirs)] = theirs, ours  # held, so that its identity is not used again
        return self._tiles[id(theirs)][1]

    def with_tile_fields(self, theirs: Mapping[str, Value], fields: Mapping[str, Value]) -> dict[str, Value]:
        tile = {**theirs, **{name: value for name, value in fields.items() if name in theirs}}
        tile |= {
            name: getattr(self.names, name).theirs(fields[name])
            for name in ("data_type", "layout")
            if name in fields
        }
        if fields.get("predicate"):
            tile["storage_kind"] = self.executor.label(profile.PREDICATE_KIND)
        return tile

    def with_fields(self, state: Value, number: int, fields: Mapping[str, Value]) -> Value:
        tile = self.with_tile_fields(state[profile.TILES].get(number), fields)
        return values.replace(state, (profile.TILES, number), tile)

    def choices(self, family: str, prefix: str, function: str | None = None) -> Record:
        typed = self.names.parameters(function or ALLOCATOR_OF[family])
        return Record({name: free(name, of, prefix) for name, of in typed.items() if name not in DESCRIBING})

    def general_allocator(self, family: str) -> str | None:
        """What the usual allocator passes its arguments on to, with more of its own, such as a PE mask."""
        return assumptions.delegate(self.spec, ALLOCATOR_OF[family])

    def _given_fields(self, family: str) -> list[str]:
        """The fields beyond our vocabulary that allocation sets to a constant, or leaves as they were."""
        return [name for name in self._other_fields if not _has_terms(self.any_tile(family)[name])]

    def _any_tile(self, family: str) -> Value:
        wanted = Record({name: variable(f"any {name}", INT, 0, 65535) for name in DESCRIBING[1:-2]})
        layouts = [each for each in self.layouts if (each in shapes.CUBE_LAYOUTS) == (family == "cube")]
        for name, options in (("data_type", list(self.data_types)), ("layout", layouts)):
            wanted[name] = one_of(variable(f"some {name}", INT, 0, len(options)), [*options, options[0]])
        wanted.update(self.choices(family, "any "), predicate=family == "predicate")
        state = self.allocate(Run(choices=Choices()), self.any_start(AT_REST), 0, wanted, family == "cube")
        return state[profile.TILES].get(0)

    @cached_property
    def _other_fields(self) -> list[str]:
        known = {*DESCRIPTOR, *CONTENTS, *["storage_kind"] * self._declares(profile.PREDICATE_ALLOCATOR)}
        return [name for name in self.tile_type.fields if name not in known]

    @cached_property
    def always_given(self) -> list[str]:
        return [
            name for name in self._other_fields if all(name in self.given_fields(f) for f in self.families)
        ]

    @cached_property
    def tile_type(self) -> types.RecordOf:
        of = self.executor.global_type(profile.TILES)
        assert self.names and isinstance(of, types.ArrayOf) and isinstance(of.element, types.RecordOf)
        return of.element

    @cached_property
    def families(self) -> list[str]:
        cubes = any(each in shapes.CUBE_LAYOUTS for each in self.layouts)
        return ["linear", *["cube"] * cubes, *["predicate"] * self.masks]

    @cached_property
    def kept(self) -> Kept:
        """How far the spec's functions keep what a proof assumes of a tile."""
        text = hashlib.sha256(repr(self.written.sources).encode()).hexdigest()
        return Kept(
            *self.recall(
                ["kept tiles", text, self.families], lambda: InductionStep(self, self.written).kept()
            )
        )

    def released_fields(self) -> Collection[str]:
        return self.kept.released

    def loosen_unallocated(self, state: Value, number: int, prefix: str) -> Value:
        """Make free what a release, or a writer of any tile, may leave otherwise than the reset does."""
        free_tile, loose = self._free(profile.TILES).get(number), Record()
        for name in {*self.released_fields(), *self.always_given} & free_tile.keys():
            if options := {"data_type": self.data_types, "layout": self.layouts}.get(name):
                loose[name] = one_of(variable(f"{prefix}old {name}", INT, 0, len(options) - 1), list(options))
            else:
                loose[name] = free_tile[name]
        return self.with_fields(state, number, loose)

    def loosen_tile(self, state: Value, number: int, family: str) -> Value:
        """Other code may set such a field, as may an allocator with more parameters."""
        given = self.given_fields(family)
        return self.with_fields(
            state, number, {name: self._free(profile.TILES).get(number)[name] for name in given}
        )

    def allocate(
        self, run: Run, state: Value, number: int, wanted: Record, cube: bool, function: str | None = None
    ) -> Value:
        function = function or ALLOCATOR_OF["predicate" if wanted.predicate else "cube" if cube else "linear"]
        offered = Record(wanted, index=number)
        if "any_rows" in wanted:
            offered["rows"] = wanted.any_rows
        elif not wanted.predicate:  # the least that it accepts; the tile gets all the rows that fit
            offered["rows"] = ops.maximum(wanted.valid_rows, 1)
        if (location := f"{profile.LOCATION_}{'Matrix' if cube else 'Any'}") in self.spec.labels:
            offered.setdefault("location", self.executor.label(location))
        for name, of in self.names.parameters(function).items():
            if name not in offered:
                offered[name] = types.base_value(of)
        before, (accepted, state) = state, self.call(run, state, function, offered)
        run.check(
            accepted is None or accepted, self.executor.signatures(function)[0].site, "it returns FALSE"
        )
        if accepted is None or run.constant:
            return state
        return values.combine(
            before, state, lambda _, old, new: assuming(accepted, new)
        )  # a refusal is a failure

    def write(self, run: Run, state: Value, number: int, row: Int, column: Int, value: Word) -> Value:
        offered = Record(index=number, row=row, column=column, value=value)
        if self.tile(state[profile.TILES].get(number)).predicate:
            return self.call(run, state, profile.WRITERS[True], offered.having(value=bits.bit(value, 0)))[1]
        return self.call(run, state, profile.WRITERS[False], offered)[1]

    def element(self, run: Run, state: Value, number: int, row: Int, column: Int) -> tuple[Word, Bool]:
        tile, offered = (
            self.tile(state[profile.TILES].get(number)),
            Record(index=number, row=row, column=column),
        )
        # The readers assert that the element is defined, so they are shown a tile in which all are.
        flags = {
            name: _ones(tile[name].width)
            for name in ("defined_elements", "packed_defined_elements")
            if name in tile
        }
        readable = self.with_fields(state, number, flags)

        def read(reader: str, tester: str) -> tuple[Word, Bool]:
            value = self.call(run, readable, reader, offered)[0]
            defined = self.call(run, state, tester, offered)[0]
            return (
                value if reader == profile.READER[False] else bits.zero_extend(bits.from_bool(value), 64)
            ), defined

        value, defined = run.branch(
            tile.predicate,
            lambda: read(profile.READER[True], profile.TESTER[True]),
            lambda: read(profile.READER[False], profile.TESTER[False]),
        )
        return value, defined

    def index(self, run: Run, state: Value, number: int, row: Int, column: Int) -> Int:
        tile = state[profile.TILES].get(number)
        numeric = next(filter(self._declares, profile.GENERAL_INDICES), profile.LINEAR_INDEX)
        function = profile.PREDICATE_INDEX if self.tile(tile).predicate else numeric
        index: Int = self.call(run, state, function, {"tile": tile, "row": row, "column": column})[0]
        return index

    def usable(self, run: Run, state: Value, number: int) -> Bool:
        offered = {"index": number, "tile": state[profile.TILES].get(number)}

        def asking(function: str) -> Callable[[], Bool]:
            return lambda: self.call(run, state, function, offered)[0]

        cube = shapes.is_cube(self.tile(offered["tile"]).layout)
        return run.branch(cube, asking(profile.CUBE_DESCRIPTOR_CHECK), asking(profile.DESCRIPTOR_CHECK))

    def capture(self, run: Run, state: Value, access: Record) -> Value:
        return self.recorders.capture(run, state, access)

    def arguments(self, op: str, args: Arguments) -> list[Value]:
        """In order. Those of a model are in our vocabulary, and any other's are the spec's own values."""
        is_ours = self.operation(op).form == MODEL
        return [self.names.theirs(name, args[name]) if is_ours else args[name] for name in self.formals(op)]

    def legal(self, run: Run, state: Value, op: str, args: Arguments) -> Bool:
        self._check_memory(op)
        guard = self.operation(op).guard_function
        returned, after = self.executor.call(
            run, state, guard, self.arguments(op, args), hooks=self.hooks(run)
        )
        if values.differences(state, after):
            found = self.operation(op)
            raise UnsupportedAsl(
                "a legality predicate that writes a global", Site(op, found.file, found.line)
            )
        legal: Bool = returned
        return legal

    def execute(self, run: Run, state: Value, op: str, args: Arguments, bypass: bool) -> Value:
        def note(name: str, _: Site) -> None:
            if name == profile.TILES:
                run.mark()

        self._check_memory(op)
        body, hooks = self.operation(op).body_function, self.hooks(run, op if bypass else None)
        return self.executor.call(
            run, self.fresh(state), body, self.arguments(op, args), hooks=hooks, on_write=note
        )[1]

    def fresh(self, state: Value) -> Value:
        return values.replace(state, (TRACE,), NO_ACCESSES)

    def hooks(self, run: Run, bypassed: str | None = None) -> Mapping[str, Hook]:
        """The legality predicate of an op that is `bypassed` passes."""
        return self.intrinsics.hooks | ({profile.LEGAL + bypassed: lambda *_: True} if bypassed else {})

    def view(self, state: Value) -> Record:
        tiles = Array(state[profile.TILES].length, None)
        for number in range(tiles.length):
            tiles = tiles.put(number, self.tile(state[profile.TILES].get(number)))
        other, trap = state.copy(), {name: state[name] for name in TRAP_GLOBALS if self._declares(name)}
        for path in self._register("core_state"):
            other, trap["core_state"] = values.replace(other, path, bits.zeros(64)), values.at(state, path)
        for name in _SHOWN_APART:
            other.pop(name, None)
        return Record(
            {"memory": AT_REST.memory}
            | {name: values.at(state, path) for name, path in self._places.items()},
            pad=state[AMBIENT_GHOST].pad,
            tiles=tiles,
            trace=state[TRACE],
            fault=self.names.fault.ours(state[profile.LAST_FAULT]),
            fault_address=state[profile.FAULT_ADDRESS],
            captured=self.recorders.captured(state),
            events={name: state[name] for name in EVENT_GLOBALS},
            trap=trap,
            other=other,
        )


def _has_terms(value: Value) -> bool:
    return values.map_terms(value, lambda _: None) is not value


_ones = cache(bits.ones)
