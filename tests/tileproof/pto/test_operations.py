"""Operations that only a spec describes: read from records, listed, run, generated and written as tests."""

import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest

import tileproof
from concrete.errors import InputError
from concrete.pto.casefile import parse_case, to_json
from concrete.pto.vocabulary import Outcome
from symbolic.asl.errors import AslError
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import differences
from symbolic.pto.spec.operations import Operations
from symbolic.pto.spec.records import instructions, shared_records
from tests.tileproof.conftest import load
from tests.tileproof.pto.example import EXAMPLES, SPEC, edited, line_of, save
from tileproof.cases.asl_tests import run_test
from tileproof.cases.points import recorded_point
from tileproof.cases.runner import SpecRunner
from tileproof.search.guards import RandomCases
from tileproof.search.shrinking import shrunk_case

FOLDER = EXAMPLES / "spec"


def record(mnemonic, surface, *records, **more):
    data = {"mnemonic": mnemonic, "surface": surface, "catalog_records": records, **more}
    return f"// PTO-INSTRUCTION: {json.dumps(data)}\n"


def field(name, *pieces):
    parts = [dict(zip(("instruction_lsb", "value_lsb", "width"), piece, strict=True)) for piece in pieces]
    return {"name": name, "width": sum(piece[2] for piece in pieces), "pieces": parts}


def form(name, match, *fields):
    encoding = [{"index": 0, "width_bits": 16, "mask": "0x00ff", "match": match}]
    return {"form_id": name, "length_bits": 16, "encoding": encoding, "fields": fields}


# A new data type, a new global that the guard needs, and a parameter that is a record.
STAMP = (
    record(
        "TSTAMP",
        "tile",
        {
            "name": "TSTAMP",
            "semantic_handler": "Stamp",
            "arguments": [{"operand": "destination0"}, {"operand": "style"}, {"runtime": "BundlePad"}],
        },
    )
    + """
type Ink of enumeration { Ink_Dry, Ink_Black, Ink_Gold };
type Style of record { ink: Ink, weight: integer {1..9} };
var _Pad: Style;
func TileOperandsLegal_Stamp(destination: TileNumber, style: Style, pad: TilePadValue) => boolean
begin
    return _Tiles[[destination]].data_type == TileDataType_Q32 && _Tiles[[destination]].valid_columns == 7
        && _Pad.ink == Ink_Gold && style.ink == _Pad.ink;
end;
func Stamp(destination: TileNumber, style: Style, pad: TilePadValue)
begin
    WriteTileElement(destination, 0, 6, PadWord(pad, TileDataType_U16) + style.weight);
    _Pad.ink = Ink_Dry;
end;
"""
)
SCALAR = (
    record(
        "C.BUMP",
        "scalar",
        form("by_number", "0x0001", field("Reg", (8, 0, 2)), field("imm", (10, 3, 3), (13, 0, 3))),
        form("by_one", "0x0002", field("Reg", (8, 0, 2))),
    )
    + """
var _Registers: array [[4]] of Word;
func ExecuteScalarInstruction(instruction: bits(48), length_bits: integer {16, 32, 48}) => boolean
begin
    let number = UInt(instruction[9:8]);
    case DecodeScalarForm(instruction) of
        when 1 => _Registers[[number]] = _Registers[[number]]
            + UInt(instruction[12:10] :: instruction[15:13]);
        when 2 => _Registers[[number]] = _Registers[[number]] + 1;
        otherwise => return FALSE;
    end;
    return TRUE;
end;
"""
)
DECODER = "func DecodeScalarForm(instruction: bits(48)) => integer begin return UInt(instruction[7:0]); end;"
UNBUILT = edited(("TileDataType_S32 };", "TileDataType_S32, TileDataType_Q32 };")).with_source(
    "asl/more.asl", STAMP + SCALAR
)
GROWN = UNBUILT.with_source("asl/decoder.asl", DECODER)


def drawn(spec, name, count, outcome=Outcome.ok, **options):
    runner = SpecRunner(spec)
    return runner, list(
        islice(RandomCases(runner).draw(runner.operations.by_name[name][0], 0, outcome, **options), count)
    )


def test_the_list_says_what_is_modelled_and_what_needs_a_build(command):
    status, out, _ = command("list", "--spec", save(UNBUILT, "spec"), "--json", "out.json")
    listed = {each["name"]: each for each in load("out.json")["operations"]}
    assert status == 0 and "(destination: TileNumber, style: Style)" in out
    assert [(listed[name]["area"], listed[name]["runs"]) for name in ("TEXTRACT", "TSTAMP", "C.BUMP")] == [
        ("tile", "modelled twice"),
        ("tile", "ASL only"),
        ("scalar", "needs --build"),
    ]
    assert [each["parameters"] for each in listed["C.BUMP"]["forms"]] == [
        ["Reg", "imm"],
        ["Reg", "unassigned"],
    ]
    assert "12 modelled twice" in command("list")[1]
    status, _, err = command("generate", "c.bump", "--spec", "spec")
    assert status == 3 and "--build" in err


