"""A small set of cases that takes the branches of an operation, and an account of the others."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby, product
from typing import Any, NamedTuple

from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.coverage import Branch
from symbolic.asl.spec import Spec
from symbolic.equivalence.comparison import Comparison
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW
from symbolic.pto.spec.entries import Dispatcher
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.spec.operations import DISPATCHERS
from symbolic.pto.spec.records import Area
from symbolic.pto.spec.totality import tile_op_runner
from symbolic.pto.tile_branches import TileBranches
from symbolic.running.run import NoSummary
from symbolic.safety.dead_branches import DeadBranches
from symbolic.solving.answers import OutOfWork, Undecided
from symbolic.solving.solver import Solver
from tileproof.progress import Progress
from tileproof.search.covering import Covering
from tileproof.search.engine import Lead
from tileproof.specs.building import DECODERS
from tileproof.workers import Stopped, aside

_Run = Callable[[Collection[Branch]], DeadBranches]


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


def covering(
    model: OperationBinding,
    op: str,
    seed: int,
    solver: Solver,
    fitted: Callable[[Case], Case | None],
    types: Sequence[str],
) -> tuple[list[Case], Covered]:
    """The branches are those of the functions that the op can reach, but for generated ones.

    If the run is interrupted, this gives the cases found so far.
    """
    spec, is_tile_op = model.operations.original, model.operation(op).area is Area.TILE
    dead, search = set[Branch](), None
    with suppress(Stopped), Progress(f"covering {op}: finding its branches", 4) as progress:
        runs = _runs(model, op, solver)
        if is_tile_op:
            reached = model.spec.reachable(each.entry for each in model.operations.callable[op])
        else:
            reached = set().union(*(run([]).reached for run in runs))
        written = {
            name for name in reached & spec.declarations.keys() if spec.declarations[name][0].file != DECODERS
        }
        search = Covering(spec, op, written, seed, fitted, types)
        progress.go_on(f"covering {op}: each data type and boundary value")
        search.start()
        proving = partial(_dead, model, op, runs, search.branches, search.left(), solver)
        with aside(proving, lambda why: set(), None) as proved:
            progress.go_on(f"covering {op}: each layout, shape and setting")
            search.go_on()
            dead = proved()
        progress.go_on(f"covering {op}: the branches that are left")
        search.finish(dead)
    covered = Covered(spec, [], [], [], search.obstacle if search else None)
    if not search:
        return [], covered
    assert dead.isdisjoint(search.taken), "a case takes a branch that was proved dead"
    for each in search.branches:
        (
            covered.taken if each in search.taken else covered.dead if each in dead else covered.undecided
        ).append(each)
    return _fewest(search.leads), covered


def _runs(model: OperationBinding, op: str, solver: Solver) -> list[_Run]:
    """Between them they cover every call. A command is not followed into the tile op that it commits."""
    operations, area = model.operations, model.operation(op).area
    with suppress(Undecided, *CANNOT_FOLLOW):
        if area is not Area.TILE and operations.indirect(op):
            comparison = Comparison(Revisions(model.spec, model.spec), solver)
            runner = tile_op_runner(operations, comparison.revisions.graph)
            return [
                partial(DeadBranches, model.spec, DISPATCHERS[area], solver=solver, case=case, closed=runner)
                for case in Dispatcher(area, [operations] * 2, comparison, solver).split.of(op)
            ]
    return [partial(DeadBranches, model.spec, each.entry, solver=solver) for each in operations.callable[op]]


def _dead(
    model: OperationBinding,
    op: str,
    runs: Sequence[_Run],
    branches: Collection[Branch],
    asked: Sequence[Branch],
    solver: Solver,
) -> set[Branch]:
    """Of the branches that are `asked` about. Those that need no solver come first."""
    dead, work = set[Branch](), effort.WORK_FOR_DEAD_BRANCHES_OF_A_FORM
    if model.operation(op).area is Area.TILE:
        work = effort.WORK_FOR_DEAD_BRANCHES // 4  # from any state, the run alone takes most of the time
        with suppress(Undecided, NoSummary, *CANNOT_FOLLOW):
            tiles = TileBranches(model, op, branches, solver)
            dead = tiles.dead(asked, False)
            with solver.budget(effort.WORK_FOR_DEAD_BRANCHES):
                dead |= tiles.dead([each for each in asked if each not in dead], True)
            asked, work = list(filter(tiles.misses, asked)), effort.WORK_FOR_DEAD_BRANCHES_OF_A_FORM
    proofs = [run(branches) for run in runs if asked]
    with suppress(OutOfWork), solver.budget(work):
        for solving, each in product((False, True), asked):
            if each not in dead and all(proof.is_dead(each, solving) for proof in proofs):
                dead.add(each)
    return dead


def _fewest(found: Sequence[Lead]) -> list[Case]:
    """Greedily. Of two cases that add as much, the one that runs longer tells more."""
    chosen, has = [], [each.features for each in found]
    while any(has):
        best = max(range(len(found)), key=lambda n: (len(has[n]), found[n].steps))
        chosen.append(found[best].case)
        has = [each - has[best] for each in has]
    return chosen
