"""A program's case as files for Verilog's `$readmemh`, which skips comments and underscores."""

from collections.abc import Iterable

from tileproof.programs import state
from tileproof.programs.cases import Image, ProgramCase
from tileproof.programs.listing import disassembled
from tileproof.programs.running import Stepper
from tileproof.text import plain

_BYTES_IN_A_LINE = 16
_MARK = "// Written by tileproof."


def files(stepper: Stepper, case: ProgramCase) -> dict[str, str]:
    """By their names. Each fills its array from index 0 with no gap, and `x` stands for any value."""
    operations, size = stepper.runner.operations, len(state.memory(stepper, stepper.runner.reset))
    words = (f"{e.length:02x}_{e.word:016x} // {plain(disassembled(operations, e))}" for e in case.program)
    after = case.registers_after or {}
    registers = (
        f"{format(after[name], '016x') if name in after else 'x' * 16} // {name}"
        for name in state.registers(stepper, stepper.runner.reset)
    )
    marked = [f"// Placeholder arithmetic ran: {', '.join(case.placeholder)}"] * bool(case.placeholder)
    parts = {
        "program": ("Each entry is a length in bits (8 bits), then the word (64 bits).", words),
        "memory": ("The bytes of memory at the start.", _bytes(case.memory, size)),
        "expect-registers": ("The registers at the end, 64 bits each.", registers),
        "expect-memory": ("The bytes of memory at the end.", _bytes(case.memory_after or {}, size)),
    }
    return {
        f"{case.id}.{part}.hex": "\n".join([f"{_MARK} {says}", *marked, *lines, ""])
        for part, (says, lines) in parts.items()
    }


def _bytes(image: Image, size: int) -> Iterable[str]:
    for first in range(0, size, _BYTES_IN_A_LINE):
        yield " ".join(f"{image.get(at, 0):02x}" for at in range(first, min(first + _BYTES_IN_A_LINE, size)))
