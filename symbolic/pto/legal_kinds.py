"""Split any tile op's operands by the kinds of tile that its own guard may accept.

As for the modelled ops, a last split of each aliasing has every other combination. So a kind that the search
here misses costs time, and not soundness.
"""

from symbolic.pto import pre_states
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.splits import ANY, EVERY_KIND, LINEAR, UNPACKED, Split, TileKind, aliasings
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.answers import Status
from symbolic.solving.grounding import Grounding
from symbolic.solving.prover import Summarising
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms import ops
from symbolic.terms.dag import Term, Unsupported

# An element that has a payload word to itself is written alike at every width.
_KINDS = (UNPACKED, *LINEAR[4:], *EVERY_KIND[len(LINEAR) :], *LINEAR[1:4])
MOST_SPLITS = 64


@shared_fact
def legal_splits(model: OperationBinding, op: str, solver: Solver) -> list[Split]:
    roles = model.roles(op)
    expected: list[Split] = []
    others = []
    for aliasing in aliasings(len(roles)):
        whole = Split(tuple(zip(roles, aliasing, strict=True)), (ANY,) * len(set(aliasing)), ())
        covered = _legal_kinds(model, op, whole, MOST_SPLITS - len(expected), solver)
        expected += [Split(whole.numbers, kinds) for kinds in covered]
        others.append(Split(whole.numbers, whole.kinds, tuple(covered)))
    return expected + others


def _legal_kinds(
    model: OperationBinding, op: str, whole: Split, most: int, solver: Solver
) -> list[tuple[TileKind, ...]]:
    prover = Summarising(solver)
    state, run = pre_states.pre_state(prover, model, whole, (op,)), Run(prover, Choices())
    legal = model.legal(run, state, op, pre_states.typed_arguments(prover, model.formals(op), whole))
    tiles = [model.view(state).tiles.get(number) for number in whole.tiles]
    covers = [{kind: run.decide(kind.covers(tile)) for kind in _KINDS} for tile in tiles]
    wanted = [each for tile in covers for each in tile.values()]
    shaped = ops.and_(*prover.assumptions, prover.decide_jointly(pre_states.of_descriptors(legal)))
    query = Grounding(prover.lean(shaped)).formula
    found: list[tuple[TileKind, ...]] = []
    while (answer := solver.check(query, wanted)).status is Status.SAT:
        fitting = (
            [k for k, c in tile.items() if (answer.values[c] if type(c) is Term else c)] for tile in covers
        )
        kinds = tuple(each[0] for each in fitting if each)
        if len(kinds) < len(tiles):
            raise Unsupported("an operand may be unallocated")
        if len(found) == most:
            raise Unsupported(
                f"the guard accepts over {MOST_SPLITS} combinations of aliasing and kinds of tile"
            )
        found.append(kinds)
        query = ops.and_(query, ops.not_(ops.and_(*(tile[k] for tile, k in zip(covers, kinds, strict=True)))))
    return sorted(found, key=lambda kinds: [_KINDS.index(each) for each in kinds])
