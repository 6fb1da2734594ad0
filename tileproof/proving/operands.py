"""All operands and pre-states of a PTO op, as the engine takes them."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, Self

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from concrete.pto.vocabulary import OPS
from symbolic import effort
from symbolic.claims.claim import Claim
from symbolic.claims.free_inputs import Picks
from symbolic.claims.scenario import CaseData, Domain, Models, Scenario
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
from tileproof.search import answers
from tileproof.search.shrinking import shrunk_case
from tileproof.search.sketches import sketched

# What defines the states that a verdict is about. All else is free, or is checked, or shows as a bound.
ASSUMED = [
    "operands are tiles as the spec's allocation builds them and its own functions leave them",
    "no test stores in a tile's descriptor, or gives a CUBE layout to the allocator of other tiles",
]
_SMALL_CASE = 64  # elements
ASSUMED_OF_MEMORY = [f"captured events fit the buffer's {EVENT_BUFFER} entries and their ranks"]
_LARGEST_DESCRIBED = 8192  # elements of a destination whose contents go into a counterexample's `expect`


class _Proof(Transition):
    def guesses(self, formula: Bool, solver: Solver) -> Iterator[CaseData]:
        return map(to_json, answers.guess(self, formula, solver))

    def cases(self, formula: Bool, solver: Solver, smallest: bool) -> Iterator[CaseData]:
        return map(to_json, answers.find(self, formula, solver, smallest))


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


def parsed(case: CaseData) -> Case:
    return parse_case(case, str(case.get("id", "case")), [case["op"]])


def replay_or_impossible(case: Case, replay: Callable[[Case], Any]) -> Scenario:
    try:
        t = replay(case)
    except InputError:
        if case.property:  # a stored counterexample, so the user should hear why it does not load
            raise
        t = Scenario(case.op, None, Picks({}), None)
        t.possible = False
    t.case = case
    scenario: Scenario = t
    return scenario


class OfCases(Domain):
    """A domain whose inputs are cases of an instruction."""

    def replay_cost(self, case: CaseData) -> int:
        region: int = case["args"].get("valid_rows", 0) * case["args"].get("valid_columns", 0)
        return 1 + (parsed(case).size + region) // _SMALL_CASE

    def shrunk(self, case: CaseData, keeps: Callable[[CaseData], bool | None]) -> tuple[CaseData, bool]:
        least, is_least = shrunk_case(parsed(case), lambda each: keeps(to_json(each)))
        return to_json(least), is_least


class OperandDomain(Operands, OfCases):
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
        return replay_or_impossible(
            parsed(case), lambda case: execution.replay(case, models.concrete, _Replay)
        )

    def samples(self, op: str) -> Iterator[CaseData]:
        rng = Random(0)
        return (to_json(sketched(rng, op)) for _ in range(effort.SAMPLED_CASES if op in OPS else 0))


OPERANDS = OperandDomain()
