"""The hand-written symbolic model. Its state already has the form that properties read."""

from collections.abc import Callable, Mapping
from functools import cache

from symbolic.pto.interface import FRESH, NO_ACCESSES, UNALLOCATED, Arguments, HandWritten, Model, Record
from symbolic.pto.model import cells, memory, moves, shapes, tiles, transfers
from symbolic.running.run import Run, Site
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Value, Word
from symbolic.terms.values import Array

Part = Callable[[Run, Record, Record], Value]
_CORE_CAPACITY = 262144

# Each op's legality predicate and handler.
OPS: dict[str, tuple[Callable[[Run, Record, Record], Bool], Part]] = {
    "TEXTRACT": (moves.textract_legal, moves.textract),
    "TINSERT": (moves.tinsert_legal, moves.tinsert),
    "TCONCAT": (moves.tconcat_legal, moves.tconcat),
    "TPERMUTE": (cells.tpermute_legal, cells.tpermute),
    "TSHUF": (cells.tshuf_legal, cells.tshuf),
    "TPACK": (cells.tpack_legal, cells.tpack),
    "TUNPACK": (cells.tunpack_legal, cells.tunpack),
    "MGATHER": (transfers.gather_legal, transfers.gather),
    "MGATHER_MASK": (transfers.gather_legal, transfers.gather),
    "MSCATTER": (transfers.scatter_legal, transfers.scatter),
    "MSCATTER_MASK": (transfers.scatter_legal, transfers.scatter),
    "TPREFETCH": (transfers.tprefetch_legal, transfers.tprefetch),
}


class Builtin(HandWritten):
    def has(self, op: str) -> bool:
        return op in OPS or op == "STORAGE"

    def fingerprint(self, op: str) -> str:
        return "built-in"

    def start(self, ambient: Record, others: Mapping[str, int]) -> Record:
        return Record(ambient, **FRESH, tiles=Array(64, UNALLOCATED), captured=NO_ACCESSES)

    def allocate(self, run: Run, state: Record, number: int, wanted: Record, cube: bool) -> Record:
        tile = tiles.allocate(run, state.tiles.get(number), wanted, cube)
        others = sum(
            state.tiles.get(other).capacity_bytes for other in state.tiles.assigned() if other != number
        )
        run.check(others + tile.capacity_bytes <= _CORE_CAPACITY, Site("ConfigureTileForMask"))
        return state.having(tiles=state.tiles.put(number, tile))

    def with_fields(self, state: Record, number: int, fields: Mapping[str, Value]) -> Record:
        return state.having(tiles=state.tiles.put(number, state.tiles.get(number).having(**fields)))

    def write(self, run: Run, state: Record, number: int, row: Int, column: Int, value: Word) -> Record:
        tile = state.tiles.get(number)
        valid = tiles.is_valid(tile, row, column)
        if tile.predicate:
            run.check(valid, Site("WriteTilePredicateBit"))
            written = tiles.put_mask_bit(run, tile, row, column, bits.bit(value, 0))
        else:
            written = tiles.put(run, tile, row, column, value)
        new = ops.and_(valid, ops.not_(self.element(run, state, number, row, column)[1]))
        count = tile.defined_valid_elements + ops.ite(new, 1, 0)
        complete = ops.eq(count, tile.valid_rows * tile.valid_columns)
        return self.with_fields(
            state, number, written.having(defined_valid_elements=count, contents_defined=complete)
        )

    def element(self, run: Run, state: Record, number: int, row: Int, column: Int) -> tuple[Word, Bool]:
        where = (run, state.tiles.get(number), row, column)

        def bit() -> tuple[Word, Bool]:
            value, defined = tiles.mask_bit(*where)
            return bits.zero_extend(bits.from_bool(value), 64), defined

        value, defined = run.branch(
            where[1].predicate, bit, lambda: (tiles.read(*where), tiles.is_defined(*where))
        )
        return value, defined

    def index(self, run: Run, state: Record, number: int, row: Int, column: Int) -> Int:
        tile = state.tiles.get(number)
        return (tiles.predicate_index if tile.predicate else tiles.logical_index)(run, tile, row, column)

    def usable(self, run: Run, state: Record, number: int) -> Bool:
        tile = state.tiles.get(number)
        return ops.or_(shapes.is_cube(tile.layout), tiles.descriptor_legal(tile))

    def capture(self, run: Run, state: Record, access: Record) -> Record:
        return memory.capture(run, state, access)

    def legal(self, run: Run, state: Record, op: str, args: Arguments) -> Bool:
        return OPS[op][0](run, state, Record(args))

    def execute(self, run: Run, state: Record, op: str, args: Arguments, bypass: bool) -> Value:
        """A handler's opening assertion repeats the legality predicate, so it has no counterpart here."""
        return OPS[op][1](run, state.having(**FRESH), Record(args))

    def view(self, state: Record) -> Record:
        return state


@cache
def builtin_like(model: Model) -> Builtin:
    """The hand-written model, limited to this model's kinds of tile, so that both get the same operands."""
    builtin = Builtin()
    builtin.data_types, builtin.layouts, builtin.masks = model.data_types, model.layouts, model.masks
    builtin.keeps_summaries = model.keeps_summaries
    return builtin
