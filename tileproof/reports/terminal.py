"""A document in a terminal, or as plain text."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tileproof.reports.document import Document, Exhibit, Section, Tone
from tileproof.reports.grids import draw
from tileproof.text import inert, plain

STYLES = {Tone.GOOD: "green", Tone.KNOWN: "yellow", Tone.BAD: "bold red", Tone.OPEN: "bold magenta"}
_DIFF = {"+": "green", "-": "red"}
_WIDTH = 110  # where there is no terminal to ask


def text(value: object, style: str = "") -> Text:
    """Never read as rich's markup."""
    return Text(plain(value), style)


def columns(rows: Sequence[Sequence[Text]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in rows[0] if rows else ():
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _indented(*parts: RenderableType) -> RenderableType:
    return Padding(Group(*parts), (0, 0, 0, 2), expand=False)


def _exhibit(shown: Exhibit) -> RenderableType:
    parts: list[RenderableType] = [columns([(text(name, "dim"), text(fact)) for name, fact in shown.facts])]
    if shown.grids:
        parts += ["", draw(shown.grids)]
    if shown.sides:
        sides = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for name in shown.sides:
            sides.add_column(text(name), overflow="fold")
        sides.add_row(*map(text, shown.sides.values()))
        parts += ["", sides]
    return Group(text(shown.title, STYLES[shown.tone]), _indented(*parts))


def _section(section: Section) -> Iterator[RenderableType]:
    yield text(section.heading, STYLES[section.tone] if section.tone else "bold")
    for line in section.code:
        yield text(f"  {line}", _DIFF.get(line[:1], ""))
    if section.rows:
        cells = [(text(r.name, "bold"), text(r.label, STYLES[r.tone]), text(r.more)) for r in section.rows]
        yield _indented(columns(cells))
    yield from (text(f"  {line}") for line in section.lines)
    for shown in section.exhibits:
        yield from ("", _indented(_exhibit(shown)))
    yield ""


def _whole(document: Document, verbose: bool) -> Iterator[RenderableType]:
    for section in document.shown(verbose):
        yield from _section(section)
    yield from (text(document.provenance, "dim"), text(document.headline, STYLES[document.tone]))


def _rendered(parts: Iterable[RenderableType], console: Console | None = None) -> str:
    console = console or Console(file=io.StringIO(), width=_WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        for part in parts:
            console.print(
                part, soft_wrap=isinstance(part, Text)
            )  # a line stays one, for grep and for copying
    return inert(re.sub(r"(?<! ) +$", "", captured.get(), flags=re.MULTILINE).strip("\n"))


def drawn(shown: Exhibit) -> str:
    return _rendered([_exhibit(shown)])


def described(document: Document) -> str:
    return _rendered(_whole(document, False))


def show(document: Document, verbose: bool = False) -> None:
    write(_whole(document, verbose))


def write(parts: Iterable[RenderableType]) -> None:
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH
    sys.stdout.write(_rendered(parts, console) + "\n")
