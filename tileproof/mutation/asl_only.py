"""Whether the properties that need no model notice one mutant of a tile op.

The stages are those for a modelled op. The solver sees the shapes of some cases, and not all shapes.
"""

import copy
from collections.abc import Iterable
from itertools import islice

from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from symbolic.asl.edits import Edit
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Code
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.pto.any_op import AnyOp
from symbolic.pto.transition import View
from symbolic.running.run import Run, Site
from symbolic.solving.solver import Solver
from tileproof.mutation.judging import Finding, prove_each
from tileproof.mutation.record import EQUIVALENT, KILLED, OPEN, SURVIVED
from tileproof.mutation.sampling import reached_edits
from tileproof.proving import broken_by_change, engine
from tileproof.proving.any_op import SOME_SHAPES, tasks_of
from tileproof.proving.any_operands import fresh_models
from tileproof.proving.own import Own
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.specs.revisions import Revision

_MOST_EXAMINED_CASES = 12


def _without_assertions(_: Site, code: Code, statement: Node) -> Code:
    """A handler asserts its guard, and so would seem to run all of that."""
    return (lambda _: None) if statement.kind == "assert_statement" else code


class Original:
    def __init__(self, spec: Spec, op: str, solver: Solver, own: Own | None = None) -> None:
        self.spec, self.op, self.solver, self.models = spec, op, solver, fresh_models(spec)
        self.properties: list[Property] = [task.prop for task in tasks_of(spec, own) if task.prop.op == op]
        self.runs = self.replayed(self.models.symbolic.shapes.trials(op))

    def replayed(self, cases: Iterable[Case]) -> list[tuple[Case, AnyOp]]:
        return [(case, SOME_SHAPES.replay(self.op, self.models, to_json(case))) for case in cases]

    def edits(self, seed: int) -> list[Edit]:
        """To what the handler does in the trial cases, but for what the properties take on trust."""
        model = self.models.symbolic
        handler, executor = model.operation(self.op).body_function, Executor(model.spec, _without_assertions)
        ran = [(case, t) for case, t in self.runs if t.possible and t.ran]
        for _, t in ran:
            executor.call(Run(), t.before.state, handler, [t.args[name] for name in model.formals(self.op)])
        reached = executor.reached() - self._trusted(ran)
        return reached_edits(self.spec, reached, {site.function for site in reached}, f"{self.op} {seed}")

    def _trusted(self, ran: Iterable[tuple[Case, AnyOp]]) -> set[Site]:
        """The statements that build and read tiles, and the float arithmetic that the properties call."""
        watched = fresh_models(self.spec).symbolic
        for case, original in ran:
            watched.runner.load(case)
            t = copy.copy(original)
            t.model = watched
            t.before, t.after = (
                View(watched, v.state, {**t.spare, **t.args}, None) for v in (t.before, t.after)
            )
            for prop in (each for each in self.properties if each.id == "placement"):
                engine.refuted_claim(prop, t)
        reached: set[Site] = watched.executor.reached()
        return reached

    def trial(self, mutated: Spec) -> "Trial":
        return Trial(self, mutated)


class Trial:
    def __init__(self, original: Original, mutated: Spec) -> None:
        self._original, self._op, self._mutated = original, original.op, mutated
        self._models = fresh_models(mutated)

    def screen(self) -> Finding:
        return self._replay(self._original.runs)

    def _replay(self, runs: Iterable[tuple[Case, AnyOp]]) -> Finding:
        both = ((c, old, SOME_SHAPES.replay(self._op, self._models, to_json(c))) for c, old in runs)
        differing = (
            (case, old, new)
            for case, old, new in both
            if old.possible and new.possible and broken_by_change.ends_differently(old, new)
        )
        found, original = Finding(OPEN), self._original
        for case, old, new in islice(differing, _MOST_EXAMINED_CASES):
            for prop, claim, data in broken_by_change.broken(
                original.properties, original.models, case, old, new
            ):
                return Finding(KILLED, claim.says, prop.id, data | {"property": prop.id})
            if found.status == OPEN:
                found = Finding(SURVIVED, "it differs on a generated case", None, to_json(case))
        return found

    def compare(self) -> Finding:
        reach = Reach(Revision("old", self._original.spec, ""), Revision("new", self._mutated, ""))
        proofs = Proofs(reach, self._original.solver, thorough=False)
        if (found := proofs.glance(self._op)).proof is None:
            found = proofs.look_closer(self._op, False)
        if found.proof and not found.proof.closed().bounds:
            return Finding(EQUIVALENT)
        return Finding(OPEN, f"not proved equivalent: {found.reason}", timed_out=found.timed_out)

    def prove(self) -> Finding:
        original = self._original
        found = self._replay(original.replayed(original.models.symbolic.shapes.long(self._op)))
        if found.status == KILLED:
            return found
        return prove_each(original.properties, original.models, self._models, original.solver)
