"""Two revisions of a spec as models, and the pre-state of the new one that corresponds to one of the old."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property

from concrete.pto import profile
from concrete.pto.profile import ALLOCATOR_OF, ALLOCATORS
from concrete.pto.vocabulary import DataType, Layout
from symbolic.asl.executor import Executor
from symbolic.asl.types import ArrayOf, Type
from symbolic.claims.free_inputs import Picks
from symbolic.pto import pre_states
from symbolic.pto.interface import DESCRIPTOR, Record, State
from symbolic.pto.spec.assumptions import reads
from symbolic.pto.spec.binding import Binding
from symbolic.pto.spec.counterparts import Part, parts, spelt
from symbolic.pto.spec.intrinsics import EVENT_GLOBALS, StorageIndices
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.operations import Operations, PtoOperation
from symbolic.pto.spec.revisions import TextChanges
from symbolic.pto.splits import EVERY_KIND, Split, TileKind
from symbolic.pto.transition import Tile, Transition, View
from symbolic.solving.answers import Validity
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops, values
from symbolic.terms.dag import INT, Bool, Int, Value, variable
from symbolic.terms.values import Path

STORAGE = ("payload", "defined_elements", "packed_defined_elements")
_SUMMARIES = ("contents_defined", "defined_valid_elements")


class ModelledSide(Binding):
    """One revision, held to the kinds of tile that both have, so that a variable picks alike in both."""

    other: "ModelledSide"
    frees_pending_fault = True  # a comparison takes the fault code for state like any other

    @property
    def kinds(self) -> set[str]:
        own = [*super().data_types, *super().layouts]
        return {each.name for each in own} | ({"predicate"} if super().masks else set())

    @cached_property
    def _shared(self) -> set[str]:
        return self.kinds & self.other.kinds

    @property
    def data_types(self) -> Collection[DataType]:
        return [each for each in DataType if each.name in self._shared]

    @property
    def layouts(self) -> Collection[Layout]:
        return [each for each in Layout if each.name in self._shared]

    @property
    def masks(self) -> bool:
        return "predicate" in self._shared

    def bounds(self, op_names: Sequence[str], solver: Solver) -> Iterator[str]:
        yield from super().bounds(op_names, solver)
        if alone := ", ".join(sorted(self.kinds ^ self.other.kinds)):
            yield f"no operand is of {alone}, which one revision lacks"
        functions = self.functions_of(op_names)
        for name in sorted(Binding.touched(self, op_names)):
            for part in parts((name,), self.type_of(name), self.other.type_of(name)):
                if (
                    part.loses_values
                    and part.path[-1] not in DESCRIPTOR
                    and reads(self.spec, functions, name)
                ):
                    yield f"{spelt(part.path)} has only the values that both revisions allow"
                    break

    def numberings(self, op_names: Sequence[str], operands: int) -> Sequence[tuple[int, ...]]:
        own, others = (Binding.numberings(side, op_names, operands) for side in (self, self.other))
        return list(dict.fromkeys([*others, *own]))

    def released_fields(self) -> Collection[str]:
        return {*self.kept.released, *self.other.kept.released}

    def sees_pending_fault(self, op_names: Sequence[str]) -> bool:
        return any(Binding.sees_pending_fault(side, op_names) for side in (self, self.other))

    def choices(self, family: str, prefix: str, function: str | None = None) -> Record:
        """A variable must mean the same to both. Where it would not, the field that it sets is made free."""
        mine, theirs = (side.names.parameters(ALLOCATOR_OF[family]) for side in (self, self.other))
        chosen = super().choices(family, prefix, function)
        return Record({k: v for k, v in chosen.items() if k not in mine or mine[k] == theirs.get(k)})

    def touched(self, op_names: Sequence[str]) -> set[str]:
        """What only the other touches is free here too. Else a write of its reset value would hide."""
        theirs = Binding.touched(self.other, op_names)
        return super().touched(op_names) | {name for name in theirs if self.type_of(name)}

    def type_of(self, name: str) -> Type | None:
        is_global = any(each.kind == "var" for each in self.spec.declarations.get(name, ()))
        return self.executor.global_type(name) if is_global else None


def bare_ops(operations: Operations) -> dict[str, PtoOperation]:
    """Those that can be compared with no models. What a handler returns is not."""
    return {op: each for op, each in operations.bare.items() if not each.result}


class BareSide(ModelledSide, OperationBinding):
    """The same for the ops that have no models. A record says how a guard and a handler are called."""

    def __init__(self, operations: Operations) -> None:
        self._bare = bare_ops(operations)
        text = "".join(each.source for each in self._bare.values())
        super().__init__(operations, Executor(operations.spec.with_source("<bare operations>", text)))

    def find(self, op: str) -> PtoOperation | None:
        return self._bare.get(op)


class SidePair(TextChanges):
    def __init__(self, old: ModelledSide, new: ModelledSide) -> None:
        super().__init__(old.spec, new.spec)
        self.sides = old, new
        self.sides[1].other, self.sides[0].other = self.sides
        self.sides[1].intrinsics[StorageIndices].earlier = self.sides[0].intrinsics[StorageIndices]
        self.state_of, self._kinds_apart = cache(self._state_of), shared_fact(self._find_kinds_apart)

    def entry_points(self, op: str) -> tuple[str, ...]:
        return self.sides[0].entry_points(op)

    def _state_of(self, op: str) -> list[Part]:
        """Every piece of state that the op can reach on either side. Each tile is taken field by field."""
        old, new = self.sides
        found: list[Part] = []
        for name in sorted(old.touched([op]) | new.touched([op])):
            of = old.type_of(name), new.type_of(name)
            if (
                name == profile.TILES
                and isinstance(of[0], ArrayOf)
                and isinstance(of[1], ArrayOf)
                and of[0] == of[1]
            ):
                fields: dict[str, Type] = getattr(of[0].element, "fields", {})
                found += [
                    Part((name, n, f), t, t) for n in range(of[0].length or 0) for f, t in fields.items()
                ]
            else:
                found += parts((name,), *of)
        return found

    @cached_property
    def _given_fields(self) -> set[str]:
        return set(self.sides[0].always_given).intersection(self.sides[1].always_given)

    def carry(self, op: str, old: State, new: State, operands: Collection[int]) -> tuple[State, Bool]:
        """`new` with the old values of all but what it builds itself, and whether they fit.

        It builds its event buffer, and its operands but for the fields that are free in both revisions.
        """
        fits, given = [], self._given_fields
        for part in self.state_of(op):
            if (
                part.old
                and part.new
                and part.path[0] not in EVENT_GLOBALS
                and (not _in_tiles(part.path, operands) or part.path[2] in given)
            ):
                value, held = part.carried(values.at(old, part.path))
                if value is not values.at(new, part.path):
                    new = values.replace(new, part.path, value)
                fits.append(held)
        return new, ops.and_(*fits)

    def symbolic_start(self, t: Transition) -> tuple[State, Bool]:
        """The new revision's pre-state for `t`, which is on the old, and when the two correspond."""
        assert t.prover
        new, numbers = self.sides[1], t.split.tiles
        state = pre_states.pre_state(t.prover, new, t.split, (t.op,))
        if apart := self._apart(t, state) if self.readers_changed else []:
            own = pre_states.pre_state(t.prover, new, t.split, (t.op,), contents="'")
            for number in apart:
                state = values.replace(state, (profile.TILES, number), own[profile.TILES].get(number))
        for number in numbers:  # these follow from which elements are defined, on which the two agree
            state = new.with_fields(state, number, _copied(t.before.tile(number), _SUMMARIES))
        state, fits = self.carry(t.op, t.before.state, state, numbers)
        view = View(new, state, {}, t.prover)
        related = [_read_alike_everywhere(t.before.tile(n), view.tile(n)) for n in apart]
        described = [
            t.decide(each) for n in numbers for each in _described_alike(t.before.tile(n), view.tile(n))
        ]
        return state, ops.and_(fits, *described, *related)

    def _apart(self, t: Transition, state: State) -> list[int]:
        """The operands whose contents must be matched through the readers, and not bit for bit."""
        assert t.prover
        tiles = {n: t.before.tile(n) for n in t.split.tiles}
        new = View(self.sides[1], state, {}, t.prover)
        if t.split.covered is None:
            return [n for n, tile in tiles.items() if not _stored_alike(t.prover, tile, new.tile(n))]
        # Reading a tile of any kind is costly. Contents do not matter where the old revision refuses it.
        kinds = self._kinds_apart(t.prover.solver)

        def matters(tile: Tile, kind: TileKind) -> bool:
            return any(t.may_hold(ops.and_(kind.covers(tile), c)) for c in (t.legal, *t.legality_failures))

        return [n for n, tile in tiles.items() if any(matters(tile, kind) for kind in kinds)]

    def only_rephrases_access(self, op: str, solver: Solver) -> bool:
        """Whether the op and allocation have the same text, and the readers read the same bits alike."""
        if self.changed_for(op, setup=ALLOCATORS):
            return False
        kinds = [kind for kind in EVERY_KIND if pre_states.can_allocate(self.sides[0], kind)]
        bounded = any(any(pre_states.bounds(side, kinds, (op,), solver)) for side in self.sides)
        return not bounded and not self._kinds_apart(solver)

    def _find_kinds_apart(self, solver: Solver) -> list[TileKind]:
        def alike(kind: TileKind) -> bool:
            prover = Prover(solver)
            states = [
                (side, pre_states.pre_state(prover, side, Split((), (kind,)), ())) for side in self.sides
            ]
            return _stored_alike(prover, *(View(*each, {}, prover).tile(0) for each in states))

        return [
            kind for kind in EVERY_KIND if pre_states.can_allocate(self.sides[0], kind) and not alike(kind)
        ]


