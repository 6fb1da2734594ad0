"""The sub-commands other than `prove` and `merge`, on the real models."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import tileproof
from tests.tileproof.conftest import load
from tests.tileproof.examples import GATHER


def imported(*argv):
    script = "import sys; from tileproof.cli import main\ntry: main()\nfinally: print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, *argv], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stdout.splitlines()[-1].split()}


@pytest.fixture
def asl():
    Path("spec.asl").write_text("pure func Two() => integer begin return 2; end;")
    for name, body in {"good": "Two() == 2", "bad": "Two() == 3", "broken": "Two( == 2"}.items():
        Path(f"{name}.asl").write_text(f"func main() => integer begin assert {body}; return 0; end;")


@pytest.mark.usefixtures("asl")
def test_quick_commands_import_nothing_slow():
    slow = {"z3", "rich", "properties"}
    assert not imported("--help") & {*slow, "symbolic", "lark"}
    assert imported("asl", "run", "--spec", "spec.asl", "good.asl") & {*slow, "lark"} == {"lark"}


def test_the_version():
    done = subprocess.run([sys.executable, "-m", "tileproof", "--version"], capture_output=True, text=True)
    assert done.stdout == f"tileproof {tileproof.__version__}\n"


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ([], "required: COMMAND"),
        (["porve"], "did you mean prove?"),
        (["run", "nowhere.json"], "cannot read the file"),
        (["generate", "mgahter"], "did you mean MGATHER?"),
        (["generate", "MGATHER", "--outcome", "falt"], "did you mean fault?"),
        (["fli", "1.0"], "--format"),
    ],
)
def test_bad_usage(command, argv, message):
    status, _, err = command(*argv)
    assert status == 2 and message in err and err.count("\n") == 1


def test_a_bug_is_never_status_1(command, monkeypatch):
    monkeypatch.setattr("tileproof.commands.fli.describe", lambda *_: 1 // 0)
    assert command("fli", "1", "--format", "s")[0] == 3


@pytest.mark.parametrize("model", ["concrete", "Symbolic"])
def test_run_compares_with_expect(command, model):
    good, bad = (GATHER | {"id": last, "expect": {"values": [["0xbb", last]]}} for last in ("0xcc", "0xcd"))
    Path("cases.json").write_text(json.dumps([good, GATHER]))
    assert command("run", "cases.json", "--model", model, "--json", "out.json")[0] == 0
    assert [result["result"]["values"] for result in load("out.json")["results"]] == [[["0xbb", "0xcc"]]] * 2
    Path("cases.json").write_text(json.dumps([good, bad]))
    status, out, _ = command("run", "cases.json", "--model", model)
    assert status == 1 and "0xcd: values[0][1]: expected 0xcd, got 0xcc" in out


def test_run_replays_a_pto_counterexample(command):
    undefined = GATHER["tiles"] | {"1": GATHER["tiles"]["1"] | {"values": [[1, None]]}}
    cases = [GATHER | {"property": "total"}, GATHER | {"property": "total", "tiles": undefined}]
    Path("cases.json").write_text(json.dumps([*cases, GATHER | {"property": "my-own"}]))
    status, out, _ = command("run", "cases.json", "--json", "out.json")
    assert status == 0 and "my-own was not replayed" in out
    assert [result.get("refutes") for result in load("out.json")["results"]] == [False, True, None]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"op": "fli.s", "property": "suond", "inputs": {}}, "did you mean sound?"),
        ({"op": "fli.s", "property": "sound", "inputs": {"x": 1.5}}, "inputs.x: expected an integer"),
        ({"op": "fli.s", "property": "sound", "inputs": {}, "split": [1]}, "split: expected"),
        ({"op": "MGATHER", "property": "total", "inputs": {}}, "args: this key is required"),
        (GATHER | {"tiles": {"0": {"capacity": 3, "valid": [1, 1], "columns": 1}}}, "cannot build"),
    ],
)
def test_run_refuses_a_bad_case(command, case, message):
    Path("case.json").write_text(json.dumps(case))
    status, _, err = command("run", "case.json")
    assert status == 2 and message in err


def test_generated_cases_run(command):
    status, out, _ = command(
        "generate", "tprefetch", "--outcome", "fault", "--count", 2, "--json", "out.json"
    )
    assert status == 0 and list(map(json.loads, out.splitlines())) == load("out.json")["cases"]
    assert [result.result["outcome"] for result in tileproof.run("out.json") if result.met] == ["fault"] * 2


def test_generating_nothing_is_no_success(command):
    assert command("generate", "TPREFETCH", "--outcome", "spec_error", "--json", "out.json")[0] == 3
    assert load("out.json")["cases"] == []


@pytest.mark.usefixtures("asl")
def test_asl_run(command):
    assert command("asl", "run", "--spec", "spec.asl", "good.asl")[:2] == (0, "1 of 1 test passed\n")
    assert command("asl", "run", "--spec", "spec.asl", "good.asl", "bad.asl", "--json", "out.json")[0] == 1
    good, bad = load("out.json")["results"]
    assert (good["file"], good["passed"], good["error"], bad["passed"]) == ("good.asl", True, None, False)
    assert command("asl", "run", "--spec", "spec.asl", "good.asl", "broken.asl")[0] == 2


@pytest.mark.parametrize(
    ("value", "indices"),
    [("-1.0", [0, 16]), ("-inf", [None, 30]), ("-2e0", [None, 20]), ("0.3", [None, None])],
)
def test_fli_takes_negative_values(command, value, indices):
    assert command("fli", value, "--format", "s", "--json", "out.json")[0] == 0
    assert load("out.json")["index"] == indices[0]
    assert indices[0] is not None or load("out.json")["negated_index"] == indices[1]
