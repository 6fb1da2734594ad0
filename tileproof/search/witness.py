"""What a search hands back: a case that was replayed on both revisions, and an ASL test of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from concrete.errors import InputError
from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from symbolic.asl.executor import Frame
from symbolic.asl.transitions import OUTCOME, PRINTED, Difference, checking_statements
from symbolic.pto import profile
from symbolic.pto.spec.operations import DISPATCHED, HANDLER
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported
from tileproof.cases.points import Point, framed, state_statements, unit_at
from tileproof.cases.runner import STORAGE
from tileproof.search.effort import Meter
from tileproof.search.revision import Revision
from tileproof.search.trials import REMOVED, Pair, Trial

Json = dict[str, Any]
_MOST_SHOWN = 8
_FILE = "<witness>"


@dataclass(frozen=True)
class Witness:
    """Plain data, so that it can leave a worker."""

    change: str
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

    @property
    def claim(self) -> str:
        place, (old, new) = next(iter(self.state.items()))
        return f"{place} was {old}, and is now {new}"


def witness(pair: Pair, trial: Trial, meter: Meter) -> Witness:
    trial = _without_decoders(pair, trial, meter)
    assert trial.change
    name = re.sub(r"[^a-z0-9_]+", "-", f"{trial.case.op} {trial.change}".lower())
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
    passes_on = "new" if trial.change == REMOVED else "old"
    test = _test(pair, replace(trial, case=case), shown, passes_on)
    stored = to_json(replace(case, expect=old))
    if PRINTED in state:
        old, new = (result | {PRINTED: t.printed} for result, (_, t) in zip((old, new), runs, strict=True))
    return Witness(trial.change, stored, old, new, state, test, passes_on, case)


def _without_decoders(pair: Pair, trial: Trial, meter: Meter) -> Trial:
    """A tile op's witness calls the handler if that shows the same, and so runs on a bare checkout."""
    if trial.case.form != DISPATCHED or trial.met_a_choice:
        return trial
    if len({side.operations.by_name[trial.case.op][0].source for side in pair.sides}) > 1:
        return trial
    direct = pair.trial(replace(trial.case, form=HANDLER), meter)
    return direct if direct and direct.change == trial.change and not direct.met_a_choice else trial


def _test(pair: Pair, trial: Trial, shown: list[Difference], passes_on: str) -> Point | None:
    """It asserts only what differs, so it fails for that reason and names nothing that one revision lacks."""
    passing, failing = pair.sides if passes_on == "old" else pair.sides[::-1]
    case, t = trial.case, (trial.old if passes_on == "old" else trial.new).transition
    operation = passing.operation(case)
    paths = [each.path for each in shown if t.variables.has(each.path) and pair.fits(each.path, each.old)]
    checks = [*checking_statements(replace(t, before=t.after), paths), *_readings(shown)]
    setup = list(state_statements(passing, case))
    unit = unit_at(passing.operations.original, operation.file, operation.line)

    def point(helpers: str) -> Point:
        return framed(
            case.id,
            unit or f"asl/{operation.area}/{case.id}.asl",
            f"{case.op} keeps its behaviour on a case that shows a change: {trial.change}",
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


def _passes(side: Revision, text: str) -> bool | None:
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