def _stored_alike(prover: Prover, old: Tile, new: Tile) -> bool:
    """Whether the two revisions' readers make the same of the same bits."""
    if any(old[name] is not new[name] for name in STORAGE if name in old and name in new):
        return False
    row, column = (variable(f"any {name}", INT, 0, pre_states.LARGEST_EXTENT) for name in ("row", "column"))
    inside = ops.and_(row < old.rows, column < old.columns)
    return prover.proves(ops.implies(inside, read_alike(old, new, row, column))) is Validity.YES


def _in_tiles(path: Path, numbers: Collection[int]) -> bool:
    return path[0] == profile.TILES and len(path) > 2 and path[1] in numbers


def _copied(old: Tile, names: Sequence[str]) -> dict[str, Value]:
    return {name: old[name] for name in names if name in old}


def _described_alike(old: Tile, new: Tile) -> list[Bool]:
    return [ops.eq(old[name], new[name]) for name in (*DESCRIPTOR, *_SUMMARIES)]


def read_alike(old: Tile, new: Tile, row: Int, column: Int) -> Bool:
    """A reader refuses an undefined element, so its bits count only if the summary vouches for it."""
    (value, defined), (new_value, new_defined) = old.element(row, column), new.element(row, column)
    counts = ops.or_(defined, ops.and_(old.contents_defined, old.is_valid(row, column)))
    return ops.and_(ops.eq(defined, new_defined), ops.implies(counts, ops.eq(value, new_value)))


def _read_alike_everywhere(old: Tile, new: Tile) -> Bool:
    return Picks().forall((old.rows, old.columns), lambda row, column: read_alike(old, new, row, column))
