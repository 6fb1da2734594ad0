"""The search for witnesses, on edits to the example spec with scalar instructions and commands."""

import pytest

from concrete.pto.casefile import parse_case
from symbolic.equivalence.revisions import changed_names
from tests.spec.decoded import BUILT, UNBUILT
from tests.spec.example import edited
from tileproof.asl_tests import run_test
from tileproof.pto.cases.spec_runner import SpecRunner
from tileproof.pto.witnesses.search import WitnessSearch

LOGICAL_SHIFT = ("return ASR(left,", "return LSR(left,")
FOLDS_WITH_AND = ("else sum XOR next", "else sum AND next")


def search(*edits, old=BUILT, **options):
    new = edited(*edits, spec=old)
    return WitnessSearch(old, new, changed_names(old, new), **options)


def shown(found, instruction, **options):
    """The witnesses by kind, each checked as a user would: its case replayed, and its test run."""
    witnesses = {each.change: each for each in found.find(instruction, **options)}
    old, new = (side.operations.original for side in found.pair.sides)
    for each in witnesses.values():
        case = parse_case(each.case, "witness", [instruction])
        results = [runner.result(case, runner.run(case)) for runner in map(SpecRunner, (old, new))]
        assert results == [each.old, each.new]
        assert each.case["expect"] == each.old != each.new
        statuses = [run_test(spec, each.test.name, each.test.text).status for spec in (old, new)]
        assert statuses == (["passed", "failed"] if each.passes_on == "old" else ["failed", "passed"])
    return witnesses


def test_one_arm_of_a_shared_handler_has_a_witness_and_its_sibling_has_none():
    found = search(LOGICAL_SHIFT)
    assert list(shown(found, "SRA")) == ["result"]
    assert found.find("ADD") == []


@pytest.mark.parametrize("spec", [BUILT, UNBUILT], ids=["built", "unbuilt"])
def test_a_tile_witness_needs_no_decoders(spec):
    witness = shown(search(FOLDS_WITH_AND, old=spec), "TROWXOR")["result"]
    assert run_test(UNBUILT, "test.asl", witness.test.text).passed
