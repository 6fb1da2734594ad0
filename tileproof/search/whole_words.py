"""The solver as a move over all words of an instruction and all states, with every call entered.

It finds what takes several things at once, such as a second access that faults. A tile op under a commit is
left out. Its answer is a case like any other, and is believed only once it has been replayed.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import product

from concrete.pto.case import Case
from symbolic import effort
from symbolic.equivalence.inputs import InputSpace
from symbolic.equivalence.replay import Inputs
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.machine.claim_run import ClaimRun, Region
from symbolic.kernel.machine.rules import Rules
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState, Call, GivenUp
from symbolic.kernel.runs.alignment import FunctionPair, Side
from symbolic.kernel.runs.attempt import Intent, condition_of, is_spared, unequal_places
from symbolic.pto.machine.encodings import Encodings
from symbolic.pto.machine.roles import roles_of
from symbolic.pto.spec.operations import DISPATCHERS, WORD
from symbolic.pto.spec.records import Area
from symbolic.solving.answers import OutOfWork
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Value
from tileproof.search.trials import TracedPair


class WholeWords:
    def __init__(self, pair: TracedPair, solver: Solver) -> None:
        self._old, self._solver = pair.old, solver.limited(effort.WORK_FOR_ALL_WORDS)
        self._state = AlignedState(Revisions(pair.old.operations.original, pair.new.operations.original))
        self._rules = cache(self._of_area)

    def _of_area(self, area: Area) -> Rules:
        operations = self._old.operations
        encodings = {op: [e.pattern for e in own] for op, own in Encodings(operations.original).of.items()}
        roles = roles_of(self._state.revisions, operations, DISPATCHERS[area])
        return Rules(self._state, roles, self._solver, encodings)

    def cases(self, op: str, area: Area, outside: Sequence[Intent]) -> Iterator[Case]:
        """In which the revisions part otherwise than one of these intents allows."""
        with suppress(GivenUp, OutOfWork, *CANNOT_FOLLOW), self._solver.budget(4 * effort.WORK_FOR_ALL_WORDS):
            rules = self._rules(area)
            step = rules.roles.step
            space = InputSpace(self._state, rules.call(step), self._plain)
            for words, intent in product(rules.parts[op], outside):
                runs = (list(rules.runs(step, [words], {}, False, side)) for side in Side)
                for (here, old), (there, new) in product(*runs):
                    formulas = (
                        ops.and_(here, there, each) for each in self._parting(rules, old, new, intent)
                    )
                    found = (space.satisfying(each, self._solver) for each in formulas if each is not False)
                    yield from (self._case(op, each) for each in found if each)

    def _plain(self, name: str) -> Value:
        """A global may be one that only the new revision has."""
        return (
            self._old.reset[name] if self._old.globals.type_of(name) else self._state.revisions.initial(name)
        )

    def _case(self, op: str, found: Inputs) -> Case:
        operation, (word, length) = self._old.operations.indirect(op), found.arguments
        assert operation
        args = zip((each.name for each in operation.parameters), (hex(word.value), length), strict=True)
        before = {name: self._old.reset[name] for name in found.globals if self._old.globals.type_of(name)}
        return Case(
            op,
            op,
            dict(args),
            globals=self._old.globals.changes(
                before, {name: found.globals[name] for name in before}, runs=False
            ),
            form=WORD,
        )

    def _parting(self, rules: Rules, old: ClaimRun, new: ClaimRun, intent: Intent) -> list[Bool]:
        """One formula for each place, since a query about all of them is far harder."""
        ends = [each.outcome.through for each in (old, new)]
        places = unequal_places(self._state, ends[0][1], ends[1][1]) if ends[0] and ends[1] else {}
        unequal = [
            ops.and_(ops.not_(old.failed), e)
            for n, e in places.items()
            if not is_spared(n, intent.changes_only)
        ]
        left_out = [old.havocs, new.havocs, old.unexplored, new.unexplored]
        if intent.when:
            routine = condition_of(self._state.revisions, intent.when)
            test = ClaimRun(rules, Call.any(FunctionPair(routine, routine)), Region(True), {})
            left_out += [ops.and_(ops.not_(test.failed), each[0]) for each in [test.outcome.through] if each]
        ways = [*unequal, ops.not_(ops.eq(old.alarm, new.alarm))]
        return [ops.and_(each, *map(ops.not_, left_out)) for each in ways]
