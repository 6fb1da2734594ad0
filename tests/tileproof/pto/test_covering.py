"""`generate --cover`, on the example spec."""

from pathlib import Path
from random import Random

import pytest

from concrete.pto.case import Case, TileCase
from concrete.pto.vocabulary import DataType
from symbolic import effort
from tests.tileproof.conftest import load
from tests.tileproof.pto.decoded import BUILT
from tests.tileproof.pto.example import SPEC, edited, line_of, save
from tests.tileproof.pto.test_any_op import BROKEN
from tileproof.cases.runner import SpecRunner
from tileproof.search import tile_moves
from tileproof.search.hints import Hints
from tileproof.search.mover import Mover
from tileproof.search.tiles import TileMaker
from tileproof.specs.building import load_spec

SIDES = "spec", "broken"


@pytest.fixture
def cover(command):
    def cover(op, spec=SPEC):
        save(spec, "spec")
        status, _, cover.error = command(
            "generate", op, "--cover", "--spec", "spec", "--out", "out", "--json", "out.json"
        )
        assert status == 0
        return load("out.json")

    return cover


@pytest.mark.parametrize(
    "name", ["last-peak", "unsigned-maximum", "loads-one-row", "stores-after-a-fault", "strict-comparison"]
)
def test_the_points_take_every_branch_and_catch_a_slip(cover, command, name):
    op, _, *edit = BROKEN[name]
    record = cover(op)
    assert record["coverage"]["undecided"] == 0 < record["coverage"]["taken"]
    assert len({case["expect"]["outcome"] for case in record["cases"]}) > 1
    points = sorted(Path("out").glob("*.asl"))
    assert len(points) == len(record["cases"]) < 60
    save(edited(edit), "broken")
    assert [command("run", *Path("out").glob("*.json"), "--spec", spec, "-j1")[0] for spec in SIDES] == [0, 1]
    assert [command("asl", "run", "--spec", spec, *points, "-j1")[0] for spec in SIDES] == [0, 1]


def test_a_branch_is_dead_or_undecided_and_is_listed(cover):
    rare = """Deliver(output, difference);
        if difference.valid_rows > difference.valid_rows then
            _CurrentACR = 11; end;
        if difference.valid_rows == 4097 then
            _CurrentACR = 12; end;"""
    spec = edited(("Deliver(output, difference);", rare))
    coverage = cover("TSUB", spec)["coverage"]
    for kind, text in (("dead", "_CurrentACR = 11; end;"), ("undecided", "_CurrentACR = 12; end;")):
        [branch] = coverage[f"{kind}_branches"]
        assert (coverage[kind], branch["source"]) == (1, text)
        assert (branch["file"], branch["line"]) == line_of(spec, text)
    assert "_CurrentACR = 12" in cover.error and "1 more are proved dead" in cover.error


def test_a_branch_that_no_allocated_tile_takes_is_dead(cover):
    rare = """if difference.valid_rows > difference.rows then
            _CurrentACR = 11; end;
        if difference.valid_rows == difference.rows && difference.rows == 32768 then
            _CurrentACR = 12; end;
        Deliver(output, difference);"""
    coverage = cover("TSUB", edited(("Deliver(output, difference);", rare)))["coverage"]
    assert [each["source"] for each in coverage["dead_branches"]] == ["_CurrentACR = 11; end;"]


def test_what_keeps_a_case_from_running_is_named(cover):
    rare = "if difference.valid_columns == 5 then Generated(); end; Deliver(output, difference);"
    assert cover("TSUB", edited(("Deliver(output, difference);", rare)))["cases"]
    assert "Some cases could not run" in cover.error and "Generated" in cover.error


def test_a_column_reduction_gets_several_rows_of_each_type(cover):
    rows = {}
    for case in cover("TCOLARGMAX")["cases"]:
        if case["expect"]["outcome"] == "ok":
            source = case["tiles"][str(case["args"]["source0"])]
            rows[source["dtype"]] = max(rows.get(source["dtype"], 0), source["valid"][0])
    assert rows and min(rows.values()) > 1


def test_one_row_grows_in_the_source_alone_with_no_lucky_draw(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(effort, "WAYS_TO_RESIZE", 0)
    save(SPEC, "spec")
    spec = load_spec(Path("spec"), False)
    tiles = TileMaker(runner := SpecRunner(spec))
    row = TileCase(128, (1, 5), DataType.S32, columns=8, fill=1)
    case = Case("one-row", "TCOLARGMAX", {"destination0": 0, "source0": 1}, {0: row, 1: row})
    resized = tile_moves.resized(
        Mover(runner, tiles, Hints(runner, tiles), Random(0)), case, tile_moves.ROWS, 3
    )
    assert [(1, 5), (3, 5)] in [[tile.valid for tile in each.tiles.values()] for each in resized]


def test_an_encoded_instruction_is_covered_through_its_decoder(cover):
    record = cover("DIVU", BUILT)
    assert not [each for each in record["coverage"]["undecided_branches"] if each["function"] == "Quotient"]
    assert "Quotient" not in {each["function"] for each in record["coverage"]["dead_branches"]}
    assert len(record["cases"]) > 1


def test_a_seed_gives_the_same_cases(cover):
    assert cover("TSUB") == cover("TSUB")


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "give one with --spec"), (["--spec", "spec", "--count", "2"], "no --outcome")],
)
def test_bad_options(command, options, message):
    save(SPEC, "spec")
    status, _, error = command("generate", "TEXTRACT", "--cover", *options)
    assert status == 2 and message in error
