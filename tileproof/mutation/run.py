"""A mutation run: a seeded sample of edits for each op, judged on every core."""

import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from concrete.errors import InputError
from symbolic.asl.edits import Edit
from symbolic.asl.spec import Spec
from symbolic.running.run import SpecError
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported
from tileproof.mutation import originals
from tileproof.mutation.judging import Judgement, MutantTrial
from tileproof.mutation.originals import Original
from tileproof.mutation.record import EQUIVALENT, INVALID, KILLED, OPEN, SURVIVED, Mutant
from tileproof.proving.own import Own
from tileproof.workers import map_tasks


class Sampling(NamedTuple):
    solver: Solver
    mutants: int  # over all ops
    seed: int
    seconds: int  # for each mutant
    jobs: int | None = None
    own: Own | None = None


def mutate(spec: Spec, op_names: Sequence[str], settings: Sampling) -> list[Mutant]:
    """The ops share the count evenly. One that has fewer edits than its share gives fewer mutants."""
    shares = {op: len(range(n, settings.mutants, len(op_names))) for n, op in enumerate(op_names)}
    slots = [(op, slot) for op, share in shares.items() for slot in range(share)]

    @lru_cache(maxsize=1)
    def prepared(op: str) -> tuple[Original, list[Edit]]:
        found = originals.original(spec, op, settings.solver, settings.own)
        return found, found.edits(settings.seed)

    def fill(task: tuple[str, int]) -> Mutant | None:
        op, slot = task
        try:
            original, edits = prepared(op)
        except Unsupported as error:
            return Mutant(op, "none", OPEN, reason=f"unsupported: {error}")
        # Each slot has its own edits to fall back on, so the sample does not depend on the workers.
        judged = (judge(original, edit, settings.seconds) for edit in edits[slot :: shares[op]])
        return next(filter(None, judged), None)

    stream = map_tasks(
        fill,
        slots,
        lost=lambda task, why: Mutant(task[0], "none", OPEN, reason=why),
        jobs=settings.jobs,
        group=lambda task: task[0],
        what="judging mutants",
        told=lambda _, mutant: f"{mutant.op} {mutant.status}: {mutant.edit}" if mutant else "no more edits",
    )
    return [mutant for _, mutant in sorted(stream) if mutant]


def judge(original: Original, edit: Edit, seconds: int) -> Mutant | None:
    """None if the edited text is not valid ASL."""
    started = time.monotonic()

    def stage(step: Callable[[MutantTrial], Judgement], share: float = 1) -> Judgement:
        left = share * (started + seconds - time.monotonic())
        return _apart(lambda: step(MutantTrial(original, edit.applied_to(original.spec))), left)

    found = stage(lambda trial: trial.screen())
    if found.status == OPEN and not found.reason:
        found = stage(
            lambda trial: trial.compare(), 1 / 2
        )  # one that never ends must leave time for the properties
    if found.status not in (KILLED, EQUIVALENT, INVALID):
        proofs = stage(lambda trial: trial.prove())
        late = found.timed_out or proofs.timed_out
        if proofs.status in (KILLED, INVALID):
            found = proofs
        elif (found.status, proofs.status) == (SURVIVED, OPEN):
            found = found._replace(status=OPEN, reason=f"{found.reason}; {proofs.reason}")
        found = found._replace(timed_out=late)
    if found.status == INVALID:
        return None
    return Mutant(
        original.op,
        f"{edit.function}: {edit.says}",
        kind=edit.kind,
        where={"function": edit.function, "file": edit.file, "line": edit.line},
        seconds=round(time.monotonic() - started, 2),
        **found._asdict(),
    )


def _apart(work: Callable[[], Judgement], seconds: float) -> Judgement:
    """A mutant may loop for hours, so it runs in a process of its own, which inherits what is prepared."""
    late, deadline = Judgement(OPEN, "out of time", timed_out=True), time.monotonic() + seconds
    if seconds <= 0:
        return late

    def attempt(_: None) -> Judgement:
        try:
            return work()
        except Unsupported as error:
            return Judgement(OPEN, f"unsupported: {error}")
        except SpecError as error:
            return Judgement(OPEN, f"the spec no longer starts: {error}")
        except InputError:
            return Judgement(INVALID)

    def lost(_: None, why: str) -> Judgement:
        return late if time.monotonic() >= deadline else Judgement(OPEN, why)

    [(_, finding)] = map_tasks(attempt, [None], lost=lost, jobs=1, seconds=seconds)
    return finding
