"""The data types' widths, signs and pad values."""

from functools import cache

from concrete.pto.vocabulary import DataType, Pad
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Int, Word
from symbolic.terms.tables import one_of

_NAMES_BY_BITS = {
    4: "E2M1X2 E1M2X2 HiF4X2 S4X2 U4X2",
    8: "S8 U8 HiF8 E4M3 E5M2 E3M2 E2M3 E8M0",
    16: "S16 U16 FP16 BF16",
    32: "S32 U32 FP32 TF32 HF32",
    64: "S64 U64 FP64",
}
WITH_BITS = {
    width: tuple(DataType[name] for name in names.split()) for width, names in _NAMES_BY_BITS.items()
}
BITS = {dtype: width for width, dtypes in WITH_BITS.items() for dtype in dtypes}
SIGNED = tuple(dtype for dtype in DataType if dtype.name[0] == "S")
INTEGERS = tuple(dtype for dtype in DataType if dtype.name[0] in "SU")

# The largest finite value. The least differs in its sign bit.
LARGEST_FLOAT = {
    DataType.FP64: 0x7FEF_FFFF_FFFF_FFFF,
    DataType.FP32: 0x7F7F_FFFF,
    DataType.TF32: 0x7F7F_E000,
    DataType.HF32: 0x7F7F_F000,
    DataType.FP16: 0x7BFF,
    DataType.BF16: 0x7F7F,
    DataType.E4M3: 0x7E,
    DataType.E5M2: 0x7B,
}


@cache
def element_bits(dtype: Int) -> Int:
    return one_of(dtype, [BITS[each] for each in DataType])


def element_bytes(dtype: Int) -> Int:
    return (element_bits(dtype) + 7) // 8


@cache
def is_four_bit(dtype: Int) -> Bool:
    return ops.eq(element_bits(dtype), 4)


def is_signed(dtype: Int) -> Bool:
    return ops.among(dtype, SIGNED)


def is_integer(dtype: Int) -> Bool:
    return ops.among(dtype, INTEGERS)


def low_bits(word: Word, width: Int, signed: Bool = False) -> Word:
    """The low 4, 8, 16, 32 or 64 bits of a word, extended to 64."""
    extended = word
    for option in (32, 16, 8, 4):
        if (fits := ops.eq(width, option)) is not False:
            low = bits.extract(word, 0, option)
            extended = ops.ite(
                fits, ops.ite(signed, bits.sign_extend(low, 64), bits.zero_extend(low, 64)), extended
            )
    return extended


def _extremes(dtype: DataType) -> tuple[int, int]:
    """Max and Min as the spec has them. A type that it does not list gets the extremes of a whole word."""
    top = 1 << BITS[dtype] - 1
    if dtype in LARGEST_FLOAT:
        return LARGEST_FLOAT[dtype], LARGEST_FLOAT[dtype] | top
    if dtype in INTEGERS and BITS[dtype] > 4:
        return (top - 1, top) if dtype in SIGNED else (2 * top - 1, 0)
    return -1, 0 if dtype == DataType.U4X2 else 1 << 63


@cache
def pad_word(pad: Int, dtype: Int) -> Word:
    most, least = (one_of(dtype, [bits.const(64, _extremes(each)[n]) for each in DataType]) for n in (0, 1))
    return ops.ite(ops.eq(pad, Pad.Max), most, ops.ite(ops.eq(pad, Pad.Min), least, bits.zeros(64)))
