"""The document of a `prove` run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from concrete.pto.vocabulary import OPS
from tileproof.proving.record import ProofRun
from tileproof.proving.results import PROVED, REFUTED, Result, ShapeScope
from tileproof.proving.systems import MACHINE
from tileproof.reports import exhibits as pto
from tileproof.reports.counterexamples import Saved
from tileproof.reports.document import Check, Document, Exhibit, LineNote, Mark, Row, Section, Tone, grouped
from tileproof.reports.grids import Position
from tileproof.specs import configs
from tileproof.statuses import FAILS, HOLDS, UNDECIDED
from tileproof.text import brief, count

KNOWN, BOUNDED = "known defect", "proved within bounds"
_OUTSIDE, _MOST_NAMED = " outside known defects", 12
_SHOWN_ELSEWHERE = ("format", "id", "op", "property", "args", "tiles", "inputs", "expect", "form", "globals")
_SHOWN_ELSEWHERE += ("claim", "claims", "program", "before_claim")  # type: ignore[assignment]


def label(result: Result) -> str:
    if result.verdict == REFUTED and result.known:
        return KNOWN
    return BOUNDED if result.verdict == PROVED and result.scope == ShapeScope.BOUNDED else result.verdict


def tone(result: Result, accept_bounds: bool = False) -> Tone:
    return Tone.KNOWN if label(result) == KNOWN else Tone.of(result.status(accept_bounds))


def title(result: Result) -> str:
    return f"{result.op} {result.property}" + (f" [{result.known}]" if result.known else "")


def place(where: Mapping[str, Any] | None) -> str:
    if not where:
        return ""
    at = f" at {where['file']}:{where.get('line')}" if where.get("file") else ""
    return f"{where.get('function', '')}{at}".strip()


def explanation(result: Result) -> str:
    """The reason and the place, on one line."""
    at, bounds = place(result.where), result.chosen_bounds() if result.verdict == PROVED else []
    return ("; ".join(bounds) or result.reason or "") + (f" (in {at})" if at else "")


def headline(report: ProofRun) -> str:
    if not report.results:
        return "Nothing ran"
    totals = Counter(map(label, report.results))
    parts = [count(n, name) if name == KNOWN else f"{n} {name}" for name, n in totals.most_common()]
    verdict = {HOLDS: "Holds", FAILS: "Refuted", UNDECIDED: "Undecided"}[report.status()]
    advice = "; --accept-bounds accepts the bounds" * (
        bool(replace(report, accept_bounds=True)) and not report
    )
    return f"{verdict}{under(report.config)}: {', '.join(parts)}{advice}"


def under(config: Mapping[str, str]) -> str:
    return f" with {configs.in_words(config)}" if config else ""


def _by_op(results: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    found: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        found.setdefault((result.system, result.op), []).append(result)
    return found


def notes(report: ProofRun, verbose: bool = True) -> dict[str, list[str]]:
    """What limits the verdicts, under headings. What is the same in every run is only for a verbose one."""
    results = report.results
    sections = {
        "Missing shards": [str(index) for index in report.missing_shards],
        "Absent from the spec": [", ".join(report.absent)] if report.absent else [],
        "Not checked": report.not_checked,
        "Known defects that this spec does not have": _shared(results, "fixed"),
        "Bounds": _shared(results, "bounds"),
        "Counterexamples that may not be the smallest, as shrinking spent its budget": list(
            dict.fromkeys(f"{result.op} {result.property}" for result in results if result.partly_shrunk)
        ),
    }
    if verbose:
        sections["Assumptions"] = _shared(results, "assumptions")
        sections["Scope"] = [pto.SCOPE] if any(result.op in OPS for result in results) else []
    elif assumed := len({each for result in results for each in result.assumptions}):
        sections["Assumptions"] = [f"{assumed}, which --verbose lists"]
    return {heading: lines for heading, lines in sections.items() if lines}


def _shared(results: Sequence[Result], key: str) -> list[str]:
    """Each entry once, with the ops that it concerns; or the properties, if only some of an op's."""
    owners: dict[str, list[str]] = {}
    for (_, op), theirs in _by_op(results).items():
        for entry in dict.fromkeys(entry for result in theirs for entry in getattr(result, key)):
            ids = dict.fromkeys(result.property for result in theirs if entry in getattr(result, key))
            whole = len(ids) == len({result.property for result in theirs}) > 1
            owners.setdefault(entry, []).append(op if whole else f"{op} {', '.join(ids)}")
    return [f"{entry} ({_some(names, '; ')})" for entry, names in owners.items()]


