from functools import cache

import pytest

import tileproof
from symbolic.asl.edits import Edit
from tests.tileproof.conftest import load
from tests.tileproof.pto.example import (
    CHECKED_INDICES,
    EXAMPLES,
    SOLVER,
    SPEC,
    SWAPPED_OFFSET,
    edited,
    line_of,
    save,
)
from tileproof.mutation import originals, run
from tileproof.mutation.judging import MutantTrial


@cache
def original(op):
    return originals.original(SPEC, op, SOLVER)


def judged(old, new, seconds=600, op="TEXTRACT"):
    file, line = line_of(SPEC, old)
    start = SPEC.sources[file].index(old)
    edit = Edit("constant", "an edit", "F", file, line, range(0), start, start + len(old), new)
    return run.judge(original(op), edit, seconds)


def test_a_kill_has_a_case_that_refutes_only_the_mutant():
    mutant = judged(SWAPPED_OFFSET[0], "(whole, (row * 0 + row_offset)")
    assert (mutant.status, mutant.killed_by) == ("killed", "placement")
    specs = save(edited((SWAPPED_OFFSET[0], "(whole, (row * 0 + row_offset)")), "new"), save(SPEC, "old")
    assert [tileproof.run(mutant.counterexample, spec=spec, jobs=1)[0].refutes for spec in specs] == [
        True,
        False,
    ]


def test_the_solver_kills_what_no_random_case_shows():
    old = "    Deliver(destination, result);\nend;\n\n// TINSERT"
    mutant = judged(old, f"if _Memory[[77]] == '01010101' then _ReservationValid = FALSE; end; {old}")
    assert (mutant.status, mutant.killed_by) == ("killed", "frame")


def test_an_op_with_no_model_is_judged_on_all_shapes_as_prove_would():
    old = "PadWord(border, flooded.data_type), "
    rare = f"if y * 7 + x == 40 && flooded.valid_rows == 5 then Ones{{64}} else {old}"
    mutant = judged(old, rare, op="TEXPANDS")
    assert (mutant.status, mutant.killed_by) == ("killed", "padding")


def test_a_rephrasing_is_equivalent():
    assert judged(SWAPPED_OFFSET[0], "(whole, (row_offset + row)").status == "equivalent"


def test_what_no_property_speaks_of_survives():
    """`padding` asks only that Null padding be undefined, not what lies under it."""
    old = "PadWord(pad, window.data_type), pad != TilePad_Null"
    mutant = judged(old, f"if pad == TilePad_Null then Ones{{64}} else {old}")
    assert (mutant.status, mutant.killed_by) == ("survived", None)
    assert mutant.counterexample.get("pad", "Null") == "Null"


def test_a_known_defect_kills_nothing():
    """The mutant refutes `total` and `legality`, but only on undefined indices."""
    mended = originals.original(edited(CHECKED_INDICES), "MGATHER", SOLVER)
    assert MutantTrial(mended, SPEC).replay([*mended.first_runs, *mended.later_runs()]).status == "survived"


def test_a_mutant_that_runs_too_long_is_undecided():
    endless = "for a = 0 to 99999 do for b = 0 to 99999 do pass; end; end; let pad = BundlePad();"
    mutant = judged("let pad = BundlePad();", endless, seconds=1)
    assert (mutant.status, mutant.reason) == ("undecided", "out of time")


def test_an_edit_that_is_not_asl_is_no_mutant():
    assert judged(SWAPPED_OFFSET[0], "(whole, (row + TRUE)") is None


def test_the_sample_is_seeded_and_lies_in_what_the_op_runs():
    spec = edited(("let pad = BundlePad();", "let pad = BundlePad(); if FALSE then\n_CurrentACR = 77;\nend;"))
    first, again, other = map(originals.original(spec, "TEXTRACT", SOLVER).edits, (0, 0, 1))
    assert first == again != other and set(first) == set(other)
    functions = {edit.function for edit in first}
    assert {"TEXTRACT", "WindowFits"} <= functions and functions.isdisjoint(["TINSERT", "ConfigureTile"])
    assert not any("`77`" in edit.says for edit in first)


def test_the_command_reports_each_mutant(command, monkeypatch):
    monkeypatch.chdir(save(SPEC, "checkout"))
    status, output, _ = command("mutate", "tinsert", "TCONCAT", "--count", 3, "-j1", "--json", "out.json")
    report = load("out.json")
    assert [(each["op"], each["status"]) for each in report["mutants"]] == [("TINSERT", "killed")] * 3
    assert all(each["killed_by"] and each["where"]["function"] in each["edit"] for each in report["mutants"])
    assert (status, report["absent"]) == (0, ["TCONCAT"]) and "Killed: 100.0%" in output


@pytest.mark.parametrize(
    ("argv", "status", "message"),
    [
        ([], 2, "no ASL to edit"),
        (["MGATER", "--spec", EXAMPLES / "spec"], 2, "did you mean MGATHER"),
        (["TCONCAT", "--spec", "part"], 3, "Absent from the spec: TCONCAT"),
    ],
)
def test_nothing_to_mutate_is_no_success(command, argv, status, message):
    save(SPEC, "part")
    found, output, errors = command("mutate", *argv)
    assert found == status and message in output + errors
