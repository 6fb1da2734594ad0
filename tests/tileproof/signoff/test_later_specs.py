"""Specs that have outgrown the profile, or whose ops build new states. None passes on a part of itself."""

import json
from pathlib import Path

import pytest

from symbolic.asl.spec import Spec
from tests.tileproof.pto.decoded import BUILT
from tests.tileproof.pto.example import SPEC, declaring, edited, save
from tests.tileproof.signoff.support import row

PAD = "let pad = BundlePad();"
WHOLE = "let whole = _Tiles[[source]];"
FOLDED = "let next = Element(_Tiles[[source]], down as Extent, across as Extent);"


def pads_wrongly_if(condition):
    """Of TEXTRACT, which has a model."""
    return PAD, f"let pad = if {condition} then TilePad_Max else BundlePad();"


def folds_wrongly_if(condition):
    """Of TROWOR, which has none."""
    return (
        FOLDED,
        f"let whole = _Tiles[[source]]; {FOLDED.replace('= ', f'= if {condition} then Ones{{64}} else ')}",
    )


def tile_op(body):
    record = {"name": "TALTER", "semantic_handler": "Alter", "arguments": [{"operand": "destination0"}]}
    head = {"mnemonic": "TALTER", "surface": "tile", "catalog_records": [record]}
    return declaring(
        f"// PTO-INSTRUCTION: {json.dumps(head)}\n"
        "func TileOperandsLegal_Alter(t: TileNumber) => boolean begin return TileDescriptorLegal(t); end;\n"
        f"func Alter(t: TileNumber) begin {body} end;"
    )


NARROWING = "if _Tiles[[t]].columns == 4 && _Tiles[[t]].valid_columns <= 3 then _Tiles[[t]].columns = 3; end;"
ALTERING = edited(tile_op(NARROWING))
FORGETTING = edited(tile_op("_Tiles[[t]].defined_valid_elements = 0;"))
THIRD_KIND = edited(
    declaring(
        "type Storage of enumeration { Storage_Plain, Storage_Cell };\n"
        "func MakeCell(index: TileNumber, capacity_bytes: integer {0..262144}, columns: Extent,"
        " valid_rows: Extent, valid_columns: Extent) begin"
        " ConfigureTile(index, capacity_bytes, columns, valid_rows, valid_columns,"
        " TileDataType_U32, TileLayout_RowMajor); _Tiles[[index]].kind = Storage_Cell; end;"
    ),
    ("    allocated: boolean,", "    allocated: boolean, kind: Storage,"),
    ("allocated = TRUE,", "allocated = TRUE, kind = Storage_Plain,"),
)
MASKED = edited(
    declaring("type Lanes of record { valid: boolean, active: bits(16) }; var _ExecutionMask: Lanes;"),
    (WHOLE, f"{WHOLE} if _ExecutionMask.valid && _ExecutionMask.active == Zeros{{16}} then return; end;"),
)
NEW_TYPE = edited(
    ("TileDataType_S32 };", "TileDataType_S32, TileDataType_E6M2 };"),
    ("when TileDataType_U32 => return", "when TileDataType_U32, TileDataType_E6M2 => return"),
    ("when TileDataType_U32 => greatest", "when TileDataType_U32, TileDataType_E6M2 => greatest"),
)
LARGE_MEMORY = edited(("MEMORY_BYTES = 4096", "MEMORY_BYTES = 65536"))
AT_A_HIGH_ADDRESS = (
    "= value[8 * byte +: 8];",
    "= if UInt(address) >= 8192 then Ones{8} else value[8 * byte +: 8];",
)


@pytest.fixture
def prove(command):
    def run(spec, op, prop):
        status = command(
            "prove", op, "--property", prop, "--spec", save(spec, "spec"), "-j1", "--json", "p.json"
        )[0]
        return status, json.loads(Path("p.json").read_text())["results"][-1]

    return run


def only(signoff, old, new, op):
    status, record = signoff(old, new, "--op", op, "--no-properties")
    return status, row(record, op)


@pytest.mark.parametrize(
    ("spec", "condition"),
    [
        (ALTERING, "whole.columns == 3"),
        (THIRD_KIND, "whole.kind == Storage_Cell"),
        (MASKED, "_ExecutionMask.valid"),
        (NEW_TYPE, "whole.data_type == TileDataType_E6M2"),
    ],
    ids=["op", "kind", "mask", "type"],
)
def test_a_bug_that_needs_the_new_state_is_found(signoff, prove, spec, condition):
    wrong = edited(pads_wrongly_if(condition), spec=spec)
    status, found = only(signoff, spec, wrong, "TEXTRACT")
    assert (status, found["verdict"]) == (1, "differs")
    assert prove(wrong, "TEXTRACT", "padding")[0] in (1, 3)


@pytest.mark.parametrize(
    ("spec", "condition"),
    [
        (ALTERING, "whole.columns == 3"),
        (THIRD_KIND, "whole.kind == Storage_Cell"),
        (MASKED, "_ExecutionMask.valid"),
    ],
    ids=["op", "kind", "mask"],
)
def test_so_it_is_in_an_op_with_no_model(signoff, prove, spec, condition):
    wrong = edited(folds_wrongly_if(condition), spec=spec)
    status, found = only(signoff, spec, wrong, "TROWOR")
    assert (status, found["verdict"]) == (1, "differs")


