"""The spec's words in a sign-off: those that a change may have made false, and those that it rewrote."""

from collections.abc import Iterator

from symbolic.pto.spec.records import Area
from tileproof.reports.document import Section
from tileproof.signoff.record import OpVerdict, Signoff
from tileproof.text import count

_MOST_OPS, _MOST_LINES = 4, 40  # in a short report


def sections(signoff: Signoff) -> Iterator[Section]:
    """What is not waived comes first, and one instruction for each cause before any second."""
    ops = [op for op in signoff.ops if op.prose and not op.follows]
    ops.sort(key=lambda op: op.area == Area.BLOCK)
    first = {op.cause: op.op for op in reversed(ops)}
    ops.sort(key=lambda op: (bool(op.waiver), op.op not in first.values()))
    for number, op in enumerate(ops):
        heading = f"{op.op} differs, and the spec still says"
        yield Section(heading, lines=list(_said(op)), verbose=number >= _MOST_OPS or None)
    lines = [
        line
        for each in signoff.reworded
        for line in (
            f"{each.subject}, {each.part} ({each.file}:{each.line})",
            *(f"- {line}" for line in each.removed),
            *(f"+ {line}" for line in each.added),
        )
    ]
    rest = [f"and {count(len(lines) - _MOST_LINES, 'more line')}; --verbose shows all"] * (
        len(lines) > _MOST_LINES
    )
    heading = "Prose, assembly syntax and clauses that changed"
    yield Section(heading, code=lines[:_MOST_LINES], language="diff", lines=rest, verbose=False)
    yield Section(heading, code=lines, language="diff", verbose=True)


def _said(op: OpVerdict) -> Iterator[str]:
    return (f"{part}: {line}" for part, lines in op.prose.items() for line in lines if line != "none")
