"""The names and records that both AMDGPU models use. Nothing here has behaviour.

A generation is its gfx number, 6 to 12. Lane n is bit n of a mask.
"""

from enum import Enum, IntEnum
from typing import NamedTuple


class Bank(IntEnum):
    NONE = 0  # not assigned yet
    SGPR = 1
    VGPR = 2
    AGPR = 3
    VCC = 4


class Rule(Enum):
    """The generic opcodes, grouped by how their banks are chosen."""

    PHI = "phi"
    MERGE = "merge"  # G_MERGE_VALUES and G_BUILD_VECTOR
    INTEGER = "integer"  # G_ADD, and logic at s32 or s1
    FLOAT = "float"
    EQUALITY = "equality"  # G_ICMP eq and ne
    ORDER = "order"  # any other G_ICMP
    FLOAT_COMPARE = "float-compare"
    SELECT = "select"
    TRUNCATE = "truncate"  # to s1
    EXTEND = "extend"


class Assignment(NamedTuple):
    result: Bank
    operands: tuple[Bank, ...]


class Extension(Enum):
    ZERO = "zext"
    SIGN = "sext"
    ANY = "anyext"


class Form(Enum):
    """The VALU encodings, as far as the constant bus tells them apart."""

    VOP2 = "vop2"
    MADMK = "madmk"  # a VOP2 with a literal between its two sources
    VOP3 = "vop3"
    SHIFT64 = "shift64"
    WRITELANE = "writelane"


class Source(IntEnum):
    VGPR = 0
    INLINE = 1  # an inline constant, or null
    SGPR = 2
    SGPR_PAIR = 3
    LITERAL = 4


class Operand(NamedTuple):
    kind: Source
    number: int  # of the first register, or the constant's value


M0 = Operand(Source.SGPR, 124)


class Verdict(IntEnum):
    LEGAL = 0
    ENCODING = 1
    NO_LITERALS = 2
    TWO_LITERALS = 3
    OVER_LIMIT = 4


class Wave(NamedTuple):
    """All that a waterfall loop reads or writes, but for the operands."""

    exec: int
    scc: bool
    saved_exec: int
    saved_scc: bool
    scalars: int  # the SGPR copies of the operands, the first in the low bits
    # The instruction in the loop stands for any: in each lane, it keeps its operands and counts its runs.
    results: tuple[int, ...]
    runs: tuple[int, ...]


class Opcode(IntEnum):
    OTHER = 0
    CONSTANT = 1
    ADD = 2
    OR = 3
    POINTER_ADD = 4  # ptrtoint of a pointer plus an offset


class Definition(NamedTuple):
    """The instruction that defines a 32-bit register. OTHER and CONSTANT have their value in `left`."""

    opcode: Opcode
    left: int
    right: int
    left_constant: bool
    right_constant: bool
    known_zeros: int  # of `left`
    nuw: bool


class Offset(NamedTuple):
    has_base: bool
    base: int  # zero if there is none
    offset: int


class Indexing(NamedTuple):
    waterfall: bool
    add_in_loop: bool
    dwords: tuple[int, ...]


class Type(NamedTuple):
    """LLVM's LLT: <elements x s`size`>, or with no elements the scalar s`size`."""

    elements: int
    size: int


NO_TYPE = Type(0, 0)


class Loads(NamedTuple):
    first: Type
    second: Type = NO_TYPE
    second_offset: int = 0  # in bytes
