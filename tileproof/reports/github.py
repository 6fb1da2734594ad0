"""A document for GitHub Actions: a Markdown summary, and annotations on lines of the ASL."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tileproof.reports import terminal
from tileproof.reports.document import Document, LineNote, Section, Tone
from tileproof.text import inert, plain

_LEVELS = {Tone.GOOD: "warning", Tone.KNOWN: "notice", Tone.BAD: "error", Tone.OPEN: "error"}
# GitHub drops a step's summary above 1 MiB, refuses a comment above 65,536 characters, and shows ten
# annotations of each level for a step.
_MOST_BYTES, _MOST_ANNOTATIONS = 60_000, 10
_MOST_TITLE, _MOST_MESSAGE = 255, 1000
_CUT = "The rest does not fit here. The JSON and HTML reports have all of it."


def _escape(value: object) -> str:
    """Markdown that shows `value` as it is."""
    return re.sub(r"[\\`*_{}\[\]<>#|~&!$@:]|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", plain(value))


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _section(section: Section) -> Iterator[str]:
    yield f"### {_escape(section.heading)}"
    if section.code:
        yield _fenced("\n".join(map(plain, section.code)), section.language)
    if section.rows:
        rows = (f"| {' | '.join(map(_escape, (row.name, row.label, row.more)))} |" for row in section.rows)
        yield "\n".join(["| op | verdict | |", "| --- | --- | --- |", *rows])
    if section.lines:
        yield "\n".join(f"- {_escape(line)}" for line in section.lines)
    yield from (_fenced(terminal.drawn(shown)) for shown in section.exhibits)


def summary(document: Document, verbose: bool = False) -> str:
    parts = [f"## {document.title}", f"**{_escape(document.headline)}**"]
    room = _MOST_BYTES
    for part in (part for section in document.shown(verbose) for part in _section(section)):
        if (room := room - len(part.encode()) - 2) < 0:
            parts.append(_CUT)
            break
        parts.append(part)
    return inert("\n" + "\n\n".join([*parts, _escape(document.provenance)]) + "\n")


def _command(level: str, note: LineNote, root: str | None) -> str:
    def data(value: object) -> str:
        return inert(plain(value)).replace("%", "%25")

    file = _source_path(root, note.where)
    line = note.where.get("line") if file and note.where else None
    given = {"file": file, "line": line, "title": note.title[:_MOST_TITLE]}
    fields = (f"{k}={data(v).replace(':', '%3A').replace(',', '%2C')}" for k, v in given.items() if v)
    return f"::{level} {','.join(fields)}::{data(note.message[:_MOST_MESSAGE])}\n"


def _source_path(spec: str | None, where: Mapping[str, Any] | None) -> str | None:
    """A place's file as GitHub wants it: from the root of the workspace."""
    if not spec or not where or not where.get("file"):
        return None
    root, file = Path(spec), str(where["file"])
    # A spec names its files from the checkout, even if it was given as its asl/ folder or as one file.
    found = next((path for path in (root / file, root.parent / file) if os.path.isfile(path)), root / file)
    relative = os.path.relpath(found, os.environ.get("GITHUB_WORKSPACE") or os.curdir)
    return file if relative.startswith(os.pardir) else relative


def annotations(document: Document) -> str:
    """The first of each level, and a count of the others."""
    lines = []
    for level in ("error", "warning", "notice"):
        notes = [note for note in document.annotations if _LEVELS[note.tone] == level]
        if len(notes) > _MOST_ANNOTATIONS:
            rest = notes[_MOST_ANNOTATIONS - 1 :]
            more = LineNote(rest[0].tone, f"{len(rest)} more", "; ".join(note.title for note in rest))
            notes[_MOST_ANNOTATIONS - 1 :] = [more]
        lines += [_command(level, note, document.root) for note in notes]
    return "".join(lines)
