"""A small set of cases that takes the branches of an operation, and an account of the others."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from concrete.pto.case import Case
from symbolic.asl.coverage import Branch
from symbolic.asl.spec import Spec
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.records import Area
from symbolic.pto.tile_branches import TileBranches
from symbolic.running.run import NoSummary
from symbolic.safety.dead_branches import DeadBranches
from symbolic.solving.answers import Undecided
from symbolic.solving.solver import Solver
from tileproof.search.covering import Covering
from tileproof.search.engine import Lead
from tileproof.specs.building import DECODERS


class Covered(NamedTuple):
    spec: Spec
    taken: list[Branch]
    dead: list[Branch]
    undecided: list[Branch]
    obstacle: Exception | None

    def as_json(self) -> dict[str, Any]:
        counts = {name: len(getattr(self, name)) for name in ("taken", "dead", "undecided")}
        listed = {"dead": self.dead, "undecided": self.undecided}
        return counts | {
            f"{name}_branches": list(map(self._described, each)) for name, each in listed.items()
        }

    def _described(self, branch: Branch) -> dict[str, Any]:
        site = branch.site
        source = self.spec.sources[site.file].split("\n")[site.line - 1].strip()
        return site._asdict() | {"source": source, "left_out_else": branch.first is None}

    def lines(self) -> Iterator[str]:
        yield from ["Proved dead"] * bool(self.dead)
        for (function, file), own in groupby(self.dead, lambda each: each.site[:2]):
            places = (f"{each.site.line}{' (no arm)' * (each.first is None)}" for each in own)
            yield f"  {function}, {file}: {', '.join(places)}"
        yield from ["Neither taken nor proved dead"] * bool(self.undecided)
        for each in map(self._described, self.undecided):
            yield f"  {each['file']}:{each['line']}: {'no arm of: ' * each['left_out_else']}{each['source']}"
        yield from [f"Some cases could not run: {self.obstacle}"] * bool(self.obstacle)
        live = len(self.taken) + len(self.undecided)
        yield f"The cases take {len(self.taken)} of {live} branches; {len(self.dead)} more are proved dead"


def covering(model: OperationBinding, op: str, seed: int, solver: Solver) -> tuple[list[Case], Covered]:
    """The branches are those of the functions that the op can reach, but for generated ones."""
    operations, spec = model.operations, model.operations.original
    reached = (
        operations.spec.reachable(each.entry for each in operations.callable[op]) & spec.declarations.keys()
    )
    search = Covering(
        spec, op, {name for name in reached if spec.declarations[name][0].file != DECODERS}, seed
    )
    search.start()
    proofs = _proofs(model, op, search.branches, solver)
    dead = proofs(search.left(), False)
    search.go_on(dead)
    dead |= proofs(search.left(dead), True)
    search.finish(dead)
    assert dead.isdisjoint(search.taken), "a case takes a branch that was proved dead"
    covered = Covered(spec, [], [], [], search.obstacle)
    for each in search.branches:
        account = (
            covered.taken if each in search.taken else covered.dead if each in dead else covered.undecided
        )
        account.append(each)
    return _fewest(search.leads), covered


def _proofs(
    model: OperationBinding, op: str, branches: Collection[Branch], solver: Solver
) -> Callable[[Collection[Branch], bool], set[Branch]]:
    """What gives the dead ones among some branches: at a glance, or with the solver."""

    @cache
    def forms() -> list[DeadBranches]:
        return [
            DeadBranches(model.spec, each.entry, branches, solver) for each in model.operations.callable[op]
        ]

    def from_any_state(asked: Iterable[Branch], solving: bool) -> set[Branch]:
        return {each for each in asked if all(form.is_dead(each, solving) for form in forms())}

    if model.operation(op).area is Area.TILE:
        with suppress(Undecided, NoSummary, *CANNOT_FOLLOW):
            tiles = TileBranches(model, op, branches, solver)
            return lambda asked, solving: (
                tiles.dead(asked, solving)
                | from_any_state(filter(tiles.misses, asked if solving else ()), solving)
            )
    return from_any_state


def _fewest(found: Sequence[Lead]) -> list[Case]:
    """Greedily. Of two cases that add as much, the one that runs longer tells more."""
    chosen, has = [], [each.features for each in found]
    while any(has):
        best = max(range(len(found)), key=lambda n: (len(has[n]), found[n].steps))
        chosen.append(found[best].case)
        has = [each - has[best] for each in has]
    return chosen
