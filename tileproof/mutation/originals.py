"""An op of the unedited spec: its properties, its trial cases, and the edits that are worth trying."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from random import Random

from concrete.pto import profile
from concrete.pto.ambient import RINGS, split
from concrete.pto.case import Case
from concrete.pto.profile import ALLOCATORS
from concrete.pto.vocabulary import OPS
from symbolic import effort
from symbolic.asl.edits import Edit, edits
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Code
from symbolic.asl.parser import Node
from symbolic.asl.paths import Variables
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import from_datum, random_value
from symbolic.claims.properties import Property
from symbolic.claims.scenario import Domain, Models
from symbolic.pto.spec.binding import Binding
from symbolic.pto.spec.functions import entry_points
from symbolic.pto.spec.intrinsics.recorders import EVENT_GLOBALS
from symbolic.pto.splits import accesses_memory
from symbolic.pto.transition import Transition, View
from symbolic.running.run import Run, Site
from symbolic.solving.solver import Solver
from symbolic.terms import values
from symbolic.terms.dag import Bits
from tileproof.proving import engine, pto_suite, systems
from tileproof.proving.any_op import SOME_SHAPES, tasks_of
from tileproof.proving.any_operands import fresh_models
from tileproof.proving.broken_by_change import replayed
from tileproof.proving.operands import OPERANDS
from tileproof.proving.own import Own
from tileproof.search.sketches import sketched

STORAGE, _TRAP_PROPERTY = "STORAGE", "trap-entry"
_MOST_SCRAMBLED_SCALARS = 500
Runs = list[tuple[Case, Transition]]


class Original(ABC):
    domain: Domain
    properties: list[Property]
    first_runs: Runs
    """Most mutants are killed on one of these."""

    def __init__(self, spec: Spec, op: str, solver: Solver) -> None:
        self.spec, self.op, self.solver, self.models = spec, op, solver, self.models_of(spec)

    @abstractmethod
    def models_of(self, spec: Spec) -> Models: ...

    @abstractmethod
    def later_runs(self) -> Runs: ...

    @abstractmethod
    def reached(self) -> set[Site]:
        """The statements whose edit a property should notice."""

    def runs(self, cases: Iterable[Case]) -> Runs:
        return [run for case in cases for run in replayed(self.domain, case.op, self.models, [case])]

    def edits(self, seed: int) -> list[Edit]:
        """In a seeded order, those that touch one of these statements."""
        reached = {(site.file, site.line): site.function for site in self.reached()}
        functions = (
            each for name in sorted({*reached.values()}) for each in self.spec.declarations.get(name, ())
        )
        found = [
            edit
            for function in functions
            for edit in edits(self.spec, function)
            if any((edit.file, line) in reached for line in edit.statement)
        ]
        Random(f"{self.op} {seed}").shuffle(found)
        return found


def original(spec: Spec, op: str, solver: Solver, own: Own | None = None) -> Original:
    return (_WithModels if op in OPS else _WithoutModels)(spec, op, solver, own)


class _WithModels(Original):
    """Its properties speak of all that it does, traps and storage included."""

    domain = OPERANDS

    def __init__(self, spec: Spec, op: str, solver: Solver, own: Own | None) -> None:
        super().__init__(spec, op, solver)
        self.properties = [
            prop
            for prop in systems.properties_of(systems.PTO, own)
            if prop.op in (op, STORAGE) or (prop.id == _TRAP_PROPERTY and accesses_memory(op))
            if prop.id != "models-agree" and prop.domain.applies(prop.op, self.models)
        ]
        runs = [
            self._trial_runs(each) for each in dict.fromkeys(p.op for p in self.properties if p.op != STORAGE)
        ]
        self.first_runs = [run for each in runs for run in each[: effort.RANDOM_CASES]]
        self._later = [run for each in runs for run in each[effort.RANDOM_CASES :]]

    def models_of(self, spec: Spec) -> Models:
        return pto_suite.models(spec)

    def later_runs(self) -> Runs:
        return self._later

    def reached(self) -> set[Site]:
        """All that a symbolic run of the op comes to. No other can change what it does."""
        models = Models(binding := Binding(self.spec), binding)
        for each in OPERANDS.splits(self.op, models):
            OPERANDS.scenario(self.op, models, each, self.solver)
        own = self.spec.reachable(entry_points(self.op))
        return {site for site in binding.executor.reached() if site.function in own}

    def _trial_runs(self, op: str) -> Runs:
        rng, scrambled, found = Random(op), 0, Runs()
        drawn = replayed(OPERANDS, op, self.models, (sketched(rng, op) for _ in range(effort.MUTANT_DRAWS)))
        for case, t in islice(drawn, effort.MUTANT_CASES):
            if t.faulted and scrambled < effort.SCRAMBLED_CASES:
                # A trap saves much state, in which a slip is not seen while all of it is zero.
                state = self._random_globals(op, rng) | case.globals | {profile.RING: scrambled % RINGS}
                found += (runs := self.runs([replace(case, globals=state)]))
                scrambled += any(each.faulted for _, each in runs)
            else:
                found.append((case, t))
        return found

    def _random_globals(self, op: str, rng: Random) -> dict[str, int]:
        """Words are even, as some are addresses to return to."""
        binding, chosen = self.models.symbolic, dict[str, int]()
        variables, reset = Variables(binding.executor), binding.reset()
        for name in sorted(binding.touched([op]) - binding.spec.reachable(ALLOCATORS) - {*EVENT_GLOBALS}):
            drawn = random_value(rng, binding.executor.global_type(name))
            data = (
                {}
                if values.is_long(drawn)
                else variables.changes({name: reset[name]}, {name: drawn}, runs=False)
            )
            for path, datum in data.items() if len(data) <= _MOST_SCRAMBLED_SCALARS else ():
                value = from_datum(datum, variables.place(path).type)
                chosen[path] = value.value & ~int(value.width == 64) if type(value) is Bits else int(value)
        return split(chosen)[1]


def _without_assertions(_: Site, code: Code, statement: Node) -> Code:
    """A handler asserts its guard, and so would seem to run all of that."""
    return (lambda _: None) if statement.kind == "assert_statement" else code


class _WithoutModels(Original):
    """Its properties speak of its handler. The solver sees the shapes of some cases first."""

    domain = SOME_SHAPES

    def __init__(self, spec: Spec, op: str, solver: Solver, own: Own | None) -> None:
        super().__init__(spec, op, solver)
        self.properties = [task.prop for task in tasks_of(spec, own) if task.prop.op == op]
        self.first_runs = self.runs(self.models.symbolic.shapes.trials(op))

    def models_of(self, spec: Spec) -> Models:
        return fresh_models(spec)

    def later_runs(self) -> Runs:
        return self.runs(self.models.symbolic.shapes.long(self.op))

    def reached(self) -> set[Site]:
        """What the handler does in the trial cases, but for what the properties take on trust."""
        model, ran = self.models.symbolic, [(case, t) for case, t in self.first_runs if t.ran]
        handler, executor = model.operation(self.op).body_function, Executor(model.spec, _without_assertions)
        for _, t in ran:
            executor.call(Run(), t.before.state, handler, [t.args[name] for name in model.formals(self.op)])
        return executor.reached() - self._trusted(ran)

    def _trusted(self, ran: Runs) -> set[Site]:
        """The statements that build and read tiles, and the float arithmetic that the properties call."""
        watched = fresh_models(self.spec).symbolic
        for case, run in ran:
            watched.runner.load(case)
            t = copy.copy(run)
            t.model = watched
            t.before, t.after = (
                View(watched, v.state, {**t.spare, **t.args}, None) for v in (t.before, t.after)
            )
            for prop in (each for each in self.properties if each.id == "placement"):
                engine.refuted_claim(prop, t)
        reached: set[Site] = watched.executor.reached()
        return reached
