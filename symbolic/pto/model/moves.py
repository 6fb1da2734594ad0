"""TEXTRACT, TINSERT and TCONCAT in the hand-written model.

Their legality also checks encodings, but only of types that have no invalid ones, so that is left out.
"""

from concrete.pto.vocabulary import DataType
from symbolic.pto.interface import CONTENTS, Record
from symbolic.pto.model import tiles
from symbolic.running.run import Run
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Int, Value


def _movable(destination: Record, *sources: Record) -> Bool:
    return ops.and_(
        tiles.descriptor_legal(destination),
        ops.not_(ops.eq(destination.data_type, DataType.HiF4X2)),
        *(ops.not_(tile.predicate) for tile in (destination, *sources)),
        *(tiles.source_defined(source) for source in sources),
        *(ops.eq(source.data_type, destination.data_type) for source in sources),
    )


def _window_fits(window: Record, whole: Record, row_offset: Int, column_offset: Int) -> Bool:
    return ops.and_(
        row_offset + window.valid_rows <= whole.valid_rows,
        column_offset + window.valid_columns <= whole.valid_columns,
    )


def textract_legal(run: Run, state: Record, a: Record) -> Bool:
    destination, source = state.tiles.get(a.destination), state.tiles.get(a.source)
    return ops.and_(
        _movable(destination, source), _window_fits(destination, source, a.row_offset, a.column_offset)
    )


def textract(run: Run, state: Record, a: Record) -> Record:
    destination, source = state.tiles.get(a.destination), state.tiles.get(a.source)

    def copy(row: Int, column: Int, result: Record) -> Record:
        value = tiles.read(run, source, row + a.row_offset, column + a.column_offset)
        return tiles.put(run, result, row, column, value)

    result = tiles.fold(run, "TEXTRACT", destination.valid_rows, destination.valid_columns, destination, copy)
    return tiles.assign(run, state, a.destination, tiles.finish(run, result, state.pad))


def tinsert_legal(run: Run, state: Record, a: Record) -> Bool:
    destination, old, source = (state.tiles.get(n) for n in (a.destination, a.old_destination, a.source))
    return ops.and_(
        _movable(destination, old, source),
        *(
            ops.eq(destination[f], old[f])
            for f in ("rows", "columns", "valid_rows", "valid_columns", "layout")
        ),
        _window_fits(source, destination, a.row_offset, a.column_offset),
    )


def tinsert(run: Run, state: Record, a: Record) -> Record:
    destination, old, source = (state.tiles.get(n) for n in (a.destination, a.old_destination, a.source))

    def copy(row: Int, column: Int, result: Record) -> Record:
        value = tiles.read(run, source, row, column)
        return tiles.put(run, result, row + a.row_offset, column + a.column_offset, value)

    result = destination.having(**{name: old[name] for name in CONTENTS})
    result = tiles.fold(run, "TINSERT", source.valid_rows, source.valid_columns, result, copy)
    return tiles.assign(
        run, state, a.destination, tiles.define(run, result, result.valid_rows, result.valid_columns)
    )


def tconcat_legal(run: Run, state: Record, a: Record) -> Bool:
    destination, left, right = (state.tiles.get(n) for n in (a.destination, a.source_left, a.source_right))
    return ops.and_(
        _movable(destination, left, right),
        left.valid_rows > 0,
        ops.eq(left.valid_rows, right.valid_rows),
        ops.eq(destination.valid_rows, left.valid_rows),
        ops.eq(destination.valid_columns, left.valid_columns + right.valid_columns),
    )


def tconcat(run: Run, state: Record, a: Record) -> Record:
    destination, left, right = (state.tiles.get(n) for n in (a.destination, a.source_left, a.source_right))

    def copy(row: Int, column: Int, result: Record) -> Value:
        value = run.branch(
            column < left.valid_columns,
            lambda: tiles.read(run, left, row, column),
            lambda: tiles.read(run, right, row, column - left.valid_columns),
        )
        return tiles.put(run, result, row, column, value)

    result = tiles.fold(run, "TCONCAT", destination.valid_rows, destination.valid_columns, destination, copy)
    return tiles.assign(run, state, a.destination, tiles.finish(run, result))
