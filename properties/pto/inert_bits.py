"""The exceptions to `bits-matter`. Each is a pattern for "MNEMONIC of field", or "MNEMONIC bit N" if the bit
belongs to no field."""

from typing import NamedTuple

INTENDED = (
    r".* of (far|SrcZero)",  # the records of the atomics and of JR call these a hint, and ignored
    r"(HL\.)?PRF(I\.U)? of \w+",  # a prefetch discards its address: PTO-PRF-NONFAULTING-HINT-001
    r"B\.DIM of uimm17",  # a dimension has sixteen bits: PTO-B-DIM-WRITE-001
)


class InertBits(NamedTuple):
    id: str
    bits: str
    summary: str


KNOWN = (
    InertBits(
        "loose-bits",
        r"B\.IOT bit [78]",
        "The forms of B.IOT with no destination leave bits 7 and 8 neither fixed nor in a field.",
    ),
    InertBits(
        "idle-shift",
        r"(HL\.)?SETC\.ORI of shamt",
        "SETC.ORI only asks whether its shifted immediate is zero, which no shift that it has can change.",
    ),
)
