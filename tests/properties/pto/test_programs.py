"""The programs in examples/defects, each of which takes upstream's spec from its reset to a known defect."""

import re
from pathlib import Path

import pytest

from properties.pto import invariants
from properties.pto.any_op.defects import KNOWN
from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from tileproof.cases.asl_tests import run_test
from tileproof.proving import systems

ROOT = Path(__file__).parents[3]
PROGRAMS = {file.stem: file.read_text() for file in sorted((ROOT / "examples/defects").glob("*.asl"))}
# The others fail at their last statement.
TRIPS = {
    "bundle-codes": "TileDataTypeFromEncoding",
    "cube-elements": "TileCubeStorageElements",
    "mask-capacity": "Command",
    "mask-index-range": "TilePredicateLogicalIndex",
    "packed-destination": "TileLinearIndex",
    "queue-slots": "InitializeGQMQueue",
}


def steps(text):
    body = text.partition("func main() => integer\nbegin\n")[2].splitlines()[:-2]
    return [line.strip() for line in body if not line.strip().startswith("//")]


def test_the_docs_say_of_each_defect_whether_a_program_reaches_it():
    ids = {each.id for prop in systems.properties_of(systems.PTO) for each in prop.defects}
    text = (ROOT / "docs/defects.md").read_text().partition("## The machine")[0]
    rows = dict(re.findall(r"(?m)^\| `([\w-]+)`.*\| ([^|]+) \|$", text))
    assert rows.keys() == ids | {each.defect.id for each in KNOWN} | {each.id for each in invariants.DEFECTS}
    assert {id for id, said in rows.items() if f"(../examples/defects/{id}.asl)" in said} == PROGRAMS.keys()
    assert all(said.startswith("None found") for id, said in rows.items() if id not in PROGRAMS)


@pytest.mark.parametrize("id", PROGRAMS)
def test_a_program_changes_the_state_by_instructions_alone(id):
    first, *rest = steps(PROGRAMS[id])
    assert first == "ResetProfileState();"
    assert all(re.match(r"(Scalar|Command|- = ExecuteCommandInstruction)\(|assert ", each) for each in rest)


@pytest.fixture(scope="module")
def assembled(pto_spec):
    if not (file := pto_spec / "build/pto-spec.asl").exists():
        pytest.skip("needs the assembled spec: run `make build` in the checkout")
    return Executor(Spec.load(file))


@pytest.mark.parametrize("id", PROGRAMS)
def test_a_program_runs_until_its_last_step_shows_the_defect(assembled, id):
    result = run_test(assembled, "program.asl", PROGRAMS[id])
    assert result.status == "failed" and f"in {TRIPS.get(id, 'main')}:" in result.error
    before, _, after = PROGRAMS[id].rpartition(steps(PROGRAMS[id])[-1])
    assert run_test(assembled, "program.asl", before + after).passed
