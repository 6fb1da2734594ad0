"""A document as one self-contained page: no script, and nothing to fetch."""

import html
from collections.abc import Iterator, Sequence
from importlib import resources
from zlib import crc32

from tileproof.reports.document import Document, Exhibit, Mark, Section, Tone
from tileproof.reports.grids import Cell, Grid
from tileproof.text import plain

_KEY = {
    Tone.GOOD: ("✓", "proved"),
    Tone.KNOWN: ("!", "known defect; proved outside it"),
    Tone.BAD: ("✗", "refuted"),
    Tone.OPEN: ("?", "undecided, or proved only within bounds that the tool chose"),
}
_DIFF = {"+": "added", "-": "removed"}


class Markup(str):
    """HTML that `tag` has built. Any other string is text, and is escaped."""


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """An attribute may end in an underscore, as `class_` must. An empty one is left out."""
    listed = "".join(f' {key.rstrip("_")}="{html.escape(plain(v))}"' for key, v in attributes.items() if v)
    inner = "".join(c if isinstance(c, Markup) else html.escape(plain(c)) for c in children)
    return Markup(f"<{name}{listed}>{inner}</{name}>")


def _cell(cell: Cell) -> Markup:
    kinds = [kind for kind in ("undefined", "padding", "marked") if getattr(cell, kind)]
    # Equal values get equal colours, so that the eye can follow one from tile to tile.
    colour = "" if cell.undefined else f"--hue:{crc32(cell.text.encode()) % 360}"
    return tag("td", cell.text, class_=" ".join(kinds), style=colour, title=", ".join(kinds))


def _tile(grid: Grid) -> Markup:
    head = tag("tr", tag("th"), *(tag("th", number) for number in grid.columns))
    body = (tag("tr", tag("th", n), *map(_cell, row)) for n, row in zip(grid.rows, grid.cells, strict=True))
    caption = tag("figcaption", tag("b", grid.title), tag("small", grid.caption))
    return tag("figure", caption, tag("table", head, *body, class_="tile"))


def _exhibit(shown: Exhibit) -> Markup:
    facts = (part for name, fact in shown.facts for part in (tag("dt", name), tag("dd", fact)))
    sides = (tag("div", tag("small", name), tag("code", value)) for name, value in shown.sides.items())
    return tag(
        "article",
        tag("h3", shown.title),
        tag("dl", *facts),
        tag("div", *map(_tile, shown.grids), class_="tiles"),
        tag("div", *sides, class_="sides"),
        class_=shown.tone,
        id=shown.anchor,
    )


def _verdict(marks: Sequence[Mark]) -> Markup:
    if not marks:
        return tag("td")
    worst = max(marks, key=lambda mark: list(Tone).index(mark.tone))
    sign = _KEY[worst.tone][0] + "b" * any(mark.bounded for mark in marks)
    content = tag("a", sign, href=f"#{worst.anchor}") if worst.anchor else sign
    return tag("td", content, class_=worst.tone, title="; ".join(mark.about for mark in marks))


def _matrix(marks: Sequence[Mark]) -> Iterator[Markup]:
    cells: dict[tuple[str, str], list[Mark]] = {}
    for mark in marks:
        cells.setdefault((mark.row, mark.column), []).append(mark)
    ops, ids = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    head = tag("tr", tag("th"), *(tag("th", tag("span", id), scope="col") for id in ids))
    rows = (
        tag("tr", tag("th", op, scope="row"), *(_verdict(cells.get((op, id), ())) for id in ids))
        for op in ops
    )
    yield tag("table", head, *rows, class_="matrix")
    key = (tag("span", tag("b", sign, class_=tone), meaning) for tone, (sign, meaning) in _KEY.items())
    yield tag("p", *key, tag("span", tag("b", "b"), "within bounds"), class_="key")


def _section(section: Section) -> Iterator[Markup]:
    yield tag("h2", section.heading, class_=section.tone)
    if section.code:
        yield tag("pre", *(tag("span", line, class_=_DIFF.get(line[:1])) for line in section.code))
    if section.marks:
        yield from _matrix(section.marks)
    elif section.rows:
        rows = (
            tag(
                "tr",
                tag("th", row.name, scope="row"),
                tag("td", row.label, class_=row.tone),
                tag("td", row.more),
            )
            for row in section.rows
        )
        yield tag("table", *rows, class_="matrix verdicts")
    if section.lines:
        yield tag("ul", *(tag("li", line) for line in section.lines))
    yield from map(_exhibit, section.exhibits)


def page(document: Document) -> str:
    body = tag(
        "body",
        tag("h1", document.title),
        tag("p", document.headline, class_=f"headline {document.tone}"),
        tag("p", document.provenance, class_="quiet"),
        *(tag("section", *_section(section)) for section in document.shown(verbose=True)),
    )
    style = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
        """style-src 'unsafe-inline'">\n"""
        f"{tag('title', f'tileproof: {document.headline}')}\n"
        f"<style>\n{style}</style>\n</head>\n{body}\n</html>\n"
    )
