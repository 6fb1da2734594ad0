"""What the spec says in words: of each instruction that differs, and where the change rewords it."""

from collections.abc import Iterator

from symbolic.asl.spec import Spec
from symbolic.kernel.changes import Change
from symbolic.pto.spec.prose import ALWAYS_TELLING, TELLING, Passage, clauses, of_record
from symbolic.pto.spec.records import instructions
from symbolic.pto.spec.siblings import differences, nearest
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import ChangeVerdict, OpVerdict, Rewording, Sibling, Signoff


def add(signoff: Signoff, reach: Reach) -> None:
    old, new = reach.specs
    signoff.reworded = list(_reworded(old, new))
    recorded = instructions(new)
    for row in (row for row in signoff.ops if row.op in recorded):
        if row.verdict == ChangeVerdict.ADDED:
            row.where = {"file": recorded[row.op].file, "line": recorded[row.op].line}
            if other := nearest(new, row.op, recorded.keys() & instructions(old).keys()):
                row.sibling = Sibling(other, differences(new, row.op, other))
        elif row.findings and row.op in instructions(old):
            row.prose = _still_said(row, old, new)


def _still_said(row: OpVerdict, old: Spec, new: Spec) -> dict[str, list[str]]:
    """The parts of its record that bear on the kinds of change that were shown, and its clauses."""
    parts = {*ALWAYS_TELLING, *(part for change in row.changes for part in TELLING[Change(change)])}
    before, after = (
        {part: each for part, each in of_record(instructions(spec)[row.op]).items() if part in parts}
        | clauses(spec, [instructions(spec)[row.op].file])
        for spec in (old, new)
    )
    kept = {
        part: [line for line in passage.lines if line in before[part].lines]
        for part, passage in after.items()
        if part in before
    }
    return {part: lines for part, lines in kept.items() if lines}


def _reworded(old: Spec, new: Spec) -> Iterator[Rewording]:
    files = sorted(
        each for each in {*old.sources, *new.sources} if old.sources.get(each) != new.sources.get(each)
    )
    before, after = instructions(old), instructions(new)
    for op in (op for op in after if op in before and after[op].file in files):
        yield from _changed(op, of_record(before[op]), of_record(after[op]))
    yield from _changed(None, clauses(old, files), clauses(new, files))


def _changed(op: str | None, before: dict[str, Passage], after: dict[str, Passage]) -> Iterator[Rewording]:
    for part, passage in (before | after).items():
        old, new = (side[part].lines if part in side else [] for side in (before, after))
        if old != new:
            removed, added = [e for e in old if e not in new], [e for e in new if e not in old]
            lines = (removed, added) if removed or added else (old, new)  # else their order changed
            yield Rewording(op or part, part if op else "clause", passage.file, passage.line, *lines)
