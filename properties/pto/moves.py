"""TEXTRACT, TINSERT and TCONCAT put each element in its place, and pad as their handlers ask."""

from collections.abc import Iterator

from concrete.pto.vocabulary import Pad
from properties.pto import defects
from properties.pto.destinations import padded, placed, undefined_padding
from properties.pto.suite import CELL_OPS, SUITE
from symbolic.claims.claim import Claim
from symbolic.pto.operands import OPERANDS
from symbolic.pto.transition import Transition
from symbolic.terms import ops


@SUITE.property("placement", "TEXTRACT", domain=OPERANDS)
def extract_placement(t: Transition) -> Iterator[Claim]:
    """Each element is the source's, at the offsets."""
    row, column = t.position()
    yield from placed(
        t, row, column, t.tile("source").value(row + t.args.row_offset, column + t.args.column_offset)
    )


@SUITE.property("placement", "TINSERT", domain=OPERANDS)
def insert_placement(t: Transition) -> Iterator[Claim]:
    """Within the window each element is the source's; elsewhere it is the old tile's."""
    row, column = t.position()
    source, within = t.tile("source"), (row - t.args.row_offset, column - t.args.column_offset)
    in_window = ops.and_(within[0] >= 0, within[1] >= 0, source.is_valid(*within))
    yield from placed(
        t,
        row,
        column,
        ops.ite(in_window, source.value(*within), t.tile("old_destination").value(row, column)),
        inherits=True,
    )


@SUITE.property("placement", "TCONCAT", domain=OPERANDS)
def concat_placement(t: Transition) -> Iterator[Claim]:
    """The left tile's columns come first, then the right tile's."""
    row, column = t.position()
    left, right = t.tile("source_left"), t.tile("source_right")
    on_right = right.value(row, column - left.valid_columns)
    yield from placed(t, row, column, ops.ite(column < left.valid_columns, left.value(row, column), on_right))


@SUITE.property("padding", "TEXTRACT", domain=OPERANDS, defects=[defects.s4_pad])
def extract_padding(t: Transition) -> Iterator[Claim]:
    """The padding is the bundle's pad value, and undefined for Null."""
    (row, column), null = t.position(), ops.eq(t.before.pad, Pad.Null)
    yield undefined_padding(t, null)
    outside = ops.and_(ops.not_(null), t.result.is_padding(row, column))
    yield padded(t, "the padding is the pad value", row, column, t.before.pad, outside)


@SUITE.property("padding", "TINSERT", domain=OPERANDS)
def insert_padding(t: Transition) -> Iterator[Claim]:
    """The padding is the old tile's."""
    row, column = t.position()
    old, new = t.tile("old_destination"), t.result
    expected, actual = old.value(row, column), new.value(row, column)
    defined, at = (old.defined(row, column), new.defined(row, column)), ("destination", row, column)
    holds, given = [ops.eq(*defined), ops.eq(actual, expected)], ops.and_(t.ok, new.is_padding(row, column))
    yield Claim("the padding is the old tile's", holds, given, expected, actual, at, defined=defined)


@SUITE.property("padding", "TCONCAT", *CELL_OPS, domain=OPERANDS)
def null_padding(t: Transition) -> Iterator[Claim]:
    """The padding is undefined."""
    yield undefined_padding(t)
