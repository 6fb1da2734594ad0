"""A cached verdict is served only while all that its proof read is as it was."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tileproof.conftest import ROOT, load
from tests.tileproof.pto.example import SPEC, edited, save
from tests.tileproof.signoff.support import write

PROPERTY = """
import json, os, subprocess
from pathlib import Path
from tileproof import Claim, property_of

@property_of("TPREFETCH")
def small(t):
    limit = {}
    yield Claim("a digit is below the limit", t.pick.integer("digit", 0, 9) < limit)
"""


@pytest.fixture
def prove(command):
    def prove(*argv):
        command("prove", *argv, "-j1", "--json", "out.json")
        last = load("out.json")["results"][-1]
        return last["verdict"], last.get("cached", False)

    return prove


def test_a_record_is_part_of_what_was_read(prove):
    asked = "TCI", "--property", "padding", "--spec", "spec"
    name = '{"name":"TCI",'
    save(edited((name, name + '"state_effects":["runtime:TilePad_Null:physical-padding"],')), "spec")
    assert [prove(*asked), prove(*asked)] == [("proved", False), ("proved", True)]
    save(edited((name, name + '"datr_contract":{"pad_union":"pad-value"},')), "spec")
    assert prove(*asked) == ("refuted", False)


def test_an_edit_to_another_op_is_not(prove):
    asked = "TINSERT", "--property", "legality", "--spec", save(SPEC, "spec")
    prove(*asked)
    save(edited(("subtrahend]], y, x)", "subtrahend]], y, 0)")), "spec")
    assert prove(*asked) == ("proved", True)


@pytest.mark.parametrize(
    ("limit", "change", "is_cached"),
    [
        ("json.loads(Path('data/limit').read_text())", lambda: Path("data/limit").write_text("5"), True),
        ("9 + len(os.listdir('data'))", lambda: Path("data/limit").unlink(), True),
        (
            "int(subprocess.check_output(['cat', 'data/limit']))",
            lambda: Path("data/limit").write_text("5"),
            False,
        ),
    ],
    ids=["file", "folder", "program"],
)
def test_what_a_property_reads_while_it_runs(limit, change, is_cached):
    def prove():
        argv = "TPREFETCH", "--property", "small", "--properties", "own/own.py", "--json", "out.json"
        subprocess.run(
            [sys.executable, "-m", "tileproof", "prove", *argv], env=os.environ | {"PYTHONPATH": str(ROOT)}
        )
        [result] = load("out.json")["results"]
        return result["verdict"], result.get("cached", False)

    write("data/limit", "10")
    write("own/own.py", PROPERTY.format(limit))
    assert [prove(), prove()] == [("proved", False), ("proved", is_cached)]
    change()
    assert prove() == ("refuted", False)
