"""Whether two revisions build the same tiles.

Ops are compared on the tiles that both build alike. Without this check, a revision that builds fewer would
make its ops look the same.
"""

from collections.abc import Iterator
from functools import partial

from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from concrete.pto.vocabulary import OPS
from symbolic.claims.free_inputs import Picks
from symbolic.claims.properties import Claim, Property
from symbolic.claims.scenario import CaseData, Domain, Models, Scenario
from symbolic.pto import pre_states
from symbolic.pto.interface import AT_REST, DESCRIPTOR
from symbolic.pto.profile import ALLOCATORS
from symbolic.pto.splits import FAMILIES, Kind, roles
from symbolic.running.choices import Choices
from symbolic.running.run import Run, SpecError
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from tileproof.cases import execution
from tileproof.proving import engine
from tileproof.proving.results import PROVED, Result
from tileproof.signoff.record import Finding
from tileproof.signoff.whole.changes import INTRODUCED
from tileproof.signoff.whole.revision_pair import Pair, Side

_STILL_BUILT = "a tile that could be allocated still can"
_NOT_THE_SAME = "only tiles that both revisions allocate alike; {} may allocate others"


def compare_allocation(pair: Pair, op: str, solver: Solver) -> tuple[list[Finding], list[str]]:
    """A case of the op that the new revision cannot set up, if there is one, and bounds for its verdict."""
    if not roles(op) or not pair.changed_under(ALLOCATORS):
        return [], []
    old, new = pair.sides
    results = {"the old one": _builds_all(old, new, solver), "the new one": _builds_all(new, old, solver)}
    bounds = [_NOT_THE_SAME.format(which) for which, result in results.items() if result.verdict != PROVED]
    lost = results["the old one"].counterexample
    return list(_refusals(pair, op, lost) if lost else ()), bounds


def _builds_all(first: Side, second: Side, solver: Solver) -> Result:
    families = [name for name in FAMILIES if pre_states.can_allocate(first, Kind(name))]
    prop = Property("pto", "STORAGE", "same-allocation", partial(_claims, second), Domain(families))
    return engine.check(prop, Models(first, first), solver)[0]


def _claims(second: Side, s: Scenario) -> Iterator[Claim]:
    wanted, tied = pre_states.describe(s.model, Kind(s.split), s.pick.integer)
    refused, tiles = [], []
    for side in (s.model, second):
        run, state = Run(choices=Choices()), side.any_start(AT_REST) if s.prover else side.start(AT_REST, {})
        asked = wanted.having(**side.choices(s.split, "any ")) if s.prover else wanted
        tiles.append(side.view(side.allocate(run, state, 0, asked, s.split == "cube")).tiles.get(0))
        refused.append(run.failed)
    built = ops.and_(tied, ops.not_(refused[0]))
    yield Claim(_STILL_BUILT, ops.not_(refused[1]), built)
    yield Claim("it has the same descriptor", [ops.eq(tiles[0][f], tiles[1][f]) for f in DESCRIPTOR], built)


def _refusals(pair: Pair, op: str, lost: CaseData) -> Iterator[Finding]:
    old, new = pair.sides
    wanted = pre_states.describe(old, Kind(lost["split"]), Picks(lost["inputs"]).integer)[0]
    case = Case(f"{op.lower()}-allocation", op, dict.fromkeys(OPS[op], 0), {0: execution.empty_tile(wanted)})
    try:
        new.allocate(Run(), new.start(AT_REST, {}), 0, wanted, lost["split"] == "cube")
    except SpecError as error:
        before, after = (
            execution.run_case(case, old),
            {"outcome": "spec_error", "function": error.site.function},
        )
        yield Finding(INTRODUCED, _STILL_BUILT, to_json(case) | {"expect": before}, before, after)
