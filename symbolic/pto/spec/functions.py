"""The spec's functions that we call, and the order in which their own callers pass the arguments."""

from collections.abc import Sequence

from concrete.pto import profile
from concrete.pto.vocabulary import OPS, Operand
from symbolic.asl.spec import Spec
from symbolic.pto.spec.records import TileRecord, instructions

_LEMMAS = (profile.DESCRIPTOR_CHECK, profile.CUBE_DESCRIPTOR_CHECK, *profile.RECORDERS.values())

DESCRIBING = (
    "index",
    "capacity_bytes",
    "rows",
    "columns",
    "valid_rows",
    "valid_columns",
    "data_type",
    "layout",
)
_SPELLINGS = {"base_addresses": ("base_addresses", "base_address")}  # a legality predicate takes one PE's


def entry_points(op: str) -> tuple[str, ...]:
    """An op's handler and legality predicate. One with operands for each PE is handled for the whole core."""
    if op not in OPS:
        return _LEMMAS
    return op + profile.FOR_THE_CORE * (Operand.WORD_PER_PE in OPS[op].values()), profile.LEGAL + op


def passed_by_record(spec: Spec, op: str) -> list[str]:
    """The operand field that the op's record passes for each parameter. Empty if none calls this handler."""
    instruction = instructions(spec).get(op)
    record = instruction.records[0] if instruction else None
    if not isinstance(record, TileRecord) or record.semantic_handler != entry_points(op)[0]:
        return []
    return [each.operand or "" for each in record.arguments]


def argument_order(spec: Spec, op: str) -> Sequence[str]:
    """The order in which the callers of an op's two functions pass the arguments that its models know.

    An op's record may reorder those of one kind: `natural0` is the first offset, wherever it is passed.
    """
    names, fields = list(OPS[op]), passed_by_record(spec, op)
    for kind in set(OPS[op].values()) if len(fields) == len(names) else ():
        alike = {n: name for n, name in enumerate(OPS[op]) if OPS[op][name] is kind}
        for place, name in zip(sorted(alike, key=fields.__getitem__), alike.values(), strict=True):
            names[place] = name
    return [each for name in names for each in _SPELLINGS.get(name, (name,))]
