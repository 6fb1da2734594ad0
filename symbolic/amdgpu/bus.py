"""The constant bus. An instruction's operands are all that it reads, a mask or an implicit VCC included."""

from collections.abc import Iterable, Sequence

from concrete.amdgpu.vocabulary import M0, BusOperand, BusVerdict, OperandKind, ValuForm
from symbolic.terms.dag import Bool, Int
from symbolic.terms.ops import among, and_, eq, ite, le, lt, not_, or_

_COPY = BusOperand(OperandKind.VGPR, 0)  # which VGPR takes a copy does not matter to the bus
_REGISTERS = (OperandKind.SGPR, OperandKind.SGPR_PAIR)


def _same(a: BusOperand[Int], b: BusOperand[Int]) -> Bool:
    return and_(eq(a.kind, b.kind), eq(a.number, b.number))


def _count(conditions: Iterable[Bool]) -> Int:
    return sum(ite(condition, 1, 0) for condition in conditions)


def _first_uses(operands: Sequence[BusOperand[Int]], kinds: Sequence[OperandKind]) -> list[Bool]:
    return [
        and_(among(operand.kind, kinds), *(not_(_same(operand, earlier)) for earlier in operands[:slot]))
        for slot, operand in enumerate(operands)
    ]


def _or_copy(keep: Bool, operand: BusOperand[Int]) -> BusOperand[Int]:
    return BusOperand(ite(keep, operand.kind, _COPY.kind), ite(keep, operand.number, _COPY.number))


def limit(generation: Int, form: ValuForm) -> Int:
    return ite(and_(le(10, generation), form != ValuForm.SHIFT64), 2, 1)


def verdict(generation: Int, form: ValuForm, operands: Sequence[BusOperand[Int]]) -> Int:
    """The first rule that the operands break, in the assembler's order."""
    encodable: Bool = True
    takes_literal = le(10, generation)
    if form == ValuForm.VOP2:
        encodable, takes_literal = eq(operands[1].kind, OperandKind.VGPR), True
    elif form == ValuForm.MADMK:
        encodable = and_(eq(operands[1].kind, OperandKind.LITERAL), eq(operands[2].kind, OperandKind.VGPR))
        takes_literal = True
    literals = _count(_first_uses(operands, [OperandKind.LITERAL]))
    if form == ValuForm.WRITELANE:
        operands = [operands[0], _or_copy(not_(_same(operands[1], M0)), operands[1])]
    reads = _count(_first_uses(operands, _REGISTERS)) + literals
    found = ite(lt(limit(generation, form), reads), BusVerdict.OVER_LIMIT, BusVerdict.LEGAL)
    found = ite(lt(1, literals), BusVerdict.TWO_LITERALS, found)
    found = ite(and_(lt(0, literals), not_(takes_literal)), BusVerdict.NO_LITERALS, found)
    return ite(encodable, found, BusVerdict.ENCODING)


def fold_copies(
    generation: Int, form: ValuForm, origins: Sequence[BusOperand[Int]]
) -> tuple[BusOperand[Int], ...]:
    """From VGPR copies of `origins`, go back to each origin in turn if the instruction stays legal."""
    operands: list[BusOperand[Int]] = [_COPY] * len(origins)
    for slot, origin in enumerate(origins):
        tried = [*operands[:slot], origin, *operands[slot + 1 :]]
        fits = eq(verdict(generation, form, tried), BusVerdict.LEGAL)
        operands[slot] = _or_copy(fits, origin)
    return tuple(operands)


def keep_most_used(
    generation: Int, form: ValuForm, operands: Sequence[BusOperand[Int]]
) -> tuple[BusOperand[Int], ...]:
    """Copy literals, and all scalar registers but the most used, to VGPRs. The earlier wins a tie."""
    uses = [_count(_same(operand, other) for other in operands) for operand in operands]
    firsts = _first_uses(operands, _REGISTERS)

    def among_most_used(slot: int) -> Bool:
        ahead = (le(uses[slot], n) if rival < slot else lt(uses[slot], n) for rival, n in enumerate(uses))
        return and_(firsts[slot], lt(_count(map(and_, firsts, ahead)), limit(generation, form)))

    def stays(operand: BusOperand[Int]) -> Bool:
        chosen = (and_(among_most_used(slot), _same(operand, other)) for slot, other in enumerate(operands))
        return or_(among(operand.kind, (OperandKind.VGPR, OperandKind.INLINE)), *chosen)

    return tuple(_or_copy(stays(operand), operand) for operand in operands)
