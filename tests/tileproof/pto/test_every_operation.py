"""Every instruction of the spec that PTO_SPEC names, with the decoders that its own scripts generate."""

from collections import Counter

import pytest

from concrete.pto.vocabulary import Outcome
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import differences
from symbolic.pto.spec.operations import Operations
from symbolic.pto.spec.records import instructions
from tileproof.cases.asl_tests import run_test
from tileproof.cases.points import recorded_point
from tileproof.cases.runner import SpecRunner
from tileproof.search.guards import RandomCases
from tileproof.specs.building import load_spec

SLICES = 8


@pytest.fixture(scope="module")
def source(pto_spec):
    return RandomCases(SpecRunner(load_spec(pto_spec, build=True)))


def test_the_records_name_every_instruction(pto_spec):
    recorded = [each for each in instructions(Spec.load(pto_spec)).values() if not each.alias_of]
    assert Counter(each.area for each in recorded for _ in each.records) == {
        "tile": 109,
        "scalar": 466,
        "block": 74,
    }


def test_the_guards_are_those_of_the_generated_dispatcher(pto_spec, source):
    unbuilt, built = Operations(Spec.load(pto_spec)), source.runner.operations
    assert [each.guard for each in unbuilt] == [each.guard for each in built]


@pytest.mark.parametrize("part", range(SLICES))
def test_each_tile_op_has_cases_and_the_dispatcher_gives_the_same_results(source, part):
    runner = source.runner
    for operation in [each for each in runner.operations if each.area == "tile" and each.record][
        part::SLICES
    ]:
        for outcome in (Outcome.ok, Outcome.illegal):
            case, direct = next(source.draw(operation, outcome=outcome))
            dispatched = runner.run(runner.portable(case, dispatched=True))
            assert dispatched.operation.form == "dispatched"
            assert direct.outcome == dispatched.outcome == outcome, operation.name
            # The dispatcher also counts the cycle, and traps when it refuses.
            paths = {each.path for each in differences(direct, dispatched)} - {"_SystemRegisters.cycle"}
            if outcome is Outcome.illegal:
                paths = {path for path in paths if path.startswith(("_Tiles", "_Memory"))}
            assert not paths, operation.name


def test_only_mnemonics_are_listed(source):
    assert all(
        name.isupper() for name, forms in source.runner.operations.by_name.items() if not forms[0].record
    )


@pytest.mark.parametrize(
    "name",
    [
        "SSRSWAP",
        "LSRGET",
        "TLB.IA",
        "TSORT",
        "TCMP",
        "TGEMV",
        "MGATHER_CAS",
        "HL.REM",
        "SDI",
        "SSRGET",
        "B.DIM",
    ],
)
def test_a_point_passes_on_the_spec_that_it_came_from(source, name):
    runner = source.runner
    case, transition = next(source.draw(runner.operations.by_name[name][0], outcome=Outcome.ok))
    point = recorded_point(runner, case, transition)
    assert transition.changes()
    assert run_test(runner.operations.original, point.name, point.text).error is None
