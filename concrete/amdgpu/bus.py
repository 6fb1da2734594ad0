"""The constant bus. An instruction's operands are all that it reads, a mask or an implicit VCC included."""

from collections import Counter
from collections.abc import Sequence

from concrete.amdgpu.vocabulary import M0, Form, Operand, Source, Verdict

_COPY = Operand(Source.VGPR, 0)  # which VGPR takes a copy does not matter to the bus


def limit(generation: int, form: Form) -> int:
    return 1 if generation < 10 or form == Form.SHIFT64 else 2


def verdict(generation: int, form: Form, operands: Sequence[Operand]) -> Verdict:
    """The first rule that the operands break, in the assembler's order."""
    fixed = {Form.VOP2: (Source.VGPR,), Form.MADMK: (Source.LITERAL, Source.VGPR)}.get(form, ())
    if tuple(operand.kind for operand in operands[1 : 1 + len(fixed)]) != fixed:
        return Verdict.ENCODING
    literals = {operand for operand in operands if operand.kind == Source.LITERAL}
    if literals and not fixed and generation < 10:
        return Verdict.NO_LITERALS
    if len(literals) > 1:
        return Verdict.TWO_LITERALS
    if form == Form.WRITELANE and operands[1] == M0:
        operands = operands[:1]
    reads = {operand for operand in operands if operand.kind not in (Source.VGPR, Source.INLINE)}
    return Verdict.OVER_LIMIT if len(reads) > limit(generation, form) else Verdict.LEGAL


def fold_copies(generation: int, form: Form, origins: Sequence[Operand]) -> tuple[Operand, ...]:
    """From VGPR copies of `origins`, go back to each origin in turn if the instruction stays legal."""
    operands = [_COPY] * len(origins)
    for slot, origin in enumerate(origins):
        operands[slot] = origin
        if verdict(generation, form, operands) != Verdict.LEGAL:
            operands[slot] = _COPY
    return tuple(operands)


def keep_most_used(generation: int, form: Form, operands: Sequence[Operand]) -> tuple[Operand, ...]:
    """Copy literals, and all scalar registers but the most used, to VGPRs. The earlier wins a tie."""
    uses = Counter(operand for operand in operands if operand.kind in (Source.SGPR, Source.SGPR_PAIR))
    kept = [operand for operand, _ in uses.most_common(limit(generation, form))]
    return tuple(o if o in kept or o.kind in (Source.VGPR, Source.INLINE) else _COPY for o in operands)
