"""The first screen of a sign-off: what each cause changes, when, an example, and what it breaks."""

from collections.abc import Iterator

from tileproof.reports.document import Section, Tone
from tileproof.signoff.record import ALWAYS, OpVerdict, PropertyState, Signoff
from tileproof.text import count, some

_MOST_CAUSES, _MOST_CONDITIONS = 6, 3


def condition(op: OpVerdict) -> list[str]:
    when = [f"only when {op.when}"] if op.when not in (None, ALWAYS) else []
    return when + ([f"changes only {', '.join(op.changes_only)}"] if op.changes_only else [])


def summary(signoff: Signoff) -> Section:
    causes: dict[tuple[bool, str], list[OpVerdict]] = {}
    for op in (op for op in signoff.ops if op.findings and op.area and not op.follows):
        causes.setdefault((bool(op.waiver), some(op.causes, 3)), []).append(op)
    shown = sorted(causes.items(), key=lambda each: each[0][0])[:_MOST_CAUSES]
    lines = [line for (waived, cause), ops in shown for line in _of_cause(signoff, cause, ops, waived)]
    lines += [f"And {count(len(causes) - len(shown), 'more cause')}"] * (len(shown) < len(causes))
    return Section("In short", Tone.of(signoff.status()), lines=lines)


def _of_cause(signoff: Signoff, cause: str, ops: list[OpVerdict], is_waived: bool) -> Iterator[str]:
    names, alike = [op.op for op in ops], dict[str, list[str]]()
    following = [op.op for op in signoff.ops if set(op.follows) & set(names)]
    also = f", and so {count(len(following), 'command')} that can commit it" if following else ""
    yield f"{cause} changes {some(names, 8)}{also}{' (waived)' * is_waived}"
    for op in ops:
        alike.setdefault("; ".join(condition(op)), []).append(op.op)
    for said, own in [each for each in alike.items() if each[0]][:_MOST_CONDITIONS]:
        yield f"  {some(own, 4)}: {said}"
    yield f"  For example, in {ops[0].op}: {ops[0].telling[0].claim}"
    broken = (e.result for e in signoff.properties if e.state == PropertyState.NEWLY_BROKEN)
    if claims := dict.fromkeys(each.property for each in broken if each.op in names):
        yield f"  It breaks {some(list(claims), 6)}"
