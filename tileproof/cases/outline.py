"""The reference spec's signatures, with which a case becomes an ASL test when no spec is at hand."""

from collections.abc import Iterator
from functools import cache

from concrete.pto import profile, results
from concrete.pto.ambient import MEMORY_BYTES
from concrete.pto.case import Case
from concrete.pto.vocabulary import OPS, DataType, Layout, Operand, Outcome, Pad
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import OUTCOME
from symbolic.pto.interface import PAYLOAD_WORDS
from symbolic.pto.spec.functions import entry_points
from symbolic.pto.spec.operations import OPERAND_TYPES
from tileproof.cases.points import AS_RECORDED, ONCE_MENDED, Point, calling, point_of, word
from tileproof.cases.runner import SpecRunner

# Where the reference spec has the handlers.
_UNITS = {
    "asl/tile/model/execution/rearrangement.asl": ("TEXTRACT", "TINSERT", "TCONCAT"),
    "asl/tile/model/execution/cell-rearrangement.asl": ("TPERMUTE", "TSHUF", "TPACK", "TUNPACK"),
}
_MEMORY_UNIT = "asl/tile/model/memory/gather-scatter.asl"
_TILE = f"index: {OPERAND_TYPES[Operand.TILE]}"
_ROWS, _VALID = "rows: integer, columns: integer", "valid_rows: integer, valid_columns: integer"
_KIND = f"data_type: {profile.DATA_TYPES}, layout: {profile.LAYOUTS}, location: Location"
_SETUP = f"""
type {profile.DATA_TYPES} of enumeration {{{", ".join(profile.DATA_TYPE_ + each.name for each in DataType)}}};
type {profile.LAYOUTS} of enumeration {{{", ".join(profile.LAYOUT_ + each.name for each in Layout)}}};
type {profile.PADS} of enumeration {{{", ".join(profile.PAD_ + each.name for each in Pad)}}};
type {profile.FAULTS} of enumeration {{{profile.NO_FAULT}}};
type Location of enumeration {{{profile.LOCATION_}Any, {profile.LOCATION_}Matrix}};
type {profile.PE_WORDS} of array [[4]] of bits(64);
type Tile of record {{payload: array [[{PAYLOAD_WORDS}]] of bits(64)}};
type Attributes of record {{pad_value: bits(2), acquire: boolean, release: boolean}};
var {profile.TILES}: array [[64]] of Tile;
var {profile.MEMORY}: array [[{MEMORY_BYTES}]] of bits(8);
var {profile.ATTRIBUTES}, {profile.ORDERING}: Attributes;
var {profile.HAS_ATTRIBUTES}, {profile.CAPTURE}, {profile.RESERVED}: boolean;
var {profile.RING}, {profile.AGENT}: integer;
var {profile.RESERVATION}: bits(64);
var {profile.LAST_FAULT}: {profile.FAULTS};
func {profile.ALLOCATOR}({_TILE}, capacity_bytes: integer, {_ROWS}, {_VALID}, {_KIND}) begin pass; end;
func {profile.PREDICATE_ALLOCATOR}({_TILE}, capacity_bytes: integer, {_ROWS}, {_VALID}) begin pass; end;
func {profile.CUBE_ALLOCATOR}({_TILE}, capacity_bytes: integer, {_VALID}, {_KIND}) => boolean
begin return TRUE; end;
func {profile.WRITERS[False]}({_TILE}, row: integer, column: integer, value: bits(64)) begin pass; end;
func {profile.WRITERS[True]}({_TILE}, row: integer, column: integer, value: boolean) begin pass; end;
"""


@cache
def runner() -> SpecRunner:
    """It can write a case out, and cannot run one."""
    sources = {"setup.asl": _SETUP}
    for op, kinds in OPS.items():
        unit, (handler, guard) = next((u for u in _UNITS if op in _UNITS[u]), _MEMORY_UNIT), entry_points(op)
        formals = ", ".join(f"{name}: {OPERAND_TYPES[kind]}" for name, kind in kinds.items())
        of_one_pe = formals.replace("base_addresses", "base_address").replace(profile.PE_WORDS, "bits(64)")
        sources[unit] = sources.get(unit, "") + (
            f"func {handler}({formals}) begin pass; end;\n"
            f"func {guard}({of_one_pe}) => boolean begin return TRUE; end;\n"
        )
    return SpecRunner(Spec.from_sources(sources))


def recorded_point(case: Case) -> Point:
    """The point that asserts what the case's `expect` records."""
    did = case.expect or {}
    test = [*calling(runner(), case), f"assert {OUTCOME} == {Outcome[did['outcome']].value};"]
    test += _assertions(case, did) if "changed" in did else ()
    return point_of(runner(), case, test, None, ONCE_MENDED if "function" in did else AS_RECORDED)


def _assertions(case: Case, did: results.Result) -> Iterator[str]:
    yield f"assert {profile.LAST_FAULT} == {profile.FAULT_}{did.get('fault', 'None')};"
    if "address" in did:
        yield f"assert {profile.FAULT_ADDRESS} == {word(int(did['address'], 16))};"
    for row, values in enumerate(results.expand(did.get("values", []))):
        for column, value in enumerate(values):
            at = f"({case.args['destination']}, {row}, {column})"
            if value is None:
                yield f"assert !{profile.TESTER[False]}{at};"
            else:
                yield f"assert {profile.READER[False]}{at} == {word(int(value, 16))};"
    for address, byte in did["changed"].items():
        yield f"assert {profile.MEMORY}[[{address}]] == {word(int(byte, 16), 8)};"
    yield f"assert {profile.EVENT_COUNT} == {len(did['events'])};"
