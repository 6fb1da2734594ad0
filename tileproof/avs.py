"""A counterexample as an AVS point: an ASL test, in upstream's form, that a maintainer can run on ASLRef.

The point asserts what the property expected, so it fails on the spec that has the defect.
"""

import json
import re
from typing import NamedTuple
from zlib import crc32

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case
from symbolic.asl.spec import Spec
from symbolic.pto.spec.binding import entry_points
from tileproof.avs_claims import assertions
from tileproof.avs_setup import Inexpressible, Setup
from tileproof.results import Result

# The limits of upstream's scripts/check-asl-tests.
_MOST_LINES, _MOST_NAME = 300, 68 - len("block-exec--001.asl")
_FORBIDDEN = ("test", "execution", "validate", "validation")
_UNIT = re.compile(r"asl/(arch|block|scalar|tile)(/[\w-]+)+\.asl", re.ASCII)

# Where the reference spec has the handlers.
_UNITS = {
    "asl/tile/model/execution/rearrangement.asl": ("TEXTRACT", "TINSERT", "TCONCAT"),
    "asl/tile/model/execution/cell-rearrangement.asl": ("TPERMUTE", "TSHUF", "TPACK", "TUNPACK"),
}
_MEMORY_UNIT = "asl/tile/model/memory/gather-scatter.asl"


class Point(NamedTuple):
    folder: str  # in a checkout of the spec
    name: str
    text: str


def point(result: Result, spec: Spec | None = None) -> Point:
    """The point for a refuted property of one PTO op. Raises Inexpressible if there can be none."""
    case = _case(result)
    setup = Setup(case, spec)
    source = _source(case.op, spec)
    slug = _slug(case.id)
    folder = f"tests/{source.removesuffix('.asl')}"
    header = {
        "id": f"PTO-AVS-TILEPROOF-{slug.upper()}-001",
        "source": source,
        "requirements": [],
        "kind": "execution",
        "summary": f"{case.op} {result.property}: {result.reason}",
        "pass_condition": "fails on a spec that has this defect, and passes once it is mended",
        "related_sources": [],
    }
    head = [
        f"// PTO-TEST: {json.dumps(header, separators=(',', ':'))}",
        f"// A counterexample from tileproof. It belongs in {folder}/.",
        "func main() => integer",
        "begin",
    ]
    tail = [*(f"    {line}" for line in _test(result, case, setup)), "    return 0;", "end;"]
    statements = list(setup.state())
    per_line = -(-len(statements) // (_MOST_LINES - len(head) - len(tail)))
    body = ["    " + " ".join(statements[at : at + per_line]) for at in range(0, len(statements), per_line)]
    name = f"{source.split('/')[1]}-exec-{slug}-001.asl"
    return Point(folder, name, "\n".join([*head, *body, *tail]) + "\n")


def _case(result: Result) -> Case:
    try:
        case = parse_case(result.counterexample, "the case")
    except InputError as error:
        raise Inexpressible(str(error)) from None
    obstacles = {
        "it needs the legality check bypassed": case.bypass_legality,
        "it needs particular ARBITRARY choices": case.choices or case.racy,
        "it sets globals that the spec has no function for": case.globals,
        "the case does not record what the op did": not (case.expect or {}).get("outcome"),
        "it compares the spec with tileproof's model": result.property == "models-agree",
    }
    for why, applies in obstacles.items():
        if applies:
            raise Inexpressible(why)
    return case


def _source(op: str, spec: Spec | None) -> str:
    for declaration in spec.declarations.get(entry_points(op)[0], ()) if spec else ():
        if _UNIT.fullmatch(declaration.file):
            return declaration.file
    return next((unit for unit, ops in _UNITS.items() if op in ops), _MEMORY_UNIT)


def _slug(name: str) -> str:
    slug = "-".join(part for part in re.findall("[a-z0-9]+", name.lower()) if part not in _FORBIDDEN)
    if 0 < len(slug) <= _MOST_NAME:
        return slug
    return f"{slug[: _MOST_NAME - 9].rstrip('-')}-{crc32(name.encode()):08x}".lstrip("-")


def _test(result: Result, case: Case, setup: Setup) -> list[str]:
    legal, outcome = f"let legal = {setup.legality()};", (case.expect or {})["outcome"]
    if result.property == "validate-before-write" and outcome != "illegal":
        return [legal, "assert !legal;"]
    checks = [] if outcome == "spec_error" else assertions(result, case, setup)
    # To refuse these operands is one way to mend the spec.
    return [legal, "if legal then", *(f"    {line}" for line in [setup.execution(), *checks]), "end;"]
