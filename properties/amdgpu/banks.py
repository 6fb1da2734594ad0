"""Bank assignment never loses a lane's value, and keeps lane masks apart from other booleans."""

from collections.abc import Iterator
from typing import Any

from concrete.amdgpu.vocabulary import Bank, Rule
from properties.amdgpu.suite import SUITE, bounded, pick_bank
from symbolic.claims.claim import Claim, same
from symbolic.claims.scenario import Domain, Scenario
from symbolic.terms.dag import Bool, Int
from symbolic.terms.ops import among, and_, eq, implies, ite, not_, or_

_, SGPR, VGPR, AGPR, VCC = Bank
_COMPARES = (Rule.EQUALITY, Rule.ORDER, Rule.FLOAT_COMPARE)

# A rule, and the sizes of its operands.
_SIGNATURES = {
    f"{rule.value}/s{sizes[-1]}": (rule, sizes)
    for rule, sizes in [
        *((Rule.PHI, (size,) * 3) for size in (1, 32)),
        (Rule.MERGE, (32, 32, 32)),
        *((Rule.INTEGER, (size, size)) for size in (1, 32)),
        (Rule.FLOAT, (32, 32)),
        *((rule, (size, size)) for rule in _COMPARES for size in (16, 32, 64)),
        (Rule.SELECT, (1, 32, 32)),
        (Rule.TRUNCATE, (32,)),
        *((Rule.EXTEND, (size,)) for size in (1, 32)),
    ]
}
_INSTRUCTIONS = Domain(tuple(_SIGNATURES))


def _assigned(s: Scenario) -> tuple[list[Int], Any, Bool]:
    """The operands' banks, the assignment, and whether each bank can hold its operand."""
    bounded(s, "a phi or a merge of three inputs")
    rule, sizes = _SIGNATURES[s.split]
    banks = [pick_bank(s, f"bank{n}", SGPR) for n in range(len(sizes))]
    typed = and_(
        *(not_(eq(bank, AGPR if size == 1 else VCC)) for bank, size in zip(banks, sizes, strict=True))
    )
    return banks, s.model.banks.assign(rule, sizes[-1], banks, s.pick.boolean("compares64")), typed


@SUITE.property("divergence", "bank-mapping", domain=_INSTRUCTIONS)
def divergence(s: Scenario) -> Iterator[Claim]:
    """Nothing that may differ between lanes goes to an SGPR, and only the scalar unit reads SGPRs."""
    rule, sizes = _SIGNATURES[s.split]
    banks, (result, operands), typed = _assigned(s)
    scalar = eq(result, SGPR)
    yield Claim(
        "an SGPR result has only SGPR inputs", [eq(bank, SGPR) for bank in banks], and_(typed, scalar)
    )
    copies = [implies(eq(new, SGPR), eq(old, SGPR)) for old, new in zip(banks, operands, strict=True)]
    yield Claim("no operand is copied to an SGPR", and_(*copies), typed)
    if rule not in (Rule.PHI, Rule.MERGE):
        units = and_(*(ite(scalar, eq(bank, SGPR), among(bank, (VGPR, VCC))) for bank in operands))
        yield Claim("operands are SGPRs on the scalar unit, and otherwise VGPRs or masks", units, typed)
    if rule in (Rule.EQUALITY, Rule.ORDER, Rule.FLOAT_COMPARE, Rule.FLOAT):
        wide = and_(rule == Rule.EQUALITY, sizes[0] == 64, s.pick.boolean("compares64"))
        exists = or_(rule in (Rule.EQUALITY, Rule.ORDER) and sizes[0] == 32, wide)
        yield Claim("the scalar unit has the instruction", exists, and_(typed, scalar))


@SUITE.property("booleans", "bank-mapping", domain=_INSTRUCTIONS)
def booleans(s: Scenario) -> Iterator[Claim]:
    """Only an s1 is a mask, and only a mask stays an s1. A truncation never makes one."""
    rule, sizes = _SIGNATURES[s.split]
    banks, (result, operands), typed = _assigned(s)
    wide = [not_(eq(bank, VCC)) for bank, size in zip(operands, sizes, strict=True) if size != 1]
    yield Claim("no wide operand becomes a mask", and_(*wide), typed)
    if rule in _COMPARES:
        yield Claim("a compare gives an SGPR or a mask", among(result, (SGPR, VCC)), typed)
    elif rule in (Rule.PHI, Rule.INTEGER) and sizes[0] == 1:
        expected = ite(among(VGPR, banks), VGPR, ite(among(VCC, banks), VCC, SGPR))
        yield same("VGPR wins over VCC, and VCC over SGPR", result, expected, given=typed)
        yield Claim(
            "the inputs join the result's bank", and_(*(eq(bank, result) for bank in operands)), typed
        )
        size = s.model.banks.boolean_size(result)
        yield same("all but a mask is widened to s32", size, ite(eq(result, VCC), 1, 32), given=typed)
    else:
        yield Claim("nothing else gives a mask, not even a truncation to s1", not_(eq(result, VCC)), typed)
    if rule == Rule.SELECT:
        yield same("a vector select takes a mask", eq(operands[0], VCC), eq(result, VGPR), given=typed)
