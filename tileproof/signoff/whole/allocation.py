"""Whether two revisions build the same tiles.

Ops are compared on the tiles that both build alike. Without this check, a revision that builds fewer would
make its ops look the same.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from concrete.pto.casefile import to_json
from concrete.pto.profile import ALLOCATORS
from symbolic.asl import types
from symbolic.asl.transitions import parameter_types
from symbolic.claims.claim import Claim
from symbolic.claims.free_inputs import Picks
from symbolic.claims.properties import Property
from symbolic.claims.scenario import CaseData, Domain, Models, Scenario
from symbolic.kernel.changes import Change
from symbolic.pto import pre_states
from symbolic.pto.interface import AT_REST, DESCRIPTOR
from symbolic.pto.spec.operations import MODEL
from symbolic.pto.splits import FAMILIES, TileKind
from symbolic.running.choices import Choices
from symbolic.running.run import Run, SpecError
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from tileproof.cases import execution
from tileproof.cases.points import recorded_point
from tileproof.cases.runner import SpecRunner
from tileproof.proving import engine
from tileproof.proving.results import PROVED, Result
from tileproof.signoff.findings import told_apart
from tileproof.signoff.record import AslTest, ShownChange
from tileproof.signoff.whole.sides import ModelledSide, SidePair

_STILL_BUILT = "a tile that could be allocated still can"
_NOT_THE_SAME = "only tiles that both revisions allocate alike; {} may allocate others"


def compare_allocation(
    pair: SidePair, op: str, runner: SpecRunner, solver: Solver
) -> tuple[list[ShownChange], list[str]]:
    """A case of the op that the new revision cannot set up, if there is one, and bounds for its verdict."""
    if not pair.sides[0].roles(op) or not pair.changed_under(ALLOCATORS):
        return [], []
    old, new = pair.sides
    results = {"the old one": _builds_all(old, new, solver), "the new one": _builds_all(new, old, solver)}
    bounds = [_NOT_THE_SAME.format(which) for which, result in results.items() if result.verdict != PROVED]
    lost = results["the old one"].counterexample
    return list(_refusals(pair, op, runner, lost) if lost else ()), bounds


def _builds_all(first: ModelledSide, second: ModelledSide, solver: Solver) -> Result:
    families = [name for name in FAMILIES if pre_states.can_allocate(first, TileKind(name))]
    prop = Property("pto", "STORAGE", "same-allocation", partial(_claims, second), Domain(families))
    return engine.check(prop, Models(first, first), solver)[0]


def _claims(second: ModelledSide, s: Scenario) -> Iterator[Claim]:
    wanted, tied = pre_states.describe(s.model, TileKind(s.split), s.pick.integer)
    refused, tiles = [], []
    for side in (s.model, second):
        run, state = Run(choices=Choices()), side.any_start(AT_REST) if s.prover else side.start(AT_REST, {})
        asked = wanted.having(**side.choices(s.split, "any ")) if s.prover else wanted
        tiles.append(side.view(side.allocate(run, state, 0, asked, s.split == "cube")).tiles.get(0))
        refused.append(run.failed)
    built = ops.and_(tied, ops.not_(refused[0]))
    yield Claim(_STILL_BUILT, ops.not_(refused[1]), built)
    yield Claim("it has the same descriptor", [ops.eq(tiles[0][f], tiles[1][f]) for f in DESCRIPTOR], built)


def _refusals(pair: SidePair, op: str, runner: SpecRunner, lost: CaseData) -> Iterator[ShownChange]:
    old, new = pair.sides
    wanted = pre_states.describe(old, TileKind(lost["split"]), Picks(lost["inputs"]).integer)[0]
    operation = runner.operations.modelled.get(op) or runner.operations.by_name[op][0]
    args = list(map(types.base_value, parameter_types(runner.executor, operation).values()))
    case = runner.case_of(operation, args, {}).with_tiles({0: execution.empty_tile(wanted)})
    case = replace(case, id=f"{case.id}-allocation", form=None if case.form == MODEL else case.form)
    try:
        new.allocate(Run(), new.start(AT_REST, {}), 0, wanted, lost["split"] == "cube")
    except SpecError as error:
        before, after = (
            runner.result(case, runner.run(case)),
            {"outcome": "spec_error", "function": error.site.function},
        )
        point = recorded_point(runner, case, runner.run(case))
        test = told_apart([side.written for side in pair.sides], AslTest(point.name, point.text, "old"))
        yield ShownChange(
            Change.INTRODUCED, _STILL_BUILT, to_json(case) | {"expect": before}, before, after, test=test
        )
