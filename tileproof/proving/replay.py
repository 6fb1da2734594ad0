"""Running cases on a model, and replaying counterexamples against the property that they name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from concrete.errors import InputError, resolve
from concrete.pto import results as concrete
from concrete.pto.case import Case
from concrete.pto.casefile import parse_case, to_json
from concrete.pto.casefile.scalars import Number, Text, Version
from concrete.pto.vocabulary import OPS
from concrete.validation import mapping, one_of, record, validated
from symbolic.claims.properties import Property
from symbolic.claims.scenario import CaseData, Models
from symbolic.terms.dag import Unsupported
from tileproof.cases import function_cases
from tileproof.cases.runner import SpecRunner
from tileproof.programs import cases as programs
from tileproof.programs.running import Stepper
from tileproof.proving import engine, systems
from tileproof.proving.any_op import tasks_of
from tileproof.proving.own import Own
from tileproof.specs import configs
from tileproof.statuses import FAILS, HOLDS, UNDECIDED
from tileproof.workers import map_tasks

if TYPE_CHECKING:
    from symbolic.asl.spec import Spec

MODELS = ("concrete", "symbolic")
# A counterexample without tiles.
_Inputs = record(
    {"op": Any, "property": Any, "inputs": mapping(Any, Number)},
    format=Version,
    id=Text,
    split=Any,
    note=Any,
    config=Any,
)


@dataclass
class CaseResult:
    id: str
    result: dict[str, Any] | None = None  # shaped like `expect`
    met: bool | None = None  # None if the case has no `expect`
    mismatch: str | None = None
    error: str | None = None  # why the case could not be run
    # For a counterexample: its property, whether it still refutes it, and then which claim.
    property: str | None = None
    refutes: bool | None = None
    reason: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)

    def status(self) -> int:
        return FAILS if self.met is False else UNDECIDED if self.error else HOLDS

    def to_json(self) -> dict[str, Any]:
        given = {key: value for key, value in asdict(self).items() if value not in (None, {})}
        return {"id": self.id, "result": self.result} | given


@dataclass(frozen=True)
class _Entry:
    id: str
    data: CaseData
    case: Case | None  # None if it is only a property's inputs
    prop: Property | None
    models: Models | None = None  # if not those of the property's system


def _with_task(entry: _Entry, tasks: Mapping[tuple[str, str], systems.Task]) -> _Entry:
    task = entry.case and not entry.prop and tasks.get((entry.case.op, str(entry.case.property).casefold()))
    return replace(entry, prop=task.prop, models=task.models) if task else entry


def run_cases(
    objects: Sequence[tuple[str, Any]],
    model: str | None = None,
    spec: "Spec | None" = None,
    jobs: int | None = None,
    own: Own | None = None,
    config: configs.Config | None = None,
) -> list[CaseResult]:
    """`objects` are as `read_objects` gives them. The spec has `config` set, and a case may set more."""
    groups: dict[tuple[tuple[str, str], ...], list[int]] = {}
    for index, (place, obj) in enumerate(objects):
        try:
            groups.setdefault(tuple(configs.of_case(obj, spec, config or {}).items()), []).append(index)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    results: dict[int, CaseResult] = {}
    for more, indices in groups.items():
        theirs, _ = configs.set_in_one(spec, dict(more))
        results |= zip(
            indices, _run_alike([objects[n] for n in indices], model, theirs, jobs, own), strict=True
        )
    return [results[index] for index in range(len(objects))]


def _run_alike(
    objects: Sequence[tuple[str, Any]],
    model: str | None,
    spec: "Spec | None",
    jobs: int | None,
    own: Own | None,
) -> list[CaseResult]:
    """All are read before any is run."""
    model = resolve(model, MODELS, "model") if model else "symbolic" if spec else "concrete"
    if spec and model == "concrete":
        raise InputError("the concrete model does not read a spec; give the model or the spec, not both")
    if any(_runner_of(obj) for _, obj in objects):
        others = [(place, obj) for place, obj in objects if not _runner_of(obj)]
        rest = iter(_run_alike(others, model, spec, jobs, own) if others else ())
        return [_run_here(place, obj, spec) if _runner_of(obj) else next(rest) for place, obj in objects]
    runner = SpecRunner(spec) if spec else None
    entries = [
        _entry(place, obj, runner.operations.callable if runner else (), own) for place, obj in objects
    ]
    if (own and own.other_ops) or any(each.case and each.case.property and not each.prop for each in entries):
        asl_only = {(task.prop.op, task.prop.id): task for task in tasks_of(spec, own)}
        entries = [_with_task(each, asl_only) for each in entries]
    involved = {entry.prop.system for entry in entries if entry.prop and not entry.models}
    if model == "symbolic" and not spec:
        involved.add(systems.PTO)
    models = {system: systems.models_of(system, spec) for system in involved}

    def execute(case: Case) -> dict[str, Any]:
        if runner:
            return runner.result(case, runner.run(case))
        if model == "concrete":
            return concrete.run(case)
        from tileproof.cases.execution import run_case

        return run_case(case, models[systems.PTO].symbolic)

    stream = map_tasks(
        lambda entry: _run(entry, execute, models),
        entries,
        lost=lambda entry, why: CaseResult(entry.id, error=why),
        jobs=jobs,
    )
    return [result for _, result in sorted(stream, key=lambda pair: pair[0])]


def _runner_of(obj: Any) -> Callable[[str, Any, "Spec"], CaseResult] | None:
    """For a case that is not of one op. Those run in this process, which compiles the decoders once."""
    if isinstance(obj, dict) and "claim" in obj:
        return _claim
    return _program if programs.is_one(obj) else _call if function_cases.is_one(obj) else None


def _run_here(place: str, obj: Any, spec: "Spec | None") -> CaseResult:
    runner = _runner_of(obj)
    if not spec or not runner:
        raise InputError(f"{place}: a case of a function, a claim or a program needs --spec")
    try:
        return runner(place, obj, spec)
    except Unsupported as error:
        return CaseResult(str(obj.get("id", place)), error=f"unsupported: {error}")


def _call(place: str, obj: Any, spec: "Spec") -> CaseResult:
    case = function_cases.parse(obj, place)
    mismatch = function_cases.mismatch(spec, case)
    return CaseResult(case.id, None if mismatch else obj["expect"], not mismatch, mismatch)


def _claim(place: str, obj: Any, spec: "Spec") -> CaseResult:
    from tileproof.proving.machine import cases  # slow to import, and seldom needed

    try:
        failure = cases.failure(spec, obj)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return CaseResult(obj.get("id", place), property=obj["property"], refutes=bool(failure), reason=failure)


@lru_cache(maxsize=1)
def _stepper(spec: "Spec") -> Stepper:
    return Stepper(SpecRunner(spec))


def _program(place: str, obj: Any, spec: "Spec") -> CaseResult:
    case, stepper = programs.parse(obj, place), _stepper(spec)
    ended = programs.recorded(stepper, case)
    if ended and case.registers_after is None and case.memory_after is None:
        return CaseResult(case.id, ended.expect)
    mismatch = programs.mismatch(case, ended)
    return CaseResult(case.id, ended.expect if ended else None, not mismatch, mismatch)


def _is_modelled(obj: Any) -> bool:
    return isinstance(obj, dict) and str(obj.get("op")).strip().upper() in OPS and obj.get("form") is None


def _entry(place: str, obj: Any, operations: Collection[str], own: Own | None) -> _Entry:
    if not isinstance(obj, dict) or "args" in obj or "property" not in obj or _is_modelled(obj):
        case = parse_case(obj, place, operations)
        owned = systems.named(case.op, own) if case.property and case.is_modelled() else []
        prop = next((p for p in owned if p.id == str(case.property).casefold()), None)
        return _Entry(case.id, to_json(case) | {"inputs": case.inputs}, case, prop)
    everything = [prop for system in systems.SYSTEMS for prop in systems.properties_of(system)]
    try:
        keys: CaseData = validated(obj, _Inputs)
        op: str = validated(keys["op"], one_of(dict.fromkeys(prop.op for prop in everything), "op"), at="op")
        by_id = {prop.id: prop for prop in everything if prop.op == op}
        prop = by_id[validated(keys["property"], one_of(by_id, "property"), at="property")]
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    return _Entry(keys.get("id", place), obj | {"op": op, "inputs": keys["inputs"]}, None, prop)


def _run(entry: _Entry, execute: Callable[[Case], dict[str, Any]], models: dict[str, Models]) -> CaseResult:
    outcome = CaseResult(entry.id, property=entry.prop.id if entry.prop else entry.data.get("property"))
    try:
        if case := entry.case:
            outcome.result = execute(case)
            if case.expect is not None:
                outcome.mismatch = concrete.mismatch(case, outcome.result, execute)
                outcome.met = outcome.mismatch is None
        if entry.prop:
            _replay(entry, entry.prop, entry.models or models[entry.prop.system], outcome)
        elif outcome.property == "total" and outcome.result and outcome.result["outcome"] == "spec_error":
            outcome.refutes, outcome.reason = True, f"it trips a check in {outcome.result.get('function')}"
        elif outcome.property == "total":
            outcome.reason = "it trips no check, and only `prove` looks at the invariants"
        elif outcome.property:
            outcome.reason = "it is not one of the built-in properties; give its file with --properties"
    except Unsupported as error:
        outcome.error = f"unsupported: {error}"
    return outcome


def _replay(entry: _Entry, prop: Property, models: Models, outcome: CaseResult) -> None:
    if not prop.domain.applies(prop.op, models):
        outcome.reason = "it needs a spec that has its ops"
        if not entry.case:
            outcome.error = f"{prop.id} was not replayed: {outcome.reason}"
        return
    try:
        scenario = prop.domain.replay(prop.op, models, entry.data)
    except InputError as error:
        raise InputError(f"case {entry.id!r}: {error}") from None
    claim = engine.refuted_claim(prop, scenario) if scenario.possible else None
    outcome.refutes = claim is not None
    if claim:
        outcome.reason, outcome.detail = claim.says, engine.detail(claim)
