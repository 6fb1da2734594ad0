"""RISC-V Zfa's FLI instructions and a compiler's classifier for their constants, on plain integers."""

from fractions import Fraction

from concrete.fli_vocabulary import Decoded, Format, Hart, Kind, Plan, ValueRecord

_NAMED = {1: "min", 30: "inf", 31: "nan"}
_NUMBERS = {0: Fraction(-1)} | dict(
    enumerate(
        [
            *(Fraction(1, 2**n) for n in (16, 15, 8, 7, 4, 3)),
            *(Fraction(n, 16) for n in (4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48)),
            *(Fraction(2**n) for n in (2, 3, 4, 7, 8, 15, 16)),
        ],
        start=2,
    )
)
_OPCODE, _OPERAND_BITS = 0xF0100053, 3 << 25 | 31 << 15 | 31 << 7


def sign_bit(fmt: Format) -> int:
    return 1 << fmt.width - 1


def infinity(fmt: Format) -> int:
    return (1 << fmt.exponent_bits) - 1 << fmt.fraction_bits


def canonical_nan(fmt: Format) -> int:
    return infinity(fmt) | 1 << fmt.fraction_bits - 1


def nearest(fmt: Format, number: Fraction) -> int:
    """The pattern that `number` rounds to, with ties to even."""
    if number <= 0:
        return sign_bit(fmt) | nearest(fmt, -number) if number else 0
    power = number.numerator.bit_length() - number.denominator.bit_length()
    power = max(power - (number < Fraction(2) ** power), 1 - fmt.bias)
    significand = round(number * Fraction(2) ** (fmt.fraction_bits - power))
    # The leading one, and any carry from rounding, land in the exponent field.
    return min((power + fmt.bias - 1 << fmt.fraction_bits) + significand, infinity(fmt))


def number_of(fmt: Format, pattern: int) -> Fraction | None:
    """The exact value of a pattern, or None for an infinity or a NaN."""
    if pattern & infinity(fmt) == infinity(fmt):
        return None
    significand, power = _magnitude(fmt, pattern)
    return (-significand if pattern & sign_bit(fmt) else significand) * Fraction(2) ** power


def _magnitude(fmt: Format, pattern: int) -> tuple[int, int]:
    """The m and e of a finite pattern whose magnitude is m * 2 ** e."""
    field, fraction = divmod(pattern & ~sign_bit(fmt), 1 << fmt.fraction_bits)
    return fraction | (field > 0) << fmt.fraction_bits, max(field, 1) - fmt.bias - fmt.fraction_bits


def constant(fmt: Format, entry: int) -> int:
    """The pattern that an entry loads. In binary16, rounding is what turns 2 ** 16 into infinity."""
    if entry in _NUMBERS:
        return nearest(fmt, _NUMBERS[entry])
    return {"min": 1 << fmt.fraction_bits, "inf": infinity(fmt), "nan": canonical_nan(fmt)}[_NAMED[entry]]


def operand(entry: int) -> str:
    """An entry as it is written in assembly."""
    return _NAMED.get(entry) or repr(float(_NUMBERS[entry]))


def encode(fmt: Format, entry: int, rd: int) -> int:
    return _OPCODE | fmt.code << 25 | entry << 15 | rd << 7


def decode(word: int) -> Decoded:
    return Decoded(word & ~_OPERAND_BITS == _OPCODE, word >> 25 & 3, word >> 15 & 31, word >> 7 & 31)


def available(fmt: Format, hart: Hart) -> bool:
    """Zfa implies F. XLEN plays no part, as FLI touches no integer register."""
    return hart.zfa and {"h": hart.zfh or hart.zvfh, "s": True, "d": hart.d, "q": hart.q}[fmt.letter]


def _box(fmt: Format, flen: int, pattern: int) -> int:
    return (1 << flen) - (1 << fmt.width) | pattern


def load(fmt: Format, flen: int, entry: int) -> int:
    """What FLI leaves in a register of `flen` bits."""
    return _box(fmt, flen, constant(fmt, entry))


def unbox(fmt: Format, flen: int, register: int) -> int:
    """What an instruction of this format reads from a register."""
    pattern = register % (1 << fmt.width)
    return pattern if register == _box(fmt, flen, pattern) else canonical_nan(fmt)


def fneg(fmt: Format, flen: int, register: int) -> int:
    """Sign injection, which unlike arithmetic leaves a NaN's other bits alone."""
    return _box(fmt, flen, unbox(fmt, flen, register) ^ sign_bit(fmt))


def classify(fmt: Format, pattern: int) -> ValueRecord:
    negative = pattern >= sign_bit(fmt)
    if pattern & infinity(fmt) == infinity(fmt):
        kind = {infinity(fmt): Kind.INF, canonical_nan(fmt): Kind.NAN}.get(pattern)
        return ValueRecord() if kind is None else ValueRecord(True, kind=kind)
    if pattern == 1 << fmt.fraction_bits:
        return ValueRecord(True, kind=Kind.MIN)
    significand, power = _magnitude(fmt, pattern)
    if significand == 0:
        return ValueRecord()
    # Normalising first is what finds binary16's two subnormal entries.
    point = significand.bit_length() - 1
    quarters, rest = divmod(significand << 2, 1 << point)
    mantissa, power = quarters - 4, power + point
    if negative:
        valid = (mantissa, power) == (0, 0)
    elif -2 <= power <= 1:
        valid = (mantissa, power) != (3, 1)
    else:
        valid = mantissa == 0 and power in (-16, -15, -8, -7, -4, -3, 2, 3, 4, 7, 8, 15, 16)
    return (
        ValueRecord(True, negative, Kind.FINITE, mantissa, power + 16)
        if valid and not rest
        else ValueRecord()
    )


def entry_of(record: ValueRecord) -> int:
    """The entry that loads a valid record's constant; 0 for an invalid one."""
    if record.sign or not record.valid:
        return 0
    if record.kind != Kind.FINITE:
        return {Kind.MIN: 1, Kind.INF: 30, Kind.NAN: 31}[Kind(record.kind)]
    if record.exponent < 14:
        return 2 + (0, 1, 8, 9, 12, 13).index(record.exponent)
    if record.exponent > 17:
        return 23 + (18, 19, 20, 23, 24, 31, 32).index(record.exponent)
    return 8 + 4 * (record.exponent - 14) + record.mantissa


def pack(record: ValueRecord) -> int:
    """Twelve bits. The order of the fields is ours: in C it is up to the ABI."""
    return record.valid | record.sign << 1 | record.kind << 2 | record.mantissa << 4 | record.exponent << 6


def unpack(packed: int) -> ValueRecord:
    return ValueRecord(bool(packed & 1), bool(packed & 2), packed >> 2 & 3, packed >> 4 & 3, packed >> 6)


def plan(fmt: Format, pattern: int) -> Plan:
    if (record := classify(fmt, pattern)).valid:
        return Plan(direct=True, entry=entry_of(record))
    if (record := classify(fmt, pattern ^ sign_bit(fmt))).valid:
        return Plan(negated=True, entry=entry_of(record))
    return Plan()
