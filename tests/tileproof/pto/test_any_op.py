"""The properties that tile ops have with no model hold of the example spec, and broken specs refute them."""

import json
from pathlib import Path

import pytest

from properties.pto.any_op import CATALOGUE
from properties.pto.any_op.defects import KNOWN
from symbolic import effort
from symbolic.asl.spec import Spec
from tests.tileproof.conftest import load
from tests.tileproof.pto.example import SOLVER, SPEC, declaring, edited, save
from tileproof.cases.asl_tests import run_test
from tileproof.proving import engine, selection
from tileproof.proving.any_op import tasks_of
from tileproof.reports import counterexamples

TASKS = {task.prop.name: task for task in tasks_of(SPEC)}
OPS = list(dict.fromkeys(task.prop.op for task in TASKS.values()))


@pytest.fixture(autouse=True)
def half_the_budget(monkeypatch):
    """The example's proofs need less, and an attempt that fails spends it all."""
    monkeypatch.setattr(effort, "WORK_FOR_ALL_SHAPES", effort.WORK_FOR_ALL_SHAPES // 2)


def task_of(spec, op, id):
    [task] = [task for task in tasks_of(spec) if (task.prop.op, task.prop.id) == (op, id)]
    return task


@pytest.mark.parametrize("op", OPS)
def test_each_property_holds_of_the_example(op):
    for task in (task for task in TASKS.values() if task.prop.op == op):
        result = task.check(SOLVER)[-1]
        assert result.verdict == "proved", (task.prop.id, result.reason)
        bounded = op == "TSORT" or task.prop.name == "TCOLARGMAX-placement"
        assert result.scope == ("bounded" if bounded else "all-shapes"), (task.prop.id, result.bounds)


def test_an_op_gets_properties_for_what_it_is():
    def ids(op):
        return {task.prop.id for task in TASKS.values() if task.prop.op == op}

    every = {"total", "frame", "no-stale-input"}
    assert ids("TSUB") == {*every, "result-defined", "alias-safe", "placement"}
    assert ids("TEXPANDS") == {*every, "result-defined", "padding", "placement"}
    assert ids("TMINMAX") == {*every, "result-defined", "alias-safe"}
    assert ids("TSTORE") == {*every, "fault-atomicity", "first-fault", "placement"}
    assert ids("TEXTRACT") == {"no-stale-input", "result-defined", "alias-safe"}


SUBTRACTED = "Deliver(output, difference);"
STORE = (
    "Store(BlockAddress(block, corner, stride, y, x), ElementBytes(block.data_type), Number(block, y, x));"
)
BROKEN = {
    "unchecked-shape": (
        "TSUB",
        "total",
        "Feeds(minuend, output) && Feeds(subtrahend, output)",
        "Feeds(minuend, output) && Readable(subtrahend)",
    ),
    "changes-the-ring": ("TSUB", "frame", SUBTRACTED, f"{SUBTRACTED} _CurrentACR = 3;"),
    "changes-a-source": ("TSUB", "frame", SUBTRACTED, f"{SUBTRACTED} Deliver(minuend, difference);"),
    "retypes-the-result": (
        "TSUB",
        "frame",
        SUBTRACTED,
        f"difference.data_type = TileDataType_U32; {SUBTRACTED}",
    ),
    "skips-a-column": ("TSUB", "result-defined", "for x = 0 to difference.", "for x = 1 to difference."),
    "miscounts": (
        "TSUB",
        "result-defined",
        SUBTRACTED,
        f"{SUBTRACTED} _Tiles[[output]].defined_valid_elements = 1;",
    ),
    "pads-with-zero": ("TEXPANDS", "padding", "PadWord(border, ", "PadWord(TilePad_Zero, "),
    "defines-null-padding": ("TEXPANDS", "padding", "border != TilePad_Null", "TRUE"),
    "keeps-old-padding": ("TCI", "padding", "counted.defined_elements = Zeros{SLOTS};", ""),
    "reads-the-destination": (
        "TSUB",
        "no-stale-input",
        "y, x) - taken)",
        "y, x) - (taken + Number(difference, y, x)))",
    ),
    "stores-undefined": (
        "TSTORE",
        "no-stale-input",
        "return Readable(input);",
        "return TileDescriptorLegal(input);",
    ),
    "transposes-in-place": (
        "TTRANS",
        "alias-safe",
        "turned = WithNumber(turned, y, x, Number(_Tiles[[input]], x, y));",
        "turned = WithNumber(turned, y, x, Number(_Tiles[[input]], x, y)); _Tiles[[output]] = turned;",
    ),
    "stores-after-a-fault": (
        "TSTORE",
        "fault-atomicity",
        "if trapped then return; end;",
        "if trapped then _Memory[[7]] = '00000001'; return; end;",
    ),
    "blames-the-corner": ("TLOAD", "first-fault", "Trap(code, spot)", "Trap(code, corner)"),
    "adds": ("TSUB", "placement", "y, x) - taken)", "y, x) + taken)"),
    "unsigned-maximum": ("TMAXS", "placement", "SInt(given) < SInt(lowest)", "UInt(given) < UInt(lowest)"),
    "strict-comparison": (
        "TCMP",
        "placement",
        "TileComparison_EQ, TileComparison_LE, TileComparison_GE}",
        "TileComparison_EQ, TileComparison_GE}",
    ),
    "selects-the-other": ("TSELS", "placement", "y, x)[0] == '1'", "y, x)[0] == '0'"),
    "repeats-one-element": ("TCOLEXPAND", "placement", "[[pattern]], 0, x)", "[[pattern]], 0, 0)"),
    "counts-rows": ("TCI", "placement", "origin + x", "origin + y"),
    "transposes-a-column": ("TTRANS", "placement", "[[input]], x, y)", "[[input]], x, 0)"),
    "record-selects-or": ("TROWXOR", "placement", '"constant":"Fold_XOR"', '"constant":"Fold_OR"'),
    "last-peak": ("TCOLARGMAX", "placement", "> SInt(height)", ">= SInt(height)"),
    "last-product": ("TMATMUL", "placement", "dot = dot + ", "dot = "),
    "sorts-the-wrong-way": ("TSORT", "placement", "(lead < 0) == falling", "(lead < 0) != falling"),
    "forgets-the-origins": ("TSORT", "placement", "(x - head)[63:0]", "rank[63:0]"),
    "loads-one-row": (
        "TLOAD",
        "placement",
        "Load(BlockAddress(block, corner, stride, y, x)",
        "Load(BlockAddress(block, corner, stride, 0, x)",
    ),
    "stores-one-column": (
        "TSTORE",
        "placement",
        STORE,
        STORE.replace("Number(block, y, x)", "Number(block, y, 0)"),
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_spec_refutes_it_with_a_case_that_replays(name):
    op, id, *edit = BROKEN[name]
    task = task_of(spec := edited(edit), op, id)
    result = task.check(SOLVER)[-1]
    assert result.verdict == "refuted" and not result.known, result.reason
    assert engine.refuted_claim(task.prop, task.prop.domain.replay(op, task.models, result.counterexample))
    saved = counterexamples.save(result, Path("out"), spec)
    assert saved.point or id not in ("total", "placement") or op in ("TSORT", "TSTORE", "TCOLARGMAX")
    if saved.point:
        text = saved.point.read_text()
        assert run_test(spec, "point.asl", text).status == "failed"
        # A point calls the handler as the record did, so mending the record is not enough for it.
        assert run_test(SPEC, "point.asl", text).passed != name.startswith("record-")


def test_an_undefined_element_is_shown_as_undefined():
    op, _, *edit = BROKEN["skips-a-column"]
    result = task_of(edited(edit), op, "placement").check(SOLVER)[-1]
    assert result.verdict == "refuted" and result.detail["actual"] == "undefined" != result.detail["expected"]


def test_only_total_takes_a_profile_function_not_to_fail_and_says_so():
    rounded = """impdef func Rounded(x: Word) => Word begin
        let half = RoundTowardsZero(Real(UInt(x)) / 2.0); return half[63:0]; end;"""
    spec = edited(declaring(rounded), ("y, x) - taken)", "y, x) - Rounded(taken))"))
    total, frame = (task_of(spec, "TSUB", id).check(SOLVER)[-1] for id in ("total", "frame"))
    assert (total.verdict, total.scope, frame.verdict, frame.scope) == (
        "proved",
        "bounded",
        "proved",
        "all-shapes",
    )
    assert any("Rounded is taken not to fail" in bound for bound in total.bounds)


def test_a_kept_verdict_goes_when_a_function_that_only_the_property_calls_changes(command):
    def cached(most):
        save(edited(declaring(f"func Most() => integer begin return {most}; end;")), "spec")
        argv = "TCI", "--property", "few-rows", "--spec", "spec", "--properties", "own.py", "-j1"
        command("prove", *argv, "--json", "out.json")
        return [(each["verdict"], each.get("cached", False)) for each in load("out.json")["results"]]

    claim = 'yield Claim("few rows", t.result.valid_rows <= t.call("Most"), given=t.ok)'
    Path("own.py").write_text(
        f'from tileproof import *\n@property_of("TCI")\ndef few_rows(t):\n    {claim}\n'
    )
    selection.load_own("own.py")  # the first load in a process reads more files, so it has another digest
    assert [*cached(65535), *cached(65535), *cached(0)] == [
        ("proved", False),
        ("proved", True),
        ("refuted", False),
    ]


def test_a_warm_run_writes_the_same_point(command, monkeypatch):
    argv = "prove", "TSUB", "--property", "placement", "--spec", save(edited(BROKEN["adds"][2:]), "spec")
    assert command(*argv, "--out", "cold")[0] == 1
    monkeypatch.delattr(counterexamples.avs, "point")
    assert command(*argv, "--out", "warm")[0] == 1
    [cold], [warm] = (Path(each).glob("*.asl") for each in ("cold", "warm"))
    assert (cold.name, cold.read_text()) == (warm.name, warm.read_text())


def test_each_property_has_a_broken_spec():
    assert {id for _, id, *_ in BROKEN.values()} == {each.id for each in CATALOGUE}


def test_each_known_defect_has_a_case_on_upstream(pto_spec):
    spec, shown = Spec.load(pto_spec), set()
    for line in (Path(__file__).parents[2] / "data" / "any-op-defects.jsonl").read_text().splitlines():
        case = json.loads(line)
        task = task_of(spec, case["op"], case["property"])
        t = task.prop.domain.replay(case["op"], task.models, case)
        assert engine.refuted_claim(task.prop, t), case["id"]
        shown |= {defect.id for defect in task.prop.defects if defect.condition(t)}
    assert shown == {each.defect.id for each in KNOWN}


ONLY_WHEN_LARGE = {
    "far-column": ("TSUB", "y, x) - taken)", "y, x) - (taken + (if x == 3000 then 1 else 0)))"),
    "far-step": ("TROWOR", "then sum OR next", "&& across != 3000 then sum OR next"),
    "long-fold": (
        "TMATMUL",
        "for k = 0 to _Tiles[[wide]].valid_columns",
        "for k = 0 to Min(_Tiles[[wide]].valid_columns, 3000)",
    ),
    "far-peak": ("TCOLARGMAX", "peak = y[63:0]", "peak = (y MOD 3000)[63:0]"),
}


@pytest.mark.parametrize("name", ONLY_WHEN_LARGE)
def test_a_slip_that_no_small_tile_shows_is_not_proved_for_all_shapes(name):
    op, *edit = ONLY_WHEN_LARGE[name]
    result = task_of(edited(edit), op, "placement").check(SOLVER)[-1]
    assert result.verdict == "refuted" or "not proved for all shapes" in result.bounds[-1]


def test_a_long_case_refutes_what_the_solver_cannot():
    wraps = "to _Tiles[[source]].valid_columns - 1", "to _Tiles[[source]].valid_columns MOD 1024 - 1"
    [result] = task_of(edited(wraps), "TROWXOR", "placement").check(SOLVER)
    assert result.verdict == "refuted"


OWN = """
from tileproof import *

@property_of("TCI")
def few_columns(t):
    yield Claim("it makes few columns", t.result.valid_columns <= 64, given=t.ok)
"""
WIDE = """
@known_defect("TCI", breaks="few-columns")
def wide(t):
    return t.result.valid_columns > 64
"""
ROWS = """
from tileproof import *

@property_of("TCOLEXPAND")
def rows_agree(t):
    for row, column in t.positions(*t.result.valid):
        given = and_(t.ok, t.result.is_valid(row, column))
        yield same("the rows agree", t.result.value(row, column), t.result.value(0, column), given=given)
"""


def test_a_users_property_is_refuted_and_accepted(command):
    argv = "prove", "tci", "--property", "few-columns", "--spec", save(SPEC, "spec"), "--properties", "own.py"
    Path("own.py").write_text(OWN)
    assert command(*argv)[0] == 1
    replay = "run", "counterexamples/tci-few-columns.json", "--spec", "spec", "--properties", "own.py"
    assert "still refutes few-columns" in command(*replay)[1]
    Path("own.py").write_text(OWN + WIDE)
    assert command(*argv)[0] == 0
    status, _, error = command("prove", "--properties", "own.py")
    assert status == 2 and "own.py:4" in error and "--spec" in error


def test_a_run_has_these_ops_if_it_or_the_users_file_names_them():
    def ops(*targets, own=None):
        return {task.prop.op for task in selection.select(targets, (), SPEC, own).tasks}

    Path("own.py").write_text(OWN)
    assert ops() == ops("pto") and "TEXTRACT" in ops() and "TCI" not in ops()
    assert ops(own=selection.load_own("own.py")) == {*ops(), "TCI"}
    assert ops("Tile") == {*ops(), *OPS}


def signed_off(command, *argv):
    status = command("signoff", "old", "new", "--op", "TCOLEXPAND", "--json", "out.json", *argv)[0]
    record = load("out.json")
    broken = [each["property"] for each in record["properties"] if each["state"] == "newly broken"]
    return status, broken, record


def test_a_sign_off_checks_a_users_property_and_says_what_it_leaves(command):
    save(SPEC, "old"), save(edited(("[[pattern]], 0, x))", "[[pattern]], 0, x) + y)")), "new")
    status, broken, record = signed_off(command)
    assert (status, broken) == (1, []) and "--thorough" in json.dumps(record["not_checked"])
    Path("own.py").write_text(ROWS)
    assert signed_off(command, "--properties", "own.py")[:2] == (1, ["rows-agree"])
    assert signed_off(command, "--thorough")[:2] == (1, ["placement"])


def test_a_waiver_may_name_such_a_property(command):
    save(broken := edited(BROKEN["repeats-one-element"][2:]), "old"), save(broken, "new")
    waiver = 'op = "tcolexpand"\nproperty = "placement"\nclaim = "each element has the right value"'
    Path("w.toml").write_text(f'[[waiver]]\n{waiver}\nreason = "r"\nreference = "ADR 1"\n')
    status, _, record = signed_off(command, "--waivers", "w.toml")
    assert status == 0 and [bool(each["waiver"]) for each in record["properties"]] == [True]
    save(SPEC, "new"), save(SPEC, "old")
    assert signed_off(command, "--waivers", "w.toml")[0] == 1


def test_their_mutants_are_judged(command):
    command("mutate", "TSUB", "--spec", save(SPEC, "spec"), "--count", "4", "--json", "out.json", "-j1")
    mutants = load("out.json")["mutants"]
    assert len(mutants) == 4 and any(each["status"] == "killed" for each in mutants)
    assert all(each["killed_by"] for each in mutants if each["status"] == "killed")
