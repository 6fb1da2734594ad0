"""Matrix products, where no post-processing is asked for."""

from collections.abc import Iterator

from concrete.pto import profile
from concrete.pto.vocabulary import DataType
from properties.pto.any_op.arithmetic import ZERO, by_type, extended, own_bits, placed, word
from properties.pto.any_op.catalogue import placement
from symbolic.claims.claim import Claim
from symbolic.pto.any_op import AnyOp
from symbolic.pto.model.memory import multiply
from symbolic.terms import ops
from symbolic.terms.dag import Int, Value, Word

_SCALED_TOGETHER = 32
_UNSCALED = DataType.FP16, DataType.BF16  # of the types that an MX op takes, only narrower ones have a scale


def _control(t: AnyOp) -> Value:
    attributes = t.before.state[profile.ATTRIBUTES]
    rounding = t.call(profile.ROUNDING, attributes["rounding_mode"])["rounding_mode"]
    return {"rounding_mode": rounding, "saturating": attributes["saturating"]}


@placement("T(?:MATMUL|GEMV)(_MX|)(_ACC|_BIAS|)", "destination0 source0 source1")
def product(t: AnyOp, scaled: str, extra: str) -> Iterator[Claim]:
    """Each element sums a row times a column in order, from zero or the accumulator, then the bias."""
    tiles, result = [t.tile(role) for role in t.sources], t.tile("destination0")
    addend = tiles.pop(0 if extra == "_ACC" else -1) if extra else None
    left, right = tiles[::2] if scaled else tiles
    types = [t.type_of(each) for each in (result, left, right)]

    def element(row: Int, column: Int) -> Word:
        def add(total: Word, n: Int) -> Word:
            a, b = word(left, row, n), word(right, n, column)
            summed: Word = by_type(
                t,
                left,
                lambda: total + multiply(extended(left, a), extended(right, b)),
                lambda: t.call(profile.ACCUMULATE, total, a, b, *types, _control(t)),
            )
            return summed

        def add_scaled(total: Word, n: Int) -> Word:
            block = n // _SCALED_TOGETHER
            used = [ops.not_(ops.among(each.data_type, _UNSCALED)) for each in (left, right)]
            scales = (
                ops.ite(used[0], word(tiles[1], row, block), ZERO),
                ops.ite(used[1], word(tiles[3], block, column), ZERO),
            )
            operands = total, word(left, row, n), word(right, n, column), *scales, *used
            summed: Word = t.call(profile.SCALED_ACCUMULATE, *operands, *types, *map(t.type_of, tiles[1::2]))
            return summed

        start = word(addend, row, column) if addend and extra == "_ACC" else ZERO
        length = left.valid_columns
        total = t.fold(0, length, start, add_scaled if scaled else add, own_bits(result))(length)
        if not addend or extra != "_BIAS":
            return total
        bias = word(addend, 0, column)
        biased: Word = by_type(
            t,
            left,
            lambda: total + extended(addend, bias),
            lambda: t.call(profile.BIAS, total, bias, types[0], t.type_of(addend)),
        )
        return biased

    return placed(t, element)
