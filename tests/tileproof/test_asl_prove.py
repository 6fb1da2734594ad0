from pathlib import Path

import pytest

from tests.tileproof.conftest import load
from tileproof import cli

PROGRAM = """var Count: integer {0..9};
config Most: integer = 9;
func Safe(x: integer) begin assert Count <= Most; end;
func Next(step: bits(2)) => integer {0..9} begin
    return (Count + UInt(step)) as integer {0..9}; // [bold]
end;
accessor Slot(n: integer) <=> v: integer begin getter return n; end; setter assert v != n; end; end;
func Wide(n: integer {1..4}) begin assert IsZero(Zeros{n}); end;
func Broken() begin Missing(); end;
"""


def prove(capsys, *arguments):
    Path("program.asl").write_text(PROGRAM)
    status = cli.main(["asl", "prove", *arguments, "--json", "out.json"])
    printed = capsys.readouterr()
    return status, " ".join((printed.out + printed.err).split())


def test_a_proof_says_what_it_takes_for_granted(capsys):
    status, output = prove(capsys, "program.asl", "safe", "--solver", "z3", "--timeout", "50", "--verbose")
    (result,) = load("out.json")["results"]
    assert (status, result["op"], result["verdict"], result["scope"]) == (0, "Safe", "proved", "all-shapes")
    assert "globals are free" in output
    assert "declared with: Most" in output


def test_a_refutation_shows_its_line_and_its_inputs(capsys):
    status, output = prove(capsys, "program.asl", "Next")
    (result,) = load("out.json")["results"]
    case = result["counterexample"]
    assert (status, result["where"]) == (1, {"function": "Next", "file": "program.asl", "line": 5})
    assert case["globals"]["Count"] + int(case["inputs"]["step"], 16) == 10
    assert "as integer {0..9}; // [bold]" in output


def test_each_half_of_an_accessor_has_a_result(capsys):
    assert prove(capsys, "program.asl", "Slot")[0] == 1
    verdicts = {result["op"]: result["verdict"] for result in load("out.json")["results"]}
    assert verdicts == {"Slot(integer) getter": "proved", "Slot(integer) setter": "refuted"}


def test_unsupported_is_no_success(capsys):
    assert prove(capsys, "program.asl", "Wide")[0] == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["program.asl", "Nxt"], "did you mean Next?"),
        (["program.asl", "Count"], "no function 'Count'"),
        (["program.asl", "Broken"], "program.asl:9: the function `Missing` is not defined"),
        (["absent.asl", "Safe"], "absent.asl"),
        (["program.asl"], "FUNCTION"),
        (["program.asl", "Safe", "--solver", "oracle"], "no solver is called"),
    ],
)
def test_bad_input(capsys, arguments, message):
    status, output = prove(capsys, *arguments)
    assert status == 2
    assert message in output
    assert not Path("out.json").exists()
