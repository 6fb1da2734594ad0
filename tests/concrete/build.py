"""Short ways to write a case and run it."""

from dataclasses import replace

from hypothesis import strategies as st

from concrete.pto.ambient import Ambient
from concrete.pto.case import Case, TileCase, spelt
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
    ambient = Ambient(**{name: options.pop(name) for name in Ambient._fields if name in options})
    return Case(
        "test", op, spelt(op, dict(zip(OPS[op], values, strict=True))), tiles, ambient.by_path(), **options
    )


def having(case, **ambient):
    return case.having(Ambient(**ambient).by_path())


def stepped(case):
    return step(load(case), case.op, case.operands(), case.choices, case.bypass_legality)


def bypassing(op):
    """Cases of which some skip the op's legality check."""
    return st.builds(replace, modelled(op), bypass_legality=st.booleans())
