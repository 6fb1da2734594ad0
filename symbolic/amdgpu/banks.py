"""Which bank an instruction's result and operands go to."""

from collections.abc import Sequence
from functools import reduce

from concrete.amdgpu.vocabulary import Bank, BankAssignment, Rule
from symbolic.terms.dag import Bool, Int
from symbolic.terms.ops import among, and_, eq, ite, or_


def _unless_unassigned(a: Int, b: Int, both: Int) -> Int:
    return ite(eq(a, Bank.NONE), b, ite(eq(b, Bank.NONE), a, both))


def union(a: Int, b: Int) -> Int:
    """regBankUnion."""
    scalar = and_(eq(a, Bank.SGPR), eq(b, Bank.SGPR))
    accumulator = and_(eq(a, Bank.AGPR), eq(b, Bank.AGPR))
    return _unless_unassigned(a, b, ite(scalar, Bank.SGPR, ite(accumulator, Bank.AGPR, Bank.VGPR)))


def bool_union(a: Int, b: Int) -> Int:
    """regBankBoolUnion."""
    mask = or_(eq(a, Bank.VCC), eq(b, Bank.VCC))
    return _unless_unassigned(a, b, ite(mask, Bank.VCC, union(a, b)))


def phi(banks: Sequence[Int]) -> Int:
    forced = or_(*(among(bank, (Bank.NONE, Bank.VGPR)) for bank in banks))
    return ite(forced, Bank.VGPR, reduce(bool_union, [Bank.NONE, *banks]))


def boolean_size(bank: Int) -> Int:
    """The size of the type that holds an s1 in this bank."""
    return ite(eq(bank, Bank.VCC), 1, 32)


def assign(rule: Rule, size: int, banks: Sequence[Int], compares64: Bool) -> BankAssignment[Int]:
    """`size` is that of the last operand. `compares64` says that the GPU has s_cmp_eq_u64."""
    scalar = and_(*(eq(bank, Bank.SGPR) for bank in banks))
    if rule in (Rule.FLOAT, Rule.FLOAT_COMPARE):
        scalar = False
    elif rule in (Rule.EQUALITY, Rule.ORDER):
        scalar = and_(scalar, or_(size == 32, and_(size == 64, rule == Rule.EQUALITY, compares64)))
    data, mask = ite(scalar, Bank.SGPR, Bank.VGPR), ite(scalar, Bank.SGPR, Bank.VCC)
    match rule:
        case Rule.PHI if size != 1:
            return BankAssignment(phi(banks), tuple(banks))
        case Rule.PHI:
            data = phi(banks)
        case Rule.INTEGER if size == 1:
            vector = or_(*(eq(bank, Bank.VGPR) for bank in banks))
            data = ite(vector, Bank.VGPR, mask)
        case Rule.MERGE:
            data = reduce(union, [Bank.NONE, *banks])
        case Rule.EQUALITY | Rule.ORDER | Rule.FLOAT_COMPARE:
            return BankAssignment(mask, (data, data))
        case Rule.SELECT:
            return BankAssignment(data, (mask, data, data))
        case Rule.EXTEND:
            return BankAssignment(data, (ite(eq(banks[0], Bank.VCC), Bank.VCC, data),))
    return BankAssignment(data, (data,) * len(banks))
