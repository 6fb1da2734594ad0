"""A symbolic run of one revision in which calls and loops may be left uninterpreted.

A callee that is the same in both revisions is an uninterpreted function of its arguments and of the globals
that it can use, so that the same call gives the same result, writes and failure on both sides. Any other call
is either entered, or leaves a *doubt*: a condition on the inputs under which the run says nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple, NoReturn

from symbolic.asl import types
from symbolic.asl.errors import AslError, UnsupportedAsl
from symbolic.asl.machine import Code, Completion, Dead, Globals, Locals, Machine
from symbolic.asl.routines import Routine
from symbolic.kernel.runs.alignment import Alignment, FunctionPair, Side
from symbolic.kernel.runs.handles import HANDLE
from symbolic.kernel.runs.layouts import REAL_OR_STRING, Scalar, ValueLayout
from symbolic.running.choices import Choices
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, GLOBAL, Bits, Bool, Term, Unsupported, Value, same, sort_of, variable
from symbolic.terms.loop_terms import uninterpreted

# A ghost global that stands for the choices still to come and for all that has been printed.
OUTSIDE = "the outside"
_OUTSIDE_LAYOUT = ValueLayout(types.BitVector(HANDLE.width), [((), Scalar(HANDLE))])
CANNOT_FOLLOW = (Unsupported, AslError, SpecError, RecursionError)
_OUTWARD = frozenset(("ARBITRARY", "print", "println"))


class Call(NamedTuple):
    """A function with the arguments that are constant at some call. None stands for any value."""

    function: FunctionPair
    widths: tuple[int, ...]
    constants: tuple[Value, ...]

    @classmethod
    def any(cls, function: FunctionPair, widths: tuple[int, ...] = ()) -> Call:
        return cls(function, widths, (None,) * len(function.old.names))

    @property
    def name(self) -> str:
        return self.function.old.name


class Doubt(NamedTuple):
    condition: Bool
    function: str  # entering this function may remove the doubt
    call: Call | None = None  # the call, if the doubt is that it was not proved the same


class Selected(NamedTuple):
    """Restricts a run to the inputs for which `function`, on the leading `arguments`, gives `result`.

    The functions in `through` may lie between the start of the run and that call.
    """

    function: str
    arguments: Sequence[Value]
    result: Value
    through: frozenset[str]
    is_plain: bool  # whether it is known never to fail, and to use no global

    def may_be_made_by(self, function: str, variables: Locals) -> bool:
        """Such a callee is entered even if it is the same. One that gets none of the arguments is not."""
        return function in self.through and any(a is b for a in self.arguments for b in variables.values())


class Check(NamedTuple):
    """A Boolean function of a call's arguments.

    `places` says, for each of its own arguments, which of the call's it is given, or None for any value.
    """

    function: FunctionPair
    places: tuple[int | None, ...]


class Guard(NamedTuple):
    """Checks that are made in turn until one gives FALSE. As a whole they end alike in both revisions."""

    checks: tuple[Check, ...]


class GivenUp(Exception):
    """The run went further than its plan allows."""


@dataclass
class RunPlan:
    """Which callees a run enters and which loops it unrolls. Refinement changes it between attempts."""

    steps: int
    glances: bool = False  # it asks only whether a change can be reached, and stops at the first doubt
    opened: set[str] = field(default_factory=set)  # functions to enter, although they are the same
    follows_changes: bool = False  # whether to enter functions that are not proved the same
    closed: set[str] = field(default_factory=set)  # functions never to enter
    apart: set[str] = field(default_factory=set)  # changed functions that each revision has a symbol for
    opens_guards: bool = False  # whether to enter every Boolean callee once a loop has no match
    keeps_fields: bool = False  # whether a loop keeps the fields of a record that it does not write
    slices: bool = False  # whether loops are taken apart into slices, and not matched
    unrolled: set[str] = field(default_factory=set)  # functions whose short loops are unrolled
    reordered: set[Site | None] = field(default_factory=set)  # loops that seem to run in another order
    bound: int = 0  # if set, every call and loop is run, up to so many iterations and levels of recursion


class AlignedState:
    """The free globals that runs of both revisions start from, and which of them each function uses."""

    def __init__(self, revisions: Alignment) -> None:
        self.revisions = revisions
        self.free = cache(lambda name: self.layout(name).free(f"global {name}"))
        self.effects = cache(self._effects)
        self._scalars: dict[tuple[str, int], tuple[Value, list[Value], Bool]] = {}
        self.after = cache(lambda call, name: self.layout(name).part_of(call, f"global {name}"))

    def layout(self, name: str) -> ValueLayout:
        return _OUTSIDE_LAYOUT if name == OUTSIDE else self.revisions.global_layout(name)

    def _effects(self, name: str) -> tuple[list[str], list[str]]:
        """The globals that a function may use, and those among them that it may write."""
        graph = self.revisions.graph
        outside = [OUTSIDE] if graph.uses(name) & _OUTWARD else []
        return sorted(graph.uses(name) & graph.variables) + outside, sorted(graph.writes(name)) + outside

    def scalars(self, name: str, value: Value) -> tuple[list[Value], Bool]:
        """A global's value as scalars, and whether both revisions have that value. Records are memoised."""
        if type(value) is not dict:
            return self.layout(name).scalars(value), self.layout(name).shared(value)
        if (key := (name, id(value))) not in self._scalars:  # the value is kept, so its id stays its own
            self._scalars[key] = value, self.layout(name).scalars(value), self.layout(name).shared(value)
        return self._scalars[key][1:]


