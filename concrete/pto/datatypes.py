"""What the spec knows about each data type: width, class, pad values and encodings."""

from concrete.pto.vocabulary import DataType, Pad

WORD = (1 << 64) - 1

_T = DataType
_BY_WIDTH = {
    4: (_T.E2M1X2, _T.E1M2X2, _T.HiF4X2, _T.S4X2, _T.U4X2),
    8: (_T.S8, _T.U8, _T.HiF8, _T.E4M3, _T.E5M2, _T.E3M2, _T.E2M3, _T.E8M0),
    16: (_T.S16, _T.U16, _T.FP16, _T.BF16),
    32: (_T.S32, _T.U32, _T.FP32, _T.TF32, _T.HF32),
    64: (_T.S64, _T.U64, _T.FP64),
}
BITS = {dtype: bits for bits, dtypes in _BY_WIDTH.items() for dtype in dtypes}
BYTES = {dtype: max(1, bits // 8) for dtype, bits in BITS.items()}
SIGNED = frozenset({_T.S4X2, _T.S8, _T.S16, _T.S32, _T.S64})
UNSIGNED = frozenset({_T.U4X2, _T.U8, _T.U16, _T.U32, _T.U64})
INTEGER = SIGNED | UNSIGNED
FOUR_BIT = frozenset(_BY_WIDTH[4])
CARRIER_ONLY = frozenset(dtype for dtype, bits in BITS.items() if 8 <= bits <= 32)

# The spec has no entry for the other types, S4X2 among them; they get its 64-bit fallbacks.
_MAX_AND_MIN = {
    _T.FP64: (0x7FEF_FFFF_FFFF_FFFF, 0xFFEF_FFFF_FFFF_FFFF),
    _T.FP32: (0x7F7F_FFFF, 0xFF7F_FFFF),
    _T.TF32: (0x7F7F_E000, 0xFF7F_E000),
    _T.HF32: (0x7F7F_F000, 0xFF7F_F000),
    _T.FP16: (0x7BFF, 0xFBFF),
    _T.BF16: (0x7F7F, 0xFF7F),
    _T.E4M3: (0x7E, 0xFE),
    _T.E5M2: (0x7B, 0xFB),
    _T.U4X2: (WORD, 0),
    _T.U8: (0xFF, 0),
    _T.U16: (0xFFFF, 0),
    _T.U32: (0xFFFF_FFFF, 0),
    _T.U64: (WORD, 0),
    _T.S8: (0x7F, 0x80),
    _T.S16: (0x7FFF, 0x8000),
    _T.S32: (0x7FFF_FFFF, 0x8000_0000),
    _T.S64: (WORD >> 1, 1 << 63),
}
_MUST_BE_ZERO = {_T.TF32: 0x1FFF, _T.HF32: 0xFFF, _T.E3M2: 0xC0, _T.E2M3: 0xC0}


def pad_word(pad: Pad, dtype: DataType) -> int:
    """TilePadValueForDataType."""
    if pad in (Pad.Zero, Pad.Null):
        return 0
    largest, smallest = _MAX_AND_MIN.get(dtype, (WORD, 1 << 63))
    return largest if pad == Pad.Max else smallest


def encoding_valid(dtype: DataType, word: int) -> bool:
    """TileNumericEncodingValid."""
    return word & _MUST_BE_ZERO.get(dtype, 0) == 0


def extend(word: int, dtype: DataType) -> int:
    """The element in the low bits of `word`, sign-extended to 64 bits if the type is a signed integer."""
    width = BITS[dtype]
    value = bits_of(word, 0, width)
    if dtype in SIGNED and value >> (width - 1):
        value -= 1 << width
    return value & WORD


def bits_of(word: int, low: int, width: int) -> int:
    """word[low +: width]"""
    return (word >> low) & ((1 << width) - 1)


def with_bits(word: int, low: int, width: int, value: int) -> int:
    """`word` after word[low +: width] = value[0 +: width]."""
    mask = ((1 << width) - 1) << low
    return (word & ~mask) | ((value << low) & mask)
