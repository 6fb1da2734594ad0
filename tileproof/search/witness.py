"""What a search hands back: a case that was replayed on both revisions, and an ASL test of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from symbolic.asl.routines import Frame
from symbolic.asl.transitions import OUTCOME, PRINTED, Difference, checking_statements
from symbolic.kernel.changes import Change
from symbolic.pto.spec.operations import DISPATCHED, HANDLER, MODEL, WORD
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported
from tileproof.cases.points import Point, framed, state_statements, unit_at
from tileproof.cases.runner import STORAGE
from tileproof.search.tracing import Meter, TracedRunner
from tileproof.search.trials import TracedPair, Trial

Json = dict[str, Any]
_MOST_SHOWN = 8
_FILE = "<witness>"


@dataclass(frozen=True)
class Witness:
    """Plain data, so that it can leave a worker."""

    change: Change
    case: Json
    """As in a case file. Its `expect` is the old result."""
    old: Json
    new: Json
    state: dict[str, list[str]]
    """The first places that differ, each with its old and its new value."""
    test: Point | None
    """It was run on both revisions. None if no one text passes on one and fails on the other."""
    passes_on: str
    """`old`, or `new` if the old revision trips one of its own checks, as no test can pass then."""
    replayed: Case
    only_in: str | None
    follows: Sequence[bool]
    """These two are as in its trial."""

    @property
    def claim(self) -> str:
        place, (old, new) = next(iter(self.state.items()))
        return f"{place} was {old}, and is now {new}"


def witness(pair: TracedPair, change: Change, shown_by: Trial, meter: Meter) -> Witness:
    """The trial must be beyond choice."""
    trial = _in_plainest_form(pair, change, shown_by, meter)
    name = re.sub(r"[^a-z0-9_]+", "-", f"{trial.case.op} {change}".lower())
    case = replace(trial.case, id=name)
    # Elements and descriptors say more than the flags and counts that follow from them.
    shown = sorted(trial.differences, key=lambda each: "defined" in each.path.lower())[:_MOST_SHOWN]
    runs = (pair.old, trial.old.transition), (pair.new, trial.new.transition)
    old, new = (side.result(case, transition) for side, transition in runs)
    if old == new and any(STORAGE.match(each.path) for each in shown):
        old, new = (side.result(case, transition, storage=True) for side, transition in runs)
    state = {
        path: [str(old[OUTCOME]), str(new[OUTCOME])]
        if path == OUTCOME
        else [(repr if path == PRINTED else str)(each) for each in values]
        for path, *values in shown
    }
    passes_on = "new" if trial.old.transition.error else "old"
    test = None if shown_by.only_in else _test(pair, replace(trial, case=case), shown, passes_on)
    stored = to_json(replace(case, expect=old))
    if PRINTED in state:
        old, new = (result | {PRINTED: t.printed} for result, (_, t) in zip((old, new), runs, strict=True))
    replayed = replace(case, form=MODEL) if case.is_modelled() else case
    return Witness(
        change, stored, old, new, state, test, passes_on, replayed, shown_by.only_in, shown_by.follows
    )


def _in_plainest_form(pair: TracedPair, change: Change, trial: Trial, meter: Meter) -> Trial:
    """The form that needs least to run, of those that show the same: the models', and then no decoders."""
    case, forms = trial.case, list[Case]()
    texts = {each.transition.operation.source for each in (trial.old, trial.new)}
    if case.form == WORD or (len(texts) > 1 and case.form != MODEL):
        return trial
    parameters = trial.old.transition.operation.parameters
    named = {each.name: case.args.get(each.variable, case.args.get(each.name)) for each in parameters}
    with suppress(InputError, LookupError, ValueError, TypeError):
        forms.append(parse_case(to_json(replace(case, args=named, form=None)), case.id))
    if (
        case.form == DISPATCHED
        and len({side.operations.by_name[case.op][0].source for side in pair.sides}) == 1
    ):
        forms.append(replace(case, form=HANDLER))
    for other in (pair.trial(each, meter) for each in forms):
        sure = pair.beyond_choice(other, meter) if other and other.changes else None
        if sure and sure.only_in == trial.only_in and change in sure.changes:
            return sure
    return trial


def _test(pair: TracedPair, trial: Trial, shown: list[Difference], passes_on: str) -> Point | None:
    """It asserts only what differs, so it fails for that reason and names nothing that one revision lacks."""
    passing, failing = pair.sides if passes_on == "old" else pair.sides[::-1]
    if trial.case.choices:
        return None
    case, t = trial.case, (trial.old if passes_on == "old" else trial.new).transition
    operation = passing.operation(case)
    paths = [each.path for each in shown if t.variables.has(each.path) and pair.fits(each.path, each.old)]
    checks = [*checking_statements(replace(t, before=t.after), paths), *_readings(shown)]
    setup = list(state_statements(passing, passing.admitting(case)))
    unit = unit_at(passing.operations.original, operation.file, operation.line)

    def point(helpers: str) -> Point:
        return framed(
            case.id,
            unit or f"asl/{operation.area}/{case.id}.asl",
            f"{case.op} keeps its behaviour on a case that shows a change: {trial.changes[0]}",
            f"passes on the {passes_on} revision of that change, and fails on the other",
            setup,
            checks,
            helpers,
        )

    # Both specs have the operation already, and where their texts of it differ the test's own must be run.
    alike = operation.source == failing.operation(case).source
    trial_text = point("" if alike else operation.source).text
    if not alike:
        trial_text = re.sub(r"\bOperation(?=(Guard|Body)?_)", "Tested", trial_text)
    parts = _passes(passing, trial_text) is True and _passes(failing, trial_text) is False
    return point(operation.source) if parts else None


def _readings(shown: list[Difference]) -> Iterator[str]:
    """Where tiles are compared by their readers, the path of a difference is a call of one."""
    for number, (path, old, _) in enumerate(each for each in shown if each.path.endswith(")")):
        truth = old if type(old) is bool else bool(int(old, 16))
        numeric = type(old) is not bool and "Predicate" not in path
        expected = f"Zeros{{64}} + {old}" if numeric else str(truth).upper()
        yield f"let read_{number} = {path}; assert read_{number} == {expected};"


def _passes(side: TracedRunner, text: str) -> bool | None:
    """None if the test is not valid ASL for this revision."""

    def reset(frame: Frame, *_: object) -> None:
        frame.globals = side.reset  # what the test's first statement would work out again

    try:
        return bool(
            side.executor.with_test(_FILE, text).call(Run(), {}, "main", hooks={profile.RESET: reset})[0] == 0
        )
    except SpecError:
        return False
    except (InputError, Unsupported):
        return None
