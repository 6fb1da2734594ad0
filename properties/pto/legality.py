"""Each op accepts exactly the operands that its rules allow.

The other properties speak only of legal operands, so without this one a check could refuse too much unseen.
"""

from collections.abc import Callable, Iterator

from concrete.pto.vocabulary import DataType, Layout
from properties.pto import defects
from properties.pto.cells import control_field
from properties.pto.lane_accesses import data_tile
from properties.pto.suite import CELL_OPS, GATHERS, MOVES, SCATTERS, SUITE
from symbolic.claims.claim import Claim, same
from symbolic.pto.interface import PAYLOAD_WORDS
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import element_bits, is_integer
from symbolic.pto.operands import OPERANDS
from symbolic.pto.transition import Tile, Transition
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int

Rules = Callable[[Transition], list[Bool]]
_PREDICATES = (defects.predicate_index, defects.predicate_data)


def _linear(tile: Tile) -> Bool:
    return ops.and_(tile.allocated, ops.not_(tile.predicate), shapes.is_linear(tile))


def _readable(tile: Tile) -> Bool:
    return ops.and_(_linear(tile), tile.contents_defined)


def _alike(a: Tile, b: Tile, *fields: str) -> list[Bool]:
    return [ops.eq(a[field], b[field]) for field in ("valid_rows", "valid_columns", *fields)]


def _move(t: Transition) -> list[Bool]:
    """Defined tiles of the destination's type, in a window that fits or side by side."""
    result, sources = t.tile("destination"), [t.tile(role) for role in t.args if "source" in role]
    if t.op == "TCONCAT":
        fits = [result.valid_rows > 0, *(ops.eq(each.valid_rows, result.valid_rows) for each in sources)]
        fits += [ops.eq(result.valid_columns, sum(each.valid_columns for each in sources))]
    else:
        window, whole = {"TEXTRACT": (result, sources[0]), "TINSERT": (sources[0], result)}[t.op]
        fits = [
            t.args.row_offset + window.valid_rows <= whole.valid_rows,
            t.args.column_offset + window.valid_columns <= whole.valid_columns,
        ]
    if t.op == "TINSERT":
        sources.append(t.tile("old_destination"))
        fits += _alike(result, sources[-1], "rows", "columns", "layout")
    typed = [ops.and_(_readable(each), ops.eq(each.data_type, result.data_type)) for each in sources]
    return [_linear(result), ops.not_(ops.eq(result.data_type, DataType.HiF4X2)), *typed, *fits]


def _cell(t: Transition) -> list[Bool]:
    """CUBE_M tiles of one layout and height, a destination that is no source, and fields in range."""
    result, args = t.tile("destination"), t.args

    def shaped(role: str, data_type: Int, columns: Int) -> Bool:
        tile = t.tile(role)
        wanted = {"layout": result.layout, "valid_rows": result.valid_rows}
        wanted |= {"data_type": data_type, "valid_columns": columns}
        return ops.and_(tile.allocated, *(ops.eq(tile[name], value) for name, value in wanted.items()))

    sources = [role for role in args if "source" in role]
    rules = [result.allocated, ops.among(result.layout, (Layout.CUBE_M16, Layout.CUBE_M32))]
    rules += [shaped(role, result.data_type, result.valid_columns) for role in sources]
    rules += [args[role] != args.destination for role in sources]
    if t.op == "TPERMUTE":
        rules += [args[role] != args.indices for role in sources]
        indices = shaped("indices", DataType.U8, shapes.valid_bytes(result))
        return [*rules, indices]
    first, second, third = (control_field(args.control, n) for n in range(3))
    rules += [ops.eq(bits.extract(args.control, 32, 32), bits.zeros(32))]
    if t.op == "TSHUF":
        widest = ops.ite(ops.eq(result.layout, Layout.CUBE_M32), 4, 3)
        rules += [args.controls != args.destination, first <= 3, second <= widest, third <= 1]
        controls = shaped("controls", DataType.U32, shapes.valid_words(result))
        return [*rules, controls]
    fields = [first >= (1 if t.op == "TPACK" else 0), second >= 1, first + second <= 4]
    return [*rules, ops.eq(result.data_type, DataType.U32), *fields]


