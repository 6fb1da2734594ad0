"""Short ways to write a case and run it."""

from dataclasses import replace

from hypothesis import strategies as st

from concrete.pto.case import Case, TileCase
from concrete.pto.machine import load
from concrete.pto.ops import step
from concrete.pto.vocabulary import OPS, DataType, Layout
from tileproof.search.strategies import modelled


def tile(dtype, valid, columns=None, capacity=128, layout="RowMajor", **contents):
    return TileCase(capacity, valid, DataType[dtype], Layout[layout], columns=columns, **contents)


def row(dtype, *values, **options):
    """A RowMajor tile of one row."""
    options = {"columns": 32, "capacity": 256, **options}
    return tile(dtype, (1, len(values)), values=(values,), **options)


def cube(dtype, valid, layout="CUBE_M32", **options):
    return tile(dtype, valid, layout=layout, **options)


def mask(valid, rows, columns, capacity=128, **contents):
    return TileCase(capacity, valid, predicate=True, rows=rows, columns=columns, **contents)


def case(op, *operands, **options):
    """Operands go in the handler's order. A tile's number is its position."""
    tiles = {number: operand for number, operand in enumerate(operands) if isinstance(operand, TileCase)}
    values = [number if number in tiles else operand for number, operand in enumerate(operands)]
    return Case("test", op, dict(zip(OPS[op], values, strict=True)), tiles, **options)


def stepped(case):
    return step(load(case), case.op, case.args, case.choices, case.bypass_legality)


def bypassing(op):
    """Cases of which some skip the op's legality check."""
    return st.builds(replace, modelled(op), bypass_legality=st.booleans())
