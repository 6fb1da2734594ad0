"""The frame of an AVS point, and the point that asserts all that a case did."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

from concrete.pto import profile
from concrete.pto.case import Case, TileCase
from symbolic.asl.paths import Data
from symbolic.asl.spec import Spec
from symbolic.asl.transitions import ConstantTransition, calling_statements, checking_statements
from symbolic.asl.typed_values import literal
from tileproof.cases.runner import SetupCall, SpecRunner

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
    transition: ConstantTransition,
    also: Iterable[str] = (),
    summary: str | None = None,
) -> Point:
    """The point that builds a case, runs it, and asserts the whole of `transition`, which is its run.

    `also` names further paths to assert. Give it those in which another revision differs, and the point
    fails there. After a run that tripped a check the point asserts nothing, and trips that check.
    """
    checks = [*checking_statements(transition, also), *_no_stray_store(runner, transition)]
    return point_of(runner, case, checks, summary, ONCE_MENDED if transition.error else AS_RECORDED)


def point_of(
    runner: SpecRunner, case: Case, test: Sequence[str], summary: str | None, condition: str
) -> Point:
    """The point that builds a case's state and then runs `test`."""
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
        condition,
        list(state_statements(runner, case)),
        test,
        operation.source,
    )


def calling(runner: SpecRunner, case: Case) -> list[str]:
    """Statements that run the case's op, and leave how it ended in `outcome`."""
    operation = runner.operation(case)
    return calling_statements(runner.executor, operation, runner.arguments(operation, case))


def word(value: int, width: int = 64) -> str:
    return f"Zeros{{{width}}} + {value:#x}"


def _no_stray_store(runner: SpecRunner, t: ConstantTransition) -> list[str]:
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
    steps: list[SetupCall | Data | str] = [runner.before_tiles(case)]
    for number, tile in case.tiles.items():
        steps += _tile_steps(runner, number, tile)
    for count, step in enumerate([*steps, case.globals]):
        if isinstance(step, str):
            yield step
            continue
        if not isinstance(step, SetupCall):
            yield from runner.globals.assignments(step)
            continue
        call = f"{step.function}({', '.join(map(literal, step.args, step.types))})"
        # An assertion may have no side effect.
        yield f"let accepted_{count} = {call}; assert accepted_{count};" if step.returns else f"{call};"


def _tile_steps(runner: SpecRunner, number: int, tile: TileCase) -> list[SetupCall | Data | str]:
    """A region that holds one value is written by a loop, as it may be very large."""
    if (
        tile.values
        or tile.fill is None
        or tile.predicate
        or 0 in tile.valid
        or None in tile.elements.values()
    ):
        return [*runner.tile_steps(number, tile)]
    loop = (
        f"for row = 0 to {tile.valid[0] - 1} do for column = 0 to {tile.valid[1] - 1} do "
        f"{profile.WRITERS[False]}({number}, row, column, {word(tile.fill)}); end; end;"
    )
    others = runner.write_steps(number, replace(tile, fill=None))
    return [*runner.tile_steps(number, tile.filled_with(None)), loop, *others]
