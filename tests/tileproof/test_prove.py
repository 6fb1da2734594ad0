import json
from pathlib import Path

import pytest

from tests.tileproof.conftest import load, toy_spec
from tests.tileproof.toy import FACTORS

pytestmark = pytest.mark.usefixtures("toy")


def test_known_defects_are_shown_and_saved_but_do_not_fail(command):
    status, out, err = command("prove", "-j1", "--json", "new/out.json")
    report = load("new/out.json")
    assert status == 0 and report["format"] == 1 and report["tool"]["version"] and report["solvers"]["z3"]
    assert [(r["op"], r["property"], r["verdict"], r.get("known")) for r in report["results"]] == [
        ("DOUBLE", "sum", "proved", None),
        ("TRIPLE", "sum", "proved", None),
        ("DOUBLE", "grows", "refuted", "at-zero"),
        ("DOUBLE", "grows", "proved", None),
        ("DOUBLE", "sixfold", "proved", None),
    ]
    assert load("counterexamples/double-grows-at-zero.json") == report["results"][2]["counterexample"]
    assert "at-zero: zero stays zero" in out and "Holds: 4 proved" in out and "numbers are small" not in out
    assert "[4/4]" in err and "saved as" not in out
    verbose = command("prove", "--verbose")[1]
    assert all(said in verbose for said in ("saved as", "the result is greater", "numbers are small"))


def test_a_counterexample_is_drawn_and_replays_while_the_defect_is_there(command, monkeypatch):
    spec = toy_spec("return 3", "return 4")
    status, out, _ = command("prove", "triple", "--spec", spec, "--out", "found")
    assert status == 1
    assert "TRIPLE at toy.asl:4" in out
    assert ["3", "4"] in [line.split() for line in out.splitlines()]
    assert "no longer refutes sum" in command("run", "found/triple-sum.json")[1]
    monkeypatch.setitem(FACTORS, "TRIPLE", 4)
    _, out, _ = command("run", "found/triple-sum.json", "--json", "out.json")
    assert "still refutes sum: it is a repeated sum (expected 3, actual 4)" in out
    assert load("out.json")["results"][0]["refutes"] is True


def test_an_absent_op_is_listed_and_alone_is_no_success(command):
    spec = toy_spec("func TRIPLE", "func OTHER")
    assert command("prove", "--spec", spec, "--json", "out.json")[0] == 0
    assert load("out.json")["absent"] == ["TRIPLE"]
    assert {result["property"] for result in load("out.json")["results"]} == {"sum", "grows"}
    status, out, _ = command("prove", "TRIPLE", "--spec", spec)
    assert status == 3 and "Nothing ran" in out


def test_a_dead_worker_is_undecided_but_a_refutation_wins(command, monkeypatch):
    monkeypatch.setenv("TOY", "die")
    assert command("prove", "-j1", "--json", "out.json")[0] == 3
    assert [r["verdict"] for r in load("out.json")["results"]] == ["proved", "proved", "unknown", "proved"]
    assert command("prove", "-j1", "--spec", toy_spec("return 3", "return 4"))[0] == 1


def test_an_error_in_the_spec_is_one_line(command):
    status, _, err = command("prove", "DOUBLE", "--spec", toy_spec("return Two()", "return Too()"))
    assert status == 2 and err.startswith("tileproof: toy.asl:3: ") and err.count("\n") == 1


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["duoble"], "did you mean DOUBLE?"),
        (["--property", "grow"], "did you mean grows?"),
        (["TRIPLE", "--property", "grows"], "it is a property of DOUBLE"),
        (["--solver", "yices"], "choose from z3"),
        (["--timeout", "nan"], "expected seconds"),
        (["--jobs", "0"], "whole number from 1"),
        (["--shard", "3/2"], "expected I/N"),
        (["--spec", "nowhere"], "nowhere: No such file"),
        (["--spec", ""], "the path is empty"),
        (["--spec", "file"], "no ASL declarations"),
        (["--json", "."], "it is a folder"),
        (["--html", "file/report.html"], "cannot write file/report.html"),
        (["--out", "file"], "cannot write file"),
        (["--spec", "file", "--junit", "file"], "also an input"),
    ],
)
def test_bad_usage_is_one_line_before_any_work(command, argv, message):
    Path("file").touch()
    status, out, err = command("prove", *argv)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.fixture
def shards(command, toy):
    for index in (1, 2, 3):
        assert command("prove", "-j1", "--shard", f"{index}/3", "--json", f"{index}.json")[0] == 0


def verdicts(path):
    return [(result["op"], result["property"], result["verdict"]) for result in load(path)["results"]]


@pytest.mark.usefixtures("shards")
def test_shards_merge_into_the_whole(command):
    assert [len({v[:2] for v in verdicts(f"{index}.json")}) for index in (1, 2, 3)] == [2, 1, 1]
    assert command("merge", "3.json", "1.json", "2.json", "--json", "merged.json")[0] == 0
    command("prove", "-j1", "--json", "whole.json")
    assert verdicts("merged.json") == verdicts("whole.json")


@pytest.mark.usefixtures("shards")
def test_a_merge_fails_for_what_is_missing(command):
    status, out, _ = command("merge", "1.json", "3.json", "--json", "merged.json")
    assert status == 3 and "shard 2/3 is missing" in out and load("merged.json")["missing_shards"] == [2]
    third = load("3.json")
    Path("3.json").write_text(json.dumps(third | {"results": third["results"][:1]}))
    assert command("merge", "1.json", "2.json", "3.json")[0] == 3


@pytest.mark.usefixtures("shards")
def test_a_merge_refuses_what_does_not_belong(command):
    assert "given twice" in command("merge", "1.json", "1.json")[2]
    for argv, message in [
        (["--shard", "2/3", "--spec", toy_spec()], "differ in the spec"),
        (["--shard", "2/4"], "number of shards"),
        (["--shard", "2/3", "DOUBLE"], "properties chosen"),
        (["TRIPLE"], "not one shard's report"),
    ]:
        command("prove", "-j1", "--json", "other.json", *argv)
        status, _, err = command("merge", "1.json", "other.json")
        assert status == 2 and message in err
    Path("2.json").write_text(Path("2.json").read_text().replace('"proved"', '"fine"'))
    assert "results[0].verdict" in command("merge", "2.json")[2]
