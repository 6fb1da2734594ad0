"""What holds of every tile op, whatever it computes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from concrete.pto.vocabulary import Pad
from properties.pto import every_op
from properties.pto.any_op.catalogue import of_ops
from properties.pto.destinations import padded
from symbolic.claims.claim import Claim, same
from symbolic.pto.any_op import AnyOp
from symbolic.pto.interface import CONTENTS, DESCRIPTOR, MEMORY_BYTES
from symbolic.pto.spec.records import TileRecord
from symbolic.pto.transition import RESERVATION, TRAP_STATE, View
from symbolic.terms import bits, ops
from symbolic.terms.dag import Bool, Value, Word, as_constant
from symbolic.terms.loop_terms import Point

_STATUS_FLAGS = 32, 5  # where `core_state` has the sticky flags of floating-point exceptions


@of_ops("total")
def total(t: AnyOp) -> Iterator[Claim]:
    """Legal operands trip no assertion or range annotation, and no operands trip the legality check."""
    t.trusting_the_profile()
    yield from every_op.total(t)


@of_ops("frame")
def frame(t: AnyOp) -> Iterator[Claim]:
    """An op that completes changes only its destinations' contents and locations, and the numeric flags.

    One with an address also reports events, and may store if it has no destination or more than one source.
    """
    if t.ok is False:
        return
    numbers = [t.args[role] for role in t.destinations]
    allowed = [
        TRAP_STATE,
        *(f"the {part} of tile {n}" for n in numbers for part in ("contents", "descriptor")),
    ]
    if "address" in t.args:
        allowed += ["events", *["memory", RESERVATION] * (not numbers or len(t.sources) > 1)]
    yield every_op.unchanged_but(t, "nothing changes but what the op is for", allowed, t.ok)
    for role in t.destinations:
        after = t.after.tiles.get(t.args[role])
        fields = (name for name in after if name not in (*CONTENTS, "location"))
        kept = [_is_kept(t, role, name, after[name]) for name in fields]
        yield Claim("a destination keeps its descriptor", kept, t.ok)

    def trap_state(view: View) -> dict[str, Value]:
        fields = view.fields
        state = {**fields.trap, "ring": fields.ring, "fault_address": fields.fault_address}
        if "core_state" in state:
            state["core_state"] = _without_flags(state["core_state"])
        return state

    same_state = ops.not_(t.differ(trap_state(t.before), trap_state(t.after)))
    yield Claim("of the trap state only the numeric flags change", same_state, t.ok)


def _is_kept(t: AnyOp, role: str, field: str, value: Value) -> Bool:
    """Whether a field is unchanged. One outside the descriptor may also be copied from a source.

    Allocation sets such a field alike in all tiles, but a proof leaves it free in each.
    """
    origins = [role] if field in DESCRIPTOR else [role, *t.sources]
    return ops.or_(*(ops.not_(t.differ(t.before.tiles.get(t.args[each])[field], value)) for each in origins))


def _without_flags(core_state: Word) -> Word:
    return bits.insert(core_state, _STATUS_FLAGS[0], bits.zeros(_STATUS_FLAGS[1]))


@of_ops("result-defined", lambda op: op.has("destination"))
def result_defined(t: AnyOp) -> Iterator[Claim]:
    """The result's valid region is defined, and its two summaries of definedness say so."""
    for role in t.destinations if t.ok is not False else ():
        result, ok = t.after.tile(role), ops.and_(t.ok, t.truthful())
        for at in t.positions(*result.valid):
            given = ops.and_(ok, result.is_valid(*at))
            yield same(
                "the valid region is defined", result.defined(*at), True, given=given, element=(role, *at)
            )
        elements = result.valid_rows * result.valid_columns
        filled = ops.and_(ok, result.valid_rows > 0, result.valid_columns > 0)
        yield same("the result is marked as defined", result.contents_defined, True, given=filled)
        yield same(
            "the count of defined elements is right", result.defined_valid_elements, elements, given=filled
        )


@of_ops("padding", lambda op: op.pads and op.has("destination") and not op.has("address"))
def padding(t: AnyOp) -> Iterator[Claim]:
    """The padding is the bundle's pad value if the op takes that, or else Null, which is undefined."""
    if t.ok is False:
        return
    record, result, role = t.model.operation(t.op).record, t.result, t.destinations[0]
    pad = t.before.pad if isinstance(record, TileRecord) and record.takes_pad_value else Pad.Null
    null = ops.eq(pad, Pad.Null)
    # A tile may have thousands of such elements, so a proof takes any one even where the shape is constant.
    for at in [t.position()] if t.prover else _beside_edges(t):
        outside = ops.and_(t.ok, result.is_padding(*at))
        if outside is not False:
            says, given = "the padding is undefined", ops.and_(outside, null)
            yield same(says, result.defined(*at), False, given=given, element=(role, *at))
        if outside is not False and pad is not Pad.Null:
            says, given = "the padding is the pad value", ops.and_(outside, ops.not_(null))
            yield replace(padded(t, says, at[0], at[1], pad, given, result.predicate), element=(role, *at))


def _beside_edges(t: AnyOp) -> list[Point]:
    """The position that a case names, and those beside an edge of the result or of its valid region."""
    extents = zip(t.result.valid, (t.result.rows, t.result.columns), strict=True)
    near = ({0, as_constant(valid), max(as_constant(whole) - 1, 0)} for valid, whole in extents)
    return [t.position(), *product(*map(sorted, near))]


def _same_results(t: AnyOp, other: AnyOp, says: str, given: Bool) -> Iterator[Claim]:
    for role in t.destinations:
        ours, theirs = t.after.tile(role), other.after.tile(role)
        for at in t.positions(*ours.valid):
            where = ops.and_(given, ours.is_valid(*at), ops.or_(ours.defined(*at), theirs.defined(*at)))
            actual, expected = ours.value(*at), theirs.value(*at)
            defined = theirs.defined(*at), ours.defined(*at)
            holds = [ops.eq(actual, expected), ops.eq(*defined)]
            yield Claim(says, holds, where, expected, actual, (role, *at), defined=defined)


@of_ops("no-stale-input", lambda op: op.has("destination") or op.has("source"))
def no_stale_input(t: AnyOp) -> Iterator[Claim]:
    """No result depends on undefined elements, on the sources' padding, or on what a destination held."""
    if t.ok is False:
        return
    other = t.with_other_leftovers()
    both = ops.and_(t.ok, other.ok, t.truthful())
    yield from _same_results(t, other, "the result is the same without the leftovers", both)
    if t.after.memory is not t.before.memory:
        at = t.pick.integer("address", 0, MEMORY_BYTES - 1)
        says = "memory is the same without the leftovers"
        yield same(says, t.after.byte(at), other.after.byte(at), given=both, address=at)


@of_ops("alias-safe", lambda op: op.has("destination") and op.has("source"))
def alias_safe(t: AnyOp) -> Iterator[Claim]:
    """A destination that is also a source gets what a separate one would."""
    says = "the result is that of a separate destination, unless the operands are refused"
    for role in (each for each in t.destinations if t.args[each] in [t.args[s] for s in t.sources]):
        if t.legal is not True:  # a guard that admits no such operands keeps the property too
            yield Claim(says, True, ops.not_(t.legal))
        if t.ok is not False:
            other = t.separated(role)
            yield from _same_results(t, other, says, ops.and_(t.ok, other.ok))
