"""What `asl run` checks before it runs a test."""

import pytest

from symbolic.asl.spec import Spec
from tileproof.cases import asl_tests
from tileproof.cases.asl_tests import run_test, run_tests
from tileproof.cli import main

SPEC = """func Near() => integer begin if FALSE then return Next(); end; return 0; end;
func Next() => integer begin return {next}; end;
func Far() => integer begin return {far}; end;
"""
TEST = "func main() => integer begin return Near(); end;"


def write(folder, test=TEST, next="1", far="1"):
    (folder / "asl").mkdir()
    (folder / "asl/spec.asl").write_text(SPEC.format(next=next, far=far))
    (folder / "test.asl").write_text(test)
    return folder / "test.asl"


def test_a_program_that_runs_by_itself_is_checked_whole():
    result = run_test(Spec(), "t.asl", "func main() => integer begin return 0; end;\nlet X: bit = 1;")
    assert (result.status, result.error) == (
        "invalid",
        "t.asl:2: type error: expected bits(1), found integer{1}",
    )


@pytest.mark.parametrize(
    ("slip", "said"),
    [
        ({}, "1 of 1 test passed"),
        ({"test": f"{TEST} func Dead() begin - = Near(1); end;"}, "test.asl:1: type error: `Near` takes ()"),
        ({"next": "Nxt()"}, "spec.asl:2: the function `Nxt` is not defined"),
        ({"far": "TRUE"}, "spec.asl:3: type error: expected integer, found boolean"),
    ],
)
def test_code_that_never_runs_decides_the_status(tmp_path, capsys, slip, said):
    test = write(tmp_path, **slip)
    assert main(["asl", "run", "--spec", str(tmp_path), "--jobs", "1", str(test)]) == (2 if slip else 0)
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(("slip", "status"), [({"next": "TRUE"}, "invalid"), ({"far": "TRUE"}, "passed")])
def test_of_a_large_spec_what_the_test_reaches_is_checked(tmp_path, monkeypatch, slip, status):
    monkeypatch.setattr(asl_tests, "CHECKED_TEXT", 140)
    assert run_tests(tmp_path, [write(tmp_path, **slip)], 1)[0].status == status


@pytest.mark.parametrize(("value", "status"), [("Decode()", "passed"), ("TRUE", "invalid")])
def test_a_checkout_may_lack_the_names_that_its_build_generates(tmp_path, value, status):
    (tmp_path / "Makefile").write_text("")
    assert run_tests(tmp_path, [write(tmp_path, next=value)], 1)[0].status == status


def test_the_spec_is_checked_with_what_each_test_adds_to_it(tmp_path):
    without = write(tmp_path, next="Far(TRUE)")
    (tmp_path / "with.asl").write_text(f"{TEST} func Far(b: boolean) => integer begin return 0; end;")
    results = run_tests(tmp_path, [without, tmp_path / "with.asl", without], 1)
    assert [result.status for result in results] == ["invalid", "passed", "invalid"]
