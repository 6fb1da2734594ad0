"""The machine-read comments of a PTO spec: `// PTO-INSTRUCTION: {...}`, `// PTO-UNIT: {...}` and the like.

Upstream generates its decoders from them, so they are behaviour although no ASL definition holds them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import StrEnum
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Meta, Struct

from concrete.pto import profile
from symbolic.asl.errors import AslError
from symbolic.asl.spec import Spec

_COMMENT = re.compile(profile.RECORD)
_FOREIGN = "an instruction of another area"

# These reach the synthesised ASL, so they may hold nothing but a name or a number.
Name = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]
Mnemonic = Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_.]*( [A-Za-z0-9_.]+)*\Z")]
Hex = Annotated[str, Meta(pattern=r"^0[xX][0-9a-fA-F]+\Z")]
Place = Annotated[int, Meta(ge=0, le=63)]
Width = Annotated[int, Meta(ge=1, le=64)]


class Area(StrEnum):
    TILE = "tile"
    SCALAR = "scalar"
    BLOCK = "block"


class Argument(Struct, frozen=True, forbid_unknown_fields=True):
    """One argument of a tile op's handler: an operand of the instruction, a constant, or a call."""

    operand: Name | None = None
    constant: Name | None = None
    runtime: Name | None = None

    def __post_init__(self) -> None:
        if [self.operand, self.constant, self.runtime].count(None) != 2:
            raise ValueError("Expected one of `operand`, `constant` and `runtime`")


class OperandRecord(Struct, frozen=True):
    field: Name
    role: str = ""


class AttributeContract(Struct, frozen=True):
    pad_union: str = ""
    """What the op takes the pad field of a bundle's data attributes for."""


class TileRecord(Struct, frozen=True):
    name: Name
    semantic_handler: Name
    arguments: tuple[Argument, ...]
    operands: tuple[OperandRecord, ...] = ()
    legality_handler: Name | None = None
    family: Name | None = None
    mode: int = 0
    function: int = 0
    result: str | None = None
    datr_contract: AttributeContract = AttributeContract()
    state_effects: tuple[str, ...] = ()

    @property
    def takes_pad_value(self) -> bool:
        return self.datr_contract.pad_union == profile.TAKES_PAD_VALUE

    @property
    def pads_with_null(self) -> bool:
        return profile.PADS_WITH_NULL in self.state_effects

    @property
    def code(self) -> int:
        """What selects the op within its family, in `ExecuteTileInstruction`."""
        return self.mode << 5 | self.function if self.family == "TEPL" else self.function


class Piece(Struct, frozen=True):
    instruction_lsb: Place
    value_lsb: Place
    width: Width


class Field(Struct, frozen=True):
    name: Annotated[str, Meta(min_length=1)]
    width: Width
    pieces: tuple[Piece, ...]
    signedness: str = ""

    @property
    def identifier(self) -> str:
        return re.sub(r"[^A-Za-z0-9_]", "_", self.name)


class EncodingWord(Struct, frozen=True):
    """The fixed bits of one word of an encoding. With no mask, all its bits are fixed."""

    index: Annotated[int, Meta(ge=0, le=1)]
    width_bits: Width
    match: Hex
    mask: Hex | None = None


class Variant(Struct, frozen=True):
    encoding: tuple[EncodingWord, ...]


class FieldConstraint(Struct, frozen=True):
    field: str = ""
    values: tuple[int, ...] = ()
    """The only values that the field may have, if the constraint lists them."""
    value: int | None = None
    """The one value that it may not have, if the constraint gives one."""

    def allows(self, value: int) -> bool:
        return value != self.value and (not self.values or value in self.values)


class Form(Struct, frozen=True):
    """One encoding of a scalar instruction or a command."""

    form_id: Name
    length_bits: Width
    encoding: tuple[EncodingWord, ...]
    fields: tuple[Field, ...] = ()
    constraints: tuple[FieldConstraint, ...] = ()
    encoding_variants: tuple[Variant, ...] = ()
    status: str = ""

    @property
    def is_reserved(self) -> bool:
        return self.status.startswith(profile.RESERVED_STATUS)

    @property
    def patterns(self) -> list[tuple[int, int]]:
        """Each mask and match, over the whole instruction, that selects this form. Most forms have one."""
        return [
            (
                sum((int(p.mask, 16) if p.mask else (1 << p.width_bits) - 1) << 32 * p.index for p in parts),
                sum(int(p.match, 16) << 32 * p.index for p in parts),
            )
            for parts in (self.encoding, *(variant.encoding for variant in self.encoding_variants))
        ]


class _Head(Struct):
    mnemonic: Mnemonic
    surface: Area
    alias_of: str | None = None


class _TileRecords(Struct):
    catalog_records: Annotated[tuple[TileRecord, ...], Meta(max_length=1)] = ()


class _Forms(Struct):
    catalog_records: tuple[Form, ...] = ()


@dataclass(frozen=True)
class Comment:
    """One machine-read comment. Two revisions of it mean the same if their `behaviour` is equal."""

    file: str
    line: int
    behaviour: dict[str, Any]


@dataclass(frozen=True)
class Instruction(Comment):
    mnemonic: str
    area: Area
    records: tuple[TileRecord, ...] | tuple[Form, ...]
    """A tile op has one. An alias has the forms of the instruction that it stands for."""
    data: dict[str, Any]
    """The whole record, with its prose."""
    alias_of: str | None = None


