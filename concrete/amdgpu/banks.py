"""Which bank an instruction's result and operands go to."""

from collections.abc import Sequence
from functools import reduce

from concrete.amdgpu.vocabulary import Bank, BankAssignment, Rule


def union(a: Bank, b: Bank) -> Bank:
    """regBankUnion."""
    if Bank.NONE in (a, b):
        return Bank(a or b)
    return Bank(a) if a == b != Bank.VCC else Bank.VGPR


def bool_union(a: Bank, b: Bank) -> Bank:
    """regBankBoolUnion."""
    return Bank.VCC if Bank.VCC in (a, b) else union(a, b)


def phi(banks: Sequence[Bank]) -> Bank:
    return Bank.VGPR if {Bank.NONE, Bank.VGPR} & set(banks) else reduce(bool_union, banks)


def boolean_size(bank: Bank) -> int:
    """The size of the type that holds an s1 in this bank."""
    return 1 if bank == Bank.VCC else 32


def assign(rule: Rule, size: int, banks: Sequence[Bank], compares64: bool) -> BankAssignment:
    """`size` is that of the last operand. `compares64` says that the GPU has s_cmp_eq_u64."""
    scalar = set(banks) == {Bank.SGPR}

    def uniform(result: Bank, operands: Bank | None = None) -> BankAssignment:
        return BankAssignment(result, (operands or result,) * len(banks))

    match rule:
        case Rule.PHI | Rule.INTEGER if size == 1:
            return uniform(phi(banks))
        case Rule.PHI:
            return BankAssignment(phi(banks), tuple(banks))
        case Rule.MERGE:
            return uniform(reduce(union, banks))
        case Rule.INTEGER | Rule.SELECT | Rule.TRUNCATE | Rule.EXTEND if scalar:
            return uniform(Bank.SGPR)
        case Rule.EQUALITY | Rule.ORDER if scalar and size == 32:
            return uniform(Bank.SGPR)
        case Rule.EQUALITY if scalar and size == 64 and compares64:
            return uniform(Bank.SGPR)
        case Rule.EQUALITY | Rule.ORDER | Rule.FLOAT_COMPARE:
            return uniform(Bank.VCC, Bank.VGPR)
        case Rule.SELECT:
            return BankAssignment(Bank.VGPR, (Bank.VCC, Bank.VGPR, Bank.VGPR))
        case Rule.EXTEND if banks[0] == Bank.VCC:
            return uniform(Bank.VGPR, Bank.VCC)
    return uniform(Bank.VGPR)
