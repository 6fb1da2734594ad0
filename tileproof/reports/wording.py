"""What every report of a proof says, whatever its markup."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tileproof.record import Report
from tileproof.reports.text import count
from tileproof.results import FAILS, HOLDS, PROVED, REFUTED, UNDECIDED, Result

KNOWN, BOUNDED = "known defect", "proved within bounds"
OUTSIDE_AN_OP = (
    "A PTO op is its legality predicate and its handler. Bundle decoding and dispatch are outside it."
)
TONES = {HOLDS: "good", FAILS: "bad", UNDECIDED: "open"}


def label(result: Result) -> str:
    if result.verdict == REFUTED and result.known:
        return KNOWN
    return BOUNDED if result.verdict == PROVED and result.scope == "bounded" else result.verdict


def tone(result: Result) -> str:
    """good, known, bad or open."""
    return "known" if label(result) == KNOWN else TONES[result.status()]


def title(result: Result) -> str:
    return f"{result.op} {result.property}" + (f" [{result.known}]" if result.known else "")


def place(where: Mapping[str, Any] | None) -> str:
    if not where:
        return ""
    at = f" at {where['file']}:{where.get('line')}" if where.get("file") else ""
    return f"{where.get('function', '')}{at}".strip()


def explanation(result: Result) -> str:
    """The reason and the place, on one line."""
    at = place(result.where)
    return (result.reason or "") + (f" (in {at})" if at else "")


def headline(report: Report) -> str:
    if not report.results:
        return "Nothing ran"
    totals = Counter(map(label, report.results))
    parts = [count(n, name) if name == KNOWN else f"{n} {name}" for name, n in totals.most_common()]
    verdict = {HOLDS: "Holds", FAILS: "Refuted", UNDECIDED: "Undecided"}[report.status()]
    return f"{verdict}: {', '.join(parts)}"


def by_op(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    grouped: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        grouped.setdefault((result.system, result.op), []).append(result)
    return grouped


def notes(report: Report) -> dict[str, list[str]]:
    """What limits the verdicts, under headings."""
    results = report.results
    sections = {
        "Missing shards": [str(index) for index in report.missing_shards],
        "Absent from the spec": [", ".join(report.absent)] if report.absent else [],
        "Not checked": report.not_checked,
        "Known defects that this spec does not have": _shared(results, "fixed"),
        "Bounds": _shared(results, "bounds"),
        "Assumptions": _shared(results, "assumptions"),
        "Scope": [OUTSIDE_AN_OP] if any(result.system == "pto" for result in results) else [],
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def _shared(results: Sequence[Result], key: str) -> list[str]:
    """Each entry once, with the ops that it concerns; or the properties, if only some of an op's."""
    owners: dict[str, list[str]] = {}
    for (_, op), theirs in by_op(results).items():
        for entry in dict.fromkeys(entry for result in theirs for entry in getattr(result, key)):
            ids = dict.fromkeys(result.property for result in theirs if entry in getattr(result, key))
            whole = len(ids) == len({result.property for result in theirs}) > 1
            owners.setdefault(entry, []).append(op if whole else f"{op} {', '.join(ids)}")
    return [f"{entry} ({'; '.join(names)})" for entry, names in owners.items()]


def provenance(report: Report) -> str:
    parts = [
        f"the ASL in {report.spec['path']}" if report.spec else "built-in models",
        f"tileproof {report.tool.get('version', '')}",
        *(f"{name} {version}" for name, version in report.solvers.items()),
    ]
    if report.shard:
        parts.append(f"shard {report.shard['index']}/{report.shard['count']}")
    if cached := sum(result.cached for result in report.results):
        parts.append(f"{count(cached, 'result')} from the cache")
    return ", ".join(parts)
