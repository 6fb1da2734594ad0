"""A sign-off in the terminal, in Markdown, as annotations, as JUnit and as a page."""

from collections.abc import Iterator
from dataclasses import asdict

from tileproof.reports import github, html, junit, terminal
from tileproof.reports.exhibits import Exhibit
from tileproof.reports.html import tag
from tileproof.reports.terminal import STYLES, text
from tileproof.reports.wording import TONES, explanation, title
from tileproof.results import HOLDS
from tileproof.signoff import waivers, wording
from tileproof.signoff.record import Signoff
from tileproof.signoff.wording import about, label, tone

_DRAFTS = "To accept this, fill in these waivers and give their file to --waivers"
_OP_COLUMNS, _PROPERTY_COLUMNS = ("op", "verdict", ""), ("op", "on the new revision", "properties")


def _op_rows(signoff: Signoff) -> list[tuple[str, str, str, str]]:
    return [(op.op, label(op), tone(op), about(op)) for op in signoff.ops]


def _exhibits(signoff: Signoff, accepted_too: bool) -> Iterator[tuple[Exhibit, str]]:
    for op in signoff.ops:
        if accepted_too or op.status() != HOLDS:
            yield from ((shown, tone(op)) for shown in wording.op_exhibits(op))
    for each in signoff.properties:
        if each.status() != HOLDS or (accepted_too and each.result.counterexample):
            yield wording.property_exhibit(each), tone(each)


def _drawn(shown: Exhibit) -> str:
    return terminal.as_text(terminal.exhibit(shown))


def show(signoff: Signoff, verbose: bool = False) -> None:
    console = terminal.standard_output()
    for rows in (_op_rows(signoff), list(wording.property_rows(signoff))):
        if rows:
            cells = [
                (text(op, "bold"), text(state, STYLES[how]), text(more)) for op, state, how, more in rows
            ]
            console.print(terminal.columns(cells), "")
    for shown, how in _exhibits(signoff, verbose):
        console.print(terminal.exhibit(shown, STYLES[how]))
    terminal.print_notes(console, wording.notes(signoff))
    if drafts := waivers.drafts(signoff):
        console.print(text(_DRAFTS, "bold"))
        for line in drafts.split("\n"):
            console.print(text(f"  {line}".rstrip()), soft_wrap=True)
    console.print(text(wording.provenance(signoff), "dim"), soft_wrap=True)
    console.print(text(wording.headline(signoff), STYLES[TONES[signoff.status()]]), soft_wrap=True)


def summary(signoff: Signoff) -> str:
    parts = [f"## tileproof sign-off\n\n**{github.escape(wording.headline(signoff))}**"]
    for header, rows in (
        (_OP_COLUMNS, _op_rows(signoff)),
        (_PROPERTY_COLUMNS, list(wording.property_rows(signoff))),
    ):
        if rows:
            parts.append(github.table(header, [(op, state, more) for op, state, _, more in rows]))
    for shown, _ in _exhibits(signoff, False):
        parts.append(f"### {github.escape(shown.title)}\n\n{github.fenced(_drawn(shown))}")
    parts += [github.bullets(heading, lines) for heading, lines in wording.notes(signoff).items()]
    if drafts := waivers.drafts(signoff):
        parts.append(f"### {github.escape(_DRAFTS)}\n\n{github.fenced(drafts)}")
    return "\n" + "\n\n".join([*parts, github.escape(wording.provenance(signoff))]) + "\n"


def annotations(signoff: Signoff) -> str:
    lines = []

    def add(level: str, heading: str, message: str, where: dict[str, object] | None = None) -> None:
        placed = where if where and where.get("change") != "removed" else {}
        line = placed.get("line")
        file = github.source_path(signoff.new["root"], placed)
        lines.append(
            github.annotation(level, heading, message, file, line if isinstance(line, int) else None)
        )

    for op in signoff.ops:
        if tone(op) != "good":
            level = "notice" if tone(op) == "known" else "error"
            for where in [asdict(each) for each in op.definitions if each.change != "removed"] or [{}]:
                add(level, f"{op.op} {label(op)}", about(op) or op.verdict, where)
    for each in signoff.properties:
        if each.status() != HOLDS:
            add("error", f"{title(each.result)}: {label(each)}", explanation(each.result), each.result.where)
    for definition in signoff.unreached:
        add("warning", "Not checked", f"no checked op reaches {definition.name}", asdict(definition))
    for waiver in signoff.stale_waivers:
        add("error", "Stale waiver", wording.waiver_line(waiver))
    if not signoff.ops:
        add("error", "tileproof", "nothing ran")
    return "".join(lines)


def junit_document(signoff: Signoff) -> str:
    checks = []
    for op in signoff.ops:
        body = "\n\n".join(map(_drawn, wording.op_exhibits(op)))
        message = f"{label(op)}: {about(op)}"
        checks.append(
            junit.Check(f"signoff.{op.op}", "verdict", junit.KINDS[tone(op)], message, body, op.seconds)
        )
    for each in signoff.properties:
        result, kind = each.result, junit.KINDS[tone(each)]
        body = _drawn(wording.property_exhibit(each)) if kind else ""
        name, message = title(result).removeprefix(f"{result.op} "), f"{label(each)}: {explanation(result)}"
        checks.append(junit.Check(f"signoff.{result.op}", name, kind, message, body, result.seconds))
    for waiver in signoff.stale_waivers:
        checks.append(
            junit.Check(f"signoff.{waiver['op']}", "stale waiver", "failure", wording.waiver_line(waiver))
        )
    if not signoff.ops:
        checks.append(junit.Check("tileproof", "signoff", "error", "nothing ran"))
    facts = [(heading, line) for heading, lines in wording.notes(signoff).items() for line in lines]
    return junit.xml("tileproof signoff", checks, [("Revisions", wording.provenance(signoff)), *facts])


def _table(heading: str, rows: list[tuple[str, str, str, str]]) -> html.Markup:
    lines = (
        tag("tr", tag("th", op, scope="row"), tag("td", state, class_=how), tag("td", more))
        for op, state, how, more in rows
    )
    return tag("section", tag("h2", heading), tag("table", *lines, class_="matrix verdicts"))


def page(signoff: Signoff) -> str:
    tables = {
        "Ops": _op_rows(signoff),
        "Properties on the new revision": list(wording.property_rows(signoff)),
    }
    parts = [
        tag("h1", "tileproof sign-off"),
        tag("p", wording.headline(signoff), class_=f"headline {TONES[signoff.status()]}"),
        tag("p", wording.provenance(signoff), class_="quiet"),
        *(_table(heading, rows) for heading, rows in tables.items() if rows),
    ]
    if shown := [html.exhibit(*each) for each in _exhibits(signoff, True)]:
        parts.append(tag("section", tag("h2", "Witnesses"), *shown))
    parts += [html.bullets(heading, lines) for heading, lines in wording.notes(signoff).items()]
    return html.document(f"tileproof: {wording.headline(signoff)}", *parts)
