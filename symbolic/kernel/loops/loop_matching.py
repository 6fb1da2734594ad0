"""The rules by which a loop of the new revision is proved to end as one of the old does."""

from collections.abc import Callable, Iterable

from symbolic.asl.graphs import closure
from symbolic.effort import REORDERING_STEPS
from symbolic.kernel.loops.commutation import Commutation
from symbolic.kernel.loops.iterations import Iteration, Rule
from symbolic.kernel.loops.nests import Nest, NestStep, Order, nests, orders, without_loops
from symbolic.kernel.runs.abstract_run import AbstractRun
from symbolic.kernel.runs.alignment import LOOPS
from symbolic.kernel.runs.layouts import FLAG, Cells, Wide
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, INT, Bool, Sort, Value, is_op, same, subterms, support
from symbolic.terms.loop_terms import Function

Impossible = Callable[[Bool], bool]


class Rules:
    """The matching rules for the loops of one run, and a note of the callees that kept one from applying."""

    def __init__(self, run: AbstractRun, solver: Solver, impossible: Impossible) -> None:
        self._run, self._solver, self._impossible = run, solver, impossible
        self.all: list[Rule] = [self._in_another_order, self._in_lockstep]
        # For each nest that seems reordered but was not proved so, the functions that may hide the proof.
        self._open: list[tuple[Nest, set[str]]] = []

    def _in_lockstep(self, old: Iteration, new: Iteration, impossible: Impossible) -> bool:
        # Not for a loop that seems reordered: it has failed there before, and would now cost more.
        return new.site not in self._run.plan.reordered and impossible(old.unlike(new))

    def _in_another_order(self, old: Iteration, new: Iteration, impossible: Impossible) -> bool:
        """Two nests end alike if they take the same steps from equal states, and any two steps commute.

        Swapping neighbours turns one order into any other, and no swap changes the end or whether it fails.
        """
        if old.carried.keys() != new.carried.keys() or any(
            each.variable is not new.carried[name].variable for name, each in old.carried.items()
        ):
            return False
        pairs = [(a, b) for a in nests(old) for b in nests(new) if len(a.axes) == len(b.axes)]
        return any(self._is_reordering(a, b, impossible) for a, b in reversed(pairs))

    def _is_reordering(self, old: Nest, new: Nest, impossible: Impossible) -> bool:
        step = old.walking(old, next(orders(len(old.axes))))
        if (order := _likely_order(old, new, step)) is None:
            return False
        if not impossible(without_loops(ops.and_(old.inside, step.unlike(new.walking(old, order))))):
            return False
        step = step.by_fields(support(old.indices))
        # Steps cannot be shown to commute while they pass their state to an uninterpreted function.
        if hidden := self._calls_on_state(step):
            return self._want(new, hidden | self._calls_for(INT, step.terms, support(old.indices)))
        if old.supposed or new.supposed:
            return False
        otherwise = ops.or_(
            old.stray,
            new.stray,
            *(FLAG.unequal(old.axes[n].times, b.times) for n, b in zip(order.axes, new.axes, strict=True)),
            *(a.slot.unequal(a.first, new.step.carried[name].first) for name, a in old.step.carried.items()),
        )
        commutation = Commutation(old, step, self._run.reached, self._solver, self._impossible)
        if (otherwise is False or impossible(otherwise)) and commutation.is_proved():
            self._open = [each for each in self._open if not any(each[0].loops[0] is x for x in new.loops)]
            return True
        return self._want(new, self._calls_for(INT, step.terms, support(old.indices)))

    def _want(self, nest: Nest, functions: set[str]) -> bool:
        """Notes the callees to enter in the next attempt, with the tests that lead to the nest.

        Gives False.
        """
        self._open.append((nest, functions | self._calls_for(BOOL, [self._run.reached], None)))
        return False

    @property
    def _functions(self) -> dict[Function, str]:
        return {call.args[0]: name for call, name in self._run.opaque.items()}

    def _calls_on_state(self, step: NestStep) -> set[str]:
        """The uninterpreted callees that are given carried state.

        If some are given an array, only those: once they are entered, much else turns out not to be carried.
        """
        arrays = support(e.variable for e in step.carried.values() if isinstance(e.slot, Cells | Wide))
        names = self._functions
        calls = [
            term for term in subterms(step.terms, step.state) if term.op == "call" and term.args[0] in names
        ]
        direct = [c for c in calls if any(support([a]) & arrays and not _is_result(a) for a in c.args[1:])]
        return {names[call.args[0]] for call in direct or calls}

    def _calls_for(self, sort: Sort, terms: Iterable[Value], within: int | None) -> set[str]:
        """The functions whose results of this sort occur in the terms."""
        names = self._functions
        results = (t for t in subterms(terms, within) if t.sort is sort and _is_result(t))
        return {names[f] for term in results if (f := term.args[1].args[0]) in names}

    def look_closer(self) -> bool:
        """Has the plan enter the noted callees and the loop-free ones below them. False if none is new."""
        plan, mentions = self._run.plan, self._run.revisions.graph.mentions
        wanted = filter(self._may_open, (name for _, names in self._open for name in names))
        opened = closure(wanted, lambda name: filter(self._may_open, mentions[name]))
        if opened <= plan.opened:
            return False
        plan.steps = max(plan.steps, REORDERING_STEPS)
        plan.opened |= opened
        plan.reordered |= {loop.site for loop in self._unproved}
        return True

    @property
    def _unproved(self) -> list[Iteration]:
        return [loop for nest, _ in self._open for loop in nest.loops]

    @property
    def are_stuck(self) -> bool:
        """Whether a reordered nest is unproved and too long to unroll, so that no refinement can help."""
        return any(not loop.short for loop in self._unproved)

    def _may_open(self, name: str) -> bool:
        """Whether it is a function with no loop of its own, which the plan has not closed."""
        revisions = self._run.revisions
        declared = (each for spec in revisions.specs for each in spec.declarations.get(name, ()))
        is_function = name not in self._run.plan.closed and revisions.is_routine(name)
        return is_function and not any(each.words & LOOPS for each in declared)


def _is_result(value: Value) -> bool:
    return is_op(value, "call") and value.args[0].name.startswith("result")


def _likely_order(old: Nest, new: Nest, step: NestStep) -> Order | None:
    """Guesses, with no query, how the new nest reorders the old one. None if it seems not to."""

    def fits(order: Order) -> bool:
        return all(same(old.axes[n].times, b.times) for n, b in zip(order.axes, new.axes, strict=True))

    def mirrors(order: Order) -> bool:
        spans = ((old.axes[n].span, b.span, back) for b, n, back in zip(new.axes, *order, strict=True))
        return all(same(b.first, -a.last if back else a.first) for a, b, back in spans)

    every = list(orders(len(old.axes)))
    agreeing = [order for order in every if step.is_same(new.walking(old, order))]
    likely = [*filter(fits, agreeing), *agreeing, *filter(mirrors, filter(fits, every))]
    return likely[0] if likely and not likely[0].is_same else None
