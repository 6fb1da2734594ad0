"""The first screen of a sign-off: what each cause changes, when, an example, and what it breaks."""

from collections.abc import Iterator

from concrete.pto.vocabulary import VALUES
from symbolic.pto.spec.records import Area
from tileproof.reports.document import Section, Tone
from tileproof.signoff.record import ALWAYS, ChangeVerdict, OpVerdict, PropertyState, Signoff
from tileproof.statuses import HOLDS
from tileproof.text import count, some

_MOST_CAUSES, _MOST_CONDITIONS = 6, 3


def condition(op: OpVerdict) -> list[str]:
    when = [f"only when {op.when}"] if op.when not in (None, ALWAYS) else []
    return when + ([f"changes only {some(op.changes_only, 6)}"] if op.changes_only else [])


def of_a_new_op(op: OpVerdict) -> Iterator[str]:
    yield f"proved: {', '.join(op.proved)}" if op.proved else "nothing was proved of it"
    yield from ["nothing checked its values"] * (VALUES not in op.proved)
    yield from [f"most like {op.sibling.op}"] if op.sibling else []


def new_since_waivers(signoff: Signoff) -> list[str]:
    has_waiver = any(op.waiver for op in signoff.ops)
    return [op.op for op in signoff.ops if has_waiver and op.status() != HOLDS]


def _of_added(signoff: Signoff) -> Iterator[str]:
    for op in [op for op in signoff.ops if op.verdict == ChangeVerdict.ADDED and op.area][:_MOST_CAUSES]:
        yield f"{op.op} is new{' (waived)' * bool(op.waiver)}: {'; '.join(of_a_new_op(op))}"
        yield from (f"  {line}" for line in (op.sibling.differences if op.sibling else ()))
        results = (each.result for each in signoff.properties if each.state == PropertyState.BROKEN)
        if known := dict.fromkeys(each.known for each in results if each.op == op.op and each.known):
            yield f"  It has the known defect{'s' * (len(known) > 1)} {', '.join(known)}"


def summary(signoff: Signoff) -> Section:
    causes: dict[tuple[bool, str], list[OpVerdict]] = {}
    for op in sorted(signoff.ops, key=lambda op: op.area == Area.BLOCK):
        if op.findings and op.area and not op.follows:
            causes.setdefault((bool(op.waiver), some(op.causes, 3)), []).append(op)
    shown = sorted(causes.items(), key=lambda each: each[0][0])[:_MOST_CAUSES]
    lines = [line for (waived, cause), ops in shown for line in _of_cause(signoff, cause, ops, waived)]
    lines += [f"And {count(len(causes) - len(shown), 'more cause')}"] * (len(shown) < len(causes))
    new = [f"New since your waivers: {some(names, 8)}" for names in [new_since_waivers(signoff)] if names]
    return Section("In short", Tone.of(signoff.status()), lines=[*new, *_of_added(signoff), *lines])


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
