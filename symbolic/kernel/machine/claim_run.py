"""A symbolic run of a claim: an ASL function that may call the machine's step, and that asserts.

Costly calls are summarised, so that all claims share one run of an instruction, and all instructions one run
of a trap. A summary is made with no path condition, and serves only the very same arguments and globals.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from symbolic import effort
from symbolic.asl.loops import Loop
from symbolic.asl.machine import Completion, Globals, Locals, Machine
from symbolic.asl.routines import Routine
from symbolic.kernel.loops.unrolling import unrolled
from symbolic.kernel.machine.settling import SettlingLoop
from symbolic.kernel.runs.abstract_run import AlignedState, Call, RunPlan
from symbolic.kernel.runs.alignment import Side
from symbolic.kernel.runs.attempt import query
from symbolic.kernel.runs.handles import HANDLE
from symbolic.kernel.runs.safety_run import ASSUMED, SafetyRun, alarms_of
from symbolic.running.run import Site
from symbolic.solving.answers import Status
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import BOOL, GLOBAL, Bits, Bool, Term, Unsupported, Value, is_op, variable
from symbolic.terms.loop_terms import uninterpreted
from symbolic.terms.values import Encoded


class Roles(NamedTuple):
    """How a run treats the functions of a spec. All but `step` only decide what a proof costs."""

    step: str
    """A claim says nothing of an input on which this function trips one of the spec's own checks."""
    decoders: Collection[str] = ()
    """A run is split on what these give."""
    summarised: Collection[str] = ()
    arithmetic: Collection[str] = ()
    """Functions of their arguments alone, which an `abstract` run leaves uninterpreted."""
    whole_state: Collection[str] = ()
    """These read every global, so the state is first simplified by the path condition."""
    havocked: str | None = None
    """This one is never entered. It gives any result, and any value to each global that it may write."""
    relation: tuple[str, str] | None = None
    """Two functions for `Keeping`. If it proves their relation of the havocked one, the havoc keeps it."""


class Summary(NamedTuple):
    ending: tuple[Value, dict[str, Value]] | None
    """The result and the globals that were written. None if no input gets through."""
    fails: Bool
    impossible: Bool  # values of its havocked variables that no execution has
    unexplored: Bool
    havocs: Bool
    is_exact: bool


@dataclass
class Region:
    """Some of a claim's inputs, with what is known of them."""

    condition: Bool
    known: dict[Value, Value] = field(default_factory=dict)
    """Terms, each with a value that the condition implies for it."""
    summaries: dict[Hashable, Summary] = field(default_factory=dict)
    parts: dict[Term, list[Region]] = field(default_factory=dict)
    serials: Iterator[int] = field(default_factory=count)

    def split_on(self, term: Term, solver: Solver) -> list[Region] | None:
        """One part for each value that the term has here. None if there are too many."""
        values: list[Value] = []
        while term not in self.parts and len(values) <= effort.MOST_DECODINGS:
            others = ops.and_(self.condition, *(ops.not_(ops.eq(term, each)) for each in values))
            answer = solver.check(query(others), [term])
            if answer.status is Status.UNKNOWN:
                break
            if answer.status is Status.SAT:
                values.append(answer.values[term])
                continue
            conditions = [ops.and_(self.condition, len(values) == 1 or ops.eq(term, v)) for v in values]
            self.parts[term] = [
                Region(condition, self.known | {term: value}, serials=self.serials)
                for condition, value in zip(conditions, values, strict=True)
            ]
        return self.parts.get(term)


class Split(Exception):
    """The run must be made again, once for each of these parts of its region."""

    def __init__(self, parts: Sequence[Region]) -> None:
        self.parts = parts


class Setting:
    """What all runs on one spec share."""

    def __init__(self, state: AlignedState, roles: Roles, solver: Solver) -> None:
        self.state, self.roles, self.solver = state, roles, solver
        self.summaries: dict[Hashable, Summary] = {}  # those that are true of every region
        self._keys: dict[int, tuple[Value, Hashable]] = {}
        self._numbers: dict[Hashable, int] = {}

    def kept(self) -> Sequence[Routine]:
        """The two functions of the `relation`, if it is proved."""
        return ()

    def key(self, value: Value) -> Hashable:
        """Equal only for equal values. A value is kept, so that no other gets its id."""
        if type(value) is Bits:
            return value.width, value.value
        if isinstance(value, int):
            return type(value).__name__, int(value)
        if isinstance(value, Encoded):
            value = getattr(value, "term", value)
        if (held := self._keys.get(id(value))) is None:
            key: Hashable = id(value)
            if isinstance(value, dict | tuple):
                items = value.items() if isinstance(value, dict) else enumerate(value)
                parts = tuple((name, self.key(part)) for name, part in items)
                key = "of parts", self._numbers.setdefault(parts, len(self._numbers))
            held = self._keys[id(value)] = value, key
        return held[1]


