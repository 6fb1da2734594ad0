"""The frame of an AVS point, and the point that asserts all that a case did."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

from concrete.pto.case import Case
from concrete.pto.vocabulary import Outcome
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import OUTCOME, Transition, calling_statements, checking_statements
from symbolic.asl.typed_values import literal
from symbolic.pto import profile
from tileproof.cases.runner import Call, SpecRunner

# The limits of upstream's scripts/check-asl-tests.
_MOST_LINES, _MOST_NAME = 300, 68 - len("scalar-exec--001.asl")
_FORBIDDEN = ("test", "execution", "validate", "validation")
_UNIT = re.compile(r"asl/(arch|block|scalar|tile)(/[\w.+-]+)+\.asl", re.ASCII)

AS_RECORDED = "passes on a spec that gives the recorded result"
ONCE_MENDED = "fails on a spec that has this defect, and passes once it is mended"


class Inexpressible(Exception):
    """No AVS point can say this. The message says why."""


class Point(NamedTuple):
    folder: str  # in a checkout of the spec
    name: str
    text: str


def unit_at(spec: Spec, file: str, line: int) -> str | None:
    """The file of upstream's checkout that a line comes from. An assembled spec names it in a comment."""
    above = "\n".join(spec.sources.get(file, "").split("\n", line)[:line])
    units = [file, *reversed(re.findall(r"(?m)^// Source: (\S+)$", above))]
    return next((unit for unit in units[:2] if _UNIT.fullmatch(unit)), None)


def framed(
    name: str,
    unit: str,
    summary: str,
    condition: str,
    setup: Sequence[str],
    test: Sequence[str],
    helpers: str = "",
) -> Point:
    """`setup` and `test` are statements of `main`. They share lines if there are too many for one each."""
    slug, folder = _slug(name), f"tests/{unit.removesuffix('.asl')}"
    header = {
        "id": f"PTO-AVS-TILEPROOF-{slug.upper()}-001",
        "source": unit,
        "requirements": [],
        "kind": "execution",
        "summary": summary,
        "pass_condition": condition,
        "related_sources": [],
    }
    head = [
        f"// PTO-TEST: {json.dumps(header, separators=(',', ':'))}",
        f"// Written by tileproof. It belongs in {folder}/.",
        *helpers.splitlines(),
        "func main() => integer",
        "begin",
    ]
    room = _MOST_LINES - len(head) - 2
    test_lines = _packed(test, max(room // 2, room - len(setup)))
    lines = [*head, *_packed(setup, room - len(test_lines)), *test_lines, "    return 0;", "end;"]
    return Point(folder, f"{unit.split('/')[1]}-exec-{slug}-001.asl", "\n".join(lines) + "\n")


def _packed(statements: Sequence[str], lines: int) -> list[str]:
    each = max(1, -(-len(statements) // lines))
    return ["    " + " ".join(statements[at : at + each]) for at in range(0, len(statements), each)]


def _slug(name: str) -> str:
    slug = "-".join(part for part in re.findall("[a-z0-9]+", name.lower()) if part not in _FORBIDDEN)
    if 0 < len(slug) <= _MOST_NAME:
        return slug
    return f"{slug[: _MOST_NAME - 9].rstrip('-')}-{crc32(name.encode()):08x}".lstrip("-")


def recorded_point(
    runner: SpecRunner,
    case: Case,
    transition: Transition,
    also: Iterable[str] = (),
    summary: str | None = None,
    wanted: Sequence[str] = (),
) -> Point:
    """The point that builds a case, runs it, and asserts the whole of `transition`, which is its run.

    `also` names further paths to assert. Give it those in which another revision differs, and the point
    fails there. After a run that tripped a check the point asserts nothing, and trips that check.
    Statements that say what is `wanted` of a run that completes take the place of all those assertions.
    """
    if case.choices:
        raise Inexpressible("it needs particular ARBITRARY choices")
    operation = runner.operation(case)
    unit = unit_at(runner.operations.original, operation.file, operation.line)
    # Upstream wants the name of an instruction's point to start with its mnemonic.
    name = case.id if f"{_slug(case.id)}-".startswith(f"{_slug(case.op)}-") else f"{case.op} {case.id}"
    return framed(
        name,
        unit or f"asl/{operation.area}/{_slug(case.op)}.asl",
        summary or f"{case.op} gives the result that the case {case.id} records",
        ONCE_MENDED if transition.error or wanted else AS_RECORDED,
        list(state_statements(runner, case)),
        [*calling_statements(transition), f"if {OUTCOME} == {Outcome.ok.value} then", *wanted, "end;"]
        if wanted
        else [*checking_statements(transition, also), *_no_stray_store(runner, transition)],
        operation.source,
    )


def _no_stray_store(runner: SpecRunner, t: Transition) -> list[str]:
    """The changes are asserted one by one. That there are no more takes a sum over all of memory."""
    if t.error or "address" not in t.arguments or not runner.globals.type_of(profile.MEMORY):
        return []
    memory = t.after[profile.MEMORY]
    checksum = sum((at + 1) * memory.get(at).value for at in range(memory.length))
    return [
        "var checksum: integer = 0;",
        f"for at = 0 to {memory.length - 1} do "
        f"checksum = checksum + (at + 1) * UInt({profile.MEMORY}[[at]]); end;",
        f"assert checksum == {checksum};",
    ]


def state_statements(runner: SpecRunner, case: Case) -> Iterator[str]:
    yield f"{profile.RESET}();"
    steps = [step for number, tile in case.tiles.items() for step in runner.tile_steps(number, tile)]
    for count, step in enumerate([*steps, runner.other_data(case)]):
        if not isinstance(step, Call):
            yield from runner.globals.assignments(step)
            continue
        call = f"{step.function}({', '.join(map(literal, step.args, step.types))})"
        # An assertion may have no side effect.
        yield f"let accepted_{count} = {call}; assert accepted_{count};" if step.returns else f"{call};"
