"""The systems that can be proved, and the choice of their properties by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module

from concrete.errors import InputError, resolve, show, suggestion
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.claims.scenario import Models
from symbolic.solving.solver import Solver
from tileproof.proving import engine, known_cases
from tileproof.proving.own import Own
from tileproof.proving.results import Result

PTO = "pto"
MACHINE = "machine"  # the claims about a spec's step. It is also the `op` of a result about no instruction
# Each module has `SUITE`, and `MODELS` or, for PTO, `models(spec)`.
SYSTEMS = {
    PTO: "tileproof.proving.pto_suite",
    "riscv-fli": "tileproof.proving.fli_suite",
    "amdgpu": "tileproof.proving.amdgpu_suite",
}


@dataclass(frozen=True)
class Task:
    prop: Property
    models: Models
    spec: Spec | None = None
    # The models are the registry's, and the property is too or is from a file. Nothing else may be cached.
    stock: bool = False
    afresh: bool = False  # whether to search for the known defects' cases, and not replay the stored ones

    # If set, it decides all tasks that have it at once. It is given them, the solver, the cache and the jobs.
    together: Callable[..., list[list[Result]]] | None = None

    def check(self, solver: Solver, elsewhere: Sequence[Result] = ()) -> list[Result]:
        stored = [] if self.afresh else known_cases.of(self.prop)
        return [
            self.with_source(r) for r in engine.check(self.prop, self.models, solver, [*stored, *elsewhere])
        ]

    def with_source(self, result: Result) -> Result:
        """Adds the text of the ASL line that it points at."""
        if self.spec and result.where and (text := self.spec.sources.get(result.where["file"])):
            result.detail["source"] = text.split("\n")[result.where["line"] - 1].strip()
        return result


@dataclass
class TaskList:
    tasks: list[Task] = field(default_factory=list)
    # Each property that needs ops or other declarations which the spec lacks, with their names.
    skipped: list[tuple[Property, list[str]]] = field(default_factory=list)
    spec: Spec | None = None
    own: Own | None = None
    notes: list[str] = field(default_factory=list)  # of what else is not checked

    @property
    def absent(self) -> list[str]:
        return list(
            dict.fromkeys(op for prop, missing in self.skipped for op in missing if op in ops_of(prop))
        )

    @property
    def not_checked(self) -> list[str]:
        """The properties that an op which is there goes without, and why."""
        return self.notes + [
            f"{prop.op} {prop.id}: the spec has no {', '.join(missing)}"
            for prop, missing in self.skipped
            if missing[0] not in ops_of(prop)
        ]


def properties_of(system: str, own: Own | None = None) -> list[Property]:
    built_in = list(import_module(SYSTEMS[system]).SUITE.properties)
    return own.applied_to(built_in) if own and system == PTO else built_in


def models_of(system: str, spec: Spec | None = None) -> Models:
    module = import_module(SYSTEMS[system])
    models: Models = module.models(spec) if system == PTO else module.MODELS
    return models


def ops_of(prop: Property) -> list[str]:
    """The ops that a property involves: for a law, more than its own."""
    return list(dict.fromkeys([prop.op, *prop.domain.ops(prop.op)]))


def named(name: str, own: Own | None = None) -> list[Property]:
    """The properties of a system or of an op."""
    for system in SYSTEMS:
        if system == name.strip().casefold():
            return properties_of(system, own)
    ops: list[str] = []
    for system in SYSTEMS:  # one at a time, as each costs an import
        everything = properties_of(system, own)
        if found := [prop for prop in everything if prop.op.casefold() == name.strip().casefold()]:
            return found
        ops += [prop.op for prop in everything]
    if name.strip().upper() in OPS:
        raise InputError(f"{name.strip().upper()} has no properties")
    raise InputError(f"unknown op or system {show(name)}; {suggestion(name, [*SYSTEMS, *ops])}")


def with_ids(props: Sequence[Property], ids: Sequence[str]) -> list[Property]:
    available = dict.fromkeys(prop.id for prop in props)
    wanted = set()
    for name in ids:
        if name.strip().casefold() not in map(str.casefold, available):
            _refuse_if_elsewhere(name, props)
        wanted.add(resolve(name, available, "property"))
    return [prop for prop in props if not ids or prop.id in wanted]


def _refuse_if_elsewhere(name: str, props: Sequence[Property]) -> None:
    systems = dict.fromkeys(prop.system for prop in props if prop.system in SYSTEMS)
    owners = [p.op for system in systems for p in properties_of(system) if p.id == name.strip().casefold()]
    if owners:
        raise InputError(f"none of the chosen ops has {show(name)}; it is a property of {', '.join(owners)}")


def plan(props: Iterable[Property], spec: Spec | None = None) -> TaskList:
    """Pair each property with its system's models, and leave out those that do not apply."""
    chosen = list(_distinct(props))
    systems = dict.fromkeys(prop.system for prop in chosen)
    if spec and PTO not in systems:
        raise InputError(f"a spec concerns only {PTO}; name one of its ops, or leave the spec out")
    models = {system: models_of(system, spec) for system in systems}
    stock = {id(prop) for system in systems for prop in properties_of(system)}
    made = TaskList(spec=spec)
    for prop in chosen:
        pair, is_pto = models[prop.system], prop.system == PTO
        if prop.domain.applies(prop.op, pair):
            made.tasks.append(
                Task(prop, pair, spec if is_pto else None, id(prop) in stock or bool(prop.origin))
            )
        elif is_pto:
            absent = [op for op in ops_of(prop) if not pair.symbolic.has(op)]
            if missing := absent or prop.domain.lacking(pair):
                made.skipped.append((prop, missing))
    return made


def _distinct(props: Iterable[Property]) -> Iterator[Property]:
    seen: dict[tuple[str, str, str], Property] = {}
    for prop in props:
        key = prop.system, prop.op, prop.id
        if key not in seen:
            seen[key] = prop
            yield prop
        elif seen[key] is not prop:
            raise InputError(f"two properties of {prop.op} are called {prop.id!r}; give one another id")