def test_a_writer_that_only_the_new_revision_has_counts(signoff):
    wrong = edited(pads_wrongly_if("whole.columns == 3"), spec=ALTERING)
    assert only(signoff, SPEC, wrong, "TEXTRACT")[1]["verdict"] == "differs"


def test_the_mask_itself_changes_the_op_that_obeys_it(signoff, prove):
    assert only(signoff, SPEC, MASKED, "TEXTRACT")[1]["verdict"] == "differs"
    status, result = prove(MASKED, "TEXTRACT", "placement")
    assert (status, result["verdict"]) == (1, "refuted")


@pytest.mark.parametrize(
    ("spec", "named", "op"), [(NEW_TYPE, "TileDataType_E6M2", "TEXTRACT"), (ALTERING, "Alter", "TROWOR")]
)
def test_tiles_that_a_proof_leaves_out_are_named(prove, spec, named, op):
    status, result = prove(spec, op, "frame")
    assert (status, result["scope"]) == (3, "bounded") and named in " ".join(result["bounds"])


def test_a_claim_that_leans_on_the_summaries_is_bounded_by_an_op_that_spoils_them(prove):
    status, result = prove(FORGETTING, "TINSERT", "placement")
    assert status == 3 and "Alter may not keep it so" in result["bounds"][0]


@pytest.mark.parametrize("name", ["ConfigureTile", "_Tiles"])
def test_a_renamed_part_of_the_profile_is_unsupported(signoff, prove, name):
    spec = Spec.from_sources({file: text.replace(name, "Renamed") for file, text in SPEC.sources.items()})
    wrong = edited(pads_wrongly_if("whole.columns == 2"), spec=spec)
    status, found = prove(spec, "TSUB", "placement")
    assert (status, found["verdict"]) == (3, "unsupported") and f"`{name}`" in found["reason"]
    status, found = only(signoff, spec, wrong, "TEXTRACT")
    assert status and (found["verdict"] == "differs" or f"`{name}`" in found["reason"])


def test_a_larger_memory_is_unsupported_only_by_what_uses_it(signoff, prove):
    assert prove(LARGE_MEMORY, "TEXTRACT", "placement")[0] == 0
    for op in ("MSCATTER", "TSTORE"):
        status, result = prove(LARGE_MEMORY, op, "placement")
        assert (status, result["verdict"]) == (3, "unsupported") and "65536 bytes" in result["reason"]
    for old, new in ((SPEC, LARGE_MEMORY), (LARGE_MEMORY, edited(AT_A_HIGH_ADDRESS, spec=LARGE_MEMORY))):
        assert only(signoff, old, new, "MSCATTER")[1]["verdict"] in ("differs", "unsupported")


def with_a_fourth_decoder(area, caller):
    """WIDE is decoded by a decoder of its own, which `caller` asks."""
    encoding = [{"index": 0, "width_bits": 48, "mask": "0xffffffffffff", "match": "0xf"}]
    head = {"mnemonic": "WIDE", "surface": area}
    head["catalog_records"] = [{"form_id": "wide", "length_bits": 48, "encoding": encoding}]
    text = (
        f"// PTO-INSTRUCTION: {json.dumps(head)}\n"
        "func DecodeWideForm(instruction: bits(48), length_bits: integer {16, 32, 48}) => integer {0..1}\n"
        "begin return if length_bits == 48 && UInt(instruction) == 15 then 0 else 1; end;\n"
    )
    step = "if DecodeWideForm(instruction, length_bits) == 0 then _PC = _PC + 6; return TRUE; end;"
    if caller == "its own":
        text += "func ExecuteWide(instruction: bits(48), length_bits: integer {16, 32, 48}) => boolean\n"
        return BUILT.with_source("asl/wide.asl", f"{text}begin {step} return FALSE; end;")
    first = "    case DecodeScalarForm(instruction, length_bits) of"
    return edited((first, f"{step}\n{first}"), spec=BUILT.with_source("asl/wide.asl", text))


@pytest.mark.parametrize(
    ("area", "caller"), [("scalar", "scalar"), ("scalar", "its own"), ("wide", "its own")]
)
def test_a_bug_behind_a_fourth_decoder_is_not_signed_off(signoff, command, area, caller):
    old = with_a_fourth_decoder(area, caller)
    for bug in (("_PC + 6", "_PC + 4"), ("UInt(instruction) == 15", "UInt(instruction) >= 15")):
        assert signoff(old, edited(bug, spec=old), *["--op", "WIDE"] * (caller == "scalar"))[0] in (1, 3)
    assert command("prove", "WIDE", "--spec", "old", "-j1")[0] in (2, 3)


def test_a_cleared_fault_is_a_change(signoff):
    quiet = (
        "func Quiet(c: FaultCode) begin _LastFault = c; if FALSE then _FaultAddress = Zeros{64}; end; end;"
    )
    old = edited(declaring(quiet), ("    _CurrentACR = 0;", "    _CurrentACR = 0; Quiet(Fault_None);"))
    new = edited((WHOLE, f"{WHOLE} Quiet(Fault_None);"), spec=old)
    assert only(signoff, old, new, "TEXTRACT")[1]["verdict"] == "differs"


@pytest.mark.parametrize(("op", "place"), [("TROWOR", FOLDED), ("TEXTRACT", WHOLE)])
def test_printed_text_is_a_change(signoff, op, place):
    found = only(signoff, SPEC, edited((place, f'{place} println "x";')), op)[1]
    assert found["verdict"] == "differs" and "printed" in json.dumps(found)
