"""The whole of examples/spec. CI proves its twelve modelled ops in a step of its own."""

import os
import subprocess

import pytest

from concrete.pto.vocabulary import OPS
from tests.tileproof.pto.example import EXAMPLES, WHOLE, edited, save
from tileproof.proving import selection

FOLDER = EXAMPLES / "spec"


def test_it_has_every_modelled_op():
    plan = selection.select(["pto"], spec=WHOLE)
    assert {task.prop.op for task in plan.tasks} == {*OPS, "STORAGE"} and not plan.absent


@pytest.mark.parametrize("test", sorted(FOLDER.glob("tests/*.asl")), ids=lambda file: file.name)
def test_its_tests_pass_on_aslref(test):
    if not os.environ.get("ASLREF"):
        pytest.skip("needs Arm's interpreter: set ASLREF to its binary")
    done = subprocess.run(
        [os.environ["ASLREF"], *sorted(FOLDER.glob("asl/*.asl")), test], capture_output=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("old", "new", "differs"),
    [
        ("return left + right;", "return right + left;", None),
        ("return left + right;", "return left - right;", "ADD"),
        ("_Bundle.source = UInt(instruction[15:10]);", "_Bundle.source = UInt(instruction[14:9]);", "B.IO"),
        ("when 1 => FoldIfLegal(Fold_XOR,", "when 1 => FoldIfLegal(Fold_OR,", "TROWXOR"),
    ],
)
def test_its_encoded_instructions_are_signed_off(command, old, new, differs):
    changed = save(edited((old, new), spec=WHOLE), "new")
    status, output, _ = command("signoff", FOLDER, changed, "-j1", *(["--op", differs] if differs else []))
    assert status == (1 if differs else 0)
    assert not differs or f"{differs} differs" in output
