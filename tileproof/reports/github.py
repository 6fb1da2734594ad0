"""For GitHub Actions: a Markdown summary, and annotations on lines of the ASL."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tileproof.record import Report
from tileproof.reports import terminal, wording
from tileproof.reports.text import plain
from tileproof.results import PROVED

_LEVELS = {"known": "notice", "bad": "error", "open": "error"}


def escape(value: object) -> str:
    """Markdown that shows `value` as it is."""
    return re.sub(r"[\\`*_{}\[\]<>#|~&!$@:]|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", plain(value))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(escape, header), ["---"] * len(header), *(map(escape, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def bullets(heading: str, lines: Iterable[str]) -> str:
    return f"### {escape(heading)}\n\n" + "\n".join(f"- {escape(line)}" for line in lines)


def summary(report: Report) -> str:
    parts = [f"## tileproof\n\n**{escape(wording.headline(report))}**"]
    labels = list(dict.fromkeys(map(wording.label, report.results)))
    rows = [
        [op, *(", ".join(r.property for r in results if wording.label(r) == label) for label in labels)]
        for (_, op), results in wording.by_op(report.results).items()
    ]
    if rows:
        parts.append(table(["op", *labels], rows))
    for result in report.results:
        if wording.tone(result) in ("bad", "open"):
            drawn = terminal.as_text(terminal.finding(result))
            parts.append(f"### {escape(wording.title(result))}\n\n{fenced(drawn)}")
    if known := [terminal.known_line(r) for r in report.results if wording.tone(r) == "known"]:
        parts.append(bullets("Known defects, which the proofs leave out", known))
    parts += [bullets(heading, lines) for heading, lines in wording.notes(report).items()]
    return "\n" + "\n\n".join([*parts, escape(f"On {wording.provenance(report)}")]) + "\n"


def annotation(level: str, title: str, message: str, file: str | None = None, line: int | None = None) -> str:
    """One workflow command."""

    def data(value: object) -> str:
        return plain(value).replace("%", "%25")

    given = {"file": file, "line": line if file else None, "title": title}
    fields = (f"{k}={data(v).replace(':', '%3A').replace(',', '%2C')}" for k, v in given.items() if v)
    return f"::{level} {','.join(fields)}::{data(message)}\n"


def source_path(spec: str | None, where: Mapping[str, Any] | None) -> str | None:
    """A place's file as GitHub wants it: from the root of the workspace."""
    if not spec or not where or not where.get("file"):
        return None
    root, file = Path(spec), str(where["file"])
    # A spec names its files from the checkout, even if it was given as its asl/ folder or as one file.
    found = next((path for path in (root / file, root.parent / file) if os.path.isfile(path)), root / file)
    relative = os.path.relpath(found, os.environ.get("GITHUB_WORKSPACE") or os.curdir)
    return file if relative.startswith(os.pardir) else relative


def annotations(report: Report) -> str:
    lines = [
        annotation(
            _LEVELS[wording.tone(result)],
            f"{wording.title(result)}: {wording.label(result)}",
            wording.explanation(result),
            source_path(report.spec["path"] if report.spec else None, result.where),
            (result.where or {}).get("line"),
        )
        for result in report.results
        if result.verdict != PROVED
    ]
    if not report.results or report.missing_shards:
        lines.append(
            annotation("error", "tileproof", "a shard is missing" if report.results else "nothing ran")
        )
    return "".join(lines)
