"""The constant bus. An instruction's operands are all that it reads, a mask or an implicit VCC included."""

from collections import Counter
from collections.abc import Sequence

from concrete.amdgpu.vocabulary import M0, BusOperand, BusVerdict, OperandKind, ValuForm

_COPY = BusOperand(OperandKind.VGPR, 0)  # which VGPR takes a copy does not matter to the bus


def limit(generation: int, form: ValuForm) -> int:
    return 1 if generation < 10 or form == ValuForm.SHIFT64 else 2


def verdict(generation: int, form: ValuForm, operands: Sequence[BusOperand]) -> BusVerdict:
    """The first rule that the operands break, in the assembler's order."""
    fixed = {ValuForm.VOP2: (OperandKind.VGPR,), ValuForm.MADMK: (OperandKind.LITERAL, OperandKind.VGPR)}.get(
        form, ()
    )
    if tuple(operand.kind for operand in operands[1 : 1 + len(fixed)]) != fixed:
        return BusVerdict.ENCODING
    literals = {operand for operand in operands if operand.kind == OperandKind.LITERAL}
    if literals and not fixed and generation < 10:
        return BusVerdict.NO_LITERALS
    if len(literals) > 1:
        return BusVerdict.TWO_LITERALS
    if form == ValuForm.WRITELANE and operands[1] == M0:
        operands = operands[:1]
    reads = {operand for operand in operands if operand.kind not in (OperandKind.VGPR, OperandKind.INLINE)}
    return BusVerdict.OVER_LIMIT if len(reads) > limit(generation, form) else BusVerdict.LEGAL


def fold_copies(generation: int, form: ValuForm, origins: Sequence[BusOperand]) -> tuple[BusOperand, ...]:
    """From VGPR copies of `origins`, go back to each origin in turn if the instruction stays legal."""
    operands = [_COPY] * len(origins)
    for slot, origin in enumerate(origins):
        operands[slot] = origin
        if verdict(generation, form, operands) != BusVerdict.LEGAL:
            operands[slot] = _COPY
    return tuple(operands)


def keep_most_used(generation: int, form: ValuForm, operands: Sequence[BusOperand]) -> tuple[BusOperand, ...]:
    """Copy literals, and all scalar registers but the most used, to VGPRs. The earlier wins a tie."""
    uses = Counter(
        operand for operand in operands if operand.kind in (OperandKind.SGPR, OperandKind.SGPR_PAIR)
    )
    kept = [operand for operand, _ in uses.most_common(limit(generation, form))]
    return tuple(
        o if o in kept or o.kind in (OperandKind.VGPR, OperandKind.INLINE) else _COPY for o in operands
    )
