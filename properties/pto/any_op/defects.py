"""The known defects that the properties of any tile op find. docs/defects.md has a case of each."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from concrete.pto import profile
from properties.pto import defects
from properties.pto.any_op.arithmetic import ZERO, extended, word
from symbolic.claims.properties import Defect
from symbolic.pto.any_op import AnyOp
from symbolic.pto.interface import PREDICATE_INDICES
from symbolic.pto.model import shapes
from symbolic.pto.model.datatypes import is_four_bit, is_integer
from symbolic.pto.transition import Tile
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Int

Condition = Callable[[AnyOp], Bool]


class Known(NamedTuple):
    defect: Defect
    breaks: dict[str, str]  # for a pattern of mnemonics, the ids of the properties


KNOWN = [Known(defects.s4_pad, {"TCVT": "padding"})]


def defects_of(mnemonics: Sequence[str], id: str) -> tuple[Defect, ...]:
    def breaks(known: Known) -> bool:
        patterns = (names for names, ids in known.breaks.items() if id in ids.split())
        return any(re.fullmatch(names, op) for names in patterns for op in mnemonics)

    return tuple(each.defect for each in KNOWN if breaks(each))


def known(id: str, breaks: dict[str, str]) -> Callable[[Condition], Condition]:
    """Registers a condition as a known defect, with its docstring as the summary."""

    def register(condition: Condition) -> Condition:
        KNOWN.append(Known(Defect(id, " ".join((condition.__doc__ or "").split()), condition), breaks))
        return condition

    return register


def _some_element(t: AnyOp, tile: Tile, holds: Callable[..., Bool]) -> Bool:
    if (integer := t.decide(is_integer(tile.data_type))) is False:
        return False

    def shows(*at: Int) -> Bool:
        return ops.and_(ops.or_(tile.contents_defined, tile.defined(*at)), holds(*at))

    return ops.and_(integer, t.some(tile.valid, shows))


_READS = "placement no-stale-input"


@known(
    "predicate-operand",
    {
        "T(MUL|ABS|AND|NOT|OR|RELU|XOR)": "placement",
        "T(ADD|SUB|MUL|DIV|REM|MAX|MIN|AND|OR|XOR|SHL|SHR|ABS|NEG|NOT|RELU|FMA|CVT)": "padding",
        "T(ADD|SUB|MAX|MIN|SHL|SHR|NEG|FMA|STORE)|GMOV": _READS,
        "TDIV|TREM": f"{_READS} total",
        "TCVT|TLOAD|TPART.*": f"{_READS} result-defined",
        "MGATHER(_MASK)?": "no-stale-input result-defined",
        "MSCATTER.*": "no-stale-input",
        "MGATHER_CAS": f"{_READS} first-fault",
    },
)
def predicate_operand(t: AnyOp) -> Bool:
    """Many ops accept a predicate tile for a numeric one, and take a payload word for each of its bits."""
    masks = [each.variable for each in t.model.operation(t.op).parameters if each.name == "mask"]
    numeric = (role for role in (*t.sources, *t.destinations) if role not in masks)
    return t.decide(ops.or_(*(t.tile(role).predicate for role in numeric)))


@known("mask-index-range", {"TCMPS?": "total"})
def mask_index_range(t: AnyOp) -> Bool:
    """A predicate tile may be allocated with more elements than its index has room for."""
    result = t.tile("destination0")
    return ops.and_(result.predicate, result.rows * result.columns > PREDICATE_INDICES)


@known("zero-divisor", {"TDIV|TREM|T(ROW|COL)EXPANDDIV": "total"})
def zero_divisor(t: AnyOp) -> Bool:
    """The check for a zero divisor looks at the whole stored word, and the division at the element's bits."""
    divisors = t.tile(t.sources[-1])
    return _some_element(t, divisors, lambda *at: ops.eq(divisors.value(*at), ZERO))


def _is_unextended(t: AnyOp, tile: Tile) -> Bool:
    return _some_element(
        t, tile, lambda *at: ops.not_(ops.eq(word(tile, *at), extended(tile, word(tile, *at))))
    )


@known("unextended-extreme", {"T(ROW|COL)ARG(MAX|MIN)": "placement"})
def unextended_extreme(t: AnyOp) -> Bool:
    """An arg-max compares stored words with extended elements, so it errs unless each word is extended."""
    return _is_unextended(t, t.tile("source0"))


@known("unextended-factor", {"T(MATMUL|GEMV)(_ACC|_BIAS|)": "placement"})
def unextended_factor(t: AnyOp) -> Bool:
    """An integer matrix product multiplies stored words, so a negative element must be sign-extended."""
    factors = t.sources[1:] if t.op.endswith("_ACC") else t.sources[:2]
    return ops.or_(*(_is_unextended(t, t.tile(role)) for role in factors))


@known("stale-zero-load", {"TLOAD": _READS})
def stale_zero_load(t: AnyOp) -> Bool:
    """A shortcut for loading zeros into a whole tile of four-bit elements leaves its old payload there."""
    tile = t.tile("destination0")
    packed = t.decide(ops.and_(is_four_bit(tile.data_type), ops.not_(shapes.is_cube(tile.layout))))
    whole = ops.and_(ops.eq(tile.valid_rows, tile.rows), ops.eq(tile.valid_columns, tile.columns))
    return ops.and_(packed, whole, ops.eq(t.args.scalar0, ZERO))


@known("bundle-codes", {"T(MATMUL|GEMV).*": "total"})
def unknown_type_code(t: AnyOp) -> Bool:
    """A guard asserts that the bundle names data types and a layout that it knows, and does not refuse."""
    if profile.BUNDLE_OPERATION not in t.model.spec.declarations:
        return False
    operation, attributes = t.before.state[profile.BUNDLE_OPERATION], t.before.state[profile.ATTRIBUTES]
    own, other = (t.call(profile.TYPE_CODE_VALID, each["data_type"]) for each in (operation, attributes))
    given = ops.implies(t.before.state[profile.HAS_ATTRIBUTES], other)
    return ops.and_(operation["valid"], ops.not_(ops.and_(operation["data_type_valid"], own, given)))


@known("bundle-codes", {"TCVT": "total"})
def unknown_layout_code(t: AnyOp) -> Bool:
    """A guard asserts that the bundle names data types and a layout that it knows, and does not refuse."""
    if profile.LAYOUT_CODE_VALID not in t.model.spec.declarations:
        return False
    code = t.before.state[profile.ATTRIBUTES]["data_layout"]
    return ops.implies(
        *(t.call(test, code) for test in (profile.LAYOUT_CODE_VALID, profile.LAYOUT_CODE_CONVERTS))
    )


@known("packed-operand", {"M(GATHER|SCATTER).*": "no-stale-input", "MGATHER_CAS": "placement"})
def packed_operand(t: AnyOp) -> Bool:
    """A gather, a scatter or a swap takes a whole payload word for each element of a packed operand."""
    return t.decide(ops.or_(*(shapes.is_packed(t.tile(role)) for role in (*t.sources, *t.destinations))))
