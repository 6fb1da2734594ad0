"""What a sign-off was asked for, and running its slow parts on every core."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from concrete.errors import InputError
from symbolic.asl.errors import AslError
from symbolic.solving.solver import Solver
from tileproof.proving.cache import Cache
from tileproof.proving.own import Own
from tileproof.proving.results import UNKNOWN, UNSUPPORTED
from tileproof.signoff.record import Json, Regression
from tileproof.workers import map_tasks

_T = TypeVar("_T")


class Settings(NamedTuple):
    solver: Solver
    ops: Sequence[str] = ()  # instructions or definitions, as a user spells them; none means the whole spec
    waivers: Sequence[Json] = ()
    properties: bool = True
    cache: Cache | None = None
    jobs: int | None = None
    thorough: bool = False
    shard: tuple[int, int] | None = None  # its index, from 1, and their count
    own: Own | None = None
    claims: Mapping[str, str] = {}  # the text of each of a user's files of claims about the machine
    accepting: bool = False  # whether waivers are about to be written for it


class BadWaiver(InputError):
    """Its condition or its state does not fit the instruction that it names."""


class Checked(NamedTuple):
    found: list[Regression]
    open: Sequence[str] = ()  # what was neither refuted nor proved


class Job(NamedTuple):
    title: str
    group: str  # jobs of one group share what a process has built
    work: Callable[[], Any]
    without_answer: Callable[[Any, str], Any]  # given a verdict and a reason


def attempt(work: Callable[[], _T], without_answer: Callable[[Any, str], _T]) -> _T:
    """Wrong ASL is bad input. A spec that only lacks what one job needs leaves the rest decidable."""
    try:
        return work()
    except (AslError, BadWaiver):
        raise
    except InputError as error:
        return without_answer(UNSUPPORTED, str(error))


def run_jobs(
    what: str, jobs: Sequence[Job], settings: Settings, told: Callable[[Any], str], keep: bool = False
) -> list[Any]:
    """The answers in order. Each is `told` as it arrives, and with `keep` it stays on a terminal."""
    stream = map_tasks(
        lambda job: attempt(job.work, job.without_answer),
        jobs,
        lost=lambda job, why: job.without_answer(UNKNOWN, why),
        jobs=settings.jobs,
        group=lambda job: job.group,
        what=what,
        told=lambda job, answer: f"{job.title}: {told(answer)}",
        keep=keep,
    )
    return [answer for _, answer in sorted(stream)]
