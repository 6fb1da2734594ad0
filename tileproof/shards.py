"""Splitting one run over machines, and joining their reports again."""

import re
from collections.abc import Sequence
from dataclasses import fields, replace
from os import PathLike
from typing import Any

from concrete.errors import InputError
from concrete.pto.casefile import read_objects
from concrete.pto.casefile.fields import Field
from tileproof.record import Report
from tileproof.results import PROVED, REFUTED, UNKNOWN, UNSUPPORTED, VACUOUS, Result
from tileproof.systems import Task

_MOST_SHARDS = 9999


def split(tasks: Sequence[Task], shard: str) -> tuple[list[Task], dict[str, Any]]:
    """The tasks of shard `I/N`, and what its report must say for a merge to check it."""
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", shard.strip())
    index, count = map(int, match.groups()) if match else (0, 0)
    if not 1 <= index <= count:
        raise InputError(f"--shard: expected I/N with I from 1 to N, such as 1/4, got {shard!r}")
    plan = [[task.prop.system, task.prop.op, task.prop.id] for task in tasks]
    # Dealt like cards: ops differ widely in cost, so every shard gets some of each.
    return list(tasks[index - 1 :: count]), {"index": index, "count": count, "plan": plan}


def merge(paths: Sequence[str | PathLike[str]]) -> Report:
    """A property that no shard reports on is `unknown`."""
    reports = [(path, _read(path)) for path in paths]
    first_path, first = reports[0]
    by_index: dict[int, Report] = {}
    for path, report in reports:
        for what, value in _shared(report).items():
            if value != _shared(first)[what]:
                raise InputError(f"{path} and {first_path} are not shards of one run: they differ in {what}")
        assert report.shard
        if by_index.setdefault(report.shard["index"], report) is not report:
            raise InputError(f"{path}: shard {report.shard['index']} is given twice")
    assert first.shard
    count, results = first.shard["count"], []
    for position, (system, op, id) in enumerate(first.shard["plan"]):
        index = position % count + 1
        theirs = by_index[index].results if index in by_index else []
        found = [r for r in theirs if (r.system, r.op, r.property) == (system, op, id)]
        # Results inside known defects say nothing of the other inputs.
        if all(result.known for result in found):
            why = "has no result for it" if index in by_index else "is missing"
            found.append(Result(system, op, id, UNKNOWN, reason=f"shard {index}/{count} {why}"))
        results += found
    missing = [index for index in range(1, count + 1) if index not in by_index]
    return replace(first, results=results, shard=None, missing_shards=missing)


def _shared(report: Report) -> dict[str, Any]:
    assert report.shard
    return {
        "the number of shards": report.shard["count"],
        "the properties chosen": report.shard["plan"],
        "the version of tileproof": report.tool,
        "the solvers": report.solvers,
        "the spec": report.spec and report.spec["sha256"],
    }


def _read(path: str | PathLike[str]) -> Report:
    objects = read_objects(path)
    root = Field(objects[0][1], str(path))
    keys = root.members()
    if len(objects) > 1 or "shard" not in keys:
        root.fail("not one shard's report; write it with `tileproof prove --shard I/N --json FILE`")
    root.need(keys, "format", "tool", "solvers", "results", "absent")
    keys["format"].integer(1, 1)
    shard = keys["shard"].record(["index", "count", "plan"], ["index", "count", "plan"])
    count = shard["count"].integer(1, _MOST_SHARDS)
    plan = [[name.text() for name in entry.items(3, "names")] for entry in shard["plan"].items()]
    if "spec" in keys:
        keys["spec"].record(["path", "sha256"], ["path", "sha256"])
    return Report(
        [_result(item) for item in keys["results"].items()],
        _texts(keys["absent"]),
        _table(keys["tool"]),
        _table(keys["solvers"]),
        _table(keys["spec"]) if "spec" in keys else None,
        {"index": shard["index"].integer(1, count), "count": count, "plan": plan},
        not_checked=_texts(keys["not_checked"]) if "not_checked" in keys else [],
    )


def _text(field: Field) -> str:
    return field.value if isinstance(field.value, str) else field.expected("text")


def _texts(field: Field) -> list[str]:
    return [_text(item) for item in field.items()]


def _table(field: Field) -> dict[str, str]:
    return {key: _text(member) for key, member in field.members().items()}


def _result(field: Field) -> Result:
    keys = field.record([f.name for f in fields(Result)], ["system", "op", "property", "verdict", "scope"])
    values = {key: member.value for key, member in keys.items()}
    values["verdict"] = keys["verdict"].name([PROVED, REFUTED, UNKNOWN, VACUOUS, UNSUPPORTED], "verdict")
    for key, member in keys.items():
        if key in ("bounds", "assumptions", "outside", "fixed"):
            _texts(member)
        elif key in ("counterexample", "detail", "where"):
            member.members()
        elif key == "cached":
            member.boolean()
        elif key != "seconds":
            _text(member)
        elif type(member.value) not in (int, float):
            member.expected("a number")
    return Result(**values)
