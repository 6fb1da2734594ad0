"""Whether and how FLI loads one constant: the answer behind `tileproof fli`."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from concrete import riscv_fli as fli
from concrete.errors import InputError
from concrete.fli_vocabulary import FORMATS, Format, Plan

_LONGEST = 20_000  # characters; any binary128 number can be written out exactly in fewer
_BEYOND = 5000  # 10 ** this overflows every format, and its reciprocal rounds to zero
_DECIMAL = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e([+-]?)([0-9]+))?")
_NAMED = {"min": 1, "inf": 30, "nan": 31}
_FA0 = 10


@dataclass(frozen=True)
class FliReport:
    value: str
    format: Format
    bits: int  # of the value or, if it is not exact, of the nearest one
    exact: bool = True

    @property
    def _plan(self) -> Plan:
        return fli.plan(self.format, self.bits) if self.exact else Plan()

    @property
    def index(self) -> int | None:
        return self._plan.entry if self._plan.direct else None

    @property
    def negated_index(self) -> int | None:
        return self._plan.entry if self._plan.negated else None

    @property
    def assembly(self) -> list[str]:
        plan, letter = self._plan, self.format.letter
        load = f"fli.{letter} fa0, {fli.operand(plan.entry)}"
        return [load] if plan.direct else [load, f"fneg.{letter} fa0, fa0"] if plan.negated else []

    @property
    def _word(self) -> str:
        return f"{fli.encode(self.format, self._plan.entry, _FA0):#010x}"

    @property
    def _hex(self) -> str:
        return f"0x{self.bits:0{self.format.width // 4}x}"

    @property
    def _rounded(self) -> "FliReport":
        return FliReport(self._hex, self.format, self.bits)

    def to_json(self) -> dict[str, Any]:
        # No key is called "format": in the command's output that is the version of the file.
        return {
            "value": self.value,
            "float_format": self.format.letter,
            "exact": self.exact,
            "bits": self._hex if self.exact else None,
            "index": self.index,
            "negated_index": self.negated_index,
            "assembly": self.assembly,
            "word": self._word if self.assembly else None,
            "nearest": None if self.exact else self._rounded.to_json(),
        }

    def text(self) -> str:
        name, value = f"binary{self.format.width}", _shortened(self.value)
        if not self.exact:
            return (
                f"{name} cannot hold {value} exactly, so no FLI loads it.\n"
                f"It rounds to {self._hex}. {self._rounded._how()}"
            )
        return f"{value} is {self._hex} in {name}. {self._how()}"

    def _how(self) -> str:
        if not self.assembly:
            return f"FLI does not load that: {self._refusal()}."
        how = "One FLI loads that" if self._plan.direct else "FLI and then FNEG load that"
        load, *rest = self.assembly
        return "\n    ".join([f"{how}, from entry {self._plan.entry}:", f"{load}    # {self._word}", *rest])

    def _refusal(self) -> str:
        number = fli.number_of(self.format, self.bits)
        if number is None:
            return f"the only NaN in the table is the canonical one, {fli.canonical_nan(self.format):#x}"
        return "neither it nor its negation is in the table" if number else "the table has no zero"


def describe(value: str, format: str) -> FliReport:
    """`value` is a decimal, `min`, `inf` or `nan`, each with an optional sign, or bits as `0x...`."""
    if format not in FORMATS:
        raise InputError(f"no format is called {_shortened(format)!r}; choose from {', '.join(FORMATS)}")
    if len(value) > _LONGEST:
        raise InputError(
            f"the value has {len(value)} characters; give at most {_LONGEST}, or its bits as 0x..."
        )
    fmt, value = FORMATS[format], value.strip()
    text = value.lower()
    if re.fullmatch("0x[0-9a-f]+", text):
        pattern = int(text, 16)
        if pattern >> fmt.width:
            raise InputError(
                f"{_shortened(value)} does not fit the {fmt.width} bits of format {format}; "
                "give the pattern without its NaN box"
            )
        return FliReport(value, fmt, pattern)
    sign = fli.sign_bit(fmt) if text.startswith("-") else 0
    text = text[1:] if text.startswith(("+", "-")) else text
    if text in _NAMED:
        return FliReport(value, fmt, sign | fli.constant(fmt, _NAMED[text]))
    if not (decimal := _DECIMAL.fullmatch(text)):
        raise InputError(
            f"cannot read {_shortened(value)!r}; give a decimal such as 0.25 or 1e-3, min, inf, nan, "
            "or a bit pattern such as 0x3c00"
        )
    number = _number(*decimal.groups(""))
    pattern = fli.nearest(fmt, number)
    return FliReport(value, fmt, sign | pattern, exact=fli.number_of(fmt, pattern) == number)


def _number(digits: str, exponent_sign: str, exponent: str) -> Fraction:
    """The decimal's value. Far outside every format's range, a smaller number that rounds alike."""
    significand = Decimal(digits)  # unlike int, it reads any number of digits
    power = int(exponent_sign + (exponent.lstrip("0")[:9] or "0"))
    scale = significand.adjusted()
    return Fraction(significand) * Fraction(10) ** (max(-_BEYOND, min(power + scale, _BEYOND)) - scale)


def _shortened(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:40]}...{text[-12:]}"
