"""Which branches no call of a function takes, from any arguments and any state of the declared types.

One symbolic run covers every execution, as each loop stands for any of its iterations. It notes the condition
under which it comes to each branch, and a branch is dead if none of its conditions can hold.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from symbolic.asl.coverage import Branch
from symbolic.asl.machine import Code, Machine
from symbolic.asl.parser import Node
from symbolic.asl.spec import Spec
from symbolic.effort import DEAD_BRANCH_STEPS, FUNCTION_BRANCH_WORK
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.loops.abstraction import Abstraction
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState, Call, GivenUp, RunPlan
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.cases import SelectorCase
from symbolic.kernel.runs.safety_run import SafetyRun
from symbolic.running.run import Site
from symbolic.solving.answers import NoAnswer, Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, is_bounded


class Conditions:
    """Notes the path at each branch that a run comes to. Give `observe` to its executor."""

    def __init__(self, branches: Collection[Branch]) -> None:
        self._arms = {first for each in branches for first in each.written}
        self._left_out = {each.choice: each.written for each in branches if each.first is None}
        self._noted: dict[int, list[tuple[Machine, Bool]]] = defaultdict(list)  # by first statement
        self._skipped: dict[int, list[Bool]] = defaultdict(list)  # by choice

    def of(self, branch: Branch) -> Bool:
        if branch.first is None:
            return ops.or_(*self._skipped[branch.choice])
        return ops.or_(*(condition for _, condition in self._noted[branch.first]))

    def clear(self) -> None:
        self._noted.clear()
        self._skipped.clear()

    def observe(self, _: Site, code: Code, statement: Node) -> Code:
        key, arms = id(statement), self._left_out.get(id(statement), ())
        if key not in self._arms and not arms:
            return code

        def noted(m: Machine) -> Any:
            # Inside a loop's body a SafetyRun starts its path afresh. A call on constants has a run of its
            # own.
            here = ops.and_(m.run.around, m.run.path) if isinstance(m.run, SafetyRun) else m.run.path
            self._noted[key].append((m, here))
            known = {each: len(self._noted[each]) for each in arms}
            try:
                return code(m)
            finally:
                since = (note for each in arms for note in self._noted[each][known[each] :])
                entered = ops.or_(*(condition for machine, condition in since if machine is m))
                self._skipped[key].append(ops.and_(here, ops.not_(entered)))

        return noted


class DeadBranches:
    """The dead branches of one function. If its run cannot be followed to the end, none counts as dead."""

    def __init__(
        self,
        spec: Spec,
        function: str,
        branches: Collection[Branch],
        solver: Solver,
        case: SelectorCase | None = None,
        closed: str | None = None,
    ) -> None:
        """For the calls in one `case`, if it is given. The function that is `closed` is not looked into."""
        revisions, self._conditions = Revisions(spec, spec), Conditions(branches)
        revisions.programs[Side.OLD].observer = self._conditions.observe
        (called,) = filter(None, set(revisions.functions(function).values()))
        self._solver, self._abstracted = solver.limited(FUNCTION_BRANCH_WORK), Abstraction(_is_slow)
        self.reached, self._unseen = revisions.graph.below([function]), revisions.graph.below([function])
        """The functions that it may call, other than through the closed one."""
        plan = RunPlan(DEAD_BRANCH_STEPS, opened=self.reached - {closed})
        with suppress(GivenUp, *CANNOT_FOLLOW):
            run = SafetyRun(
                AlignedState(revisions), Call.any(called), plan, self._solver, 1, case, guesses=False
            )
            if {*run.opaque.values()} <= {closed} and not run.doubts:  # else a recursive call was left out
                self.reached = {each.name for each in run.called} - {closed}
                self._unseen = revisions.graph.below(run.opaque.values())

    def is_dead(self, branch: Branch, solving: bool) -> bool:
        """Raises OutOfWork when the solver's budget is spent."""
        if branch.site.function in self._unseen:
            return False
        if (condition := self._conditions.of(branch)) is False or not solving:
            return condition is False
        with suppress(NoAnswer):
            return self._solver.check(self._abstracted(query(condition))).status is Status.UNSAT
        return False


def _is_slow(term: Term) -> bool:
    """Solvers are slow on a product, and on what is made from an integer with no bound."""
    slow = term.op == "mul" or not all(is_bounded(each) for each in term.args if type(each) is Term)
    return slow and is_bounded(term)
