"""That a function which no run enters keeps a relation between the state at its start and the state now.

The relation holds at the start. It can then be lost only in a call that writes what it reads. So it is enough
that each such call keeps it, from any state in which it holds: by its own callees, or by a run.
"""

from symbolic import effort
from symbolic.asl.effects import assigned
from symbolic.asl.index import Declaration
from symbolic.asl.operation import header
from symbolic.kernel.machine.claim_run import ClaimRun, Region, Setting
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, Call, GivenUp
from symbolic.kernel.runs.alignment import FunctionPair
from symbolic.kernel.runs.attempt import CONDITION, condition_of, query
from symbolic.solving.answers import Status
from symbolic.terms import ops


class Keeping:
    def __init__(self, setting: Setting, start: str, keeps: str) -> None:
        """`start` notes some of the state, and `keeps` compares the state with such a note."""
        self._setting, self._start, self._keeps = setting, start, keeps
        self._spec, self._graph = setting.state.revisions.specs[0], setting.state.revisions.graph
        self._note = f"noted: {header(self._spec.declarations[start][0]).result}"
        self._known: dict[tuple[str, str | None], bool] = {}

    def holds_of(self, function: str) -> bool:
        if self._graph.writes(self._start) or self._graph.writes(self._keeps):
            return False
        at_first = f"- = {self._keeps}(noted); return {self._keeps}({self._start}());"
        return self._is_true([], at_first, may_fail=False) and self._of_call(function, None)

    def _of_call(self, name: str, label: str | None) -> bool:
        """With this label for its first argument, or with any."""
        if not self._graph.writes(name) & self._graph.uses(self._keeps):
            return True
        if (name, label) not in self._known:
            self._known[name, label] = False  # for a call of itself
            own, is_small = (
                self._spec.declarations[name],
                len(self._graph.below([name])) <= effort.SMALL_WRITER,
            )
            by_callees = not label and all(map(self._by_callees, own))
            self._known[name, label] = by_callees or (
                is_small and all(self._by_run(each, label) for each in own)
            )
        return self._known[name, label]

    def _by_callees(self, function: Declaration) -> bool:
        if not self._graph.uses(self._keeps).isdisjoint(assigned(function)):
            return False
        for callee in (
            each for each in sorted(self._graph.mentions[function.name]) if each in function.words
        ):
            if not self._of_call(callee, None):
                calls = [e for e in function.tree.walk() if e.kind == "call" and e.children[0] == callee]
                firsts = [each.children[2] and each.children[2].nodes()[:1] for each in calls]
                labels = [
                    str(each[0].children[0]) if each and each[0].kind == "name" else "" for each in firsts
                ]
                if not (calls and all(e in self._spec.labels and self._of_call(callee, e) for e in labels)):
                    return False
        return True

    def _by_run(self, function: Declaration, label: str | None) -> bool:
        if function.kind != "func" or (signature := header(function)).widths:
            return False
        formals = [f"given_{name}: {of}" for name, of in signature.arguments.items()]
        given = [label if label and not n else f"given_{name}" for n, name in enumerate(signature.arguments)]
        call, test = (
            f"{'- = ' * bool(signature.result)}{function.name}({', '.join(given)});",
            f"{self._keeps}(noted)",
        )
        return self._is_true(
            formals, f"if !{test} then return TRUE; end; {call} return {test};", may_fail=True
        )

    def _is_true(self, formals: list[str], body: str, may_fail: bool) -> bool:
        """Whether these statements never return FALSE."""
        text = f"func {CONDITION}({', '.join([self._note, *formals])}) => boolean begin {body} end;"
        try:
            routine = condition_of(self._setting.state.revisions, text)
            run = ClaimRun(self._setting, Call.any(FunctionPair(routine, routine)), Region(True), {})
        except (GivenUp, *CANNOT_FOLLOW):
            return False
        result = run.outcome.through[0] if run.outcome.through else True
        is_false = ops.and_(ops.not_(run.failed), ops.not_(result))
        denial = ops.or_(is_false, run.unexplored, False if may_fail else run.alarm)
        return not run.outcome.escapes and self._setting.solver.check(query(denial)).status is Status.UNSAT
