"""The conditions under which a tile op reaches each branch of its ASL, on any tiles that allocation builds.

There is one symbolic run for each way of aliasing. It notes the path at each branch, and havocs what a loop
carries from one iteration to the next. So a branch whose paths are all unsatisfiable is dead.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from symbolic.asl.coverage import Branch
from symbolic.asl.executor import Executor
from symbolic.asl.routines import Frame, Hook
from symbolic.effort import MOST_BRANCH_HALVINGS, TILE_BRANCH_WORK
from symbolic.kernel.loops.abstraction import Abstraction
from symbolic.kernel.runs.reals import uninterpreted_reals
from symbolic.pto import pre_states
from symbolic.pto.spec.intrinsics import StorageIndices
from symbolic.pto.spec.operation_binding import OperationBinding
from symbolic.pto.splits import ANY, Split, aliasings
from symbolic.running import loop_summary
from symbolic.running.choices import Choices
from symbolic.running.run import Body, Run, Site, Span, Step
from symbolic.safety.dead_branches import Conditions
from symbolic.solving.answers import Answer, NoAnswer, OutOfWork, Status
from symbolic.solving.prover import Prover
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, Unsupported, Value, is_bounded

_DETAILS = ("found", "witness", "total", "rank", "folded", "select", "call", "mul", "div", "mod")


class _Havocking(Prover):
    """Summarises loops with no solver: it havocs whatever a rule would need a query for."""

    def summarise(self, run: Run, site: Site, span: Span, state: Value, body: Body, nest: bool) -> Step:
        return loop_summary.summarise(lambda _: False, run, site, span, state, body, nest, True)


class _Unchecked(Run):
    """A run that ignores checks. Going on past a failed one only lets more branches be reached."""

    def check(self, condition: Bool, site: Site, reason: str = "") -> None:
        pass


class TileBranches:
    def __init__(
        self, model: OperationBinding, op: str, branches: Collection[Branch], solver: Solver
    ) -> None:
        """Raises Unsupported, or an error of the ASL's, if the runs do not cover every input."""
        self._model, self._op, self._solver = model, op, solver
        self._conditions, self._skipped = Conditions(branches), set[str]()
        self._executor = Executor(model.spec, self._conditions.observe)
        roles, self._runs = model.roles(op), list[dict[Branch, Bool]]()
        for numbers in aliasings(len(roles)):
            split = Split(tuple(zip(roles, numbers, strict=True)), (ANY,) * len(set(numbers)))
            self._run(split)
            self._runs.append({each: self._conditions.of(each) for each in branches})
            self._conditions.clear()
        self._unseen = model.spec.reachable(self._skipped)

    def _run(self, split: Split) -> None:
        model, prover, op = self._model, _Havocking(self._solver), self._op
        state = pre_states.pre_state(prover, model, split, (op,))
        args = pre_states.typed_arguments(prover, model.formals(op), split)
        indices = model.intrinsics[StorageIndices].hooks()
        hooks = {
            n: partial(self._noting, n, hook) for n, hook in model.proof_hooks.items() if n not in indices
        }
        entry, given = model.operation(op).entry, [args[name] for name in model.formals(op)]
        if not prover.bounds:
            # `on_assign` turns off the memo of pure calls, which would hide their branches.
            with uninterpreted_reals():
                run = _Unchecked(prover, Choices())
                self._executor.call(run, state, entry, given, hooks=hooks, on_assign=lambda *_: None)
        if prover.bounds:
            raise Unsupported(prover.bounds[0])

    def _noting(
        self, name: str, hook: Hook, frame: Frame, args: Sequence[Value], proceed: Callable[..., Value]
    ) -> Value:
        """Runs a hook, and notes the function if its body was skipped, as its branches are then unseen."""
        ran = []

        def running(given: Sequence[Value]) -> Value:
            ran.append(proceed(given))
            return ran[-1]

        result = hook(frame, args, running)
        self._skipped |= set() if ran else {name}
        return result

    def misses(self, branch: Branch) -> bool:
        return branch.site.function in self._unseen

    def dead(self, branches: Collection[Branch], solving: bool) -> set[Branch]:
        left = [each for each in branches if not self.misses(each)]
        for conditions in self._runs:
            hidden, never = Abstraction(_is_detail), [each for each in left if conditions[each] is False]
            left = self._impossible({each: hidden(conditions[each]) for each in left}) if solving else never
        return set(left)

    def _impossible(self, left: dict[Branch, Bool], halvings: int = MOST_BRANCH_HALVINGS) -> list[Branch]:
        """The branches whose conditions are UNSAT. They are asked together, and each model removes some."""
        while (answer := self._ask(left.values())).status is Status.SAT:
            left = {
                b: each
                for b, each in left.items()
                if (each if type(each) is bool else answer.values[each]) is False
            }
        if answer.status is Status.UNKNOWN and halvings and len(left) > 1:
            items, middle = list(left.items()), len(left) // 2
            return [
                b
                for half in (items[:middle], items[middle:])
                for b in self._impossible(dict(half), halvings - 1)
            ]
        return [b for b, each in left.items() if answer.status is Status.UNSAT or each is False]

    def _ask(self, conditions: Collection[Bool]) -> Answer:
        try:
            return self._solver.limited(TILE_BRANCH_WORK).check(ops.or_(*conditions), conditions)
        except (NoAnswer, OutOfWork):
            return Answer(Status.UNKNOWN)


def _is_detail(term: Term) -> bool:
    """The terms to abstract for the solver: tile contents, the results of loops, products and quotients."""
    if term.sort.kind not in ("bool", "int", "bits") or not is_bounded(term):
        return False
    return term.op in _DETAILS or not all(is_bounded(each) for each in term.args if type(each) is Term)
