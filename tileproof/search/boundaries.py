"""An encoded instruction on the boundary values of each width, signed and unsigned."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from concrete.pto import profile
from concrete.pto.case import Case
from symbolic.pto.spec.records import Field
from tileproof.search.contents import boundary_values
from tileproof.search.mover import Mover
from tileproof.search.state_moves import fields_of, with_fields

_WORD, _FIRST_DESTINATION = 64, 10
_BYTE = f"{profile.MEMORY}["


def with_own_registers(m: Mover, case: Case) -> Case:
    """Each source and each destination is a register of its own, so that every value shows."""
    for pattern, first in ((profile.SOURCE_FIELD, 1), (profile.DESTINATION_FIELD, _FIRST_DESTINATION)):
        for number, field in enumerate(
            (e for e in fields_of(m, case) if re.fullmatch(pattern, e.name)), first
        ):
            case = with_fields(case, [field], number)
    return replace(
        case, globals={p: d for p, d in case.globals.items() if not p.startswith(profile.REGISTERS)}
    )


def each_boundary(m: Mover, case: Case) -> Iterator[tuple[str, Case]]:
    """Each with a name for its values. Two registers get every pairing, as a comparison needs."""
    reads = m.reads(case)
    registers = [path for path in reads if path.startswith(profile.WORDS)]
    for width in (64, 32, 16, 8):
        values = boundary_values(width)
        pairs = list(product(values, values) if width >= 32 else zip(values, values[::-1], strict=True))
        for pair in pairs if registers[1:] else ():
            yield f"{pair}", _holding(case, registers, pair)
        for (n, path), value in product(enumerate(registers), values):
            yield f"{value} in register {n}", case.having({path: hex(value)})
    for field in _immediates(m, case):
        for value, held in product(boundary_values(field.width), (1, (1 << _WORD) - 1, 1 << _WORD - 1)):
            yield (
                f"{value} in {field.name}, {held}",
                _holding(with_fields(case, [field], value), registers, [held]),
            )
        yield from (
            (f"{n} in {field.name}", with_fields(case, [field], n)) for n in boundary_values(field.width)
        )
    memory = sorted((p for p in reads if p.startswith(_BYTE)), key=lambda path: int(path[len(_BYTE) : -1]))
    size = min(len(memory), _WORD // 8)
    for value, other in product(boundary_values(8 * size) if size else (), (0, 1, -1)):
        filled = case.having({path: hex(value >> 8 * (n % size) & 0xFF) for n, path in enumerate(memory)})
        for path in registers if other else registers[:1]:  # one of them is the address, and must stay
            yield (
                f"{value} in memory, {other}",
                filled.having({path: hex(other % (1 << _WORD))} if other else {}),
            )


def of_fields(m: Mover, case: Case) -> Iterator[Case]:
    """With one field at a time on a boundary value."""
    return (
        with_fields(case, [each], n) for each in _immediates(m, case) for n in boundary_values(each.width)
    )


def _immediates(m: Mover, case: Case) -> list[Field]:
    return [each for each in fields_of(m, case) if not re.match("Src[LRDPA]$|Reg", each.name)]


def _holding(case: Case, registers: Sequence[str], values: Sequence[int]) -> Case:
    return case.having({path: hex(values[n % len(values)]) for n, path in enumerate(registers)})
