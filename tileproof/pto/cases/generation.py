"""Cases for a PTO op with a chosen outcome. The solver finds their shapes; each is checked by running it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from concrete.pto.case import Case, TileCase
from concrete.pto.casefile import parse_case, to_json
from concrete.pto.vocabulary import Outcome
from symbolic.claims.scenario import CaseData, Models
from symbolic.pto.model.datatypes import BITS
from symbolic.pto.transition import Transition
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from tileproof.pto.domain import OPERANDS

_TRIES_PER_CASE, _SHAPES_PER_SPLIT = 8, 3


def generate(op: str, outcome: Outcome, count: int, models: Models, solver: Solver) -> list[CaseData]:
    """Up to `count` different cases, each with what the model did as its `expect`."""

    def recorded(case: Case) -> CaseData | None:
        t = OPERANDS.replay(op, models, data := to_json(case))
        return t.recorded(data) if isinstance(t, Transition) and t.outcome == outcome else None

    shapes = list(islice(filter(recorded, _solved(op, outcome, models, solver)), count))
    random, cases = Random(op), list[CaseData]()
    for shape in islice(cycle(shapes), count * _TRIES_PER_CASE):
        # The solver leaves most values zero. Other values are more telling, if they keep the outcome.
        for part in (*shape.tiles, None):
            if recorded(varied := _varied(shape, part, random)):
                shape = varied
        if (case := recorded(shape)) and case not in cases:
            cases.append(case)
        if len(cases) == count:
            break
    return [case | {"id": f"{op.lower()}-{outcome.name}-{n:03}"} for n, case in enumerate(cases)]


def _solved(op: str, outcome: Outcome, models: Models, solver: Solver) -> Iterator[Case]:
    for split in OPERANDS.splits(op, models):
        t = OPERANDS.scenario(op, models, split, solver)
        wanted = ops.eq(t.outcome, outcome)
        if t.prover and t.prover.refute(wanted, most_effort=1).status is Status.UNSAT:
            continue
        for data in islice(t.cases(t.formula(wanted), solver, smallest=False), _SHAPES_PER_SPLIT):
            yield parse_case(data, op)


def _varied(case: Case, number: int | None, random: Random) -> Case:
    """With random values in one tile, or for None in the memory around the op's base addresses."""
    if number is not None:
        return replace(case, tiles=case.tiles | {number: _refilled(case.tiles[number], random)})
    bases = case.args.get("base_addresses", case.args.get("base_address", ()))
    starts = [base for base in (bases if isinstance(bases, tuple) else (bases,)) if base < 4096]
    near = {at: random.getrandbits(8) for base in starts for at in range(base, min(base + 16, 4096))}
    return replace(case, memory=case.memory | near)


def _refilled(tile: TileCase, random: Random) -> TileCase:
    width = 1 if tile.predicate else BITS[tile.dtype]
    rows = tuple(
        tuple(v if v is None else random.getrandbits(width) for v in row) for row in tile.values or ()
    )
    return replace(tile, values=rows or tile.values, stale={})
