"""Extensions to 64 bits, and packed 16-bit arithmetic on the scalar unit.

`junk` is whatever an undefined value turns out to be.
"""

from concrete.amdgpu.vocabulary import Bank, Extension

_WORD = 2**32


def _signed(value: int, size: int) -> int:
    value %= 1 << size
    return value - (1 << size) if value >> size - 1 else value


def extend_low_into_high(kind: Extension, low: int, boolean: bool, junk: int) -> int:
    """extendLow32IntoHigh32."""
    if kind == Extension.SIGN:
        return low if boolean else (_signed(low, 32) >> 31) % _WORD
    return 0 if kind == Extension.ZERO else junk


def extend(kind: Extension, size: int, bank: Bank, source: int, junk: int) -> int:
    """The low `size` bits of a 32-bit register, extended to 64. For VCC, bit 0 stands for the lane's bit."""
    size = 1 if bank == Bank.VCC else size
    value = source % (1 << size)
    if kind == Extension.SIGN:
        value = _signed(value, size)
    elif kind == Extension.ANY and bank != Bank.VCC:
        value |= junk >> size << size
    if bank == Bank.SGPR:
        return value % 2**64
    low = value % _WORD
    return extend_low_into_high(kind, low, bank == Bank.VCC, junk >> 32) << 32 | low


def sext_inreg(value: int, size: int) -> int:
    """G_SEXT_INREG of a VGPR s64 as LLVM 19 lowers it, which above 32 bits reads the wrong half."""
    low = value % _WORD
    return sext_inreg_corrected(low << 32 | low, size)


def sext_inreg_corrected(value: int, size: int) -> int:
    high, low = divmod(value, _WORD)
    if size > 32:
        return _signed(high, size - 32) % _WORD << 32 | low
    low = _signed(low, size) % _WORD
    return extend_low_into_high(Extension.SIGN, low, False, 0) << 32 | low


def unpack(kind: Extension, pair: int) -> tuple[int, int]:
    """unpackV2S16ToS32."""
    if kind == Extension.SIGN:
        return _signed(pair, 16) % _WORD, _signed(pair >> 16, 16) % _WORD
    return pair % 2**16 if kind == Extension.ZERO else pair, pair >> 16


def extension_for(op: str) -> Extension:
    if op in ("ashr", "smin", "smax", "abs"):
        return Extension.SIGN
    return Extension.ZERO if op in ("lshr", "umin", "umax") else Extension.ANY


def _scalar(op: str, a: int, b: int) -> int:
    x, y, amount = _signed(a, 32), _signed(b, 32), b % 32
    arithmetic = {"add": a + b, "sub": a - b, "mul": a * b, "abs": abs(x)}
    shifts = {"shl": a << amount, "lshr": a >> amount, "ashr": x >> amount}
    extremes = {"smin": min(x, y), "smax": max(x, y), "umin": min(a, b), "umax": max(a, b)}
    return (arithmetic | shifts | extremes)[op]


def packed(op: str, a: int, b: int) -> int:
    """An operation on two SGPR <2 x s16>. `abs` ignores `b`."""
    kind = extension_for(op)
    low, high = (_scalar(op, x, y) % 2**16 for x, y in zip(unpack(kind, a), unpack(kind, b), strict=True))
    return high << 16 | low
