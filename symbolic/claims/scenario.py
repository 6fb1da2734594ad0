"""What a property is checked over. The engine knows systems only through these three classes.

As they stand they serve a property whose inputs are all picked by name. PTO's operands extend them.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple

from concrete.errors import InputError
from symbolic.claims.claim import Claim
from symbolic.claims.free_inputs import Picks
from symbolic.running.choices import Choices
from symbolic.running.run import Run, Site
from symbolic.shrinking import shrunk, smaller_numbers
from symbolic.solving.answers import Status
from symbolic.solving.grounding import Grounding
from symbolic.solving.prover import Prover
from symbolic.solving.smtlib import only_integers
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool

CaseData = dict[str, Any]  # a case as it stands in a file


class Models(NamedTuple):
    """The model that is proved, and the one on which the solver's answers must replay."""

    symbolic: Any
    concrete: Any


class Scenario:
    """The argument of a property. With a prover its values are terms; in a replay they are constants."""

    def __init__(self, op: str, model: Any, pick: Picks, prover: Prover | None, split: Any = None) -> None:
        self.op, self.model, self.pick, self.prover, self.split = op, model, pick, prover, split
        self.assumptions: list[str] = []  # in words, for the report
        self.stated_bounds: list[str] = []  # what the property says that it leaves out
        self.possible = True  # False for a case whose pre-state the model cannot build

    def new_run(self) -> Run:
        return Run(self.prover, Choices()) if self.prover else Run()

    def gathered(self, claims: Iterable[Claim]) -> Iterable[Claim]:
        """A property's claims, as they are best put to a solver."""
        return claims

    def guesses(self, formula: Bool, solver: Solver) -> Iterable[CaseData]:
        """Cases from a quick look at the smallest inputs, for when a counterexample is expected."""
        return ()

    def cases(self, formula: Bool, solver: Solver, smallest: bool) -> Iterator[CaseData]:
        """Cases that may satisfy `formula`, the most promising first. The engine replays them."""
        grounded = Grounding(formula, self.pick.points, exact=True)
        grounded.deepen(2)
        query = grounded.formula
        answer = solver.check(query, integers=only_integers(query))
        if answer.status is Status.SAT:
            case = {"format": 1, "op": self.op, "inputs": self.pick.inputs(answer.values)}
            yield case if self.split is None else case | {"split": self.split}

    def recorded(self, case: CaseData) -> CaseData:
        """In a replay, the case as it is to be stored: with the integers that were used, not those given."""
        return case | {"inputs": case["inputs"] | self.pick.clamped} if "inputs" in case else case

    def explained(self) -> dict[str, Any]:
        """In a replay, what else goes into a counterexample's `detail`, such as the ops that ran later."""
        return {}

    def locate(self, claim: Claim) -> Site | None:
        """In a replay, the place in the model that the refuted claim points at."""
        return None

    def formula(self, *conditions: Bool) -> Bool:
        return ops.and_(*(self.prover.assumptions if self.prover else ()), *conditions)


class Domain:
    """All inputs of an op, in splits that are proved one by one. A split here is a string or an integer."""

    tentative = False  # whether a smaller domain takes its place as soon as one claim is in doubt

    def __init__(self, splits: Sequence[Hashable] = (None,)) -> None:
        self._splits = splits

    def ops(self, op: str) -> tuple[str, ...]:
        """The ops that a property of `op` runs."""
        return (op,)

    def applies(self, op: str, models: Models) -> bool:
        """False if the model lacks the op."""
        return True

    def lacking(self, models: Models) -> list[str]:
        """What the property needs of a spec besides its ops, and does not find."""
        return []

    def splits(self, op: str, models: Models) -> Sequence[Any]:
        return self._splits

    def scenario(self, op: str, models: Models, split: Any, solver: Solver) -> Scenario:
        return Scenario(op, models.symbolic, Picks(), Prover(solver), split)

    def replay(self, op: str, models: Models, case: CaseData) -> Scenario:
        split = case.get("split")
        if split not in self._splits:
            raise InputError(f"split: expected one of {', '.join(map(str, self._splits))}")
        return Scenario(op, models.concrete, Picks(case["inputs"]), None, split)

    def samples(self, op: str) -> Iterable[CaseData]:
        """Seeded random cases."""
        return ()

    def replay_cost(self, case: CaseData) -> int:
        """Roughly how many replays of a small case take as long as one of this. Searches count in these."""
        return 1

    def shrunk(self, case: CaseData, keeps: Callable[[CaseData], bool | None]) -> tuple[CaseData, bool]:
        """A smaller case of which `keeps` holds, and whether the shrinking came to its end."""
        return shrunk(case, [_smaller_inputs], keeps)


def _smaller_inputs(case: CaseData) -> Iterator[CaseData]:
    inputs: Mapping[str, int] = case["inputs"]
    for name, value in inputs.items():
        for smaller in smaller_numbers(value):
            yield case | {"inputs": {**inputs, name: smaller}}
    # Two inputs that matter through their sum cannot shrink one at a time.
    for first, second in permutations((name for name, value in inputs.items() if abs(value) > 1), 2):
        yield case | {"inputs": {**inputs, first: 0, second: 1}}
