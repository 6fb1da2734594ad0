"""What a proof assumes of an op's inputs is free, or is checked of the ASL, or bounds the verdict."""

import pytest

from concrete.errors import InputError
from concrete.pto.casefile import parse_case
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from symbolic.pto import pre_states
from symbolic.pto.spec.binding import Binding
from symbolic.pto.splits import EVERY_KIND
from tests.tileproof.pto.example import SOLVER, SPEC, after_extract, declaring, edited
from tests.tileproof.pto.whole import compare, pair_of
from tileproof.cases.execution import run_case
from tileproof.proving import engine, selection
from tileproof.signoff.whole.event_recorders import Events, how_to_compare

PAD = "let pad = BundlePad();"
SIGNATURE = (
    "func TEXTRACT(destination: TileNumber, source: TileNumber, row_offset: Extent, column_offset: Extent)"
)
SWAPPED = (
    SIGNATURE,
    SIGNATURE.replace("row_offset: Extent, column_offset", "column_offset: Extent, row_offset"),
)
FITS = "    assert valid_rows <= rows && valid_columns <= columns;"
LOCATED = edited(
    declaring("type TileLocation of enumeration {TileLocation_Any, TileLocation_Vector};"),
    ("    allocated: boolean,", "    allocated: boolean, location: TileLocation, pinned: boolean,"),
    ("TileDataType, layout: TileLayout)", "TileDataType, layout: TileLayout, location: TileLocation)"),
    ("allocated = TRUE,", "allocated = TRUE, location = location, pinned = FALSE,"),
)
WITH_CAPACITY = edited(
    declaring("type Registers of record {tile_capacity: Word}; var _SystemRegisters: Registers;"),
    ("    _CurrentACR = 0;", "    _CurrentACR = 0; _SystemRegisters.tile_capacity = Zeros{64} + 262144;"),
    (FITS, f"{FITS} assert capacity_bytes <= UInt(_SystemRegisters.tile_capacity);"),
)
WITH_MASKS = edited(
    declaring("var _Masks: array [[64]] of bits(4);"), (FITS, f"{FITS} _Masks[[index]] = '0001';")
)


def pads_wrongly_if(condition):
    return PAD, f"let pad = if {condition} then TilePad_Zero else BundlePad();"


def bounds(*edits, op="TEXTRACT", spec=SPEC):
    model = Binding(edited(*edits, spec=spec))
    kinds = [kind for kind in EVERY_KIND if pre_states.can_allocate(model, kind)]
    return " ".join(pre_states.bounds(model, kinds, (op,), SOLVER))


def assert_found(old, edit, id=None):
    """By a sign-off, with a witness on which the revisions part, and by the property `id`."""
    new = edited(edit, spec=old)
    case = parse_case(compare(old, new, "TEXTRACT").findings[0].witness, "witness")
    assert run_case(case, Binding(old)) != run_case(case, Binding(new))
    for task in selection.select(["TEXTRACT"], [id], new).tasks if id else ():
        assert engine.check_outside_defects(task.prop, task.models, SOLVER).verdict == "refuted"
    return case


@pytest.mark.parametrize("spec", [SPEC, LOCATED, WITH_CAPACITY, WITH_MASKS])
def test_the_example_has_no_bounds(spec):
    assert [bounds(op=op, spec=spec) for op in ("TEXTRACT", "TINSERT", "MGATHER", "MSCATTER")] == [""] * 4


def test_the_reference_has_no_bounds(pto_spec):
    model = Binding(Spec.load(pto_spec))
    assert not [bound for op in OPS if model.has(op) for bound in model.bounds((op,), SOLVER)]


@pytest.mark.parametrize("condition", ["destination == 41", "source > 7", "source < destination"])
def test_a_tile_number_that_is_singled_out_is_found(condition):
    case = assert_found(SPEC, pads_wrongly_if(condition), "padding" if "41" in condition else None)
    assert eval(condition, dict(case.args))


def test_a_fixed_tile_in_place_of_an_operand_is_found():
    assert_found(SPEC, pads_wrongly_if("_Tiles[[0]].valid_rows != window.valid_rows"))


