"""Cases that hardware can run: their values and sizes, and the files that a test bench reads."""

from pathlib import Path

import pytest

from benchmarks.programs import bench
from concrete.pto.casefile import parse_case
from concrete.pto.datatypes import BITS
from symbolic.pto.spec.operations import Operations
from tests.tileproof.conftest import load
from tests.tileproof.machine.example import FOLDER, MACHINE, edited, on_aslref
from tests.tileproof.pto.example import SPEC, save
from tests.tileproof.pto.example import edited as edited_tiles
from tileproof.cases.asl_tests import run_test


@pytest.fixture
def generate(command):
    def run(*argv):
        status, _, run.errors = command("generate", *argv, "--json", "out.json")
        assert status == 0
        return load("out.json")["cases"]

    return run


def is_held(tile):
    values = [*(each for row in tile.values or () for each in row), *tile.elements.values(), tile.fill]
    return tile.capacity.bit_count() == 1 and all((each or 0) >> BITS[tile.dtype] == 0 for each in values)


def tiles_of(cases):
    return [
        tile for case in cases for tile in parse_case(case, "case", Operations(SPEC).callable).tiles.values()
    ]


def test_tiles_hold_values_of_their_width_in_sizes_that_encode_unless_raw(generate):
    argv = "TROWOR", "--spec", save(SPEC, "spec"), "--count", 12
    assert all(map(is_held, tiles_of(generate(*argv) + generate("TEXTRACT", "--count", 3))))
    assert not all(map(is_held, tiles_of(generate(*argv, "--raw"))))


@pytest.mark.parametrize("op", ["TEXTRACT", "TSUB"])
def test_a_data_type_can_be_picked(generate, op):
    cases = generate(op, "--spec", save(SPEC, "spec"), "--count", 4, "--dtype", "s16")
    assert {tile["dtype"] for case in cases for tile in case["tiles"].values()} == {"S16"}
    assert len({tuple(case["args"]) for case in cases}) == 1


@pytest.mark.parametrize(
    ("argv", "cause"),
    [(["TEXTRACT", "--dtype", "S7"], "S7"), (["ADD", "--spec", FOLDER, "--dtype", "S8"], "data type")],
)
def test_a_data_type_that_does_not_fit_is_refused(command, argv, cause):
    status, _, errors = command("generate", *argv)
    assert status == 2 and cause in errors


def test_a_placeholder_result_is_marked_and_left_out_unless_asked_for(generate):
    standing_in = "func ScalarFPUnaryProfile(x: Word) => Word begin return x; end;\ntype Fold of"
    spec = edited_tiles(("sum OR next", "sum OR ScalarFPUnaryProfile(next)"), ("type Fold of", standing_in))
    argv = "--spec", save(spec, "spec")
    [plain], [exact] = generate("TROWOR", *argv), generate("TROWXOR", *argv)
    [raw] = generate("TROWOR", *argv, "--raw")
    assert (
        plain["placeholder"] == raw["placeholder"] == ["ScalarFPUnaryProfile"] and "placeholder" not in exact
    )
    assert plain["expect"] == {"outcome": "ok"} and raw["expect"].keys() == exact["expect"].keys() > {
        "outcome"
    }


@pytest.mark.parametrize(
    "slip",
    [
        ("UInt(left + right) < UInt(left)", "UInt(left + right) <= UInt(left)"),
        ("UInt(left + right) < UInt(left)", "SInt(left + right) < SInt(left)"),
        ("UInt(left + right) < UInt(left)", "UInt((left + right)[31:0]) < UInt(left[31:0])"),
    ],
)
def test_a_covering_set_catches_a_changed_comparison(generate, command, slip):
    generate("ADD.C", "--cover", "--spec", FOLDER, "--out", "made")
    specs = FOLDER, save(edited(slip), "slip")
    assert [command("run", *Path("made").glob("*.json"), "--spec", each)[0] for each in specs] == [0, 1]


@pytest.fixture
def exported(generate):
    """A test bench for some programs, which has read only their `$readmemh` files."""
    for op in ("LDP", "SBI", "TLOAD", "HL.LIU"):
        cases = generate(op, "--program", "--count", 3, "--spec", FOLDER, "--out", "made")
        assert all(
            each["expect"].keys() <= {"registers", "memory"} and "globals" not in each for each in cases
        )
    assert len(list(Path("made").glob("*.hex"))) == 4 * 3 * 4
    return bench(MACHINE, Path("made"))


def test_a_test_bench_passes_the_exported_programs_and_fails_a_slip(exported):
    assert run_test(MACHINE, "bench.asl", exported).status == "passed"
    for slip in (
        ("= left[7:0]", "= NOT left[7:0]"),
        ("second, LoadWord(address + 8)", "second, LoadWord(address)"),
    ):
        assert run_test(edited(slip), "bench.asl", exported).status == "failed"


def test_aslref_passes_the_exported_programs(exported, tmp_path):
    assert on_aslref(MACHINE, exported, tmp_path) == 0
