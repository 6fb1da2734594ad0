"""Splitting one run over machines, and joining their reports again."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct

from concrete.errors import InputError
from concrete.pto.casefile import read_objects
from concrete.validation import validated
from tileproof.proving.record import ProofRun
from tileproof.proving.results import UNKNOWN, Result, ShapeScope, Verdict
from tileproof.proving.systems import MACHINE, Task

_MOST_SHARDS = 9999
_T = TypeVar("_T")


class Stored(NamedTuple):
    """One shard's report, of `prove` or of `signoff`."""

    path: str | PathLike[str]
    number: int
    data: dict[str, Any]


class _Shard(Struct):
    index: int
    count: int


class _Head(Struct):
    format: Literal[1]
    shard: _Shard


class _Plan(Struct):
    plan: list[tuple[str, str, str]]


class _Spec(Struct):
    path: str
    sha256: str


class _Result(Struct):
    verdict: Verdict
    scope: ShapeScope


class _Proofs(Struct):
    tool: dict[str, str]
    solvers: dict[str, str]
    results: list[_Result]
    shard: _Plan
    spec: _Spec | None = None


def parse(shard: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", shard.strip())
    index, count = map(int, match.groups()) if match else (0, 0)
    if not 1 <= index <= count:
        raise InputError(f"--shard: expected I/N with I from 1 to N, such as 1/4, got {shard!r}")
    return index, count


def split(tasks: Sequence[Task], shard: str) -> tuple[list[Task], dict[str, Any]]:
    """The tasks of shard `I/N`, and what its report must say for a merge to check it."""
    index, count = parse(shard)
    plan = [[task.prop.system, task.prop.op, task.prop.id] for task in tasks]
    # Dealt like cards: ops differ widely in cost, so every shard gets some of each.
    return list(tasks[index - 1 :: count]), {"index": index, "count": count, "plan": plan}


def load(path: str | PathLike[str]) -> Stored:
    objects = read_objects(path)
    data = objects[0][1]
    try:
        if len(objects) > 1 or not isinstance(data, dict) or "shard" not in data:
            raise InputError("not one shard's report; write it with `--shard I/N --json FILE`")
        shard = validated(data, _Head).shard
        if not 1 <= shard.index <= shard.count <= _MOST_SHARDS:
            raise InputError(f"shard: there is no shard {shard.index} of {shard.count}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Stored(path, shard.index, data)


def by_index(
    stored: Sequence[Stored], read: Callable[[dict[str, Any]], _T], shared: Callable[[_T], dict[str, Any]]
) -> dict[int, _T]:
    """The reports in the order of their shards. They must agree in all that is `shared`."""
    reports: dict[int, _T] = {}
    for path, index, data in stored:
        try:
            report = read(data)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        first = shared(next(iter(reports.values()), report))
        for what, value in shared(report).items():
            if value != first[what]:
                raise InputError(
                    f"{path} and {stored[0].path} are not shards of one run: they differ in {what}"
                )
        if reports.setdefault(index, report) is not report:
            raise InputError(f"{path}: shard {index} is given twice")
    return dict(sorted(reports.items()))


def merge(stored: Sequence[Stored]) -> ProofRun:
    """A property that no shard reports on is `unknown`."""
    reports = by_index(stored, _read, _shared)
    first = next(iter(reports.values()))
    assert first.shard
    count, results = first.shard["count"], []
    for position, (system, op, id) in enumerate(first.shard["plan"]):
        index = position % count + 1
        theirs = reports[index].results if index in reports else []
        found = [r for r in theirs if (r.system, r.property) == (system, id) and op in (r.op, MACHINE)]
        # Results inside known defects say nothing of the other inputs.
        if all(result.known for result in found):
            why = "has no result for it" if index in reports else "is missing"
            found.append(Result(system, op, id, UNKNOWN, reason=f"shard {index}/{count} {why}"))
        results += found
    missing = [index for index in range(1, count + 1) if index not in reports]
    accepted = all(report.accept_bounds for report in reports.values())
    return replace(first, results=results, shard=None, missing_shards=missing, accept_bounds=accepted)


def _read(data: dict[str, Any]) -> ProofRun:
    if "old" in data:
        raise InputError("a sign-off's record cannot be joined with a report of `prove`")
    validated(data, _Proofs)
    return validated(data, ProofRun)


def _shared(report: ProofRun) -> dict[str, Any]:
    assert report.shard
    return {
        "the number of shards": report.shard["count"],
        "the properties chosen": report.shard["plan"],
        "the version of tileproof": report.tool,
        "the solvers": report.solvers,
        "the configs": report.config,
        "the spec": report.spec and report.spec["sha256"],
    }
