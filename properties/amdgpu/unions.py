"""The algebra of regBankUnion, regBankBoolUnion and a phi's bank.

A law that does not hold is stated all the same, with the inputs that break it as a known defect. So it is
refuted there, with a counterexample, and proved everywhere else. None of these is a bug in LLVM.
"""

from collections.abc import Iterator
from typing import Any

from concrete.amdgpu.vocabulary import Bank
from properties.amdgpu.suite import SUITE, WHOLE, bounded, pick_bank
from symbolic.claims.claim import Claim, same
from symbolic.claims.properties import Defect
from symbolic.claims.scenario import Scenario
from symbolic.terms.dag import Bool, Int
from symbolic.terms.ops import among, and_, eq, not_, or_

NONE, SGPR, VGPR, AGPR, VCC = Bank
_UNION, _BOOL_UNION = _BOTH = "bank-union", "bank-bool-union"


def _join(s: Scenario) -> Any:
    return s.model.banks.union if s.op == _UNION else s.model.banks.bool_union


def _banks(s: Scenario, names: str) -> list[Int]:
    return [pick_bank(s, name) for name in names]


def _has(s: Scenario, names: str, *wanted: Bank) -> Bool:
    """Whether each wanted bank is among the named ones."""
    return and_(*(among(bank, _banks(s, names)) for bank in wanted))


def _fails_to_select(s: Scenario) -> Bool:
    a, b = _banks(s, "ab")
    mask_with_other = and_(_has(s, "ab", VCC), *(among(bank, (SGPR, AGPR, VCC)) for bank in (a, b)))
    return or_(_has(s, "ab", SGPR, AGPR), and_(s.op == _UNION, mask_with_other))


def _fails_to_absorb(s: Scenario) -> Bool:
    a, b = _banks(s, "ab")
    return or_(eq(a, VCC), not_(or_(eq(a, VGPR), among(b, (NONE, a)))))


def _fails_to_distribute(s: Scenario) -> Bool:
    return or_(_has(s, "a", VCC), and_(not_(_has(s, "a", NONE)), _has(s, "bc", NONE, VCC)))


_TWO_MASKS = Defect("two-masks", "By design, VCC with VCC gives VGPR.", lambda s: _has(s, "a", VCC))
_THIRD_BANK = Defect(
    "third-bank", "By design, two banks can meet in VGPR, which is neither.", _fails_to_select
)
_NO_LATTICE = Defect(
    "no-lattice", "By design, both unions are joins: neither undoes the other.", _fails_to_absorb
)
_LONE_MASK = Defect("lone-mask", "By design, only regBankBoolUnion keeps VCC.", _fails_to_distribute)
_FORCED_VGPR = Defect(
    "forced-vgpr",
    "By design, a VGPR or unassigned input makes a phi VGPR, even beside VCC.",
    lambda s: or_(_has(s, "abc", NONE), _has(s, "abc", VGPR, VCC)),
)
_THREE_BANKS = Defect(
    "three-banks",
    "By design, SGPR and AGPR meet in VGPR, which beats a VCC that would have beaten each.",
    lambda s: and_(_has(s, "abc", SGPR, AGPR, VCC), _has(s, "ac", VCC)),
)


@SUITE.property("commutative", *_BOTH, domain=WHOLE)
def commutative(s: Scenario) -> Iterator[Claim]:
    """The order of the two banks does not matter."""
    join, (a, b) = _join(s), _banks(s, "ab")
    yield same("a with b is b with a", join(a, b), join(b, a))


@SUITE.property("associative", *_BOTH, domain=WHOLE)
def associative(s: Scenario) -> Iterator[Claim]:
    """The grouping of three banks does not matter."""
    join, (a, b, c) = _join(s), _banks(s, "abc")
    yield same("(a with b) with c is a with (b with c)", join(join(a, b), c), join(a, join(b, c)))


@SUITE.property("extremes", *_BOTH, domain=WHOLE)
def extremes(s: Scenario) -> Iterator[Claim]:
    """No bank is the identity. VGPR absorbs in regBankUnion, and VCC in regBankBoolUnion."""
    join, a, top = _join(s), pick_bank(s, "a"), VGPR if s.op == _UNION else VCC
    yield same("no bank changes nothing", join(NONE, a), a)
    yield same("the top bank absorbs", join(top, a), top)


