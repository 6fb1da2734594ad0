"""JUnit XML."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tileproof.record import Report
from tileproof.reports import terminal, wording
from tileproof.reports.text import plain
from tileproof.results import PROVED, Result

KINDS = {"good": None, "known": "skipped", "bad": "failure", "open": "error"}


class Check(NamedTuple):
    group: str
    name: str
    kind: str | None = None  # failure, error or skipped; None if it passed
    message: str = ""
    body: str = ""
    seconds: float = 0


def xml(name: str, checks: Sequence[Check], facts: Sequence[tuple[str, str]] = ()) -> str:
    totals: Mapping[str, str] = {
        key: str(sum(check.kind == kind for check in checks))
        for key, kind in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped"))
    }
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", {"name": plain(name), "tests": str(len(checks)), **totals})
    listed = SubElement(suite, "properties")
    for key, value in facts:
        SubElement(listed, "property", name=plain(key), value=plain(value))
    for check in checks:
        case = SubElement(
            suite, "testcase", classname=plain(check.group), name=plain(check.name), time=str(check.seconds)
        )
        if check.kind:
            body = "\n".join(map(plain, check.body.split("\n")))
            SubElement(case, check.kind, message=plain(check.message)).text = body
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _check(result: Result) -> Check:
    return Check(
        f"{result.system}.{result.op}",
        result.property + (f" [{result.known}]" if result.known else ""),
        KINDS[wording.tone(result)],
        f"{wording.label(result)}: {wording.explanation(result)}",
        "" if result.verdict == PROVED else terminal.as_text(terminal.finding(result)),
        result.seconds,
    )


def document(report: Report) -> str:
    checks = [_check(result) for result in report.results]
    checks += [Check(f"pto.{op}", "present", "skipped", "absent from the spec") for op in report.absent]
    checks += [Check("tileproof", f"shard {n}", "error", "it is missing") for n in report.missing_shards]
    if not report.results:
        checks.append(Check("tileproof", "prove", "error", "nothing ran"))
    facts = [(heading, line) for heading, lines in wording.notes(report).items() for line in lines]
    return xml("tileproof", checks, [("Proved on", wording.provenance(report)), *facts])
