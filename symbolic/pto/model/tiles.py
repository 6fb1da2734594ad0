"""Tiles in the hand-written model: allocation, storage indices, elements and definedness."""

from collections.abc import Callable

from concrete.pto.vocabulary import DataType, Layout, Pad
from symbolic.pto.interface import PAYLOAD_WORDS, PREDICATE_INDICES, UNALLOCATED, Record
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import element_bits, pad_word
from symbolic.pto.opaque_indices import opaque
from symbolic.running.run import Merged, Run, Site, Span, Step
from symbolic.terms import bits, ops, values
from symbolic.terms.dag import Bool, Int, Value, Word

_LINEAR, _PACKED, _CUBE = Site("TileLinearIndex"), Site("TilePackedLinearIndex"), Site("TileCubePayloadIndex")
_PREDICATE = Site("TilePredicateLogicalIndex")


def each(run: Run, function: str, rows: Int, columns: Int, state: Value, body: Callable[..., Step]) -> Step:
    """Run `body(row, column, state)` by rows."""
    site = Site(function)

    def one_row(row: Int, state: Value) -> Step:
        return run.loop(site, Span(0, columns - 1), state, lambda c, inner: body(row, c, inner), tail=True)

    return run.loop(site, Span(0, rows - 1), state, one_row, nest=True)


def fold(run: Run, function: str, rows: Int, columns: Int, state: Value, body: Callable[..., Value]) -> Value:
    """`each`, for a body that returns the next state and never stops early."""
    return each(run, function, rows, columns, state, lambda *step: Step(body(*step))).state


def everywhere(run: Run, function: str, rows: Int, columns: Int, test: Callable[[Int, Int], Bool]) -> Bool:
    def step(row: Int, column: Int, _: None) -> Step:
        return Step(None, ops.not_(test(row, column)))

    return ops.not_(each(run, function, rows, columns, None, step).stopped)


def and_then(run: Run, first: Bool, rest: Callable[[], Bool]) -> Bool:
    """`first && rest`."""
    return run.branch(first, rest, lambda: False)


