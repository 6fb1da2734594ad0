"""Laws across two ops, wherever both complete. The second writes a tile of its own, `result`."""

from collections.abc import Iterator

from concrete.pto.vocabulary import Pad
from properties.pto import defects
from properties.pto.cells import control_field, low_bytes
from properties.pto.lane_accesses import Lanes
from properties.pto.scatter import alone
from properties.pto.suite import SUITE
from symbolic.claims.claim import Claim, same
from symbolic.pto.interface import MEMORY_BYTES
from symbolic.pto.model import shapes
from symbolic.pto.operands import Operands
from symbolic.pto.transition import Transition
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Word
from symbolic.terms.loop_terms import Point


def _recovers(t: Transition, second: Transition, says: str, at: Point, expected: Word, given: Bool) -> Claim:
    given = ops.and_(t.ok, second.ok, second.result.is_valid(*at), given)
    actual = second.result.value(*at)
    # Each byte that comes from memory has a last writer of its own, so they are proved one by one.
    width = 8 if second.op == "MGATHER" else 64
    holds = [
        ops.eq(*(bits.extract(word, n, width) for word in (actual, expected))) for n in range(0, 64, width)
    ]
    return Claim(
        says, holds, given, expected, actual, ("result", *at), defined=(True, second.result.defined(*at))
    )


@SUITE.property("extract-after-insert", "TINSERT", domain=Operands(partner="TEXTRACT", result_like="source"))
def extract_after_insert(t: Transition) -> Iterator[Claim]:
    """Extracting at the offsets of an insertion gives back what was inserted."""
    offsets = {name: t.args[name] for name in ("row_offset", "column_offset")}
    extracted = t.then("TEXTRACT", destination=t.spare["result"], source=t.args.destination, **offsets)
    source, at = t.tile("source"), t.position()
    yield _recovers(t, extracted, "the inserted tile comes back", at, source.value(*at), source.is_valid(*at))


@SUITE.property(
    "extract-after-concat", "TCONCAT", domain=Operands(partner="TEXTRACT", result_like="destination")
)
def extract_after_concat(t: Transition) -> Iterator[Claim]:
    """Extracting at column zero gives back the left tile, and at its width the right, whatever the widths."""
    left = t.tile("source_left")
    right = t.tile("source_right")
    at = t.position()
    on_right = t.pick.boolean("right")
    offsets = {"row_offset": 0, "column_offset": ops.ite(on_right, left.valid_columns, 0)}
    extracted = t.then("TEXTRACT", destination=t.spare["result"], source=t.args.destination, **offsets)
    expected = ops.ite(on_right, right.value(*at), left.value(*at))
    inside = ops.ite(on_right, right.is_valid(*at), left.is_valid(*at))
    yield _recovers(t, extracted, "each half comes back", at, expected, inside)


@SUITE.property("unpack-after-pack", "TPACK", domain=Operands(partner="TUNPACK", result_like="destination"))
def unpack_after_pack(t: Transition) -> Iterator[Claim]:
    """Unpacking either field of a packed word gives back that source's low bytes."""
    low = control_field(t.args.control, 0)
    high = control_field(t.args.control, 1)
    at = t.position()
    second = t.pick.boolean("second")
    first, count = ops.ite(second, low, 0), ops.ite(second, high, low)
    control = bits.zero_extend(bits.concat(bits.of_int(count, 8), bits.of_int(first, 8)), 64)
    unpacked = t.then("TUNPACK", destination=t.spare["result"], source=t.args.destination, control=control)
    source = ops.ite(second, t.tile("source1").value(*at), t.tile("source0").value(*at))
    yield _recovers(t, unpacked, "the packed field comes back", at, low_bytes(source, count), True)


@SUITE.property(
    "gather-after-scatter",
    "MSCATTER",
    domain=Operands(partner="MGATHER", result_like="source"),
    defects=[*defects.MISREAD_INDICES, defects.packed_source],
)
def gather_after_scatter(t: Transition) -> Iterator[Claim]:
    """A gather with a scatter's base and indices gives back each element whose lane had no collision."""
    operands = {name: t.args[name] for name in ("base_address", "indices")}
    result, source, at = t.tile("result"), t.tile("source"), t.position()
    # A gather into a packed tile never completes: `packed-destination`.
    fitting = ops.and_(ops.eq(result.bits, source.bits), ops.not_(t.decide(shapes.is_packed(result))))
    if fitting is not False:
        gathered = t.then("MGATHER", destination=t.spare["result"], pad_value=Pad.Zero, **operands)
        given = ops.and_(fitting, ops.not_(result.predicate), alone(Lanes(t), at))
        yield _recovers(t, gathered, "the scattered tile comes back", at, source.value(*at), given)


@SUITE.property("all-true-mask", "MGATHER_MASK", domain=Operands(partner="MGATHER"))
@SUITE.property("all-true-mask", "MSCATTER_MASK", domain=Operands(partner="MSCATTER"))
def all_true_mask(t: Transition) -> Iterator[Claim]:
    """With every lane active, a masked op does what the unmasked one does."""
    plain = t.instead(
        t.op.removesuffix("_MASK"), **{name: value for name, value in t.args.items() if name != "mask"}
    )
    lanes = Lanes(t)
    ran = ops.and_(t.ran, plain.ran, t.pick.forall(lanes.extents, lanes.enabled))
    faults = ops.and_(
        *(ops.eq(t.after.fields[name], plain.after.fields[name]) for name in ("fault", "fault_address"))
    )
    yield Claim("the fault is the same", faults, ran, plain.after.fault_address, t.after.fault_address)
    ok = ops.and_(ran, t.ok, plain.ok)
    if "destination" in t.args:
        at = t.position()
        words = t.result.element(*at)[0], plain.result.element(*at)[0]
        given = ops.and_(ok, ops.or_(t.result.is_valid(*at), t.result.is_padding(*at)))
        yield same("the result is the same", *words, given=given, element=("destination", *at))
    else:
        address = t.pick.integer("address", 0, MEMORY_BYTES - 1)
        yield same(
            "the memory is the same",
            t.after.byte(address),
            plain.after.byte(address),
            given=ok,
            address=address,
        )
