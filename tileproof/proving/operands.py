"""All operands and pre-states of a PTO op, as the engine takes them."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, Self

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from concrete.pto.vocabulary import OPS
from symbolic.claims.free_inputs import Picks
from symbolic.claims.properties import Claim
from symbolic.claims.scenario import CaseData, Models, Scenario
from symbolic.pto import pre_states
from symbolic.pto.interface import EVENT_BUFFER, Model
from symbolic.pto.operands import Operands
from symbolic.pto.splits import Split, accesses_memory, renumbered, splits, with_result
from symbolic.pto.transition import Transition
from symbolic.running.choices import Choices
from symbolic.running.run import Site
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver, shared_fact
from symbolic.terms.dag import Bits, Bool, Value
from tileproof.cases import execution
from tileproof.proving.blame import blame
from tileproof.proving.lane_notes import lane_notes
from tileproof.search import answers as witnesses
from tileproof.search import shrinking
from tileproof.search.sketches import random_case

# What defines the states that a verdict is about. All else is free, or is checked, or shows as a bound.
ASSUMED = [
    "operands are tiles as the spec's allocation builds them and its own functions leave them",
    "no test stores in a tile's descriptor, or gives a CUBE layout to the allocator of other tiles",
]
ELEMENTS_OF_A_SMALL_CASE, _SAMPLES = 64, 40
ASSUMED_OF_MEMORY = [f"captured events fit the buffer's {EVENT_BUFFER} entries and their ranks"]
_LARGEST_DESCRIBED = 8192  # elements of a destination whose contents go into a counterexample's `expect`


class _Proof(Transition):
    def guesses(self, formula: Bool, solver: Solver) -> Iterator[CaseData]:
        return map(to_json, witnesses.guess(self, formula, solver))

    def cases(self, formula: Bool, solver: Solver, smallest: bool) -> Iterator[CaseData]:
        return map(to_json, witnesses.find(self, formula, solver, smallest))


class _Replay(Transition):
    case: Case
    following: Transition | None = None

    def then(self, op: str, **args: Value) -> Self:
        self.following = following = super().then(op, **args)
        return following

    def explained(self) -> dict[str, Any]:
        said: dict[str, Any] = {"check": self.error.reason} if self.error else {}
        if accesses_memory(self.op) and self.legal and (notes := lane_notes(self)):
            said["notes"] = notes
        return said | self._later_steps()

    def _later_steps(self) -> dict[str, Any]:
        if not (step := self.following):
            return {}
        args = {
            name: value.value if isinstance(value, Bits) else int(value) for name, value in step.args.items()
        }
        tile = step.after.tile("destination")
        small = not step.ran or tile.rows * tile.columns <= _LARGEST_DESCRIBED
        result = execution.result_of(replace(self.case, op=step.op, args=args), step) if small else {}
        return {"then": {"op": step.op, "args": args, "result": result}}

    def recorded(self, case: CaseData) -> CaseData:
        tile = self.tile("destination") if "destination" in self.args else None
        if self.ran and tile and tile.rows * tile.columns > _LARGEST_DESCRIBED:
            return case | {"expect": {"outcome": "ok" if self.ok else "fault"}}
        return case | {"expect": execution.result_of(self.case, self)}

    def locate(self, claim: Claim) -> Site | None:
        return blame(self, claim)


@shared_fact
def _transition(model: Model, ops: tuple[str, ...], split: Split, solver: Solver) -> Transition:
    prover = Prover(solver)
    t = _Proof(ops[0], model, Picks(), prover, split)
    args = pre_states.arguments(model, t.op, split)
    t.spare = {role: number for role, number in split.operands.items() if role not in args}
    t.assumptions = [
        *(ASSUMED if split.kinds else []),
        *(ASSUMED_OF_MEMORY if accesses_memory(t.op) else []),
    ]
    return t.perform(pre_states.pre_state(prover, model, split, ops), args, Choices(), split.bypass)


class OperandDomain(Operands):
    def splits(self, op: str, models: Models) -> Sequence[Split]:
        found = splits(op)
        if self.bypass:  # with no legality check, only the operands that the property speaks of are run
            found += [replace(split, bypass=True) for split in found if split.covered is None]
        if self.result_like:
            found = [each for split in found for each in with_result(split, self.result_like)]
        found = [s for s in found if all(pre_states.can_allocate(models.symbolic, kind) for kind in s.kinds)]
        found = [s for s in found if not set(s.data_types).isdisjoint(models.symbolic.data_types)]
        return list(renumbered(found, partial(models.symbolic.numberings, self.ops(op))))

    def scenario(self, op: str, models: Models, split: Split, solver: Solver) -> Transition:
        t = copy.copy(_transition(models.symbolic, self.ops(op), split, solver))
        assert t.prover
        prover = t.prover = t.prover.fork()
        t.pick = Picks()
        t.setup = lambda model: pre_states.pre_state(prover, model, split, self.ops(op))
        return t

    def replay(self, op: str, models: Models, case: CaseData) -> Scenario:
        parsed = parse_case(case, str(case.get("id", "case")))
        try:
            t = execution.replay(parsed, models.concrete, _Replay)
        except InputError:
            if parsed.property:  # a stored counterexample, so the user should hear why it does not load
                raise
            impossible = Scenario(op, models.concrete, Picks({}), None)
            impossible.possible = False
            return impossible
        t.case = parsed
        return t

    def samples(self, op: str) -> Iterator[CaseData]:
        rng = Random(0)
        return (to_json(random_case(rng, op)) for _ in range(_SAMPLES if op in OPS else 0))

    def replay_cost(self, case: CaseData) -> int:
        regions = [tile.valid for tile in parse_case(case, "case").tiles.values()]
        regions.append((case["args"].get("valid_rows", 0), case["args"].get("valid_columns", 0)))
        return 1 + sum(rows * columns for rows, columns in regions) // ELEMENTS_OF_A_SMALL_CASE

    def simpler(self, case: CaseData) -> Iterator[CaseData]:
        return map(to_json, shrinking.simpler(parse_case(case, "case")))


OPERANDS = OperandDomain()
