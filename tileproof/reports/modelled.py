"""The point that asserts all that a case of a modelled op records. It needs no spec."""

from collections.abc import Iterator

from concrete.pto.case import Case
from concrete.pto.results import expand
from symbolic.pto import profile
from tileproof.cases.points import AS_RECORDED, ONCE_MENDED, Inexpressible, Point, framed, state_statements
from tileproof.cases.runner import SpecRunner
from tileproof.reports.failing_points import unit_of
from tileproof.reports.setup import Setup, word


def recorded_point(case: Case, runner: SpecRunner | None) -> Point:
    if case.choices:
        raise Inexpressible("it needs particular ARBITRARY choices")
    spec, outcome = runner.operations.original if runner else None, (case.expect or {})["outcome"]
    setup = Setup(case, spec)
    state = [*state_statements(runner, case), *setup.arguments()] if runner else list(setup.state())
    test = [f"let legal = {setup.legality()};", f"assert {'!' if outcome == 'illegal' else ''}legal;"]
    test += [] if outcome == "illegal" else [setup.execution()]
    test += _result(case, setup) if outcome in ("ok", "fault") else []
    summary = f"{case.op} gives the result that the case {case.id} records"
    condition = ONCE_MENDED if outcome == "spec_error" else AS_RECORDED
    return framed(case.id, unit_of(case.op, spec), summary, condition, state, test)


def _result(case: Case, setup: Setup) -> Iterator[str]:
    did = case.expect or {}
    yield f"assert {profile.LAST_FAULT} == {profile.FAULT_}{did.get('fault', 'None')};"
    if "address" in did:
        yield f"assert {profile.FAULT_ADDRESS} == {word(int(did['address'], 16))};"
    for row, values in enumerate(expand(did.get("values", []))):
        for column, value in enumerate(values):
            at = {"index": case.args["destination"], "row": row, "column": column}
            if value is None:
                yield f"assert !{setup.call(profile.TESTER[False], **at)};"
            else:
                yield f"assert {setup.call(profile.READER[False], **at)} == {word(int(value, 16))};"
    for address, byte in did["changed"].items():
        yield f"assert {profile.MEMORY}[[{address}]] == {word(int(byte, 16), 8)};"
    yield f"assert {profile.EVENT_COUNT} == {len(did['events'])};"
