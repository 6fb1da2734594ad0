"""Whether a revision has the names of the profile that every proof needs, and in the right shape."""

from collections.abc import Iterator, Mapping
from typing import Any

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.vocabulary import Pad
from symbolic.asl import types
from symbolic.asl.executor import Executor
from symbolic.asl.index import ROUTINES
from symbolic.pto.interface import PACKED_ELEMENTS
from symbolic.terms.dag import Unsupported

# A shape is a type, a class of types, the name of an enumeration, a record's fields, or an array's element.
_WORD, _NUMBER, _FLAG = types.BitVector(64), types.Integer, types.BOOLEAN
_TILE = {
    **dict.fromkeys(("capacity_bytes", "rows", "columns", "valid_rows", "valid_columns"), _NUMBER),
    "allocated": _FLAG,
    "data_type": profile.DATA_TYPES,
    "layout": profile.LAYOUTS,
    "payload": [_WORD],
    "defined_elements": types.BitVector,
    "contents_defined": _FLAG,
    "defined_valid_elements": types.Integer(((0, PACKED_ELEMENTS),)),
}
_GLOBALS: dict[str, Any] = {
    profile.TILES: [_TILE],
    profile.MEMORY: [types.BitVector(8)],
    profile.RING: _NUMBER,
    profile.AGENT: _NUMBER,
    profile.LAST_FAULT: profile.FAULTS,
    profile.FAULT_ADDRESS: _WORD,
    profile.RESERVED: _FLAG,
    profile.RESERVATION: _WORD,
    profile.ORDERING: {"acquire": _FLAG, "release": _FLAG},
    profile.ATTRIBUTES: {"pad_value": types.BitVector(2)},
    profile.HAS_ATTRIBUTES: _FLAG,
    profile.CAPTURE: _FLAG,
    profile.EVENT_COUNT: _NUMBER,
    profile.EVENTS: [dict.fromkeys(profile.EVENT_FIELDS, object)],
}
_REQUEST = ("index", "capacity_bytes", "valid_rows", "valid_columns")
# The parameters that each must have. It may have more.
_ALLOCATORS = {
    profile.ALLOCATOR: (*_REQUEST, "columns", "data_type", "layout"),
    profile.CUBE_ALLOCATOR: (*_REQUEST, "data_type", "layout"),
    profile.PREDICATE_ALLOCATOR: (*_REQUEST, "rows", "columns"),
}


class Nonconforming(Unsupported, InputError):
    """A proof is `unsupported` on such a spec. To a command that gives no verdict it is bad input."""


def check_conformance(executor: Executor) -> None:
    if missing := list(_missing(executor)):
        raise Nonconforming(f"the spec lacks {', '.join(missing)}; examples/spec shows all that one needs")


def _missing(executor: Executor) -> Iterator[str]:
    spec = executor.spec
    masks = profile.PREDICATE_ALLOCATOR in spec.declarations
    kinds = {name: {each.kind for each in found} for name, found in spec.declarations.items()}
    access = (
        each[kind] for each in (profile.WRITERS, profile.READER, profile.TESTER) for kind in {False, masks}
    )
    for name in (profile.RESET, profile.ALLOCATOR, *access):
        if kinds.get(name, set()).isdisjoint(ROUTINES):
            yield f"the function `{name}`"
    for name, needed in _ALLOCATORS.items():
        if overloads := [each.parameter_names for each in executor.signatures(name)]:
            fullest = max(overloads, key=len)
            yield from (f"the parameter `{each}` of `{name}`" for each in needed if each not in fullest)
    labels = [profile.NO_FAULT, *(profile.PAD_ + pad.name for pad in Pad), *[profile.PREDICATE_KIND] * masks]
    yield from (f"the label `{name}`" for name in labels if name not in spec.labels)
    yield from (f"the type `{name}`" for name in [profile.PADS] if "type" not in kinds.get(name, ()))
    shapes = _GLOBALS | ({profile.TILES: [_TILE | {"storage_kind": types.Enumeration}]} if masks else {})
    for name, shape in shapes.items():
        if "var" in kinds.get(name, ()):
            yield from _unlike(f"`{name}`", executor.global_type(name), shape)
        else:
            yield f"the global `{name}`"


def _unlike(what: str, of: types.Type, shape: Any) -> Iterator[str]:
    match shape, of:
        case [element], types.ArrayOf():
            yield from _unlike(what, of.element, element)
        case Mapping(), types.RecordOf():
            for name, inner in shape.items():
                field = f"the field `{name}` of {what}"
                yield from _unlike(field, of.fields[name], inner) if name in of.fields else [field]
        case str(), types.Enumeration() if of.name == shape:
            pass
        case type(), _ if isinstance(of, shape):
            pass
        case types.Integer(), types.Integer() if types.within(of, shape):
            pass
        case types.BitVector(), types.BitVector() if of.width == shape.width:
            pass
        case _ if of != shape:
            yield f"{what} as {_described(shape)}, for it has {of}"


def _described(shape: Any) -> str:
    if isinstance(shape, list | dict):
        return "an array" if isinstance(shape, list) else "a record"
    return f"a type of the kind {shape.__name__}" if isinstance(shape, type) else str(shape)
