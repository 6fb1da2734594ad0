"""The spec's own ASL as a PTO model. A state is the spec's globals; tiles go through its own functions."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property

from concrete.pto.vocabulary import OPS, DataType, Fault, Layout, Pad
from symbolic.asl.errors import UnsupportedAsl
from symbolic.asl.executor import Executor, Hook
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Variables
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import free
from symbolic.pto.interface import MEMORY_BYTES, NO_ACCESSES, Arguments, Record
from symbolic.pto.model import shapes
from symbolic.pto.spec.intrinsics import CAPTURE, EVENT_GLOBALS, RECORDERS, TRACE, Intrinsics
from symbolic.pto.spec.names import Names
from symbolic.pto.spec.needs import check_needs
from symbolic.running.loop_rules import assuming
from symbolic.running.run import Run, Site
from symbolic.solving.prover import solver_of
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bits, Bool, Int, Unsupported, Value, Word
from symbolic.terms.tables import one_of
from symbolic.terms.values import Array, Path

_AMBIENT = "the ambient"  # a ghost among the globals
_PLACES: dict[str, Path] = {
    "memory": ("_Memory",),
    "ring": ("_CurrentACR",),
    "capture": (CAPTURE,),
    "agent": ("_CurrentMemoryAgent",),
    "reserved": ("_ReservationValid",),
    "reservation": ("_ReservationAddress",),
    "acquire": ("_BundleControlAttributes", "acquire"),
    "release": ("_BundleControlAttributes", "release"),
}
# What SetFault writes, besides the ring, the fault itself and `_SystemRegisters.core_state`.
TRAP_GLOBALS = (
    "_TrapContexts",
    "_ACRTrapAsynchronous",
    "_ACRTrapArgumentValid",
    "_ACRTrapCause",
    "_ACRTrapNumber",
    "_ACRTrapArgument0",
    "_ExtendedSystemRegisters",
    "_PC",
)
# What `trap-entry` uses besides the op.
TRAP_NEEDS = ("TrapVectorEntry", "RecoverTrapContext", "ReadBPC", "_BundleActive", "_BundleBodyActive")
_SHOWN_APART = {"_Tiles", "_LastFault", "_FaultAddress", TRACE, _AMBIENT, *TRAP_GLOBALS, *EVENT_GLOBALS}
_SHOWN_APART |= {str(path[0]) for path in _PLACES.values() if len(path) == 1}
# What builds and reads the pre-state of every op, and what only the lemmas call.
SETUP = (
    "ResetProfileState",
    "ConfigureTile",
    "ConfigureCubeTile",
    "ConfigurePredicateTile",
    "WriteTileElement",
    "WriteTilePredicateBit",
    "ReadTileElement",
    "ReadTilePredicateBit",
    "TileElementDefined",
    "TilePredicateBitDefined",
)
_LEMMAS = ("TileDescriptorLegal", "TileCubeDescriptorLegal", *RECORDERS.values())


def entry_points(op: str) -> tuple[str, ...]:
    """An op's handler and legality predicate."""
    if op not in OPS:
        return _LEMMAS
    return "TPREFETCHCore" if op == "TPREFETCH" else op, f"TileOperandsLegal_{op}"


