"""No output destroys an input or another output, is left half written, or gives a CI runner a command."""

import json
import os
import re
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from concrete.files import write
from tests.tileproof.conftest import load
from tileproof import cli
from tileproof.reports.outputs import Outputs

TWINS = """func Shared() => integer begin return 1; end;
func step() => integer begin return Shared(); end;
func Step() => integer begin return Shared() + 5; end;
"""
SIGNOFF = "signoff old new -j1"


@pytest.fixture(autouse=True)
def inputs(elsewhere):
    for name, text in {
        "old/asl/a.asl": TWINS,
        "new/asl/a.asl": TWINS.replace("return 1", "return 2"),
        "shared/b.asl": "type T of integer;",
        "new/Makefile": "build:",
        "old/Makefile": "build:",
        "w.toml": "# ours\n" * 137,
        "own.py": "import tileproof, helper\ntileproof.fixed_defects(open('fixed.txt').read())",
        "helper.py": "",
        "fixed.txt": "s4-pad",
        "case.json": "{}",
        "test.asl": "func main() => integer begin return 0; end;",
    }.items():
        write(Path(name), text)
    for side in ("old", "new"):
        Path(side, "asl/linked").symlink_to("../../shared")
    Path("soft").symlink_to("new/asl/a.asl")
    Path("loop").symlink_to("loop")
    Path("ahead").symlink_to("report")
    os.link("old/asl/a.asl", "hard")


def snapshot():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{SIGNOFF} --json new/asl/a.asl", "also an input"),
        (f"{SIGNOFF} --html soft", "also an input"),
        (f"{SIGNOFF} --markdown hard", "also an input"),
        (f"{SIGNOFF} --junit old/../shared/b.asl", "also an input"),
        (f"{SIGNOFF} --json new/Makefile", "also an input"),
        (f"{SIGNOFF} --json new/asl/more.ASL", "inside the spec"),
        (f"{SIGNOFF} --out new/asl/cases", "inside the spec"),
        (f"{SIGNOFF} --waivers w.toml --json ./w.toml", "also an input"),
        (f"{SIGNOFF} --accept x --waivers w.toml --json w.toml", "both write"),
        (f"{SIGNOFF} --accept x --json signoff-waivers.toml", "both write"),
        (f"{SIGNOFF} --accept x --waivers w.toml/under", "cannot write"),
        (f"{SIGNOFF} --json report --html REPORT", "both write"),
        (f"{SIGNOFF} --json report --html ahead", "both write"),
        (f"{SIGNOFF} --json report --out report/cases", "both write"),
        (f"{SIGNOFF} --json loop", "cannot write"),
        (f"{SIGNOFF} --json {'n' * 300}", "cannot write"),
        ("prove --properties own.py --json own.py", "also an input"),
        ("prove --properties own.py --json helper.py", "also an input"),
        ("prove --properties own.py --json fixed.txt", "also an input"),
        ("prove --spec new/asl --json soft", "also an input"),
        ("list --spec new --json soft", "also an input"),
        ("mutate --spec new --json soft", "also an input"),
        ("generate TSUB --spec new --out new/asl", "inside the spec"),
        ("run case.json --json case.json", "also an input"),
        ("merge case.json --html case.json", "also an input"),
        ("asl prove new step --json soft", "also an input"),
        ("asl run --spec new test.asl --coverage test.asl", "also an input"),
        ("asl run --spec new test.asl --coverage x --json x", "both write"),
    ],
)
def test_an_output_that_would_lose_something_is_refused_before_any_work(command, line, message, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    before = snapshot()
    status, out, err = command(*line.split())
    assert (status, out, len(err.splitlines())) == (2, "", 1) and message in err
    assert snapshot() == before


def test_reports_may_share_a_device_and_be_written_again(command):
    for _ in range(2):
        line = f"{SIGNOFF} --html /dev/null --junit /dev/null --json new/out.json --out new/cases"
        assert command(*line.split())[0] == 1
        assert [each["name"] for each in load("new/out.json")["definitions"]] == ["Shared"]
    assert Path("/dev/null").is_char_device()


def test_a_report_on_standard_output_is_not_printed_over(capfd):
    assert cli.main(f"{SIGNOFF} --json /dev/stdout".split()) == 1
    out = capfd.readouterr().out
    assert json.JSONDecoder().raw_decode(out)[0]["status"] == 1 and "Not signed off" in out


@contextmanager
def files_of_at_most(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("flags", ["--accept meant --waivers", "--json", "--html", "--markdown", "--junit"])
def test_a_write_that_fails_leaves_the_old_file_whole(command, flags):
    before = snapshot()
    with files_of_at_most(1000):
        status, _, err = command(*f"{SIGNOFF} --no-cache {flags} w.toml".split())
    assert status == 2 and "w.toml: File too large" in err
    assert snapshot() == before


def test_a_write_keeps_links_and_permissions():
    Path("new/asl/a.asl").chmod(0o640)
    write(Path("soft"), "text")
    assert Path("soft").is_symlink() and Path("new/asl/a.asl").read_text() == "text"
    assert Path("soft").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("runs", [[""], ["--shard 1/2", "--shard 2/2"]])
def test_functions_that_differ_in_letter_case_each_get_a_witness_and_a_test(command, runs):
    assert {command(*f"{SIGNOFF} --out cases {more}".split())[0] for more in runs} == {1}
    assert {load(file)["function"] for file in Path("cases").glob("*.json")} == {"step", "Step"}
    assert len({file.name.lower() for file in Path("cases").iterdir()}) == 4


def test_a_name_of_our_choice_takes_no_other_files_place():
    outputs = Outputs({"--json": Path("A.json")})
    outputs.keep([Path("case.json")])
    saves = [("a.json", "1"), ("case.json", "2"), ("b.json", "3"), ("B.json", "4"), ("b.json", "3")]
    names = [outputs.save(Path(), *each).name for each in saves]
    assert names == ["a-2.json", "case-2.json", "b.json", "B-2.json", "b.json"]


def commands_in(text):
    return [line for line in text.splitlines() if re.search(r"^\s*::|##(vso)?\[", line)]


@pytest.mark.parametrize("text", ["x" * n + "::error::" * 15 for n in range(9)] + ["##[error] ##vso[a]"])
def test_a_returned_string_is_no_command_however_it_wraps(command, text):
    for side, end in (("old", "a"), ("new", "b")):
        write(Path(side, "asl/a.asl"), f'func F() => string begin return "{text}{end}"; end;')
    _, out, err = command(*f"{SIGNOFF} --markdown page.md --json out.json".split())
    assert "error" in out and not commands_in(out + err + Path("page.md").read_text())
    assert not commands_in(Path("out.json").read_text()) and text in str(load("out.json"))


def test_a_cases_id_is_no_command(command):
    call = '"function": "step", "args": {}, "expect": {"outcome": " OK", "returned": 9}'
    write(Path("case.json"), f'{{"id": " ::error::x ##[error]", {call}}}')
    status, out, _ = command("run", "case.json", "--spec", "old")
    assert status == 1 and "::error::x" in out and not commands_in(out)
