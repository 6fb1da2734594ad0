"""The names and records that both AMDGPU models use. Nothing here has behaviour.

A generation is its gfx number, 6 to 12. Lane n is bit n of a mask.
"""

from enum import Enum, IntEnum
from typing import Generic, NamedTuple

from concrete.vocabulary import Symbolic, Vector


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


class BankAssignment(NamedTuple, Generic[Symbolic]):
    result: Bank | Symbolic
    operands: tuple[Bank | Symbolic, ...]


class Extension(Enum):
    ZERO = "zext"
    SIGN = "sext"
    ANY = "anyext"


class ValuForm(Enum):
    """The VALU encodings, as far as the constant bus tells them apart."""

    VOP2 = "vop2"
    MADMK = "madmk"  # a VOP2 with a literal between its two sources
    VOP3 = "vop3"
    SHIFT64 = "shift64"
    WRITELANE = "writelane"


class OperandKind(IntEnum):
    VGPR = 0
    INLINE = 1  # an inline constant, or null
    SGPR = 2
    SGPR_PAIR = 3
    LITERAL = 4


class BusOperand(NamedTuple, Generic[Symbolic]):
    kind: OperandKind | Symbolic
    number: int | Symbolic  # of the first register, or the constant's value


M0 = BusOperand(OperandKind.SGPR, 124)


class BusVerdict(IntEnum):
    LEGAL = 0
    ENCODING = 1
    NO_LITERALS = 2
    TWO_LITERALS = 3
    OVER_LIMIT = 4


class Wave(NamedTuple, Generic[Vector, Symbolic]):
    """All that a waterfall loop reads or writes, but for the operands."""

    exec: Vector
    scc: bool | Symbolic
    saved_exec: Vector
    saved_scc: bool | Symbolic
    scalars: Vector  # the SGPR copies of the operands, the first in the low bits
    # The instruction in the loop stands for any: in each lane, it keeps its operands and counts its runs.
    results: tuple[Vector, ...]
    runs: tuple[int | Symbolic, ...]


class Opcode(IntEnum):
    OTHER = 0
    CONSTANT = 1
    ADD = 2
    OR = 3
    POINTER_ADD = 4  # ptrtoint of a pointer plus an offset


class DefiningInstruction(NamedTuple, Generic[Vector, Symbolic]):
    """The instruction that defines a 32-bit register. OTHER and CONSTANT have their value in `left`."""

    opcode: int | Symbolic  # an Opcode
    left: Vector
    right: Vector
    left_constant: bool | Symbolic
    right_constant: bool | Symbolic
    known_zeros: Vector  # of `left`
    nuw: bool | Symbolic


class Offset(NamedTuple, Generic[Vector, Symbolic]):
    has_base: bool | Symbolic
    base: Vector  # zero if there is none
    offset: Vector


class Indexing(NamedTuple, Generic[Vector, Symbolic]):
    waterfall: bool | Symbolic
    add_in_loop: bool | Symbolic
    dwords: tuple[Vector, ...]


class LowLevelType(NamedTuple, Generic[Symbolic]):
    """LLVM's LLT: <elements x s`size`>, or with no elements the scalar s`size`."""

    elements: int | Symbolic
    size: int | Symbolic


NO_TYPE = LowLevelType(0, 0)


class Loads(NamedTuple, Generic[Symbolic]):
    first: LowLevelType[Symbolic]
    second: LowLevelType[Symbolic] = NO_TYPE
    second_offset: int | Symbolic = 0  # in bytes
