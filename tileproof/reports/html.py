"""One self-contained page: no script, and nothing to fetch."""

import html
from collections.abc import Iterable, Sequence
from importlib import resources
from zlib import crc32

from tileproof.grids import Cell, Grid
from tileproof.record import Report
from tileproof.reports import exhibits, wording
from tileproof.reports.text import plain
from tileproof.results import PROVED, Result

_SIGNS = {"good": "✓", "known": "!", "bad": "✗", "open": "?"}
_KEY = {"good": "proved", "known": "known defect; proved outside it", "bad": "refuted", "open": "undecided"}


class Markup(str):
    """HTML that `tag` has built. Any other string is text, and is escaped."""


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """An attribute may end in an underscore, as `class_` must. An empty one is left out."""
    listed = "".join(f' {key.rstrip("_")}="{html.escape(plain(v))}"' for key, v in attributes.items() if v)
    inner = "".join(c if isinstance(c, Markup) else html.escape(plain(c)) for c in children)
    return Markup(f"<{name}{listed}>{inner}</{name}>")


def document(title: str, *body: Markup) -> str:
    style = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
        """style-src 'unsafe-inline'">\n"""
        f"{tag('title', title)}\n<style>\n{style}</style>\n</head>\n{tag('body', *body)}\n</html>\n"
    )


def _cell(cell: Cell) -> Markup:
    kinds = [kind for kind in ("undefined", "padding", "marked") if getattr(cell, kind)]
    # Equal values get equal colours, so that the eye can follow one from tile to tile.
    colour = "" if cell.undefined else f"--hue:{crc32(cell.text.encode()) % 360}"
    return tag("td", cell.text, class_=" ".join(kinds), style=colour, title=", ".join(kinds))


def tile(grid: Grid) -> Markup:
    rows, columns, valid_rows, valid_columns = grid.shape
    whole = sum(not cell.padding for row in grid.cells for cell in row) == valid_rows * valid_columns
    size = f"valid {valid_rows}x{valid_columns} of {rows}x{columns}" + ("" if whole else ", part shown")
    head = tag("tr", tag("th"), *(tag("th", number) for number in grid.columns))
    body = (tag("tr", tag("th", n), *map(_cell, row)) for n, row in zip(grid.rows, grid.cells, strict=True))
    caption = tag("figcaption", tag("b", grid.title), tag("small", size))
    return tag("figure", caption, tag("table", head, *body, class_="tile"))


def exhibit(shown: exhibits.Exhibit, tone: str, anchor: str = "") -> Markup:
    facts = (part for name, fact in shown.facts for part in (tag("dt", name), tag("dd", fact)))
    sides = (tag("div", tag("small", name), tag("code", value)) for name, value in shown.sides.items())
    return tag(
        "article",
        tag("h3", shown.title),
        tag("dl", *facts),
        tag("div", *map(tile, shown.grids), class_="tiles"),
        tag("div", *sides, class_="sides"),
        class_=tone,
        id=anchor,
    )


def bullets(heading: str, lines: Iterable[str]) -> Markup:
    return tag("section", tag("h2", heading), tag("ul", *(tag("li", line) for line in lines)))


def _verdict(numbered: Sequence[tuple[int, Result]]) -> Markup:
    if not numbered:
        return tag("td")
    number, worst = min(numbered, key=lambda n: ["bad", "open", "known", "good"].index(wording.tone(n[1])))
    sign = _SIGNS[wording.tone(worst)] + ("b" if any(r.scope == "bounded" for _, r in numbered) else "")
    about = "; ".join(f"{wording.title(result)}: {wording.label(result)}" for _, result in numbered)
    content = sign if worst.verdict == PROVED else tag("a", sign, href=f"#result-{number}")
    return tag("td", content, class_=wording.tone(worst), title=about)


def _matrix(report: Report, system: str) -> Markup:
    cells: dict[tuple[str, str], list[tuple[int, Result]]] = {}
    for number, result in enumerate(report.results):
        if result.system == system:
            cells.setdefault((result.op, result.property), []).append((number, result))
    ops, ids = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    head = tag("tr", tag("th"), *(tag("th", tag("span", id), scope="col") for id in ids))
    rows = (
        tag("tr", tag("th", op, scope="row"), *(_verdict(cells.get((op, id), ())) for id in ids))
        for op in ops
    )
    return tag("section", tag("h2", system), tag("table", head, *rows, class_="matrix"))


def page(report: Report) -> str:
    key = [tag("span", tag("b", _SIGNS[tone], class_=tone), meaning) for tone, meaning in _KEY.items()]
    parts = [
        tag("h1", "tileproof"),
        tag("p", wording.headline(report), class_=f"headline {wording.TONES[report.status()]}"),
        tag("p", f"On {wording.provenance(report)}", class_="quiet"),
        *(_matrix(report, system) for system in dict.fromkeys(r.system for r in report.results)),
        tag("p", *key, tag("span", tag("b", "b"), "within bounds"), class_="key"),
    ]
    for tone, heading in (("bad", "Counterexamples"), ("open", "Undecided"), ("known", "Known defects")):
        shown = [
            exhibit(exhibits.of_result(result), tone, f"result-{number}")
            for number, result in enumerate(report.results)
            if wording.tone(result) == tone
        ]
        if shown:
            parts.append(tag("section", tag("h2", heading), *shown))
    parts += [bullets(heading, lines) for heading, lines in wording.notes(report).items()]
    return document(f"tileproof: {wording.headline(report)}", *parts)
