"""The report in a terminal."""

import io
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tileproof.counterexamples import Saved
from tileproof.grids import draw
from tileproof.record import Report
from tileproof.reports import exhibits, wording
from tileproof.reports.text import plain
from tileproof.results import PROVED, Result

STYLES = {"good": "green", "known": "yellow", "bad": "bold red", "open": "bold magenta"}
_WIDTH = 110  # where there is no terminal to ask


def text(value: object, style: str = "") -> Text:
    """Never read as rich's markup; nor, if wrapping puts it first on a line, as a command to GitHub."""
    return Text(" ".join(f"'{w}'" if w.startswith("::") else w for w in plain(value).split(" ")), style)


def as_text(renderable: RenderableType) -> str:
    stream = io.StringIO()
    _writing_to(stream).print(renderable)
    return _trimmed(stream)


def _writing_to(stream: io.StringIO) -> Console:
    return Console(file=stream, width=_WIDTH, color_system=None, force_jupyter=False)


def _trimmed(stream: io.StringIO) -> str:
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines()).strip("\n")


def standard_output() -> Console:
    console = Console()
    if not console.is_terminal:
        console.width = _WIDTH
    return console


def print_notes(console: Console, notes: Mapping[str, Sequence[str]]) -> None:
    for heading, lines in notes.items():
        console.print(text(heading, "bold"))
        for line in lines:
            console.print(Padding(text(line), (0, 0, 0, 2), expand=False))


def columns(rows: Sequence[Sequence[Text]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in rows[0] if rows else ():
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def exhibit(shown: exhibits.Exhibit, style: str = "") -> RenderableType:
    parts: list[RenderableType] = [columns([(text(name, "dim"), text(fact)) for name, fact in shown.facts])]
    if shown.grids:
        parts += ["", draw(shown.grids)]
    if shown.sides:
        sides = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for name in shown.sides:
            sides.add_column(text(name), overflow="fold")
        sides.add_row(*map(text, shown.sides.values()))
        parts += ["", sides]
    return Group(text(shown.title, style), Padding(Group(*parts), (0, 0, 1, 2), expand=False))


def finding(result: Result, saved: Saved | None = None) -> RenderableType:
    shown = exhibits.of_result(result)
    if saved:
        shown.facts.append(("saved as", str(saved.case)))
        if saved.point or saved.no_point:
            shown.facts.append(("AVS point", str(saved.point or f"none: {saved.no_point}")))
    return exhibit(shown, STYLES[wording.tone(result)])


def known_line(result: Result, saved: Saved | None = None) -> str:
    return f"{wording.title(result)}: {wording.explanation(result)}" + (f"; {saved.case}" if saved else "")


def _overview(report: Report) -> Iterator[list[Text]]:
    for (_, op), results in wording.by_op(report.results).items():
        verdicts: dict[tuple[str, str], list[str]] = {}
        for result in results:
            name = result.property + ("*" if result.outside else "")
            verdicts.setdefault((wording.label(result), wording.tone(result)), []).append(name)
        verdicts.pop((wording.KNOWN, "known"), None)
        for number, ((label, tone), names) in enumerate(verdicts.items()):
            yield [text("" if number else op, "bold"), text(label, STYLES[tone]), text(", ".join(names))]


def described(report: Report) -> str:
    stream = io.StringIO()
    show(report, console=_writing_to(stream))
    return _trimmed(stream)


def show(
    report: Report, saved: Sequence[Saved | None] = (), verbose: bool = False, console: Console | None = None
) -> None:
    """`saved` goes with the report's results, one for one."""
    console = console or standard_output()
    pairs = [(result, files) for result, files in zip_longest(report.results, saved) if result is not None]
    known = [(result, files) for result, files in pairs if wording.tone(result) == "known"]
    if report.results:
        console.print(columns(list(_overview(report))))
        if any(result.outside for result in report.results):
            console.print(text("* outside its known defects", "dim"))
        console.print()
    if known and not verbose:
        console.print(text("Known defects (--verbose draws them)", STYLES["known"]))
        for result, files in known:
            console.print(text(f"  {known_line(result, files)}"), soft_wrap=True)
        console.print()
    for result, files in pairs:
        if result.verdict != PROVED and (verbose or wording.tone(result) != "known"):
            console.print(finding(result, files))
    print_notes(console, wording.notes(report))
    console.print(text(f"On {wording.provenance(report)}", "dim"), soft_wrap=True)
    console.print(text(wording.headline(report), STYLES[wording.TONES[report.status()]]), soft_wrap=True)