def allocate(run: Run, old: Record, wanted: Record, cube: bool) -> Record:
    """The tile after allocation. The register keeps its old payload."""
    tile = UNALLOCATED.having(**wanted, allocated=True, payload=old.payload)
    if wanted.predicate:
        site = Site("ConfigurePredicateTileForMask")
        size = tile.rows * tile.columns
        run.check(ops.and_(tile.rows > 0, tile.columns > 0, size <= PAYLOAD_WORDS), site)
        run.check((size + 7) // 8 <= tile.capacity_bytes, site)
        tile = tile.having(data_type=DataType.U8, layout=Layout.RowMajor)
    elif cube:
        site = Site("ConfigureCubeTile")
        run.check(ops.and_(shapes.is_cube(tile.layout), shapes.cube_supports(tile.data_type)), site)
        run.check(shapes.capacity_is_legal(tile.capacity_bytes), site)
        rows, columns = shapes.cube_shape(tile)
        run.check(ops.and_(ops.between(1, tile.valid_rows, rows), tile.valid_columns > 0), site)
        run.check(rows * columns <= PAYLOAD_WORDS, site)
        run.check(rows * columns <= PAYLOAD_WORDS // 2, Site("TileCubeStorageElements"))
        run.check(rows * columns * element_bits(tile.data_type) <= 8 * tile.capacity_bytes, site)
        rows, columns = ops.narrow(rows, 0, 65535), ops.narrow(columns, 0, 65535)
        tile = tile.having(rows=rows, columns=columns, packed_defined_elements=old.packed_defined_elements)
    else:
        site = Site("ConfigureTileForMask")
        row_bits = tile.columns * element_bits(tile.data_type)
        rows = ops.div(8 * tile.capacity_bytes, row_bits)
        run.check(shapes.is_power_of_two(tile.columns), site)
        run.check(
            ops.and_(ops.eq(ops.mod(8 * tile.capacity_bytes, row_bits), 0), ops.between(1, rows, 65535)), site
        )
        tile = tile.having(rows=ops.narrow(rows, 0, 65535))
    run.check(shapes.capacity_is_legal(tile.capacity_bytes), site)
    run.check(ops.and_(tile.valid_rows <= tile.rows, tile.valid_columns <= tile.columns), site)
    return tile


def descriptor_legal(tile: Record) -> Bool:
    """TileDescriptorLegal, of a tile that allocation built. It charges a mask a byte for each bit."""
    fits = ops.ite(tile.predicate, tile.rows * tile.columns <= tile.capacity_bytes, shapes.is_linear(tile))
    return ops.and_(tile.allocated, fits)


def source_defined(tile: Record) -> Bool:
    return ops.and_(descriptor_legal(tile), tile.contents_defined)


def _inside(tile: Record, row: Int, column: Int) -> Bool:
    return ops.and_(row < tile.rows, column < tile.columns)


@opaque("linear", _LINEAR)
def linear_index(run: Run, tile: Record, row: Int, column: Int) -> Int:
    index = shapes.position(tile, row, column)
    run.check(ops.and_(_inside(tile, row, column), shapes.is_linear(tile), index < PAYLOAD_WORDS), _LINEAR)
    return ops.narrow(index, 0, PAYLOAD_WORDS - 1)


@opaque("packed", _PACKED)
def packed_index(run: Run, tile: Record, row: Int, column: Int) -> Int:
    index, room = shapes.position(tile, row, column), 8 * tile.capacity_bytes // element_bits(tile.data_type)
    run.check(ops.and_(_inside(tile, row, column), tile.layout <= Layout.NZ, index < room), _PACKED)
    return ops.narrow(index, 0, 524287)


@opaque("cube", _CUBE)
def cube_index(run: Run, tile: Record, row: Int, column: Int) -> Int:
    run.check(ops.and_(shapes.is_cube(tile.layout), shapes.cube_supports(tile.data_type)), _CUBE)
    run.check(_inside(tile, row, column), _CUBE)
    tall, wide = shapes.cell_shape(tile.layout, tile.data_type)
    inner, cells_high = column % wide, (tile.valid_rows - 1) // tall + 1
    # A row of sixteen nibbles has its second and third quarters exchanged.
    swapped = ops.ite(
        ops.between(4, inner, 7), inner + 4, ops.ite(ops.between(8, inner, 11), inner - 4, inner)
    )
    by_rows = column // wide * (tall * wide) + row * wide + ops.ite(ops.eq(wide, 16), swapped, inner)
    by_columns = (column // wide * cells_high + row // tall) * (tall * wide) + inner * tall + row % tall
    index = ops.ite(ops.eq(tile.layout, Layout.CUBE_N8), by_columns, by_rows)
    run.check(index < PAYLOAD_WORDS, _CUBE)
    return ops.narrow(index, 0, PAYLOAD_WORDS - 1)


@opaque("predicate", _PREDICATE)
def predicate_index(run: Run, tile: Record, row: Int, column: Int) -> Int:
    index = row * tile.columns + column
    run.check(ops.and_(_inside(tile, row, column), index < PREDICATE_INDICES), _PREDICATE)
    return ops.narrow(index, 0, PREDICATE_INDICES - 1)


def logical_index(run: Run, tile: Record, row: Int, column: Int) -> Int:
    def unpacked() -> Int:
        where = (run, tile, row, column)
        return run.branch(
            shapes.is_cube(tile.layout), lambda: cube_index(*where), lambda: linear_index(*where)
        )

    return run.branch(shapes.is_packed(tile), lambda: packed_index(run, tile, row, column), unpacked)


def _by_packing(
    run: Run, tile: Record, packed: Callable[[int], Merged], plain: Callable[[], Merged]
) -> Merged:
    """Allocation packs only four-bit types and large tiles of bytes."""

    def lanes() -> Value:
        return run.branch(ops.eq(element_bits(tile.data_type), 4), lambda: packed(4), lambda: packed(8))

    return run.branch(shapes.is_packed(tile), lanes, plain)


def word_at(tile: Record, index: Int) -> Word:
    word: Word = values.get(tile.payload, ops.narrow(index, 0, PAYLOAD_WORDS - 1))
    return word


def read(run: Run, tile: Record, row: Int, column: Int) -> Word:
    index = logical_index(run, tile, row, column)

    def lane(width: int) -> Word:
        lanes = 64 // width
        return bits.zero_extend(bits.extract(word_at(tile, index // lanes), index % lanes * width, width), 64)

    return _by_packing(run, tile, lane, lambda: word_at(tile, index))


def is_defined(run: Run, tile: Record, row: Int, column: Int) -> Bool:
    index = logical_index(run, tile, row, column)
    return run.branch(
        shapes.is_packed(tile),
        lambda: bits.bit(tile.packed_defined_elements, index),
        lambda: bits.bit(tile.defined_elements, index),
    )


def put(run: Run, tile: Record, row: Int, column: Int, value: Word, defined: Bool = True) -> Record:
    """Unless the tile is packed, an element keeps all 64 bits of its value."""
    index, flag = logical_index(run, tile, row, column), bits.from_bool(defined)

    def lane(width: int) -> Record:
        lanes = 64 // width
        carrier = ops.narrow(index // lanes, 0, PAYLOAD_WORDS - 1)
        word = bits.insert(word_at(tile, carrier), index % lanes * width, bits.extract(value, 0, width))
        return tile.having(
            payload=values.put(tile.payload, carrier, word),
            packed_defined_elements=bits.insert(tile.packed_defined_elements, index, flag),
        )

    def whole() -> Record:
        return tile.having(
            payload=values.put(tile.payload, ops.narrow(index, 0, PAYLOAD_WORDS - 1), value),
            defined_elements=bits.insert(tile.defined_elements, index, flag),
        )

    result: Record = _by_packing(run, tile, lane, whole)
    return result


def mask_bit(run: Run, tile: Record, row: Int, column: Int) -> tuple[Bool, Bool]:
    """A predicate tile's bit, and whether it is defined. A payload word holds eight."""
    index = predicate_index(run, tile, row, column)
    return bits.bit(word_at(tile, index // 8), index % 8), bits.bit(tile.defined_elements, index)


def put_mask_bit(run: Run, tile: Record, row: Int, column: Int, value: Bool) -> Record:
    index = predicate_index(run, tile, row, column)
    word = bits.insert(word_at(tile, index // 8), index % 8, bits.from_bool(value))
    flags = bits.insert(tile.defined_elements, index, bits.ones(1))
    return tile.having(payload=values.put(tile.payload, index // 8, word), defined_elements=flags)


def is_valid(tile: Record, row: Int, column: Int) -> Bool:
    return ops.and_(row < tile.valid_rows, column < tile.valid_columns)


def define(run: Run, tile: Record, rows: Int, columns: Int) -> Record:
    """TileWithValidRegionDefined or MarkTilePhysicalRegionDefined, by the extents given."""

    def rewrite(row: Int, column: Int, result: Record) -> Record:
        return put(run, result, row, column, read(run, result, row, column))

    result: Record = fold(run, "TileWithValidRegionDefined", rows, columns, tile, rewrite)
    return result.having(defined_valid_elements=tile.valid_rows * tile.valid_columns, contents_defined=True)


def finish(run: Run, tile: Record, pad: Int = Pad.Null) -> Record:
    """How most handlers end: the valid region becomes defined, and the rest is padded."""
    word, defined = pad_word(pad, tile.data_type), ops.not_(ops.eq(pad, Pad.Null))

    def pad_one(row: Int, column: Int, result: Record) -> Value:
        padded = put(run, result, row, column, word, defined)
        return values.merge(is_valid(tile, row, column), result, padded)

    tile = define(run, tile, tile.valid_rows, tile.valid_columns)
    result: Record = fold(run, "TileWithPadding", tile.rows, tile.columns, tile, pad_one)
    return result


def assign(run: Run, state: Record, number: int, tile: Record) -> Record:
    run.mark()
    return state.having(tiles=state.tiles.put(number, tile))