def _selects_defined_bytes(t: Transition) -> Bool:
    """TPERMUTE needs of its sources only the bytes that it selects. An index is the whole stored word."""
    indices, low, high = (t.tile(role) for role in ("indices", "source0", "source1"))
    span = shapes.row_bytes(t.tile("destination").layout)

    def selects(row: Int, byte: Int) -> Bool:
        index = bits.uint(indices.element(row, byte)[0])
        column = 8 * (byte // span * span + index % span) // low.bits
        shares_the_byte = ops.and_(ops.eq(low.bits, 4), column + 1 < low.valid_columns)

        def defined(tile: Tile) -> Bool:
            other_half = shares_the_byte is False or ops.implies(
                shares_the_byte, tile.defined(row, column + 1)
            )
            return ops.and_(tile.defined(row, column), other_half)

        chosen = ops.ite(index < span, defined(low), defined(high))
        return ops.and_(index < 2 * span, column < low.valid_columns, chosen)

    return t.pick.forall((low.valid_rows, shapes.valid_bytes(t.tile("destination"))), selects)


def _transfer(t: Transition) -> list[Bool]:
    """A defined integer index for each element of whole bytes, and with a mask a defined bit for each."""
    data, indices = data_tile(t), t.tile("indices")
    rules = [_readable(data) if t.op in SCATTERS else _linear(data), data.bits > 4]
    rules += [_readable(indices), is_integer(indices.data_type)]
    rules += _alike(data, indices, *(() if t.op == "MGATHER" else ("layout",)))
    if "mask" in t.args:
        mask = t.tile("mask")
        rules += [mask.allocated, mask.predicate, mask.contents_defined, *_alike(data, mask, "layout")]
    return rules


def _prefetch(t: Transition) -> list[Bool]:
    """A region that a tile could hold, of elements narrower than a word."""
    args = t.args
    fits = [args.valid_columns <= args.columns, args.valid_rows * args.valid_columns <= PAYLOAD_WORDS]
    return [shapes.is_power_of_two(args.columns), *fits, element_bits(args.data_type) < 64]


_RULES: dict[str, Rules] = (
    dict.fromkeys(MOVES, _move) | dict.fromkeys(CELL_OPS, _cell) | {"TPREFETCH": _prefetch}
)


@SUITE.property("legality", *_RULES, domain=OPERANDS)
@SUITE.property("legality", "MGATHER", domain=OPERANDS, defects=[*_PREDICATES, defects.undefined_index])
@SUITE.property("legality", "MSCATTER", domain=OPERANDS, defects=_PREDICATES)
@SUITE.property(
    "legality",
    "MGATHER_MASK",
    "MSCATTER_MASK",
    domain=OPERANDS,
    defects=[*_PREDICATES, defects.mask_capacity],
)
def legality(t: Transition) -> Iterator[Claim]:
    """Operands are legal exactly if they keep the op's rules."""
    rules = (_transfer if t.op in (*GATHERS, *SCATTERS) else _RULES[t.op])(t)
    if t.op in CELL_OPS and t.may_hold(ops.and_(*rules)):
        # These ops look at each element's flag, and not at a tile's summary of them.
        read = ["indices"] if t.op == "TPERMUTE" else [r for r in t.args if "source" in r or r == "controls"]
        rules += [t.pick.forall(tile.valid, tile.defined) for tile in map(t.tile, read)]
        rules += [_selects_defined_bytes(t)] if t.op == "TPERMUTE" else []
    yield Claim("legal operands keep the rules", rules, t.legal)
    kept = ops.and_(*rules)
    yield same("operands that keep the rules are legal", t.legal, True, given=t.may_hold(kept) and kept)