class FirstStep(Exception):
    """Ends a run that is only to find the word and the length that the claim steps or decodes."""

    def __init__(self, arguments: Sequence[Value]) -> None:
        self.arguments = arguments


class ClaimRun(SafetyRun):
    def __init__(
        self,
        setting: Setting,
        call: Call,
        region: Region | None,
        start: Mapping[str, Value],
        abstract: bool = False,
        side: Side = Side.OLD,
    ) -> None:
        """`start` has the globals that are not free. With no region, it raises FirstStep at the step."""
        self._setting, self._roles, self._start, self._abstract = setting, setting.roles, start, abstract
        self._probing, self._region = region is None, region or Region(True)
        self._uses_region = False  # whether the summary in the making is true only of this region
        self.havocs: Bool = False
        """The inputs that get to the function that is havocked."""
        self.is_exact = True
        """False if a run that is not abstract may say more."""
        self.steps: list[Bool] = []
        """For each call of the step, the inputs that get through it."""
        self.passed: dict[Site, list[Bool]] = defaultdict(list)
        """For each statement that is watched, the inputs that get to it."""
        plan = RunPlan(effort.CLAIM_STEPS)
        super().__init__(
            setting.state, call, plan, setting.solver.limited(effort.SIDE_WORK), guesses=False, side=side
        )

    def start(self, routine: Routine, widths: Sequence[int], arguments: Sequence[Value]) -> Completion:
        self.machine.globals = Globals(self.state.free, self._start)
        return super().start(routine, widths, arguments)

    def note(self, site: Site) -> None:
        self.passed[site].append(self.reached)

    def _serial(self) -> int:
        self._uses_region = True
        return next(self._region.serials)

    def _last_iteration(self, m: Machine, loop: Loop, _: Callable[[], Any]) -> Any:
        """Within a step only a short loop is unrolled. Elsewhere so is any whose length is known."""
        in_step = any(each.name == self._roles.step for each in self._running)
        is_counted, may_write = type(loop.times) is int, self.revisions.graph.writes(loop.site.function)
        if in_step and is_counted and may_write and loop.most > effort.MOST_UNROLLED_SYMBOLIC:
            self._specialise()
            before = m.globals, m.locals, self.doubts.copy(), self.havocs, self._uses_region
            settling = SettlingLoop(self, m, loop, first := self._serial())
            # The body must be a function of the state, and so may have havocked nothing itself.
            if settling.settles and self._serial() == first + 1:
                self.doubts, self.is_exact = before[2], self.is_exact and not self._abstract
                if self._abstract:
                    return settling.as_its_last_iteration(self._solver)
                return settling.cut_short(min(loop.most, effort.STEPS_OF_A_COMMAND))
            m.globals, m.locals, self.doubts, self.havocs, self._uses_region = before
        uses_state = self.revisions.graph.uses(loop.site.function)
        most = effort.MOST_UNROLLED_IN_STEP if uses_state else effort.MOST_UNROLLED
        if loop.most <= most or (is_counted and not in_step):
            return unrolled(self, m, loop, loop.most)
        return super()._last_iteration(m, loop, _)

    def _fails(self, call: Call, handle: Term) -> Bool:
        return uninterpreted("fails", BOOL)(handle)

    def _call(self, m: Machine, routine: Routine, variables: Locals, caller: Site) -> Value:
        name, roles, uses = routine.name, self._roles, self.revisions.graph.uses(routine.name)
        is_constant = not uses and all(isinstance(each, int | Bits) for each in variables.values())
        if is_constant or routine in self._running or routine.limit is not None:
            return super()._call(m, routine, variables, caller)
        if name in roles.arithmetic and self._abstract and not uses:
            self.is_exact = False
            return super()._call(m, routine, variables, caller)
        self.step()
        if name in roles.whole_state:
            self._specialise()
        is_step = name == roles.step
        if self._probing and (is_step or (name in roles.decoders and self._takes_a_word(routine))):
            raise FirstStep(list(variables.values()))
        if is_step:
            variables = {key: self._known(value) for key, value in variables.items()}
            self.steps.append(False)
        is_summarised = is_step or name in roles.summarised or name in roles.decoders
        if name != roles.havocked and (not is_summarised or "throw" in uses):
            return self._entered(routine, variables, caller)
        summary = self._summary(routine, variables, caller)
        self.havocs = ops.or_(
            self.havocs, summary.havocs is not False and ops.and_(self.reached, summary.havocs)
        )
        self.is_exact &= summary.is_exact
        self.doubt(summary.unexplored, name)
        self.check(ops.not_(summary.fails), ASSUMED if is_step else caller)
        self.check(ops.not_(summary.impossible), ASSUMED)
        if summary.ending is None:
            m.fail(ASSUMED, "")  # every input has failed by now, or is in doubt
        result, written = summary.ending
        start, keeps = (name == roles.havocked and self._setting.kept()) or (None, None)
        noted = start and self._entered(start, start.bind((), []), caller)
        if written:
            m.globals = m.globals.copy()
            m.globals.update(written)
        if keeps:
            self.check(self._entered(keeps, keeps.bind((), [noted]), caller), ASSUMED)
        if is_step:
            self.steps[-1] = self.reached
        return self._decoded(result) if name in roles.decoders else result

    def _specialise(self) -> None:
        """Drops from the globals the alternatives that the path rules out. Equal states then look alike."""

        def decided(value: Value) -> Value:
            if isinstance(value, dict):
                parts = {key: decided(part) for key, part in value.items()}
                return value if all(parts[key] is value[key] for key in parts) else parts
            if isinstance(value, Encoded) and (term := getattr(value, "term", None)) is not None:
                value = copy(value) if decided(term) is not term else value
                value.term = decided(term)
            while is_op(value, "ite") and type(truth := self.decide(value.args[0])) is bool:
                value = value.args[1 if truth else 2]
            while is_op(value, "store") and self.decide(value.args[1]) is False:
                value = value.args[0]
            return value

        self.machine.globals = Globals(self.state.free, decided(self.machine.globals))

    def _takes_a_word(self, routine: Routine) -> bool:
        step = self.revisions.only_function(self._roles.step).old
        return routine.signature.parameter_types == step.signature.parameter_types

    def _known(self, value: Value) -> Value:
        if type(value) is Term and value in self._region.known:
            self._uses_region = True
            return self._region.known[value]
        return value

    def _decoded(self, result: Value) -> Value:
        if type(result := self._known(result)) is Term and not self._probing:
            self._uses_region = True
            if (parts := self._region.split_on(result, self._setting.solver)) is not None:
                raise Split(parts)
        return result

    def _summary(self, routine: Routine, variables: Locals, caller: Site) -> Summary:
        setting, state = self._setting, self.machine.globals
        given = [*variables.values(), *(state[name] for name in self.state.effects(routine.name)[0])]
        key = routine, self._abstract, tuple(variables), *map(setting.key, given)
        if found := setting.summaries.get(key):
            return found
        if key not in self._region.summaries:
            outer, self._uses_region = self._uses_region, False
            made = (
                self._havoc(routine)
                if routine.name == self._roles.havocked
                else self._alone(routine, variables, caller)
            )
            is_general, self._uses_region = not self._uses_region, outer
            if is_general:
                return setting.summaries.setdefault(key, made)
            self._region.summaries[key] = made
        self._uses_region = True
        return self._region.summaries[key]

    def _havoc(self, routine: Routine) -> Summary:
        handle = variable(f"{GLOBAL}havoc {self._serial()}", HANDLE)
        function = self.revisions.functions(routine.name)[routine]
        if function is None or routine.widths or "throw" in self.revisions.graph.uses(routine.name):
            raise Unsupported(f"{routine.name} may throw, or takes a width")
        result = self.revisions.signature(function, ()).result
        written = {name: self.state.after(handle, name) for name in self.state.effects(routine.name)[1]}
        ending = result and result.part_of(handle, "result"), written
        return Summary(ending, uninterpreted("fails", BOOL)(handle), False, False, True, True)

    def _alone(self, routine: Routine, variables: Locals, caller: Site) -> Summary:
        outer = self.around, self.path, self.failures, self.doubts, self.havocs, self.is_exact
        self.around, self.path, self.failures, self.doubts, self.havocs, self.is_exact = (
            True,
            True,
            [],
            [],
            False,
            True,
        )
        before = self.machine.globals
        try:
            through = self.machine.explore(
                True, lambda _: self._entered(routine, variables, caller), False
            ).through
            ending = through and (through[0], {k: v for k, v in through[1].items() if v is not before[k]})
            impossible = ops.or_(*(each.condition for each in self.failures if each.site == ASSUMED))
            unexplored = ops.or_(*(each.condition for each in self.doubts))
            return Summary(
                ending, ops.or_(*alarms_of(self.failures)), impossible, unexplored, self.havocs, self.is_exact
            )
        finally:
            self.around, self.path, self.failures, self.doubts, self.havocs, self.is_exact = outer