class AbstractRun(Run):
    def __init__(
        self, state: AlignedState, side: Side, plan: RunPlan, is_same: Callable[[Call], bool | Guard]
    ) -> None:
        super().__init__(choices=Choices())
        self.state, self.revisions, self.side, self.plan = state, state.revisions, side, plan
        self._is_same = is_same
        self.machine = Machine(self, Globals(state.free, {}))
        self.machine.on_call, self.machine.on_print = self._call, self._print
        self.machine.on_refuse = self._refuse
        self.refused: list[tuple[Bool, UnsupportedAsl]] = []  # doubts that no refinement removes
        self.selected: Selected | None = None
        self.doubts: list[Doubt] = []
        self.facts: list[Bool] = []  # what the lemmas say of its uninterpreted calls
        self.checks: set[str] = set()  # the functions of those lemmas' guards
        self.cut_short: list[tuple[Site, str]] = []  # where a bound left a doubt
        self.called: set[Routine] = set()  # every callee, entered or not
        self.opaque: dict[Term, str] = {}  # the uninterpreted calls, each with its function's name
        self.met_change = False  # whether it ran code that the other revision may not have
        self.around: Bool = True  # the path condition outside the loop whose body is running
        self._running: list[Routine] = []
        self._steps = 0

    def start(self, routine: Routine, widths: Sequence[int], arguments: Sequence[Value]) -> Completion:
        self._running, self.called = [routine], {routine}
        variables = routine.bind(widths, arguments)
        return self.machine.explore(True, lambda m: routine.enter(m, variables, routine.site), False)

    def step(self) -> None:
        self._steps += 1
        if self._steps > self.plan.steps:
            raise GivenUp(f"it takes more than {self.plan.steps} calls and iterations to look into")

    @property
    def reached(self) -> Bool:
        """The inputs that get here with nothing failed."""
        return ops.and_(self.around, self.path, ops.not_(self.failed))

    def doubt(self, condition: Bool, function: str, call: Call | None = None) -> None:
        """Notes that the run says nothing of the inputs that get here and meet the condition."""
        if condition is not False and (condition := ops.and_(self.reached, condition)) is not False:
            self.doubts.append(Doubt(condition, function, call))
            if self.plan.glances:
                raise GivenUp(f"it calls {function}, which was not proved the same")

    def _refuse(self, condition: Bool, site: Site, reason: str) -> None:
        if (reached := ops.and_(self.reached, condition)) is not False:
            self.refused.append((reached, UnsupportedAsl(reason, site)))
            self.doubt(condition, site.function)

    def give_up_on_path(self, site: Site, why: str) -> NoReturn:
        """Say nothing of the inputs that get here, and go on with the others."""
        self.doubt(True, site.function)
        self.cut_short.append((site, why))
        raise Dead

    @contextmanager
    def apart(self, given: Bool) -> Iterator[None]:
        """Within this block the path and the failures start afresh, as for one iteration of a loop."""
        outer = self.around, self.path, self.failures
        self.around, self.path, self.failures = ops.and_(self.reached, given), True, []
        try:
            yield
        finally:
            self.around, self.path, self.failures = outer

    def choose(self, base: Value, lo: int = 0, hi: int = 0) -> Value:
        """An uninterpreted function of the choices so far, so that both revisions make the same choices.

        If equal choices give equal results, both revisions permit the same results.
        """
        if type(base) is types.Label and self.revisions.has_changed_type(base):
            raise Unsupported("a free choice among labels that have changed")
        return uninterpreted("chosen", sort_of(base), lo, hi)(self._meet_outside("a choice"))

    def _print(self, of: types.Type, value: Value) -> None:
        scalar = REAL_OR_STRING.scalar(value) if of in (types.REAL, types.STRING) else value
        kind = of.name if isinstance(of, types.Enumeration) else ""
        self._meet_outside(f"printing {type(of).__name__} {kind} {sort_of(scalar)}", scalar)

    def _meet_outside(self, how: str, *given: Value) -> Term:
        """Advances the ghost global for choices and printed text, and gives its value before."""
        m = self.machine
        before: Term = m.globals[OUTSIDE]
        m.globals = m.globals.copy()
        m.globals[OUTSIDE] = uninterpreted(f"after {how}", HANDLE)(before, *given)
        return before

    def _call(self, m: Machine, routine: Routine, variables: Locals, caller: Site) -> Value:
        self.step()
        self.called.add(routine)
        name, revisions = routine.name, self.revisions
        widths = tuple(variables[each] for each in routine.widths)
        if selected := self._selects(routine, variables):
            if selected.is_plain:
                return selected.result
        elif self.selected and self.selected.may_be_made_by(name, variables):
            return self._entered(routine, variables, caller)
        uses = revisions.graph.uses(name)
        if not uses and all(map(_is_constant, variables.values())):
            return self._evaluated(routine, variables, caller)
        function = revisions.functions(name)[routine]
        # An uninterpreted function cannot throw, so a function that may is entered.
        if function is None or self.plan.bound or "throw" in uses or Term in map(type, widths):
            return self._entered(routine, variables, caller)
        routine.check_arguments(m, variables, caller)
        arguments = [variables[each] for each in routine.names]
        signature = revisions.signature(function, widths)
        shared = ops.and_(*map(ValueLayout.shared, signature.arguments, arguments))
        can_run = routine not in self._running and routine.limit is None and name not in self.plan.closed
        if can_run and not selected and (name in self.plan.opened or shared is False):
            return self._entered(routine, variables, caller)
        recurs = routine in self._running  # its constants are dropped, or each level would need a new lemma
        call = Call(function, widths, tuple(a if _is_constant(a) and not recurs else None for a in arguments))
        known = shared is not False and self._is_same(call)
        whose = self.side.name if not known and name in self.plan.apart and not self.plan.glances else ""
        self.met_change |= bool(whose)
        if not known and not whose:
            if can_run and self.plan.follows_changes:
                return self._entered(routine, variables, caller)
            self.doubt(True, name, call)
        elif isinstance(known, Guard):
            self.doubt(ops.not_(self._passes(known, call, arguments, caller)), name, call)
        self.doubt(ops.not_(shared), name)
        used, written = self.state.effects(name)
        if self.plan.glances:  # any outcome will do, and the next run can reuse these terms
            handle = variable(f"{GLOBAL}call {self._steps}", HANDLE)
        else:
            pairs = zip(signature.arguments, arguments, strict=True)
            given = [scalar for layout, argument in pairs for scalar in layout.scalars(argument)]
            symbol = uninterpreted(f"call{whose} {_identity(call)}", HANDLE)
            handle = self._stand_in(name, symbol, given, used)
            self.check(ops.not_(self._fails(call, handle)), caller)
        if written:
            m.globals = m.globals.copy()
            m.globals.update((each, self.state.after(handle, each)) for each in written)
        if selected:  # the case fixes only its result; its failure and writes still count
            self.opaque.pop(handle, None)
            return selected.result
        return signature.result and signature.result.part_of(handle, "result")

    def _selects(self, routine: Routine, variables: Locals) -> Selected | None:
        """The selection, if this is the call that it fixes: the same arguments, and unwritten globals."""
        chosen = self.selected
        if not chosen or routine.name != chosen.function or len(routine.names) > len(chosen.arguments):
            return None
        if not all(map(same, (variables[each] for each in routine.names), chosen.arguments)):
            return None
        used = self.state.effects(routine.name)[0]
        return chosen if all(self.machine.globals[each] is self.state.free(each) for each in used) else None

    def _passes(self, guard: Guard, call: Call, arguments: Sequence[Value], caller: Site) -> Bool:
        """It is run on no path, as the other revision may not get here. A fact says that both end alike."""
        outer, scalars = (self.around, self.path, self.failures, self.doubts), list[Value]()
        self.around, self.path, self.failures, self.doubts = True, True, [], []
        try:
            for number, (function, places) in enumerate(guard.checks):
                test, layouts = function[self.side], self.revisions.signature(function, ()).arguments
                given = [
                    layout.free(f"any for check {number}, {n}") if place is None else arguments[place]
                    for n, (layout, place) in enumerate(zip(layouts, places, strict=True))
                ]
                scalars += (
                    e for layout, each in zip(layouts, given, strict=True) for e in layout.scalars(each)
                )
                run = partial(self._call, routine=test, variables=test.bind((), given), caller=caller)
                through = self.machine.explore(self.path, run, False).through
                self.path = ops.and_(self.path, through[0]) if through else False
            names = {each.function.old.name for each in guard.checks}
            used = sorted({each for name in names for each in self.state.effects(name)[0]})
            whole = self._stand_in(
                call.name, uninterpreted(f"guard {_identity(call)}", HANDLE), scalars, used
            )
            passes, fails = ops.and_(ops.not_(self.failed), self.path), self.failed
            unsure = ops.or_(*(each.condition for each in self.doubts))
        finally:
            self.around, self.path, self.failures, self.doubts = outer
        del self.opaque[whole]
        self.checks |= names
        if self.around is True:  # outside any loop
            ends = (uninterpreted(each, BOOL)(whole) for each in ("passes", "fails"))
            self.facts.append(ops.or_(unsure, ops.and_(*map(ops.eq, ends, (passes, fails)))))
        return ops.and_(passes, ops.not_(unsure))

    def _is_true(self, test: Code) -> Bool:
        """Whether a test gives TRUE and does not fail. Running it leaves no trace in the state."""
        with self.apart(True):
            outcome = self.machine.explore(True, test, False)
            return ops.and_(ops.not_(self.failed), outcome.through[0]) if outcome.through else False

    def _stand_in(
        self, name: str, function: Callable[..., Term], given: list[Value], used: list[str]
    ) -> Term:
        """The handle of an uninterpreted call, on these scalars and on the globals that the callee uses."""
        for each in used:
            scalars, shared = self.state.scalars(each, self.machine.globals[each])
            given += scalars
            self.doubt(ops.not_(shared), name)
        handle = function(*given)
        self.opaque[handle] = name
        return handle

    def _fails(self, call: Call, handle: Term) -> Bool:
        """Whether an uninterpreted call fails, or never ends."""
        return uninterpreted("fails", BOOL)(handle)

    def _entered(self, routine: Routine, variables: Locals, caller: Site) -> Value:
        if self.plan.bound:
            if self._running.count(routine) > self.plan.bound:
                self.give_up_on_path(routine.site, f"more than {self.plan.bound} levels of recursion")
        elif routine in self._running or routine.limit is not None:
            raise Unsupported(f"the recursion of {routine.name}")
        self.met_change |= not self.revisions.compiles_alike(routine.name)
        self._running.append(routine)
        try:
            return routine.enter(self.machine, variables, caller)
        finally:
            self._running.pop()

    def _evaluated(self, routine: Routine, variables: Locals, caller: Site) -> Value:
        """Runs a function of constants alone, and notes if the other revision's result differs."""
        revisions, function = self.revisions, self.revisions.functions(routine.name)[routine]
        given = [[variables[each] for each in names] for names in (routine.widths, routine.names)]

        def run(side: Side) -> Value:
            own = function[side] if function else routine
            call = partial(own.remembered, variables=own.bind(*given), caller=caller)
            try:
                return revisions.programs[side].evaluate(call)
            except SpecError as error:
                return error

        # Unchanged code runs in the old revision on both sides, so that it is compiled only once.
        result = run(self.side if routine.name in revisions.affected else Side.OLD)
        if routine.name in revisions.affected and not self.met_change and self.side is Side.OLD:
            other = run(Side.NEW) if function and isinstance(result, int | Bits) else None
            self.met_change = not isinstance(other, int | Bits) or not same(result, other)
        if isinstance(result, SpecError):
            self.machine.fail(result.site, result.reason)
        return result


def _identity(call: Call) -> str:
    old = call.function.old
    return f"{old.site} {old.declaration.start} {old.half} {call.widths}"


def _is_constant(value: Value) -> bool:
    return isinstance(value, int | Bits)