@pytest.mark.parametrize(
    "statement",
    [
        "let other = _Tiles[[5]];",
        "let other = _Tiles[[(destination + 1) MOD 64]];",
        "let odd = destination[0];",
        "var copy = source;",
        "let same = destination == row_offset;",
        "let ok = Readable(7);",
        "let narrow = source as integer {0..31};",
        "let all = _Tiles;",
        "let byte = _Memory[[source]];",
        "let least = Min(source, destination);",
        "case source of when 9 => pass; otherwise => pass; end;",
        "var last = 0; for n = 0 to 63 do if _Tiles[[n]].allocated then last = last * 2 + 1; end; end;",
        "var sum: integer = 0; for n = 0 to 62 do sum = sum + _Tiles[[n]].rows; end;",
        "let one = if source > 3 then source else destination;",
    ],
)
def test_any_other_use_of_a_tile_number_is_a_bound(statement):
    assert "only some tile numbers" in bounds(after_extract(statement))


@pytest.mark.parametrize(
    "statement",
    [
        "let same = destination == source;",
        "let one: TileNumber = if row_offset > 3 then source else destination; let ok = Readable(one);",
        "var sum: integer; for n = 0 to 63 do if n != source then sum = sum + _Tiles[[n]].rows; end; end;",
    ],
)
def test_uses_that_any_renumbering_keeps_are_no_bound(statement):
    assert not bounds(after_extract(statement))


def test_tile_numbers_are_followed_into_callees_the_setup_and_other_tables():
    assert "Deliver" in bounds(("    _Tiles[[index]] = result;", "    _Tiles[[index MOD 32]] = result;"))
    assert "ConfigureTile" in bounds((FITS, f"{FITS} assert index != 63;"))
    assert "Readable" in bounds(("Readable(index: TileNumber)", "Readable(index: integer {0..31})"))
    assert "tile numbers" in bounds(after_extract("let mask = _Masks[[0]];"), spec=WITH_MASKS)


def test_a_harmless_use_of_a_tile_number_is_equivalent_only_within_a_bound():
    verdict = compare(SPEC, edited(after_extract("assert source >= 0;")), "TEXTRACT")
    assert (verdict.verdict, verdict.scope) == ("equivalent", "bounded")


def test_arguments_go_by_position():
    assert_found(SPEC, SWAPPED, "placement")


def test_a_record_says_in_which_order_the_arguments_come():
    fields = ("destination0", "source0", "natural1", "natural0")
    arguments = ", ".join(f'{{"operand": "{field}"}}' for field in fields)
    record = f'{{"name": "TEXTRACT", "semantic_handler": "TEXTRACT", "arguments": [{arguments}]}}'
    comment = (
        f'// PTO-INSTRUCTION: {{"mnemonic": "TEXTRACT", "surface": "tile", "catalog_records": [{record}]}}'
    )
    model = Binding(edited((SIGNATURE, f"{comment}\n{SIGNATURE}")))
    assert model.operation("TEXTRACT").calls[0].arguments == (
        "destination",
        "source",
        "column_offset",
        "row_offset",
    )


@pytest.mark.parametrize(
    ("spec", "condition", "path"),
    [
        (LOCATED, "window.location == TileLocation_Vector", "_Tiles[0].location"),
        (LOCATED, "whole.pinned", "_Tiles[1].pinned"),
        (WITH_CAPACITY, "UInt(_SystemRegisters.tile_capacity) < 4096", "_SystemRegisters.tile_capacity"),
        (WITH_MASKS, "_Masks[[source]] == '0110'", "_Masks[1]"),
    ],
    ids=["location", "another field", "capacity", "mask"],
)
def test_what_allocation_reads_or_sets_is_free(spec, condition, path):
    assert list(
        assert_found(spec, pads_wrongly_if(condition), "padding" if "location" in path else None).globals
    ) == [path]


