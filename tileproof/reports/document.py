"""What a report says, in no particular markup. Every format renders one of these, and knows nothing else."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from tileproof.reports.grids import Grid
from tileproof.statuses import FAILS, HOLDS


class Tone(StrEnum):
    """From the best to the worst."""

    GOOD = "good"
    KNOWN = "known"  # wrong or unproved, and accepted
    OPEN = "open"
    BAD = "bad"

    @staticmethod
    def of(status: int) -> "Tone":
        return {HOLDS: Tone.GOOD, FAILS: Tone.BAD}.get(status, Tone.OPEN)


@dataclass
class Exhibit:
    """A case laid out for reading."""

    title: str
    tone: Tone
    facts: list[tuple[str, str]] = field(default_factory=list)
    grids: list[Grid] = field(default_factory=list)
    sides: dict[str, str] = field(default_factory=dict)  # such as expected and actual
    anchor: str = ""


class Row(NamedTuple):
    name: str
    label: str
    tone: Tone
    more: str = ""


class Mark(NamedTuple):
    """One verdict in a matrix of ops and properties."""

    row: str
    column: str
    tone: Tone
    about: str
    bounded: bool
    anchor: str  # of its exhibit, if it has one


@dataclass
class Section:
    """Its parts are shown in this order."""

    heading: str
    tone: Tone | None = None
    code: Sequence[str] = ()
    language: str = "text"  # of the code
    rows: Sequence[Row] = ()
    marks: Sequence[Mark] = ()  # the rows again, for a format that can draw a matrix
    lines: Sequence[str] = ()
    exhibits: Sequence[Exhibit] = ()
    verbose: bool | None = None  # if set, it is only for a verbose report, or only for a short one


class Check(NamedTuple):
    """One test case, for a CI system."""

    group: str
    name: str
    tone: Tone
    message: str = ""
    exhibits: Sequence[Exhibit] = ()
    seconds: float = 0


class LineNote(NamedTuple):
    tone: Tone  # a good one is a warning about something that passed
    title: str
    message: str
    where: Mapping[str, Any] | None = None  # a file and a line


@dataclass
class Document:
    title: str
    headline: str
    tone: Tone
    provenance: str
    sections: list[Section]
    checks: list[Check]
    annotations: list[LineNote]
    root: str | None = None  # the folder that file names start from

    def shown(self, verbose: bool) -> list[Section]:
        wanted = (each for each in self.sections if each.verbose in (None, verbose))
        return [each for each in wanted if each.code or each.rows or each.lines or each.exhibits]


def grouped(rows: Iterable[Row]) -> list[Row]:
    """Rows that differ only in `more` become one."""
    lists: dict[tuple[str, str, Tone], list[str]] = {}
    for row in rows:
        lists.setdefault((row.name, row.label, row.tone), []).append(row.more)
    return [Row(*key, ", ".join(more)) for key, more in lists.items()]
