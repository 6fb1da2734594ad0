"""A document as JUnit XML."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tileproof.reports import terminal
from tileproof.reports.document import Document, Tone
from tileproof.text import plain

# Each tone's element, and the attribute that counts them.
_KINDS = {
    Tone.BAD: ("failure", "failures"),
    Tone.OPEN: ("error", "errors"),
    Tone.KNOWN: ("skipped", "skipped"),
}


def xml(document: Document) -> str:
    checks, root = document.checks, Element("testsuites")
    totals = {key: str(sum(check.tone == tone for check in checks)) for tone, (_, key) in _KINDS.items()}
    suite = SubElement(root, "testsuite", {"name": document.title, "tests": str(len(checks)), **totals})
    listed = SubElement(suite, "properties")
    notes = [(section.heading, line) for section in document.shown(verbose=True) for line in section.lines]
    for key, value in [("Run", document.provenance), *notes]:
        SubElement(listed, "property", name=plain(key), value=plain(value))
    for check in checks:
        case = SubElement(
            suite, "testcase", classname=plain(check.group), name=plain(check.name), time=str(check.seconds)
        )
        if check.tone in _KINDS:
            body = "\n\n".join(map(terminal.drawn, check.exhibits))
            SubElement(case, _KINDS[check.tone][0], message=plain(check.message)).text = body
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
