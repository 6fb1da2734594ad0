from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.tileproof.examples import refutation
from tileproof.proving.record import ProofRun
from tileproof.proving.results import Result
from tileproof.reports import github, html, junit, proofs, terminal

AWKWARD = "<script>x</script> \"&' [red]*a*|`b` ![c](d) ```\n::error::e\r\x1b[2J\x00 100%"
SPELT_OUT = "<script>x</script> \"&' [red]*a*|`b` ![c](d) ```\\n::error::e\\r\\x1b[2J\\x00 100%"


def mixed(text="text"):
    where = {"function": text, "file": text, "line": 1}
    results = [
        Result("pto", "MGATHER", "total", "proved", "bounded", [text], [text], stated_bounds=[text]),
        refutation(reason=text, where=where),
        refutation(property="padding", known=text, reason=text),
        Result("pto", text, text, "unknown", reason=text),
    ]
    return proofs.document(
        ProofRun(results, [text], {"version": "1"}, {"z3": "2"}, {"path": text, "sha256": ""})
    )


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def structure(self):
        return [(tag, sorted(attributes)) for tag, attributes in self.tags]


def test_the_terminal_marks_the_element_and_puts_expected_beside_actual():
    lines = [line.split() for line in terminal.drawn(proofs.exhibit(refutation())).splitlines()]
    assert ["in", "MGATHER", "at", "asl/gather.asl:12"] in lines
    assert ["element", "destination,", "row", "0,", "column", "1"] in lines
    assert any(line[-3:] == ["0", "0xbb", ">0xcc<"] for line in lines)
    assert (lines[-3], lines[-1]) == (["expected", "actual"], ["0xaa", "0xcc"])


def test_text_stays_text_in_the_terminal(capsys):
    terminal.show(mixed(AWKWARD + " ::stop-commands::x" * 20), verbose=True)
    out = capsys.readouterr().out
    assert SPELT_OUT in out and not {"\x1b", "\r", "\x00"} & set(out)
    assert not any(line.strip().startswith("::") for line in out.splitlines())


def test_the_page_has_a_matrix_that_links_to_marked_tiles():
    page = Page(html.page(mixed()))
    cells = [attributes for tag, attributes in page.tags if tag == "td"]
    assert [cell["class"] for cell in cells if ":" in cell.get("title", "")] == [
        "good",
        "bad",
        "known",
        "open",
    ]
    assert any("marked" in cell.get("class", "") and "--hue" in cell.get("style", "") for cell in cells)
    links = {attributes["href"] for _, attributes in page.tags if "href" in attributes}
    assert links == {f"#{attributes['id']}" for _, attributes in page.tags if "id" in attributes} != set()
    assert not any(tag in ("script", "link") or "src" in attributes for tag, attributes in page.tags)


def markdown(report):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(github.summary(report))


@pytest.mark.parametrize("render", [html.page, markdown])
def test_text_stays_text_in_a_browser(render):
    page = Page(render(mixed(AWKWARD)))
    assert page.structure() == Page(render(mixed())).structure()
    assert SPELT_OUT in page.texts


def test_junit_counts_and_stays_well_formed():
    [suite] = ElementTree.fromstring(junit.xml(mixed(AWKWARD)))
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "1", "1", "2"]
    assert SPELT_OUT in suite.find("testcase/failure").get("message")
    assert ">0xcc<" in suite.find("testcase/failure").text


def test_an_empty_report_is_an_error_in_every_form():
    empty = proofs.document(ProofRun([]))
    assert ElementTree.fromstring(junit.xml(empty))[0].get("errors") == "1"
    assert github.annotations(empty) == "::error title=tileproof::nothing ran\n"
    assert "Nothing ran" in html.page(empty) and "Nothing ran" in github.summary(empty)


def test_an_annotation_is_one_command_whatever_its_text():
    lines = github.annotations(mixed(AWKWARD + ",line=9")).splitlines()
    assert [line.split()[0] for line in lines] == ["::error", "::error", "::notice"]
    _, head, message = lines[0].split("::", 2)
    assert [field.split("=")[0] for field in head.split(",")] == ["error file", "line", "title"]
    assert "100%25" in message


@pytest.mark.parametrize("given", ["spec", "spec/asl"])
def test_an_annotation_names_the_file_from_the_workspace(given):
    Path("spec/asl").mkdir(parents=True)
    Path("spec/asl/gather.asl").touch()
    report = ProofRun([refutation()], spec={"path": given, "sha256": ""})
    assert github.annotations(proofs.document(report)).startswith("::error file=spec/asl/gather.asl,line=12,")


@pytest.mark.usefixtures("toy")
def test_prove_writes_every_report_and_appends_the_markdown(command):
    Path("s.md").write_text("earlier\n")
    _, out, _ = command(
        "prove", "-j1", "--markdown", "s.md", "--html", "p.html", "--junit", "j.xml", "--annotations"
    )
    assert Path("s.md").read_text().startswith("earlier\n\n## tileproof")
    assert "sixfold" in Path("p.html").read_text() and "sixfold" in Path("j.xml").read_text()
    assert "::notice title=DOUBLE grows [at-zero]" in out


def test_no_line_is_padded_with_spaces(capsys):
    terminal.show(mixed(), verbose=True)
    assert not any(line.endswith(" ") for line in capsys.readouterr().out.splitlines())


def test_a_long_report_stays_within_the_limits_of_github():
    document = proofs.document(ProofRun([refutation(property=f"p{n}", reason="é" * 2000) for n in range(40)]))
    summary, notes = github.summary(document), github.annotations(document).splitlines()
    assert len(summary.encode()) < 65536 and "does not fit" in summary and summary.count("```") % 2 == 0
    assert len(notes) == 10 and "title=31 more" in notes[-1]