def _some(names: Sequence[str], between: str = ", ", most: int = _MOST_NAMED) -> str:
    more = len(names) - most
    return between.join(names[:most]) + (f" and {more} more" if more > 0 else "")


def _provenance(report: ProofRun) -> str:
    parts = [
        f"the ASL in {report.spec['path']}" if report.spec else "built-in models",
        f"tileproof {report.tool.get('version', '')}",
        *(f"{name} {version}" for name, version in report.solvers.items()),
    ]
    if report.shard:
        parts.append(f"shard {report.shard['index']}/{report.shard['count']}")
    if cached := sum(result.cached for result in report.results):
        parts.append(f"{count(cached, 'result')} from the cache")
    return f"On {', '.join(parts)}"


def case_line(result: Result, saved: Saved | None = None) -> str:
    return f"{title(result)}: {explanation(result)}" + (f"; {saved.case}" if saved else "")


def defect_lines(results: Iterable[Result]) -> list[str]:
    """One for each known defect, however many properties it breaks."""
    found: dict[str | None, list[Result]] = {}
    for result in (result for result in results if label(result) == KNOWN):
        found.setdefault(result.known, []).append(result)
    return [
        f"{name}: {(theirs[0].description or explanation(theirs[0])).rstrip('.')}."
        f" It breaks {_some(list(dict.fromkeys(each.property for each in theirs)))}"
        f" of {_some(list(dict.fromkeys(each.op for each in theirs)))}"
        for name, theirs in found.items()
    ]


def add_case(shown: Exhibit, case: Mapping[str, Any], marks: Mapping[str, Position]) -> None:
    if "args" in case:
        pto.add_case(shown, case, marks)
    shown.facts += [(key, brief(value)) for key, value in case.items() if key not in _SHOWN_ELSEWHERE]
    for key, name in (("globals", "starts with"), ("inputs", "inputs")):
        shown.facts += [(name, brief(case[key]))] if case.get(key) else []


def exhibit(result: Result, saved: Saved | None = None, anchor: str = "") -> Exhibit:
    shown = Exhibit(f"{title(result)}: {label(result)}", tone(result), anchor=anchor)
    detail, marks = result.detail, {}
    has_claim = result.counterexample and "function" not in result.counterexample
    heads = {
        "defect": result.description,
        "failed claim" if has_claim else "reason": result.reason,
        "bounds": "; ".join(result.chosen_bounds()) if result.verdict == PROVED else None,
        "failed check": detail.get("check"),
        "in": place(result.where),
        "source": detail.get("source"),
    }
    shown.facts = [(name, text) for name, text in heads.items() if text]
    match detail.get("element"):
        case [str(role), int(row), int(column)]:
            marks[role] = (row, column)
            shown.facts.append(("element", f"{role}, row {row}, column {column}"))
    shown.facts += [("address", str(detail["address"]))] if "address" in detail else []
    shown.facts += [(str(name), str(text)) for name, text in detail.get("notes", ())]
    if result.counterexample:
        add_case(shown, result.counterexample, marks)
        if step := detail.get("then"):
            pto.add_step(shown, result.counterexample, step, marks.get("result"))
    shown.sides = {side: brief(detail[side]) for side in ("expected", "actual") if side in detail}
    if saved:
        shown.facts.append(("saved as", str(saved.case)))
        if saved.point or saved.no_point:
            shown.facts.append(("AVS point", str(saved.point or f"none: {saved.no_point}")))
    return shown


