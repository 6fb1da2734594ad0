"""TPERMUTE, TSHUF, TPACK and TUNPACK in the hand-written model. They see a CUBE row as bytes."""

from concrete.pto.vocabulary import DataType, Layout
from symbolic.pto.interface import Record
from symbolic.pto.model import shapes, tiles
from symbolic.pto.model.datatypes import element_bits, element_bytes, is_four_bit
from symbolic.pto.model.tiles import and_then
from symbolic.running.run import Run, Site, Span, Step
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Value, Word
from symbolic.terms.tables import one_of


def _field(control: Word, number: int) -> Int:
    return bits.uint(bits.extract(control, 8 * number, 8))


def _upper_half_clear(control: Word) -> Bool:
    return ops.eq(bits.extract(control, 32, 32), bits.zeros(32))


def _has_high_nibble(tile: Record, column: Int) -> Bool:
    return ops.and_(is_four_bit(tile.data_type), column + 1 < tile.valid_columns)


def _read_byte(run: Run, tile: Record, row: Int, byte: Int) -> Word:
    column = 8 * byte // element_bits(tile.data_type)
    low = tiles.read(run, tile, row, column)

    def nibbles() -> Word:
        present = _has_high_nibble(tile, column)
        high = run.branch(present, lambda: tiles.read(run, tile, row, column + 1), lambda: bits.zeros(64))
        return bits.concat(bits.extract(high, 0, 4), bits.extract(low, 0, 4))

    lane = byte % element_bytes(tile.data_type)
    return run.branch(is_four_bit(tile.data_type), nibbles, lambda: bits.extract(low, 8 * lane, 8))


def _put_bits(run: Run, tile: Record, row: Int, column: Int, offset: Int, new: Word) -> Record:
    """The rest of the payload word stays as it was, also what lies above the element."""
    return tiles.put(run, tile, row, column, bits.insert(tiles.read(run, tile, row, column), offset, new))