def _behaviour(data: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in data.items() if key not in profile.PROSE}
    if data.get("surface") != Area.TILE or "mnemonic" not in data:
        kept.pop("classification", None)  # A tile op's class is generated into ASL; any other is a folder.
    if "mnemonic" in data and "catalog_records" in data:
        # A command's kind of control transfer is read from its assembly syntax.
        prose = profile.RECORD_PROSE if data.get("surface") == Area.BLOCK else profile.RECORD_PROSE | {"asm"}
        records = [{k: v for k, v in record.items() if k not in prose} for record in data["catalog_records"]]
        for record in records if data["surface"] == Area.TILE else ():
            # One role decides whether the operand must be defined. The others only describe it.
            operands = record.get("operands", ())
            record["operands"] = [{**each, "role": each.get("role") == "bias"} for each in operands]
        kept["catalog_records"] = records
    return kept


def catalog_behaviour(name: str, catalog: dict[str, Any]) -> dict[str, Any]:
    """A file of spec/catalog/ without the prose of the records that it repeats."""
    kept = dict(catalog)
    forms = Area.SCALAR if name.startswith("scalar") else Area.BLOCK
    for key, area in (("operations", Area.TILE), ("forms", forms)):
        if key in kept:
            kept[key] = _behaviour({"mnemonic": name, "surface": area, "catalog_records": kept[key]})
    return kept


def _comments(spec: Spec) -> Iterator[tuple[str, str, int, dict[str, Any]]]:
    for file, text in spec.sources.items():
        line, counted = 1, 0
        for match in _COMMENT.finditer(text):
            start, kind = match.start(), match[1]
            if kind in profile.PROSE_KINDS or text[text.rfind("\n", 0, start) + 1 : start].strip():
                continue
            if kind not in ("INSTRUCTION", "UNIT") and not match[2].startswith("{"):
                continue  # A sentence that happens to start with the name of a rule.
            line, counted = line + text.count("\n", counted, start), start
            try:
                yield kind, file, line, msgspec.json.decode(match[2], type=dict[str, Any])
            except (msgspec.DecodeError, RecursionError) as error:
                raise AslError(f"bad PTO-{kind} record: {error}", file, line) from None


def _instruction(file: str, line: int, data: dict[str, Any]) -> Instruction:
    try:
        head = msgspec.convert(data, _Head)
        body: _TileRecords | _Forms
        body = (
            msgspec.convert(data, _TileRecords)
            if head.surface == Area.TILE
            else msgspec.convert(data, _Forms)
        )
    except msgspec.ValidationError as error:
        raise AslError(f"bad PTO-INSTRUCTION record: {error}", file, line) from None
    records = body.catalog_records
    return Instruction(
        file, line, _behaviour(data), head.mnemonic, head.surface, records, data, head.alias_of
    )


def _is_foreign(data: dict[str, Any]) -> bool:
    """Whether an instruction's area is one that the profile lacks, and not a misspelling of a known one."""
    area = data.get("surface")
    return isinstance(area, str) and area.isidentifier() and not get_close_matches(area.lower(), list(Area))


_READ: WeakKeyDictionary[Spec, tuple[dict[str, Instruction], list[Comment]]] = WeakKeyDictionary()


def _read(spec: Spec) -> tuple[dict[str, Instruction], list[Comment]]:
    if spec in _READ:
        return _READ[spec]
    found: dict[str, Instruction] = {}
    shared = []
    for kind, file, line, data in _comments(spec):
        if kind == "INSTRUCTION" and _is_foreign(data):
            shared.append(Comment(file, line, {_FOREIGN: data}))
        elif kind == "INSTRUCTION":
            new = _instruction(file, line, data)
            if (old := found.setdefault(new.mnemonic, new)) is not new:
                raise AslError(f"{new.mnemonic} already has a record at {old.file}:{old.line}", file, line)
        elif kind != "UNIT":
            shared.append(Comment(file, line, {kind: data}))
        elif (behaviour := _behaviour(data)).keys() - {"surface"}:
            shared.append(Comment(file, line, behaviour))
    for each in list(found.values()):
        if not each.records:
            target = found.get(each.alias_of or "")
            if target is None or not target.records:
                message = f"{each.mnemonic} has no catalog record, and is no alias of an instruction with one"
                raise AslError(message, each.file, each.line)
            found[each.mnemonic] = replace(each, records=target.records)
    _READ[spec] = found, shared
    return found, shared


def instructions(spec: Spec) -> dict[str, Instruction]:
    """Every instruction that has a record, by mnemonic, in the order of the sources."""
    return _read(spec)[0]


def foreign_instructions(spec: Spec) -> list[str]:
    """The instructions of an area with no known dispatcher.

    Their code is compared like any other function.
    """
    return [
        str(each.behaviour[_FOREIGN].get("mnemonic")) for each in _read(spec)[1] if _FOREIGN in each.behaviour
    ]


def shared_records(spec: Spec) -> list[Comment]:
    """The machine-read comments that hold behaviour and belong to no one instruction.

    Constraints on a whole family of forms and reserved tile codes are among them, so a change to one may
    change the decoding of any instruction.
    """
    return _read(spec)[1]


def reservations(spec: Spec) -> list[Form]:
    """The encodings that a unit's record keeps from every instruction."""
    found = []
    for unit in shared_records(spec):
        listed = unit.behaviour.get(profile.CATALOG, {})
        for each in listed.get(profile.RESERVATIONS, ()) if isinstance(listed, dict) else ():
            try:
                found.append(msgspec.convert({"form_id": "reserved", **each}, Form))
            except (msgspec.ValidationError, TypeError) as error:
                raise AslError(
                    f"bad reservation in a PTO-UNIT record: {error}", unit.file, unit.line
                ) from None
    return found
