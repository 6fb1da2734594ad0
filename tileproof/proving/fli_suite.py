"""The FLI properties, and the two models that they are checked on."""

from concrete import riscv_fli as plain
from concrete.fli_vocabulary import Decoded, Format, Plan, ValueRecord
from properties.riscv_fli import SUITE
from symbolic import riscv_fli as terms
from symbolic.claims.scenario import Models
from symbolic.terms.dag import Bits

__all__ = ["MODELS", "SUITE"]


class _Plain:
    """The plain model, taking and giving `Bits` where the symbolic one does."""

    available, entry_of = staticmethod(plain.available), staticmethod(plain.entry_of)

    def constant(self, fmt: Format, entry: int) -> Bits:
        return Bits(fmt.width, plain.constant(fmt, entry))

    def encode(self, fmt: Format, entry: int, rd: int) -> Bits:
        return Bits(32, plain.encode(fmt, entry, rd))

    def decode(self, word: Bits) -> Decoded:
        return plain.decode(word.value)

    def load(self, fmt: Format, flen: int, entry: int) -> Bits:
        return Bits(flen, plain.load(fmt, flen, entry))

    def unbox(self, fmt: Format, flen: int, register: Bits) -> Bits:
        return Bits(fmt.width, plain.unbox(fmt, flen, register.value))

    def fneg(self, fmt: Format, flen: int, register: Bits) -> Bits:
        return Bits(flen, plain.fneg(fmt, flen, register.value))

    def classify(self, fmt: Format, pattern: Bits) -> ValueRecord:
        return plain.classify(fmt, pattern.value)

    def pack(self, record: ValueRecord) -> Bits:
        return Bits(12, plain.pack(record))

    def unpack(self, packed: Bits) -> ValueRecord:
        return plain.unpack(packed.value)

    def plan(self, fmt: Format, pattern: Bits) -> Plan:
        return plain.plan(fmt, pattern.value)


MODELS = Models(terms, _Plain())
