"""Run random cases on several models of an op, and shrink one on which they disagree."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from hypothesis import HealthCheck, Phase, find, settings
from hypothesis.errors import NoSuchExample, Unsatisfiable

from concrete.errors import InputError
from concrete.pto import results
from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from symbolic.pto.interface import Model
from symbolic.terms.dag import Unsupported
from tileproof.cases.execution import run_case
from tileproof.proving import pto_suite as suite
from tileproof.search.strategies import modelled

Runner = Callable[[Case], results.Result]
HAND_WRITTEN: Mapping[str, Runner] = {
    "concrete model": results.run,
    "symbolic model": partial(run_case, model=suite.models().symbolic),
}
# In a long run Hypothesis mostly varies cases that it has drawn. Short runs find the same bugs far sooner.
_ROUND = 12
_SETTINGS = settings(
    database=None,
    deadline=None,
    derandomize=False,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=list(HealthCheck),
)


@dataclass(frozen=True)
class CrossCheck:
    outcomes: dict[str, int]  # how many cases the models agreed on, by outcome
    case: dict[str, Any] | None = None  # a disagreement, which expects the first model's result
    reason: str | None = None  # why it failed


def cross_check(
    op: str, count: int, seed: int, asl: Model | None = None, runners: Mapping[str, Runner] = HAND_WRITTEN
) -> CrossCheck:
    """Compare the first of `runners` with each other one, and with `asl`, on up to `count` cases."""
    (first, reference), *others = runners.items()
    others += [("ASL", partial(run_case, model=asl))] if asl else []
    outcomes = Counter[str]()

    def comparable(result: results.Result) -> results.Result:
        """A spec may name its functions as it likes."""
        return {key: value for key, value in result.items() if not asl or key != "function"}

    def expecting(case: Case) -> Case:
        case = replace(case, choices=frozenset()) if asl else case  # and number its commit orders so too
        return replace(
            case, id=f"{op.lower()}-cross-check{'-asl' * bool(asl)}", expect=comparable(reference(case))
        )

    def disagreement(case: Case) -> str | None:
        assert case.expect
        for name, run in others:
            try:
                got = comparable(run(case))
            except (InputError, Unsupported) as error:
                return f"the {name} cannot run a case that the {first} can: {error}"
            if got != case.expect:
                how = results.mismatch(case, got, run) or f"it also has {', '.join(got.keys() - case.expect)}"
                return f"the {name} departs from the {first}: {how}"
        outcomes[case.expect["outcome"]] += 1
        return None

    cases = modelled(op, asl).map(expecting)
    for start in range(0, count, _ROUND):
        some = settings(_SETTINGS, max_examples=min(_ROUND, count - start))
        with suppress(NoSuchExample, Unsatisfiable):
            rng = Random(f"{op} {seed} {start}")
            case = find(cases, lambda case: bool(disagreement(case)), settings=some, random=rng)
            return CrossCheck(dict(outcomes), to_json(case), disagreement(case))
    return CrossCheck(dict(outcomes), reason=None if outcomes["ok"] else "no case ran to completion")
