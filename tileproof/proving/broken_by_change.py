"""Cases that refute a property on a changed spec and not on the original, found by replay with no solver."""

import copy
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from random import Random
from typing import Any

from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from symbolic import effort
from symbolic.claims.claim import Claim
from symbolic.claims.free_inputs import Picks
from symbolic.claims.properties import Property
from symbolic.claims.scenario import CaseData, Domain, Models
from symbolic.pto.transition import Transition
from symbolic.terms.dag import as_constant
from tileproof.proving import engine


class _Drawn(dict[str, int]):
    """Picks that are drawn as a property asks for them: small numbers, or one of some addresses."""

    def __init__(self, rng: Random, addresses: Sequence[int]) -> None:
        self._rng, self._addresses = rng, addresses

    def get(self, name: str, _: Any = None, /) -> Any:
        if name not in self:
            options = self._addresses if name == "address" else range(self._rng.choice([1, 2, 2, 4, 8, 32]))
            self[name] = self._rng.choice(options)
        return self[name]


def replayed(
    domain: Domain, op: str, models: Models, cases: Iterable[Case]
) -> Iterator[tuple[Case, Transition]]:
    """Those of the cases that the models can load, each with its run."""
    runs = ((case, domain.replay(op, models, to_json(replace(case, property=None)))) for case in cases)
    return ((case, t) for case, t in runs if t.possible and isinstance(t, Transition))


def differing(
    domain: Domain, changed: Models, runs: Iterable[tuple[Case, Transition]], always: Collection[Case] = ()
) -> Iterator[tuple[Case, Transition, Transition]]:
    """The runs that end differently on the changed spec, each with its run there."""
    for case, old in runs:
        for _, new in replayed(domain, old.op, changed, [case]):
            yield from [(case, old, new)] * (case in always or _ends_differently(old, new))


def broken(
    props: Iterable[Property], original: Models, case: Case, old: Transition, new: Transition
) -> Iterator[tuple[Property, Claim, CaseData]]:
    """Each property that the case newly refutes, outside its known defects."""
    rng, data = Random(0), to_json(case)
    addresses = sorted(old.after.memory.differences(new.after.memory)) or [0]
    unlike = _first_unlike(old, new)
    for prop in props:
        for attempt in range(math.ceil(effort.PICKS_FOR_A_CASE / prop.domain.replay_cost(data))):
            t, drawn = copy.copy(new), _Drawn(rng, addresses)
            drawn |= {} if attempt else unlike
            t.pick = Picks(drawn)
            if attempt == 0 and any(defect.condition(t) for defect in prop.defects):
                break
            claim = engine.refuted_claim(prop, t)
            if claim and held(prop, original, found := to_json(replace(case, inputs=dict(drawn)))):
                yield prop, claim, found
                break
            if not drawn:
                break


def _first_unlike(old: Transition, new: Transition) -> dict[str, int]:
    """An element of the destination in which two runs differ. In a large tile, chance would miss it."""
    if old.ran and new.ran and "destination" in {**old.spare, **old.args}:
        for at in product(*(range(as_constant(extent)) for extent in old.result.valid)):
            if old.result.element(*at) != new.result.element(*at):
                return dict(zip(("row", "column"), at, strict=True))
    return {}


def held(prop: Property, original: Models, case: CaseData) -> bool:
    """Whether the case refutes nothing on the original, which may also refuse to build it."""
    unnamed = {key: value for key, value in case.items() if key != "property"}
    scenario = prop.domain.replay(prop.op, original, unnamed)
    return not scenario.possible or engine.refuted_claim(prop, scenario) is None


def _ends_differently(old: Transition, new: Transition) -> bool:
    """This only picks the cases that are worth a look, so in doubt it says yes."""
    try:
        return old.outcome != new.outcome or bool(old.ran and old.differ(old.after.state, new.after.state))
    except KeyError:  # a record has gained or lost a field
        return True