def test_a_general_allocator_that_builds_more_is_a_bound():
    shape = "capacity_bytes: integer {0..262144}, columns: Extent, valid_rows: Extent, valid_columns: Extent"
    usual = f"""func ConfigureTile(index: TileNumber, {shape}, data_type: TileDataType, layout: TileLayout)
    begin
    ForMask('0001', index, capacity_bytes, columns, valid_rows, valid_columns, data_type, layout); end;"""
    spec = edited(("func ConfigureTile(", f"{usual}\nfunc ForMask(pes: bits(4), "))
    assert not bounds(spec=spec)
    assert "one PE" in bounds(
        ("capacity_bytes <= 65536 &&", "(pes[3] == '1' || capacity_bytes <= 512) &&"), spec=spec
    )


@pytest.mark.parametrize(
    "statement",
    ["_LastFault = Fault_None;", "if _LastFault != Fault_None then _ReservationValid = FALSE; end;"],
)
def test_a_pending_fault_is_free_in_a_sign_off_and_a_bound_of_a_property(statement):
    verdict = compare(SPEC, edited(after_extract(statement)), "TEXTRACT")
    assert verdict.verdict == "differs" and "_LastFault" in verdict.findings[0].witness["globals"]
    assert "no fault is pending" in bounds(after_extract(statement))


@pytest.mark.parametrize(
    ("edit", "op", "bound"),
    [
        (
            ("type Extent of integer {0..65535}", "type Extent of integer {0..99999}"),
            "TEXTRACT",
            "`row_offset`",
        ),
        (("type Agent of integer {0..3}", "type Agent of integer {0..7}"), "MGATHER", "_CurrentMemoryAgent"),
        (("_CurrentACR: integer {0..15}", "_CurrentACR: integer {0..31}"), "MGATHER", "_CurrentACR"),
        (("array [[16]] of Event", "array [[8]] of Event"), "MGATHER", "starts empty"),
        (
            ("    var result = data;", "    assert _MemoryEventCount != 9; var result = data;"),
            "MGATHER",
            "directly",
        ),
        (
            (
                "= tile.defined_valid_elements ==",
                "= tile.defined_valid_elements == 999 || 1 + tile.defined_valid_elements == 1 +",
            ),
            "TEXTRACT",
            "summaries",
        ),
        (("contents_defined = FALSE", "contents_defined = rows > 4000"), "TEXTRACT", "summaries"),
    ],
    ids=["offset", "PE", "ring", "short buffer", "buffer read", "write", "new tile"],
)
def test_inputs_that_a_proof_leaves_out_are_a_bound(edit, op, bound):
    assert bound in bounds(edit, op=op)


def test_recorders_are_compared_on_a_full_buffer_too():
    lenient = edited(
        (
            "if !_MemoryEventCaptureEnabled then",
            "if !_MemoryEventCaptureEnabled || _MemoryEventCount == 16 then",
        )
    )
    assert how_to_compare(pair_of(SPEC, lenient), "MGATHER", SOLVER) is Events.UNDECIDED


def test_a_global_with_more_values_is_a_bound():
    old = edited(declaring("var _Mode: integer {0..3};"), pads_wrongly_if("_Mode > 3"))
    verdict = compare(old, edited(("_Mode: integer {0..3}", "_Mode: integer {0..7}"), spec=old), "TEXTRACT")
    assert (verdict.verdict, verdict.scope) == ("equivalent", "bounded") and "_Mode" in verdict.bounds[0]


def test_allocation_that_builds_fewer_tiles_differs_and_more_is_a_bound():
    fewer = edited(("capacity_bytes <= 65536 &&", "capacity_bytes <= 32768 &&"))
    verdict = compare(SPEC, fewer, "TEXTRACT")
    assert (verdict.verdict, verdict.changes) == ("differs", ["spec error introduced"])
    case = parse_case(verdict.findings[0].witness, "witness")
    assert run_case(case, Binding(SPEC)) == verdict.findings[0].old
    with pytest.raises(InputError, match="cannot build this tile"):
        run_case(case, Binding(fewer))
    verdict = compare(fewer, SPEC, "TEXTRACT")
    assert (verdict.verdict, verdict.scope) == ("equivalent", "bounded")


def test_allocation_in_other_words_changes_nothing():
    same = edited(("capacity_bytes <= 65536 &&", "capacity_bytes < 65537 &&"))
    assert compare(SPEC, same, "TEXTRACT").is_same