def _put_byte(run: Run, tile: Record, row: Int, byte: Int, value: Word) -> Value:
    def nibbles() -> Value:
        low = _put_bits(run, tile, row, 2 * byte, 0, bits.extract(value, 0, 4))
        high = bits.extract(value, 4, 4)
        return run.branch(
            _has_high_nibble(tile, 2 * byte),
            lambda: _put_bits(run, low, row, 2 * byte + 1, 0, high),
            lambda: low,
        )

    size = element_bytes(tile.data_type)
    return run.branch(
        is_four_bit(tile.data_type),
        nibbles,
        lambda: _put_bits(run, tile, row, byte // size, 8 * (byte % size), value),
    )


def _read_word(run: Run, tile: Record, row: Int, word: Int) -> Word:
    def byte(n: int) -> Word:
        valid = 4 * word + n < shapes.valid_bytes(tile)
        return run.branch(valid, lambda: _read_byte(run, tile, row, 4 * word + n), lambda: bits.zeros(8))

    return bits.concat(bits.concat(byte(3), byte(2)), bits.concat(byte(1), byte(0)))


def _put_word(run: Run, tile: Record, row: Int, word: Int, value: Word) -> Record:
    def with_byte(result: Record, n: int) -> Value:
        valid, new = 4 * word + n < shapes.valid_bytes(tile), bits.extract(value, 8 * n, 8)
        return run.branch(valid, lambda: _put_byte(run, result, row, 4 * word + n, new), lambda: result)

    for n in range(4):
        tile = with_byte(tile, n)
    return tile


def _byte_defined(run: Run, tile: Record, row: Int, byte: Int) -> Bool:
    column = 8 * byte // element_bits(tile.data_type)

    def high() -> Bool:
        present = _has_high_nibble(tile, column)
        return run.branch(present, lambda: tiles.is_defined(run, tile, row, column + 1), lambda: True)

    low = and_then(run, column < tile.valid_columns, lambda: tiles.is_defined(run, tile, row, column))
    return and_then(run, low, high)


def _region_defined(run: Run, tile: Record) -> Bool:
    extents = tile.valid_rows, tile.valid_columns
    return tiles.everywhere(
        run, "CellRegionDefined", *extents, lambda r, c: tiles.is_defined(run, tile, r, c)
    )


def _operand_legal(result: Record, operand: Record, dtype: Int, columns: Int) -> Bool:
    return ops.and_(
        result.allocated,
        operand.allocated,
        ops.among(result.layout, (Layout.CUBE_M16, Layout.CUBE_M32)),
        ops.eq(operand.layout, result.layout),
        ops.eq(operand.data_type, dtype),
        ops.eq(operand.valid_rows, result.valid_rows),
        ops.eq(operand.valid_columns, columns),
    )


def _data_legal(result: Record, operand: Record) -> Bool:
    """Whether an operand is shaped like the result.

    The spec's test of cell counts follows from the widths.
    """
    return _operand_legal(result, operand, result.data_type, result.valid_columns)


def tpermute_legal(run: Run, state: Record, a: Record) -> Bool:
    if {a.destination, a.indices} & {a.source0, a.source1}:
        return False
    result, low, high, indices = (
        state.tiles.get(n) for n in (a.destination, a.source0, a.source1, a.indices)
    )
    span, width = shapes.row_bytes(result.layout), shapes.valid_bytes(result)

    def selects_a_defined_byte(row: Int, position: Int) -> Bool:
        selector = bits.uint(tiles.read(run, indices, row, position))  # the whole word, not its low byte
        picked = position // span * span + selector % span

        def defined() -> Bool:
            return run.branch(
                selector < span,
                lambda: _byte_defined(run, low, row, picked),
                lambda: _byte_defined(run, high, row, picked),
            )

        return and_then(run, selector < 2 * span, defined)

    shaped = ops.and_(
        _data_legal(result, low),
        _data_legal(result, high),
        _operand_legal(result, indices, DataType.U8, width),
    )
    return and_then(
        run,
        and_then(run, shaped, lambda: _region_defined(run, indices)),
        lambda: tiles.everywhere(
            run, "TileOperandsLegal_TPERMUTE", result.valid_rows, width, selects_a_defined_byte
        ),
    )


def validate_indices(run: Run, destination: Record, indices: Record) -> None:
    def validate(row: Int, byte: Int, _: None) -> None:
        index = bits.uint(_read_byte(run, indices, row, byte))
        run.check(index < 2 * shapes.row_bytes(destination.layout), Site("TPERMUTE"))

    tiles.fold(run, "TPERMUTE", destination.valid_rows, shapes.valid_bytes(destination), None, validate)


def tpermute(run: Run, state: Record, a: Record) -> Record:
    destination, low, high, indices = (
        state.tiles.get(n) for n in (a.destination, a.source0, a.source1, a.indices)
    )
    span = shapes.row_bytes(destination.layout)
    validate_indices(run, destination, indices)

    def permute(row: Int, byte: Int, result: Record) -> Value:
        index, cell = bits.uint(_read_byte(run, indices, row, byte)), byte // span * span
        value = run.branch(
            index < span,
            lambda: _read_byte(run, low, row, cell + index),
            lambda: _read_byte(run, high, row, cell + ops.maximum(index - span, 0)),
        )
        return _put_byte(run, result, row, byte, value)

    extents = destination.valid_rows, shapes.valid_bytes(destination)
    result = tiles.fold(run, "TPERMUTE", *extents, destination, permute)
    return tiles.assign(run, state, a.destination, tiles.finish(run, result))


def tshuf_legal(run: Run, state: Record, a: Record) -> Bool:
    if a.destination in (a.source, a.controls):
        return False
    result, source, controls = (state.tiles.get(n) for n in (a.destination, a.source, a.controls))
    shaped = ops.and_(
        _data_legal(result, source),
        _operand_legal(result, controls, DataType.U32, shapes.valid_words(result)),
        _field(a.control, 0) <= 3,
        _field(a.control, 1) <= ops.ite(ops.eq(result.layout, Layout.CUBE_M32), 4, 3),
        _field(a.control, 2) <= 1,
        _upper_half_clear(a.control),
    )
    defined = and_then(run, shaped, lambda: _region_defined(run, source))
    return and_then(run, defined, lambda: _region_defined(run, controls))


def tshuf(run: Run, state: Record, a: Record) -> Record:
    """A CUBE_M tile is one cell high, so a row is its own lane."""
    destination, source, controls = (state.tiles.get(n) for n in (a.destination, a.source, a.controls))
    mode, width = _field(a.control, 0), one_of(_field(a.control, 1), [2, 4, 8, 16, 32])

    def shuffle(row: Int, word: Int, result: Record) -> Record:
        first, own = row // width * width, _read_word(run, source, row, word)
        b = bits.extract(_read_word(run, controls, row, word), 0, 5)
        crossed = first + bits.uint(bits.of_int(row - first, 5) ^ b)
        run.check(ops.implies(ops.eq(mode, 2), crossed <= 31), Site("TSHUF"))
        wrapped = ops.ite(ops.eq(mode, 2), ops.narrow(crossed, 0, 31), first + bits.uint(b) % width)
        lane = ops.ite(
            ops.eq(mode, 0), row - bits.uint(b), ops.ite(ops.eq(mode, 1), row + bits.uint(b), wrapped)
        )
        value = run.branch(
            ops.and_(ops.between(first, lane, first + width - 1), lane < source.valid_rows),
            lambda: _read_word(run, source, lane, word),
            lambda: ops.ite(ops.eq(_field(a.control, 2), 0), own, bits.zeros(32)),
        )
        return _put_word(run, result, row, word, value)

    result = tiles.fold(run, "TSHUF", source.valid_rows, shapes.valid_words(source), destination, shuffle)
    return tiles.assign(run, state, a.destination, tiles.finish(run, result))


def _word_source_legal(run: Run, state: Record, destination: int, number: int) -> Bool:
    source = state.tiles.get(number)
    shaped = ops.and_(
        destination != number,
        _data_legal(state.tiles.get(destination), source),
        ops.eq(source.data_type, DataType.U32),
    )
    return and_then(run, shaped, lambda: _region_defined(run, source))


def _copy_bytes(run: Run, site: Site, span: Span, source: Word, start: Int, target: Word, to: Int) -> Word:
    def copy(n: Int, word: Word) -> Step:
        run.check(ops.and_(start + n < 8, to + n < 8), site)
        return Step(bits.insert(word, 8 * (to + n), bits.extract(source, 8 * (start + n), 8)))

    copied: Word = run.loop(site, span, target, copy).state
    return copied


def tpack_legal(run: Run, state: Record, a: Record) -> Bool:
    low, high = _field(a.control, 0), _field(a.control, 1)
    first = _word_source_legal(run, state, a.destination, a.source0)
    both = and_then(run, first, lambda: _word_source_legal(run, state, a.destination, a.source1))
    return ops.and_(both, low >= 1, high >= 1, low + high <= 4, _upper_half_clear(a.control))


def tpack(run: Run, state: Record, a: Record) -> Record:
    destination, left, right = (state.tiles.get(n) for n in (a.destination, a.source0, a.source1))
    low, high, site = _field(a.control, 0), _field(a.control, 1), Site("TPACK")

    def pack(row: Int, column: Int, result: Record) -> Record:
        first, second = tiles.read(run, left, row, column), tiles.read(run, right, row, column)
        word = _copy_bytes(run, site, Span(0, low - 1, 3), first, 0, bits.zeros(64), 0)
        word = _copy_bytes(run, site, Span(0, high - 1, 3), second, 0, word, low)
        return tiles.put(run, result, row, column, word)

    result = tiles.fold(run, "TPACK", destination.valid_rows, destination.valid_columns, destination, pack)
    return tiles.assign(run, state, a.destination, tiles.finish(run, result))


def tunpack_legal(run: Run, state: Record, a: Record) -> Bool:
    first, count = _field(a.control, 0), _field(a.control, 1)
    source = _word_source_legal(run, state, a.destination, a.source)
    return ops.and_(source, count >= 1, first + count <= 4, _upper_half_clear(a.control))


def tunpack(run: Run, state: Record, a: Record) -> Record:
    destination, source = state.tiles.get(a.destination), state.tiles.get(a.source)
    first, span = _field(a.control, 0), Span(0, _field(a.control, 1) - 1, 4)

    def unpack(row: Int, column: Int, result: Record) -> Record:
        word = _copy_bytes(
            run, Site("TUNPACK"), span, tiles.read(run, source, row, column), first, bits.zeros(64), 0
        )
        return tiles.put(run, result, row, column, word)

    result = tiles.fold(
        run, "TUNPACK", destination.valid_rows, destination.valid_columns, destination, unpack
    )
    return tiles.assign(run, state, a.destination, tiles.finish(run, result))