@pytest.mark.parametrize(
    ("op", "outcome"),
    [
        *((op, outcome) for op in ("TMINMAX", "TROWXOR", "TSTAMP") for outcome in ("ok", "illegal")),
        ("C.BUMP", "ok"),
        ("TEXTRACT", "ok"),
    ],
)
def test_generated_cases_replay_and_their_points_pass(command, op, outcome):
    spec = ["--spec", save(GROWN, "spec")]
    assert command("generate", op.lower(), "--outcome", outcome, "--count", 3, "--out", "out", *spec)[0] == 0
    cases, points = sorted(Path("out").glob("*.json")), sorted(Path("out").glob("*.asl"))
    assert [load(case)["expect"]["outcome"] for case in cases] == [outcome] * 3
    assert command("run", *cases, *spec, "-j1")[:2] == (0, "3 cases: 3 as expected\n")
    assert command("asl", "run", *points, *spec, "-j1")[:2] == (0, "3 of 3 tests passed\n")


def test_a_handler_without_a_record_is_listed_only_under_a_mnemonic_but_always_runs(tmp_path):
    text = "".join(
        f"func TileOperandsLegal_{name}(n: integer {{0..9}}) => boolean begin return n == 7; end;"
        f"func {name}(n: integer {{0..9}}) => integer begin return n + 1; end;"
        for name in ("TNEXT", "Next")
    )
    spec = SPEC.with_source("asl/next.asl", text)
    assert Operations(spec).by_name.keys() - Operations(SPEC).by_name.keys() == {"TNEXT"}
    assert list(Operations(Spec.from_sources({"next.asl": text})).by_name) == ["TNEXT", "Next"]
    [case] = tileproof.generate("next", count=1, spec=save(spec, tmp_path))
    [result] = tileproof.run(case, spec=tmp_path, jobs=1)
    assert result.met and result.result["returned"] == 8


def test_an_instruction_completes_though_its_body_needs_many_globals_to_be_just_so():
    checks = " || ".join(f"_Locks[[{n}]] != {n % 3 + 1}" for n in range(8))
    trap = f"if {checks} then _LastFault = Fault_DataPage; return FALSE; end;"
    locked = edited(
        ("    let number = UInt(instruction[9:8]);", f"{trap} let number = UInt(instruction[9:8]);"),
        ("var _Registers:", "var _Locks: array [[8]] of integer {0..3}; var _Registers:"),
        spec=GROWN,
    )
    [(case, _)] = drawn(locked, "C.BUMP", 1)[1]
    assert [case.globals[f"_Locks[{n}]"] for n in range(8)] == [1, 2, 3, 1, 2, 3, 1, 2]


def test_a_seed_fixes_the_cases():
    first, again, other = (
        tileproof.generate("TROWOR", count=2, spec=FOLDER, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other


def tile(values):
    return {"dtype": "S16", "capacity": 128, "columns": 2, "valid": [1, 2], "values": [values]}


MINMAX = {
    "op": "tminmax",
    "args": {"lesser": 0, "greater": 1, "left": 2, "right": 1},
    "tiles": {"0": tile([None, None]), "1": tile([3, 5]), "2": tile([4, 1])},
}


def test_the_documented_example_meets_its_expectation():
    page = (EXAMPLES.parent / "docs" / "formats.md").read_text()
    [result] = tileproof.run(json.loads(page.split("```json")[3].split("```")[0]), spec=FOLDER, jobs=1)
    assert result.met


def test_a_written_case_shows_both_destinations_and_the_returned_value():
    expect = {"values": [[3, 1]], "tiles": {"1": {"values": [[4, 5]], "padding": [None]}}, "returned": 1}
    wrong = expect | {"tiles": {"1": {"values": [[4, 6]], "padding": [None]}}}
    good, bad = tileproof.run([MINMAX | {"expect": each} for each in (expect, wrong)], spec=FOLDER, jobs=1)
    assert good.met and bad.mismatch == "tiles.1.values[0][1]: expected 0x6, got 0x5"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"op": "TMINMX"}, "did you mean TMINMAX?"),
        (
            {"args": MINMAX["args"] | {"left": 64}},
            "args: left: expected a value of type integer {0..63}, got 64",
        ),
        ({"args": {"lesser": 0}}, "args.greater: this key is required"),
        ({"tiles": {"0": tile([1, 1]) | {"dtype": "Q99"}}}, 'tiles.0: "Q99" is no label of TileDataType'),
        ({"tiles": {"0": tile([1, 1]) | {"columns": 3}}}, "tiles.0: the spec cannot build this tile"),
        ({"tiles": {"0": tile([1, 1]) | {"allocation": {"colour": 1}}}}, "has no parameter 'colour'"),
        ({"globals": {"_Nothing": 1}}, 'globals: the spec has no single value at "_Nothing"'),
        ({"form": "sideways"}, "form: unknown form"),
        ({"racy": True}, "racy: only the ops that have models"),
    ],
)
def test_a_bad_case_is_named_with_its_key(change, message):
    with pytest.raises(InputError) as error:
        tileproof.run(MINMAX | change, spec=FOLDER, jobs=1)
    assert message in str(error.value)


