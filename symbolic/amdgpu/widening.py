"""Extensions to 64 bits, and packed 16-bit arithmetic on the scalar unit.

`junk` is whatever an undefined value turns out to be.
"""

from concrete.amdgpu.vocabulary import Bank, Extension
from symbolic.terms import bits
from symbolic.terms.dag import Bits, Bool, Int, Word
from symbolic.terms.ops import eq, ite, le, lt, maximum

_USERS = {
    Extension.SIGN: ("ashr", "smin", "smax", "abs"),
    Extension.ZERO: ("lshr", "umin", "umax"),
    Extension.ANY: ("add", "sub", "mul", "shl"),
}


def _ashr(value: Word, amount: Int) -> Word:
    return bits.shift_right(value, amount, arithmetic=True)


def _sext_inreg32(value: Word, size: Int) -> Word:
    above = maximum(32 - size, 0)
    return _ashr(bits.shift_left(value, above), above)


def _extended(kind: Extension, value: Word, width: int, junk: Word) -> Word:
    if kind == Extension.ANY:
        return bits.concat(bits.extract(junk, value.width, width - value.width), value)
    return (bits.sign_extend if kind == Extension.SIGN else bits.zero_extend)(value, width)


def extend_low_into_high(kind: Extension, low: Word, boolean: Bool, junk: Word) -> Word:
    """extendLow32IntoHigh32."""
    if kind == Extension.SIGN:
        return ite(boolean, low, _ashr(low, 31))
    return bits.zeros(32) if kind == Extension.ZERO else junk


def extend(kind: Extension, size: int, bank: Int, source: Word, junk: Word) -> Word:
    """The low `size` bits of a 32-bit register, extended to 64. For VCC, bit 0 stands for the lane's bit."""
    value, mask = bits.extract(source, 0, size), eq(bank, Bank.VCC)
    true = bits.ones(32) if kind == Extension.SIGN else Bits(32, 1)
    low = ite(mask, ite(bits.bit(source, 0), true, bits.zeros(32)), _extended(kind, value, 32, junk))
    high = extend_low_into_high(kind, low, mask, bits.extract(junk, 32, 32))
    return ite(eq(bank, Bank.SGPR), _extended(kind, value, 64, junk), bits.concat(high, low))


def _sext_halves(low: Word, high: Word, size: Int) -> Word:
    narrow = _sext_inreg32(low, size)
    wide = bits.concat(_sext_inreg32(high, maximum(size - 32, 1)), low)
    return ite(le(size, 32), bits.concat(_ashr(narrow, 31), narrow), wide)


def sext_inreg(value: Word, size: Int) -> Word:
    """G_SEXT_INREG of a VGPR s64 as LLVM 19 lowers it, which above 32 bits reads the wrong half."""
    return _sext_halves(bits.extract(value, 0, 32), bits.extract(value, 0, 32), size)


def sext_inreg_corrected(value: Word, size: Int) -> Word:
    return _sext_halves(bits.extract(value, 0, 32), bits.extract(value, 32, 32), size)


def unpack(kind: Extension, pair: Word) -> tuple[Word, Word]:
    """unpackV2S16ToS32."""
    if kind == Extension.SIGN:
        return _sext_inreg32(pair, 16), _ashr(pair, 16)
    return pair & 0xFFFF if kind == Extension.ZERO else pair, bits.shift_right(pair, 16)


def extension_for(op: str) -> Extension:
    return next(kind for kind, users in _USERS.items() if op in users)


def _scalar(op: str, a: Word, b: Word) -> Word:
    amount = bits.uint(bits.extract(b, 0, 5))  # the hardware ignores the rest, and shl relies on that
    match op:
        case "add" | "sub" | "mul":
            return {"add": bits.add, "sub": bits.sub, "mul": bits.mul}[op](a, b)
        case "shl":
            return bits.shift_left(a, amount)
        case "lshr" | "ashr":
            return bits.shift_right(a, amount, arithmetic=op == "ashr")
        case "abs":
            return ite(bits.bit(a, 31), 0 - a, a)
    number = bits.sint if op in ("smin", "smax") else bits.uint
    less = lt(number(a), number(b))
    return ite(less, a, b) if op in ("smin", "umin") else ite(less, b, a)


def packed(op: str, a: Word, b: Word) -> Word:
    """An operation on two SGPR <2 x s16>. `abs` ignores `b`."""
    kind = extension_for(op)
    low, high = (_scalar(op, x, y) for x, y in zip(unpack(kind, a), unpack(kind, b), strict=True))
    return bits.concat(bits.extract(high, 0, 16), bits.extract(low, 0, 16))