def _overview(results: Sequence[Result], drawn: Mapping[int, Exhibit], accept: bool) -> Iterator[Section]:
    yield from _by_claim([result for result in results if result.system == MACHINE], accept)
    for system in dict.fromkeys(result.system for result in results if result.system != MACHINE):
        own = [(n, result) for n, result in enumerate(results) if result.system == system]
        rows = (Row(r.op, label(r) + _OUTSIDE * bool(r.outside), tone(r, accept), r.property) for _, r in own)
        marks = [
            Mark(
                r.op,
                r.property,
                tone(r, accept),
                f"{title(r)}: {label(r)}",
                r.scope == ShapeScope.BOUNDED,
                anchor,
            )
            for n, r in own
            for anchor in [drawn[n].anchor if n in drawn else ""]
        ]
        yield Section(system, rows=_counted(grouped(row for row in rows if row.label != KNOWN)), marks=marks)


def _by_claim(results: Sequence[Result], accept: bool) -> Iterator[Section]:
    """A claim about the machine has a result for each of hundreds of instructions."""
    ops: dict[tuple[str, str, Tone], list[str]] = {}
    for r in results:
        ops.setdefault((r.property, label(r) + _OUTSIDE * bool(r.outside), tone(r, accept)), []).append(r.op)
    if rows := [Row(*key, f"{len(own)}: {_some(own, most=4)}") for key, own in ops.items()]:
        yield Section(MACHINE, rows=rows)


def _counted(rows: Sequence[Row]) -> list[Row]:
    """Many ops that hold alike share a row."""
    alike: dict[Row, list[str]] = {}
    for row in rows:
        alike.setdefault(row._replace(name=""), []).append(row.name)
    many = {row: ops for row, ops in alike.items() if len(ops) > _MOST_NAMED and row.tone == Tone.GOOD}
    counts = (Row(f"{len(ops)} ops", r.label, r.tone, f"{r.more} of {_some(ops)}") for r, ops in many.items())
    return [*(row for row in rows if row._replace(name="") not in many), *counts]


def document(report: ProofRun, saved: Sequence[Saved | None] = ()) -> Document:
    """`saved` goes with the report's results, one for one."""
    pairs, accept = list(zip_longest(report.results, saved)), report.accept_bounds
    drawn = {n: exhibit(r, files, f"result-{n}") for n, (r, files) in enumerate(pairs) if r.verdict != PROVED}
    toned = {each: [shown for shown in drawn.values() if shown.tone == each] for each in Tone}
    known = defect_lines(report.results)
    sections = [
        *_overview(report.results, drawn, accept),
        Section("Known defects (--verbose draws them)", Tone.KNOWN, lines=known, verbose=False),
        Section("Counterexamples", exhibits=toned[Tone.BAD]),
        Section("Undecided", exhibits=toned[Tone.OPEN]),
        Section("Known defects", exhibits=toned[Tone.KNOWN], verbose=True),
        *(
            Section(heading, lines=lines, verbose=verbose)
            for verbose in (False, True)
            for heading, lines in notes(report, verbose).items()
        ),
    ]
    checks, annotations = [], []
    for n, r in enumerate(report.results):
        name, message = title(r).removeprefix(f"{r.op} "), f"{label(r)}: {explanation(r)}"
        checks.append(
            Check(
                f"{r.system}.{r.op}",
                name,
                tone(r, accept),
                message,
                [drawn[n]] if n in drawn else [],
                r.seconds,
            )
        )
        if tone(r, accept) != Tone.GOOD:
            annotations.append(LineNote(tone(r), f"{title(r)}: {label(r)}", explanation(r), r.where))
    checks += [Check(f"pto.{op}", "present", Tone.KNOWN, "absent from the spec") for op in report.absent]
    gaps = {f"shard {n}": f"shard {n} is missing" for n in report.missing_shards}
    for name, gap in (gaps if report.results else {"prove": "nothing ran"}).items():
        checks.append(Check("tileproof", name, Tone.OPEN, gap))
        annotations.insert(0, LineNote(Tone.OPEN, "tileproof", gap))
    head = "tileproof", headline(report), Tone.of(report.status()), _provenance(report)
    return Document(*head, sections, checks, annotations, report.spec["path"] if report.spec else None)