class Binding:
    def __init__(self, spec: Spec) -> None:
        self.spec, self.executor = spec, Executor(spec)
        self._tiles: dict[int, tuple[Value, Record]] = {}
        self._free = cache(lambda name: free(name, self.executor.global_type(name)))
        self._effects = cache(self.executor.effects)

    @cached_property
    def names(self) -> Names:
        check_needs(self.executor)
        return Names(self.executor)

    @cached_property
    def intrinsics(self) -> Intrinsics:
        return Intrinsics(self)

    @property
    def data_types(self) -> Collection[DataType]:
        return [DataType(each) for each in self.names.data_type.shared]

    @property
    def layouts(self) -> Collection[Layout]:
        cubes = self._declares("ConfigureCubeTile")
        return [Layout(each) for each in self.names.layout.shared if cubes or each not in shapes.CUBE_LAYOUTS]

    @property
    def masks(self) -> bool:
        return self._declares("ConfigurePredicateTile")

    @property
    def bounds(self) -> Sequence[str]:
        unknown = [*self.names.data_type.unknown, *self.names.layout.unknown, *self.names.pad.unknown]
        return [f"no operand is of {', '.join(unknown)}"] if unknown else []

    @property
    def payload_words(self) -> int:
        return values.length(self.executor.initial("_Tiles").get(0)["payload"])

    def _declares(self, name: str) -> bool:
        return name in self.spec.declarations

    def has(self, op: str) -> bool:
        return self._declares(entry_points(op)[0])

    def fingerprint(self, op: str) -> str:
        can_fault = "_LastFault" in self.spec.reachable(entry_points(op))
        reached = sorted(self.spec.reachable([*entry_points(op), *SETUP, *(TRAP_NEEDS if can_fault else ())]))
        return hashlib.sha256(" ".join(map(self.spec.fingerprint, reached)).encode()).hexdigest()

    def call(
        self,
        run: Run,
        state: Value,
        function: str,
        offered: Mapping[str, Value],
        hooks: Mapping[str, Hook] | None = None,
        on_write: Callable[[str, Site], None] | None = None,
    ) -> tuple[Value, Globals]:
        """Call one of the spec's functions, with arguments matched by parameter name."""
        hooks = self.intrinsics.hooks if hooks is None else hooks
        args = self.names.arguments(function, offered)
        return self.executor.call(run, state, function, args, hooks=hooks, on_write=on_write)

    @cached_property
    def _after_reset(self) -> Globals:
        check_needs(self.executor)
        state = self.executor.call(Run(), {TRACE: NO_ACCESSES}, "ResetProfileState")[1]
        if values.length(state["_Memory"]) != MEMORY_BYTES:
            raise Unsupported(f"a spec whose memory is not {MEMORY_BYTES} bytes")
        return state

    def reset(self) -> Globals:
        return self._after_reset.copy()

    def start(self, ambient: Record, others: Mapping[str, int]) -> Value:
        return self._with_ambient(
            Variables(self.executor, gaps=True).with_data(self.reset(), others), ambient
        )

    def _with_ambient(self, state: Value, ambient: Record) -> Value:
        for name, path in _PLACES.items():
            state = values.replace(state, path, ambient[name])
        # Null is also the pad value of a bundle with no data attributes, whatever bits they hold.
        present = ops.or_(ops.not_(ops.eq(ambient.pad, Pad.Null)), state["_BundleDataAttributesPresent"])
        field: Path = ("_BundleDataAttributes", "pad_value")
        encoded = one_of(ambient.pad, [Bits(2, pad) for pad in Pad])
        state = values.replace(state, field, ops.ite(present, encoded, values.at(state, field)))
        state["_BundleDataAttributesPresent"], state[_AMBIENT] = present, ambient
        return state

    def touched(self, op_names: Sequence[str]) -> set[str]:
        """The globals that these ops may read or write."""
        return self._effects(tuple(name for op in op_names for name in entry_points(op)))[0]

    def loosen(self, run: Run, state: Value, op_names: Sequence[str], operands: Collection[int]) -> Value:
        solver = solver_of(run)
        assert solver
        touched = self.touched(op_names)
        if not touched.isdisjoint(EVENT_GLOBALS) and not self.intrinsics.captures_faithfully(solver):
            touched = touched - set(EVENT_GLOBALS)  # the real recorder runs, on an empty buffer
        loose = state.copy()
        loose.update({name: self._free(name) for name in touched - {"_LastFault"}})
        for path in [*self._register("tile_capacity"), *(("_Tiles", number) for number in operands)]:
            loose = values.replace(loose, path, values.at(state, path))
        return self._with_ambient(loose, state[_AMBIENT])

    def _register(self, name: str) -> list[Path]:
        """The path of a system register, if the spec has it."""
        held = self._declares("_SystemRegisters") and name in self._after_reset["_SystemRegisters"]
        return [("_SystemRegisters", name)] if held else []

    def tile(self, theirs: Mapping[str, Value]) -> Record:
        if id(theirs) not in self._tiles:
            if len(self._tiles) > 4096:
                self._tiles.clear()
            ours = Record(theirs, data_type=self.names.data_type.ours(theirs["data_type"]))
            ours["layout"] = self.names.layout.ours(theirs["layout"])
            ours["predicate"] = self.masks and ops.eq(
                ours.pop("storage_kind"), self.executor.label("TileStorage_Predicate")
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
            tile["storage_kind"] = self.executor.label("TileStorage_Predicate")
        return tile

    def with_fields(self, state: Value, number: int, fields: Mapping[str, Value]) -> Value:
        tile = self.with_tile_fields(state["_Tiles"].get(number), fields)
        return values.replace(state, ("_Tiles", number), tile)

    def allocate(self, run: Run, state: Value, number: int, wanted: Record, cube: bool) -> Value:
        function = (
            "ConfigurePredicateTile" if wanted.predicate else "ConfigureCubeTile" if cube else "ConfigureTile"
        )
        offered = Record(wanted, index=number)
        if not wanted.predicate:  # the least that it accepts; the tile gets all the rows that fit
            offered["rows"] = ops.maximum(wanted.valid_rows, 1)
        if (location := f"TileLocation_{'Matrix' if cube else 'Any'}") in self.spec.labels:
            offered["location"] = self.executor.label(location)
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
        if self.tile(state["_Tiles"].get(number)).predicate:
            return self.call(run, state, "WriteTilePredicateBit", offered.having(value=bits.bit(value, 0)))[1]
        return self.call(run, state, "WriteTileElement", offered)[1]

    def element(self, run: Run, state: Value, number: int, row: Int, column: Int) -> tuple[Word, Bool]:
        tile, offered = self.tile(state["_Tiles"].get(number)), Record(index=number, row=row, column=column)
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
                value if reader == "ReadTileElement" else bits.zero_extend(bits.from_bool(value), 64)
            ), defined

        value, defined = run.branch(
            tile.predicate,
            lambda: read("ReadTilePredicateBit", "TilePredicateBitDefined"),
            lambda: read("ReadTileElement", "TileElementDefined"),
        )
        return value, defined

    def index(self, run: Run, state: Value, number: int, row: Int, column: Int) -> Int:
        tile = state["_Tiles"].get(number)
        numeric = next(
            filter(self._declares, ("TileLogicalLinearIndex", "TileStorageIndex")), "TileLinearIndex"
        )
        function = "TilePredicateLogicalIndex" if self.tile(tile).predicate else numeric
        return self.call(run, state, function, {"tile": tile, "row": row, "column": column})[0]

    def usable(self, run: Run, state: Value, number: int) -> Bool:
        offered = {"index": number, "tile": state["_Tiles"].get(number)}
        return run.branch(
            shapes.is_cube(self.tile(offered["tile"]).layout),
            lambda: self.call(run, state, "TileCubeDescriptorLegal", offered)[0],
            lambda: self.call(run, state, "TileDescriptorLegal", offered)[0],
        )

    def capture(self, run: Run, state: Value, access: Record) -> Value:
        return self.intrinsics.capture(run, state, access)

    def legal(self, run: Run, state: Value, op: str, args: Arguments) -> Bool:
        function = entry_points(op)[1]
        offered = {**args, "base_address": args["base_addresses"]} if "base_addresses" in args else args
        legal, after = self.call(run, state, function, offered)
        if values.differences(state, after):
            raise UnsupportedAsl(
                "a legality predicate that writes a global", self.executor.signatures(function)[0].site
            )
        return legal

    def execute(self, run: Run, state: Value, op: str, args: Arguments, bypass: bool) -> Value:
        def note(name: str, _: Site) -> None:
            if name == "_Tiles":
                run.mark()

        return self.call(run, self.fresh(state), entry_points(op)[0], args, self.hooks(op, bypass), note)[1]

    def fresh(self, state: Value) -> Value:
        fresh = values.replace(state, (TRACE,), NO_ACCESSES)
        return values.replace(fresh, ("_LastFault",), self.names.fault.theirs(Fault.NoFault))

    def hooks(self, op: str, bypass: bool) -> dict[str, Hook]:
        passing: dict[str, Hook] = {entry_points(op)[1]: lambda *_: True} if bypass else {}
        return self.intrinsics.hooks | passing

    def view(self, state: Value) -> Record:
        tiles = Array(state["_Tiles"].length, None)
        for number in range(tiles.length):
            tiles = tiles.put(number, self.tile(state["_Tiles"].get(number)))
        other, trap = state.copy(), {name: state[name] for name in TRAP_GLOBALS if self._declares(name)}
        for path in self._register("core_state"):
            other, trap["core_state"] = values.replace(other, path, bits.zeros(64)), values.at(state, path)
        for name in _SHOWN_APART:
            other.pop(name, None)
        return Record(
            {name: values.at(state, path) for name, path in _PLACES.items()},
            pad=state[_AMBIENT].pad,
            tiles=tiles,
            trace=state[TRACE],
            fault=self.names.fault.ours(state["_LastFault"]),
            fault_address=state["_FaultAddress"],
            captured=self.intrinsics.captured(state),
            events={name: state[name] for name in EVENT_GLOBALS},
            trap=trap,
            other=other,
        )


_ones = cache(bits.ones)
