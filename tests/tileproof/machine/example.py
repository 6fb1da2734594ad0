"""The example machine, edits to it, and claims about it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from symbolic.asl.spec import Spec
from tests.session import SOLVER
from tileproof.proving.machine.run import MachineRun
from tileproof.proving.machine.suite import Suite

FOLDER = Path(__file__).parents[3] / "examples" / "machine"
MACHINE = Spec.load(FOLDER)
STEP = "- = ExecutePTOInstruction(word, length);"
EARLY_WRITE = (
    "if !Probed(address + 8, 8) then return; end;\n    WriteGPR(first, LoadWord(address));",
    "WriteGPR(first, LoadWord(address));\n    if !Probed(address + 8, 8) then return; end;",
)


def edited(*edits):
    sources = dict(MACHINE.sources)
    for old, new in edits:
        [file] = [name for name, text in sources.items() if old in text]
        assert sources[file].count(old) == 1
        sources[file] = sources[file].replace(old, new)
    return Spec.from_sources(sources)


def saved(folder, *edits):
    for name, text in edited(*edits).sources.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return str(folder)


def claim(body, name="It"):
    return f"func Claim_{name}(word: bits(64), length: integer {{16, 32, 48, 64}}) begin {body} end;\n"


def results(ids, spec=MACHINE, own=None):
    return MachineRun(Suite(spec, own and {"own.asl": own}), SOLVER, 1).results(ids)


def is_proved(text):
    found = [each for each in results(["Claim_It"], own=text) if each.property == "Claim_It"]
    return bool(found) and all(each.verdict == "proved" and not each.bounds for each in found)


def on_aslref(spec, test, folder):
    """The exit status of Arm's interpreter."""
    aslref = shutil.which(os.environ.get("ASLREF", "")) or pytest.skip("needs ASLRef: set ASLREF")
    (file := Path(folder, "all.asl")).write_text("\n".join([*spec.sources.values(), test]))
    done = subprocess.run([aslref, file], capture_output=True, text=True)
    assert done.returncode == 0 or "Assertion failed" in done.stderr + done.stdout, done.stderr
    return done.returncode


def ring_is_kept_with(statements):
    """Whether BSTOP is proved, with no bound, to change the ring only by a trap if TNOT also does this."""
    spec = edited(("_Tiles[[destination]] = _Tiles[[source]];", statements))
    [found] = [each for each in results(["ring-changes-by-traps"], spec) if each.op == "BSTOP"]
    return found.verdict == "proved" and not found.bounds
