"""The names and records that both FLI models use. Nothing here has behaviour."""

from enum import IntEnum
from typing import Generic, NamedTuple

from concrete.vocabulary import Symbolic


class Format(NamedTuple):
    letter: str
    code: int  # the instruction's fmt field
    width: int
    exponent_bits: int
    fraction_bits: int
    bias: int


FORMATS = {
    "h": Format("h", 2, 16, 5, 10, 15),
    "s": Format("s", 0, 32, 8, 23, 127),
    "d": Format("d", 1, 64, 11, 52, 1023),
    "q": Format("q", 3, 128, 15, 112, 16383),
}


class Kind(IntEnum):
    FINITE = 0
    MIN = 1
    INF = 2
    NAN = 3


class ValueRecord(NamedTuple, Generic[Symbolic]):
    """What the classifier finds. A finite constant is (1 + mantissa / 4) * 2 ** (exponent - 16).

    Fields that do not apply are zero, so each constant has one record.
    """

    valid: bool | Symbolic = False
    sign: bool | Symbolic = False
    kind: int | Symbolic = Kind.FINITE
    mantissa: int | Symbolic = 0
    exponent: int | Symbolic = 0


class Decoded(NamedTuple, Generic[Symbolic]):
    valid: bool | Symbolic
    code: int | Symbolic
    entry: int | Symbolic
    rd: int | Symbolic


class Plan(NamedTuple, Generic[Symbolic]):
    """How a compiler loads a constant: by one FLI, by FLI and then FNEG, or by neither."""

    direct: bool | Symbolic = False
    negated: bool | Symbolic = False
    entry: int | Symbolic = 0


class Hart(NamedTuple, Generic[Symbolic]):
    rv64: bool | Symbolic
    zfa: bool | Symbolic
    d: bool | Symbolic
    q: bool | Symbolic
    zfh: bool | Symbolic
    zfhmin: bool | Symbolic
    zvfh: bool | Symbolic
