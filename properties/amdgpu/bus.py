"""The constant-bus limit, and the ways in which a compiler stays within it."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from concrete.amdgpu.vocabulary import M0, BusOperand, BusVerdict, OperandKind, ValuForm
from properties.amdgpu.suite import SUITE, pick_generation
from symbolic.claims.claim import Claim, same
from symbolic.claims.scenario import Domain, Scenario
from symbolic.terms.dag import Bool, Int
from symbolic.terms.ops import among, and_, eq, ite, le, not_, or_

# The most that each form reads. VOP2's third operand and VOP3's fourth are a mask or an implicit VCC.
# An instruction with fewer is one whose other operands are VGPRs.
_SLOTS = {ValuForm.VOP2: 3, ValuForm.MADMK: 3, ValuForm.VOP3: 4, ValuForm.SHIFT64: 2, ValuForm.WRITELANE: 2}
_EVERY_FORM = Domain([form.value for form in ValuForm])
_ORDINARY = Domain(["vop2", "vop3", "shift64"])  # any source may be a VGPR
_LONG = Domain(["vop3", "shift64"])  # and none must be
_VGPR = BusOperand(OperandKind.VGPR, 0)


def _operands(s: Scenario) -> list[BusOperand[Int]]:
    return [
        BusOperand(
            s.pick.integer(f"kind{n}", 0, int(max(OperandKind))), s.pick.integer(f"number{n}", 0, 2**32 - 1)
        )
        for n in range(_SLOTS[ValuForm(s.split)])
    ]


def _legal(s: Scenario, operands: Sequence[BusOperand[Int]], generation: Int | None = None) -> Bool:
    generation = pick_generation(s) if generation is None else generation
    return eq(s.model.bus.verdict(generation, ValuForm(s.split), operands), BusVerdict.LEGAL)


def _same(a: BusOperand[Int], b: BusOperand[Int]) -> Bool:
    return and_(eq(a.kind, b.kind), eq(a.number, b.number))


def _different(operands: Sequence[BusOperand[Int]], count: int, kinds: Sequence[OperandKind]) -> Bool:
    """Whether some `count` operands of these kinds all differ from each other."""
    return or_(
        *(
            and_(
                *(among(o.kind, kinds) for o in group), *(not_(_same(*two)) for two in combinations(group, 2))
            )
            for group in combinations(operands, count)
        )
    )


def _fits(s: Scenario, operands: Sequence[BusOperand[Int]]) -> Bool:
    """The rule as the hardware has it, stated without the model's counting."""
    form, new = ValuForm(s.split), le(10, pick_generation(s))
    scalars = (OperandKind.SGPR, OperandKind.SGPR_PAIR, OperandKind.LITERAL)
    room_for_two = or_(
        and_(new, form != ValuForm.SHIFT64), and_(form == ValuForm.WRITELANE, _same(operands[1], M0))
    )
    if form == ValuForm.VOP2:
        encodable = eq(operands[1].kind, OperandKind.VGPR)
    elif form == ValuForm.MADMK:
        encodable = and_(eq(operands[1].kind, OperandKind.LITERAL), eq(operands[2].kind, OperandKind.VGPR))
    else:
        encodable = or_(new, not_(_different(operands, 1, [OperandKind.LITERAL])))
    too_many = ite(room_for_two, _different(operands, 3, scalars), _different(operands, 2, scalars))
    return and_(encodable, not_(too_many), not_(_different(operands, 2, [OperandKind.LITERAL])))


def _only_copies(before: Sequence[BusOperand[Int]], after: Sequence[BusOperand[Int]]) -> Bool:
    return and_(
        *(
            or_(_same(old, new), eq(new.kind, OperandKind.VGPR))
            for old, new in zip(before, after, strict=True)
        )
    )


@SUITE.property("limit", "constant-bus", domain=_EVERY_FORM)
def limit(s: Scenario) -> Iterator[Claim]:
    """An instruction reads one distinct scalar, or from gfx10 two unless it is a 64-bit shift."""
    operands = _operands(s)
    yield same("it is legal exactly if it fits the bus", _legal(s, operands), _fits(s, operands))


@SUITE.property("generations", "constant-bus", domain=_EVERY_FORM)
def generations(s: Scenario) -> Iterator[Claim]:
    """What is legal on one generation is legal on every later one."""
    operands, later = _operands(s), pick_generation(s, "later")
    given = and_(_legal(s, operands), le(pick_generation(s), later))
    yield Claim("it stays legal", _legal(s, operands, later), given)


@SUITE.property("vgprs-are-safe", "constant-bus", domain=_ORDINARY)
def vgprs_are_safe(s: Scenario) -> Iterator[Claim]:
    """Bank selection need not count: VGPRs with at most one mask are legal, and a copy never hurts."""
    operands = _operands(s)
    *sources, last = operands
    mapped = and_(
        *(eq(source.kind, OperandKind.VGPR) for source in sources),
        among(last.kind, (OperandKind.VGPR, OperandKind.SGPR, OperandKind.SGPR_PAIR)),
    )
    yield Claim("VGPRs and one mask are legal", _legal(s, operands), mapped)
    copied = [_legal(s, [*operands[:n], _VGPR, *operands[n + 1 :]]) for n in range(len(operands))]
    yield Claim("an operand may be copied to a VGPR", and_(*copied), _legal(s, operands))


@SUITE.property("folding", "constant-bus", domain=_ORDINARY)
def folding(s: Scenario) -> Iterator[Claim]:
    """Folding scalars back in through their copies stays within the limit, and folds all if all fit."""
    origins = _operands(s)
    folded = s.model.bus.fold_copies(pick_generation(s), ValuForm(s.split), origins)
    yield Claim("the result fits the bus", _fits(s, folded))
    yield Claim("each operand is its origin or a copy", _only_copies(origins, folded))
    yield Claim("origins that fit are all folded", and_(*map(_same, origins, folded)), _fits(s, origins))


@SUITE.property("most-used", "constant-bus", domain=_LONG)
def most_used(s: Scenario) -> Iterator[Claim]:
    """Keeping the most used scalar registers is legal, and no legal choice rewrites fewer operands."""
    operands = _operands(s)
    kept = s.model.bus.keep_most_used(pick_generation(s), ValuForm(s.split), operands)
    yield Claim("the result fits the bus", _fits(s, kept))
    yield Claim("each operand stays or is copied", _only_copies(operands, kept))
    copies = [s.pick.boolean(f"copy{n}") for n in range(len(operands))]
    rival = [
        BusOperand(ite(copy, OperandKind.VGPR, o.kind), o.number)
        for copy, o in zip(copies, operands, strict=True)
    ]
    ours = sum(ite(_same(old, new), 0, 1) for old, new in zip(operands, kept, strict=True))
    theirs = sum(ite(copy, 1, 0) for copy in copies)
    registers = not_(_different(operands, 1, [OperandKind.LITERAL]))
    given = and_(registers, _fits(s, rival))
    yield Claim("no choice rewrites fewer", le(ours, theirs), given, expected=theirs, actual=ours)