def test_cases_vary_and_can_be_large():
    cases = [case for case, _ in drawn(SPEC, "TMINMAX", 40)[1]]
    tiles = [each for case in cases for each in case.tiles.values()]
    assert (len({each.dtype for each in tiles}), len({each.layout for each in tiles})) == (4, 2)
    assert len({each.valid for each in tiles}) > 5
    assert any(len(case.tiles) < 4 for case in cases)
    assert any(
        max(each.valid) > 32 for c, _ in drawn(SPEC, "TROWOR", 3, large=True)[1] for each in c.tiles.values()
    )


@pytest.mark.parametrize(
    ("op", "old", "new"),
    [
        ("TMINMAX", "high = WithElement(high, down as", "high = WithElement(high, 0 as"),
        ("TROWOR", '{"constant":"Fold_OR"}', '{"constant":"Fold_XOR"}'),
        (
            "TMINMAX",
            'Pairs","arguments":[{"operand":"destination0"},{"operand":"destination1"',
            'Pairs","arguments":[{"operand":"destination1"},{"operand":"destination0"',
        ),
        ("TSTAMP", "    _Pad.ink = Ink_Dry;", "    _Pad.ink = Ink_Dry; _ReservationValid = TRUE;"),
        ("C.BUMP", "return UInt(instruction[7:0])", "return UInt(instruction[7:0]) + 4"),
    ],
)
def test_a_witness_replays_on_both_revisions_and_its_point_fails_on_a_changed_handler(op, old, new):
    (before, cases), after = drawn(GROWN, op, 25), SpecRunner(edited((old, new), spec=GROWN))

    def differs(case):
        return differences(before.run(case), after.run(case))

    first = next(filter(differs, (before.portable(case) for case, _ in cases)))
    witness, _ = shrunk_case(first, lambda case: bool(differs(case)))
    witness = parse_case(json.loads(json.dumps(to_json(witness))), "here", before.operations.by_name)
    paths = [each.path for each in differs(witness)]
    assert paths
    point = recorded_point(before, witness, before.run(witness), paths)
    passed = [run_test(each.operations.original, point.name, point.text).passed for each in (before, after)]
    # A point calls the handler itself, so a changed record shows only through the generated dispatcher.
    assert passed == [True, '"' in old]


def test_a_form_is_its_word():
    runner = SpecRunner(GROWN)
    case = parse_case(
        {"op": "c.bump", "args": {"Reg": 2, "imm": 0b101001}}, "here", runner.operations.by_name
    )
    word = runner.portable(case)
    assert word.args == {"instruction": hex(0b001_101_10_00000001), "length_bits": 16}
    assert runner.run(case).changes() == runner.run(word).changes() == {"_Registers[2]": "0x29"}
    with pytest.raises(InputError, match="form: this key is required; use one of by_number, by_one"):
        runner.run(replace(case, args={}))


@pytest.mark.parametrize(
    ("old", "new", "behaves_alike"),
    [
        ('"mnemonic":"TMINMAX",', '"mnemonic":"TMINMAX","summary":"Sorts pairs.",', True),
        ('"name":"TMINMAX",', '"name":"TMINMAX","state_effects":["two tiles"],', True),
        ('"name":"TMINMAX",', '"name":"TMINMAX","never_heard_of":1,', False),
        ('"name":"TMINMAX",', '"name":"TMINMAX","function":3,', False),
    ],
)
def test_only_known_prose_is_left_out_of_a_record(old, new, behaves_alike):
    before, after = (instructions(spec)["TMINMAX"] for spec in (SPEC, edited((old, new))))
    assert (before.behaviour == after.behaviour) == behaves_alike
    assert (before.file, before.line) == line_of(SPEC, old)


def test_a_unit_counts_only_for_what_it_adds_to_the_catalog():
    units = '// PTO-UNIT: {"id":"A","surface":"tile"}\n// PTO-UNIT: {"id":"B","catalog_projection":{"x":1}}'
    [shared] = shared_records(SPEC.with_source("units.asl", units))
    assert (shared.line, shared.behaviour) == (2, {"catalog_projection": {"x": 1}})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"mnemonic":"TMINMAX",', '"mnemonic":"TMINMAX"', "bad PTO-INSTRUCTION record"),
        ('"OrderPairs"', '"OrderPairs(); Other"', "catalog_records[0].semantic_handler"),
        (
            '"OrderPairs"',
            '"Order"',
            "TMINMAX: the spec has no function TileOperandsLegal_Order of 4 arguments",
        ),
        ('"mnemonic":"TROWXOR"', '"mnemonic":"TROWOR"', "TROWOR already has a record"),
    ],
)
def test_a_bad_record_is_named_with_its_line(old, new, message):
    with pytest.raises(AslError) as error:
        Operations(edited((old, new)))
    assert message in error.value.message and (error.value.file, error.value.line) == line_of(SPEC, old)
