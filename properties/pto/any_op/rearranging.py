"""The families that make elements up or move them about, and compute nothing from them."""

from collections.abc import Iterator

from concrete.pto import profile
from concrete.pto.vocabulary import DataType
from properties.pto.any_op.arithmetic import ZERO, placed, word
from properties.pto.any_op.catalogue import placement
from symbolic.claims.claim import Claim, same
from symbolic.pto.any_op import AnyOp
from symbolic.pto.model.datatypes import low_bits
from symbolic.pto.transition import Tile
from symbolic.terms import bits, ops
from symbolic.terms.dag import Int, Word
from symbolic.terms.tables import one_of

# The widths of a float's exponent, and of what lies below it.
_FLOATS = {"FP64": (11, 52), "FP16": (5, 10), "BF16": (8, 7), "E4M3": (4, 3), "E5M2": (5, 2)}
_FLOATS |= dict.fromkeys(("FP32", "TF32", "HF32"), (8, 23))


def one(tile: Tile) -> Word:
    """The number 1 in the tile's type. A float has its bias in the exponent; (2, 0) gives an integer's."""
    fields = (_FLOATS.get(each.name, (2, 0)) for each in DataType)
    result: Word = one_of(tile.data_type, [bits.const(64, (1 << e - 1) - 1 << below) for e, below in fields])
    return result


@placement("TEXPANDS", "destination0 scalar0")
def filled(t: AnyOp) -> Iterator[Claim]:
    """Each element is the scalar."""
    return placed(t, lambda *_: t.args.scalar0)


@placement("TCI", "destination0 scalar0 flag0")
def counted(t: AnyOp) -> Iterator[Claim]:
    """The elements count up from the scalar, or down."""
    start = t.args.scalar0
    return placed(
        t, lambda _, n: ops.ite(t.args.flag0, start - bits.of_int(n, 64), start + bits.of_int(n, 64))
    )


@placement("TTRI", "destination0 flag0 diagonal")
def triangular(t: AnyOp) -> Iterator[Claim]:
    """The diagonal and the chosen side of it are one, and the rest is zero."""

    def element(row: Int, column: Int) -> Word:
        above = column - row - t.args.diagonal
        return ops.ite(ops.ite(t.args.flag0, above >= 0, above <= 0), one(t.result), ZERO)

    return placed(t, element)


@placement("[TG]MOV", "destination0 source0")
def moved(t: AnyOp) -> Iterator[Claim]:
    """Each element is the source's."""
    return placed(t, lambda *at: word(t.tile("source0"), *at))


@placement("TFILLPAD", "destination0 source0 scalar0")
def filled_around(t: AnyOp) -> Iterator[Claim]:
    """The source's valid region is copied, and every other element is the scalar, the padding included."""
    source, result = t.tile("source0"), t.result
    for at in t.positions(result.rows, result.columns):
        expected = low_bits(ops.ite(source.is_valid(*at), word(source, *at), t.args.scalar0), result.bits)
        given = ops.and_(t.ok, at[0] < result.rows, at[1] < result.columns)
        says = "each element has the right value"
        yield same(says, result.value(*at), expected, given=given, element=("destination0", *at))


@placement("TTRANS", "destination0 source0")
def transposed(t: AnyOp) -> Iterator[Claim]:
    """Rows and columns change places."""
    return placed(t, lambda row, column: word(t.tile("source0"), column, row))


@placement("TGATHER", "destination0 source0 source1")
def gathered(t: AnyOp) -> Iterator[Claim]:
    """Each element comes from its own column of the source, in the row that its index names."""
    source, indices = t.tile("source0"), t.tile("source1")
    return placed(t, lambda row, column: word(source, bits.uint(indices.value(row, column)), column))


@placement("TSCATTER", "destination0 source0 source1")
def scattered(t: AnyOp) -> Iterator[Claim]:
    """Each element goes to its own column, in the row that its index names. The rest is zero."""
    source, indices = t.tile("source0"), t.tile("source1")

    def element(row: Int, column: Int) -> Word:
        def later(so_far: Word, n: Int) -> Word:
            aims = ops.and_(source.is_valid(n, column), ops.eq(bits.uint(indices.value(n, column)), row))
            return ops.ite(aims, word(source, n, column), so_far)

        return t.fold(0, source.valid_rows, ZERO, later)(source.valid_rows)

    return placed(t, element)


@placement("TIMG2COL", "destination0 source0 natural0 natural1")
def image_to_column(t: AnyOp) -> Iterator[Claim]:
    """A row is a place of the filter on the padded image, and a column a tap and a channel of the filter."""
    source, image = t.tile("source0"), t.call(profile.FEATURE_MAP, t.args.source0)
    sides = {"height": ("pad_top", "pad_bottom"), "width": ("pad_left", "pad_right")}

    def places(side: str) -> Int:
        span = image[f"dilation_{side}"] * (image[f"filter_{side}"] - 1) + 1
        room = image[side] + sum(image[pad] for pad in sides[side]) - span
        return ops.maximum(room // image[f"stride_{side}"] + 1, 1)

    def element(row: Int, column: Int) -> Word:
        place, tap, lanes = t.args.natural0 + row, t.args.natural1 + column, image["channels_per_group"]
        lane, tap, at = tap % lanes, tap // lanes, {}
        for side in ("width", "height"):
            reach = place % places(side) * image[f"stride_{side}"]
            reach += tap % image[f"filter_{side}"] * image[f"dilation_{side}"]
            at[side] = reach - image[sides[side][0]]
            place, tap = place // places(side), tap // image[f"filter_{side}"]
        inside = [ops.between(0, at[side], image[side] - 1) for side in sides]
        plane = place * image["channel_groups"] + tap
        n = ((plane * image["height"] + at["height"]) * image["width"] + at["width"]) * lanes + lane
        pixel = word(source, n // source.columns, n % source.columns)
        return ops.ite(
            ops.and_(*inside, tap * lanes + lane < image["logical_channels"]), pixel, image["padding"]
        )

    return placed(t, element)
