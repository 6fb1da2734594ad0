"""The domain of the storage lemmas: one tile of each kind, whose descriptor is picked by name."""

from collections.abc import Sequence

from symbolic.claims.scenario import Domain, Models, Scenario
from symbolic.pto import pre_states
from symbolic.pto.interface import AT_REST, PAYLOAD_WORDS, Record, State
from symbolic.pto.model.datatypes import BITS
from symbolic.pto.splits import CUBE, CUBE_N8, FAMILIES, LINEAR, PREDICATE, TileKind
from symbolic.running.choices import Choices
from symbolic.running.run import Run
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool

KINDS = {
    **{f"linear-{BITS[kind.data_types[0]]}{'-packed' if kind.packed else ''}": kind for kind in LINEAR},
    **{f"cube-{width}": kind for width, kind in CUBE.items()},
    "cube-n8": CUBE_N8,
    "predicate": PREDICATE,
}
_FAMILIES = {family: TileKind(family) for family in FAMILIES}


class _Kinds(Domain):
    def __init__(self, kinds: dict[str, TileKind]) -> None:
        super().__init__(list(kinds))
        self._kinds = kinds

    def splits(self, op: str, models: Models) -> Sequence[str]:
        return [name for name, kind in self._kinds.items() if pre_states.can_allocate(models.symbolic, kind)]

    def scenario(self, op: str, models: Models, split: str, solver: Solver) -> Scenario:
        s = super().scenario(op, models, split, solver)
        assert s.prover
        for bound in models.symbolic.bounds((), solver):
            s.prover.bound(True, bound)
        return s


EVERY_KIND, EVERY_FAMILY = _Kinds(KINDS), _Kinds(_FAMILIES)


def requested(s: Scenario) -> tuple[Record, Bool]:
    """Any descriptor of the split's kind, and what ties its fields together."""
    return pre_states.describe(s.model, (KINDS | _FAMILIES)[s.split], s.pick.integer)


def allocated(s: Scenario) -> tuple[State, Bool]:
    """A state in which tile 0 is any tile of the split's kind, and the condition for that."""
    state = s.model.start(AT_REST, {})
    if s.prover:
        state = pre_states.allocate(s.prover, s.model, state, 0, KINDS[s.split], s.pick.integer, "pick ")
        if s.split == "cube-n8":  # its size is a product, so a query needs this bound as a lemma
            tile = s.model.view(state).tiles.get(0)
            s.prover.learn(tile.rows * tile.columns <= PAYLOAD_WORDS, "pick ")
        return s.model.with_fields(
            state, 0, {"payload": pre_states.free_contents(s.model, "tile0").payload}
        ), True
    (wanted, tied), run = requested(s), Run(choices=Choices())
    state = s.model.allocate(run, state, 0, wanted, s.split.startswith("cube"))
    return state, ops.and_(tied, ops.not_(run.failed))
