"""The defects that docs/defects.md lists for the machine, on upstream."""

from functools import cache

import pytest

from tests.session import SOLVER
from tests.tileproof.machine.example import on_aslref
from tileproof.proving.machine import cases
from tileproof.proving.machine.run import MachineRun
from tileproof.proving.machine.suite import Suite
from tileproof.specs import building

DEFECTS = [
    ("ring-write", "SSRSET", "ring-changes-by-traps"),
    ("ring-write", "SSRSWAP", "privilege-is-checked"),
    ("body-flag-leaks", "machine", "traps-return"),
    ("unsigned-return-offset", "SETRET", "contracts-agree"),
    ("loose-bits", "B.IOT", "bits-matter"),
    ("idle-shift", "SETC.ORI", "bits-matter"),
]


@cache
def searched(location):
    spec = building.load_spec(location, build=True, cache=False)
    return spec, MachineRun(Suite(spec), SOLVER, 1, proves=False).search({each[1:] for each in DEFECTS})


def test_each_is_refuted_inside_its_condition_and_nowhere_else(pto_spec):
    found = searched(pto_spec)[1]
    assert {(each.known, each.op, each.property) for each in found} == set(DEFECTS)
    assert {each.verdict for each in found} == {"refuted"}


@pytest.mark.parametrize("defect", ["ring-write", "body-flag-leaks", "unsigned-return-offset"])
def test_aslref_confirms_it(pto_spec, defect, tmp_path):
    spec, found = searched(pto_spec)
    case = next(each.counterexample for each in found if each.known == defect)
    assert on_aslref(spec, cases.point(spec, case).text, tmp_path) != 0