@SUITE.property("uniformity", *_BOTH, domain=WHOLE)
def uniformity(s: Scenario) -> Iterator[Claim]:
    """The result is SGPR exactly when some input is SGPR and every assigned one is."""
    a, b = _banks(s, "ab")
    scalar = and_(_has(s, "ab", SGPR), among(a, (NONE, SGPR)), among(b, (NONE, SGPR)))
    yield same("only SGPRs give SGPR", eq(_join(s)(a, b), SGPR), scalar)


@SUITE.property("agreement", _BOOL_UNION, domain=WHOLE)
def agreement(s: Scenario) -> Iterator[Claim]:
    """Without VCC the two unions are one."""
    banks, (a, b) = s.model.banks, _banks(s, "ab")
    yield same("the unions agree", banks.bool_union(a, b), banks.union(a, b), given=not_(_has(s, "ab", VCC)))


@SUITE.property("idempotent", _UNION, domain=WHOLE, defects=[_TWO_MASKS])
@SUITE.property("idempotent", _BOOL_UNION, domain=WHOLE)
def idempotent(s: Scenario) -> Iterator[Claim]:
    """A bank with itself is that bank."""
    a = pick_bank(s, "a")
    yield same("a with a is a", _join(s)(a, a), a)


@SUITE.property("selective", *_BOTH, domain=WHOLE, defects=[_THIRD_BANK])
def selective(s: Scenario) -> Iterator[Claim]:
    """The result is one of the inputs, as a maximum over some ranking of the banks would be."""
    a, b = _banks(s, "ab")
    result = _join(s)(a, b)
    yield Claim("a with b is a or b", among(result, (a, b)), actual=result)


@SUITE.property("absorption", _UNION, domain=WHOLE, defects=[_NO_LATTICE])
def absorption(s: Scenario) -> Iterator[Claim]:
    """regBankUnion absorbs regBankBoolUnion, as in a lattice."""
    banks, (a, b) = s.model.banks, _banks(s, "ab")
    yield same("union(a, bool_union(a, b)) is a", banks.union(a, banks.bool_union(a, b)), a)


@SUITE.property("distributive", _BOOL_UNION, domain=WHOLE, defects=[_LONE_MASK])
def distributive(s: Scenario) -> Iterator[Claim]:
    """regBankBoolUnion distributes over regBankUnion."""
    inner, outer, (a, b, c) = s.model.banks.union, s.model.banks.bool_union, _banks(s, "abc")
    yield same("bool_union distributes over union", outer(a, inner(b, c)), inner(outer(a, b), outer(a, c)))


@SUITE.property("unordered", "phi-bank", domain=WHOLE)
def phi_unordered(s: Scenario) -> Iterator[Claim]:
    """A phi's bank does not depend on the order of its inputs."""
    bounded(s, "a phi of three inputs")
    phi, (a, b, c) = s.model.banks.phi, _banks(s, "abc")
    yield Claim("order does not matter", [eq(phi([a, b, c]), phi(other)) for other in ([b, a, c], [b, c, a])])


@SUITE.property("fold", "phi-bank", domain=WHOLE, defects=[_FORCED_VGPR])
def phi_fold(s: Scenario) -> Iterator[Claim]:
    """A phi's bank is the regBankBoolUnion of its inputs."""
    bounded(s, "a phi of three inputs")
    banks, (a, b, c) = s.model.banks, _banks(s, "abc")
    yield same(
        "the phi's bank is the fold", banks.phi([a, b, c]), banks.bool_union(banks.bool_union(a, b), c)
    )


@SUITE.property("associative", "phi-bank", domain=WHOLE, defects=[_THREE_BANKS])
def phi_associative(s: Scenario) -> Iterator[Claim]:
    """The nesting of two-input phis does not matter."""
    phi, (a, b, c) = s.model.banks.phi, _banks(s, "abc")
    yield same("phi(phi(a, b), c) is phi(a, phi(b, c))", phi([phi([a, b]), c]), phi([a, phi([b, c])]))
