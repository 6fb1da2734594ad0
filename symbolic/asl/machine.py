"""The state of one execution, and how it splits and joins again at a symbolic condition.

A statement gives None to go on, or `(value,)` to return. A `return` or `throw` that only some inputs
reach is parked on `Machine.escapes`, and what follows runs under the condition that it was not taken.
The function, `try` or loop around it merges it back in. So straight-line code never looks at conditions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn

from symbolic.asl.errors import UnsupportedAsl
from symbolic.asl.types import RecordOf, Type
from symbolic.running.run import Run, Site, SpecError
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Term, Unsupported, Value
from symbolic.terms.values import merge

Locals = dict[str, Value]

LONG_CHAIN = 512
"""A `case`, an `if` or a run of `||` or `&&` with more tests than this is first given to `side_by_side`."""
MAX_CHAIN = 1024
"""The most symbolic tests that may nest, each in the `else` of the last. The cost grows with their square."""


class Globals(dict[str, Value]):
    """The values of the `var` globals. It stores those that were written; the others have their first value.

    Branches share one object, so a write makes a copy.
    """

    __slots__ = ("initial",)

    def __init__(self, initial: Callable[[str], Value], written: Mapping[str, Value]) -> None:
        super().__init__(written)
        self.initial = initial

    def __missing__(self, name: str) -> Value:
        return self.initial(name)

    def copy(self) -> Globals:
        return Globals(self.initial, self)


class Dead(Exception):
    """Every input that gets here has failed, and the failure is on record."""


class Thrown(Exception):
    """An ASL exception that every input on this path throws."""

    def __init__(self, exception: RecordOf, value: Value, site: Site) -> None:
        super().__init__(exception.name)
        self.exception, self.value, self.site = exception, value, site


@dataclass(slots=True)
class Escape:
    """A `return`, or with `thrown` a `throw`, taken if `condition` holds, and the state at that point.

    In a list of escapes, the first whose condition holds is the one taken.
    """

    condition: Bool
    value: Value
    globals: Globals
    locals: Locals
    thrown: Thrown | None = None

    def under(self, guard: Bool) -> Escape:
        return self if guard is True else replace(self, condition=ops.and_(guard, self.condition))


@dataclass(slots=True)
class Completion:
    """The ways in which a piece of code can end: by one of `escapes`, or else by running to its end.

    `through` is the result and the state at that end. If it is None, the last escape is unconditional.
    """

    escapes: list[Escape] = field(default_factory=list)
    through: tuple[Value, Globals, Locals] | None = None

    @property
    def dead(self) -> bool:
        return self.through is None and not self.escapes


# Called at each assignment with the global's name (None for a local), the old and new values, and the site.
Watcher = Callable[[str | None, Value, Value, Site], None]


class Machine:
    __slots__ = (
        "active",
        "depth",
        "escapes",
        "globals",
        "hooks",
        "locals",
        "on_assign",
        "on_call",
        "on_loop",
        "on_print",
        "on_refuse",
        "on_write",
        "output",
        "run",
    )

    def __init__(self, run: Run, globals: Globals) -> None:
        self.run = run
        self.globals = globals
        self.locals: Locals = {}
        self.escapes: list[Escape] = []
        self.hooks: Mapping[str, Callable[..., Value]] = {}
        self.on_write: Callable[[str, Site], None] | None = None
        self.on_assign: Watcher | None = None
        # If set, these are called in place of each function's body and of each loop.
        self.on_call: Callable[[Machine, Any, Locals, Site], Value] | None = None
        self.on_loop: Callable[[Machine, Any, Callable[[], Any]], Any] | None = None
        self.on_print: Callable[[Type, Value], None] | None = None  # called with each printed item
        # If set, this is called in place of raising in `refuse`. The caller must then show that no input
        # meets the condition, or else claim nothing.
        self.on_refuse: Callable[[Bool, Site, str], None] | None = None
        self.output: Callable[[str], object] | None = None
        self.depth = 0
        self.active: Counter[object] = Counter()  # calls in progress of functions with a `recurselimit`

    def require(self, condition: Bool, site: Site, reason: str) -> None:
        if condition is False:
            self.fail(site, reason)
        self.run.check(condition, site, reason)

    def fail(self, site: Site, reason: str) -> NoReturn:
        self.run.check(False, site, reason)
        raise Dead

    def refuse(self, condition: Bool, site: Site, reason: str) -> None:
        """Raises UnsupportedAsl if some input may meet a condition under which ASL's meaning is ambiguous.

        To count such inputs as failures would hide a change between two revisions that both seem to fail.
        """
        if condition is False:
            return
        if self.on_refuse:
            self.on_refuse(condition, site, reason)
        elif ops.and_(self.run.decide(condition), ops.not_(self.run.failed)) is not False:
            raise UnsupportedAsl(reason, site)
        if condition is True:
            raise Dead

    def tried(self, code: Code) -> tuple[Value, Bool]:
        """The value of code that writes nothing, and where it fails. The failures are not put on record."""
        failures, mark = self.run.failures, len(self.run.failures)
        try:
            through = self.explore(True, code, False).through
            return (through[0], ops.or_(*(f.condition for f in failures[mark:]))) if through else (None, True)
        except SpecError:
            return None, True
        finally:
            del failures[mark:]

    def unless_skipped(self, code: Code, site: Site, what: str) -> Value:
        """The value of code that ASL's type checker may remove. It is refused wherever it would fail."""
        value, fails = self.tried(code)
        self.refuse(fails, site, f"{what} fails, unless ASL's type checker does away with it")
        return value

    def side_by_side(self, tests: Sequence[Code], decisive: bool) -> list[Bool] | None:
        """Evaluates the tests of a long chain independently, up to one whose value is `decisive`.

        Gives None if the chain is short, or if a test may fail or have an effect: it must then run in order.
        """
        if len(tests) <= LONG_CHAIN or self.run.constant:
            return None
        found: list[Bool] = []
        for test in tests:
            value, fails = self.tried(partial(_unless_it_acts, test))
            if value is None or fails is not False:
                if len(tests) > MAX_CHAIN:
                    raise Unsupported(f"a chain of more than {MAX_CHAIN} tests that may fail or have effects")
                return None
            found.append(value)
            if value is decisive:
                break
        return found

    def explore(self, condition: Bool, code: Code, statement: bool) -> Completion:
        """Run `code` under a condition and leave this machine as it was."""
        run, mark = self.run, len(self.escapes)
        before = run.path, self.globals, self.locals
        if condition is not True:
            run.path = ops.and_(run.path, condition)
        if statement:
            self.locals = self.locals.copy()
        try:
            result = code(self)
            if statement and result is not None:
                return self.collect(mark, Escape(True, result[0], self.globals, self.locals))
            return Completion(self.escapes[mark:], (result, self.globals, self.locals))
        except Thrown as thrown:
            return self.collect(mark, Escape(True, thrown.value, self.globals, self.locals.copy(), thrown))
        except Dead:
            return self.collect(mark, None)
        finally:
            del self.escapes[mark:]
            run.path, self.globals, self.locals = before

    def collect(self, mark: int, last: Escape | None) -> Completion:
        """The outcome of code that did not run to its end. It takes the escapes from index `mark` on.

        `last` is how the remaining inputs left the code, or None if they all failed.
        """
        escapes = self.escapes[mark:]
        del self.escapes[mark:]
        return Completion(closed(escapes) if last is None else [*escapes, last])

    def resume(self, outcome: Completion) -> Any:
        """Apply an outcome from `explore` to this machine, and return or raise as its code would have."""
        if outcome.dead:
            raise Dead
        for escape in outcome.escapes:
            if escape.condition is True:
                self.globals, self.locals = escape.globals, escape.locals
                if escape.thrown:
                    raise Thrown(escape.thrown.exception, escape.value, escape.thrown.site)
                return (escape.value,)
            if escape.condition is not False:
                self.escapes.append(escape)
                self.run.path = ops.and_(self.run.path, ops.not_(escape.condition))
        assert outcome.through is not None
        result, self.globals, self.locals = outcome.through
        return result

    def fork(self, condition: Bool, then: Code, otherwise: Code, names: Sequence[str] | None = None) -> Any:
        """Run both arms and merge. For statements, `names` are the locals that outlive them."""
        decided = self.run.decide(condition)
        if type(decided) is not Term:
            return then(self) if decided else otherwise(self)
        taken = self.explore(decided, then, names is not None)
        skipped = self.explore(ops.not_(decided), otherwise, names is not None)
        return self.resume(join(decided, taken, skipped, names))


Code = Callable[[Machine], Any]


def _unless_it_acts(test: Code, m: Machine) -> Value:
    """The test's value, or None if it writes, prints or throws."""
    before, escapes, acts = m.globals, len(m.escapes), list[object]()
    watchers, m.output, m.on_write = (m.output, m.on_write), acts.append, lambda *told: acts.append(told)
    try:
        value = test(m)
    finally:
        m.output, m.on_write = watchers
    return None if acts or m.globals is not before or len(m.escapes) > escapes else value


def closed(escapes: list[Escape]) -> list[Escape]:
    """Makes the last escape unconditional. Sound if every input that takes none of them has failed."""
    return [*escapes[:-1], replace(escapes[-1], condition=True)] if escapes else []


def join(condition: Bool, a: Completion, b: Completion, names: Sequence[str] | None) -> Completion:
    """`a` where the condition holds, else `b`. An arm that certainly fails adds nothing to the state."""
    if type(condition) is not Term:
        return a if condition else b
    if a.dead or b.dead:
        return b if a.dead else a
    guard = ops.not_(condition) if a.through else True
    escapes = [escape.under(condition) for escape in a.escapes] + [
        escape.under(guard) for escape in b.escapes
    ]
    if a.through is None or b.through is None:
        return Completion(escapes, a.through or b.through)
    (a_value, a_globals, a_locals), (b_value, b_globals, b_locals) = a.through, b.through
    if names is not None:
        a_locals = {name: merged(condition, a_locals[name], b_locals[name]) for name in names}
    return Completion(
        escapes, (merged(condition, a_value, b_value), merged(condition, a_globals, b_globals), a_locals)
    )


def merged(condition: Bool, a: Value, b: Value) -> Value:
    if a is b:
        return a
    try:
        return merge(condition, a, b)
    except TypeError:
        raise Unsupported("a width that depends on a symbolic condition") from None


def first_of(options: Sequence[tuple[Bool, Value]]) -> Value:
    """The value of the first option whose condition holds, or else of the last."""
    value = options[-1][1]
    for condition, earlier in reversed(options[:-1]):
        value = merged(condition, earlier, value)
    return value


def with_one_return(outcome: Completion, names: Sequence[str]) -> Completion:
    """Merges an outcome's returns into one, as each parked escape makes the path condition longer."""
    escapes = outcome.escapes
    if len(escapes) < 2 or any(escape.thrown for escape in escapes):
        return outcome
    ends = [(e.condition, (e.value, e.globals, {name: e.locals[name] for name in names})) for e in escapes]
    return Completion([Escape(ops.or_(*(e.condition for e in escapes)), *first_of(ends))], outcome.through)


def separate(escapes: list[Escape], wanted: Callable[[Escape], bool]) -> tuple[list[Escape], list[Escape]]:
    """Splits a list into the wanted escapes and the others, so that `catch` can handle only the first.

    Order decides which escape is taken, so each gets the condition that no earlier one of the other list was.
    """
    chosen: list[Escape] = []
    others: list[Escape] = []
    no_chosen: Bool = True
    no_other: Bool = True
    for escape in escapes:
        if wanted(escape):
            chosen.append(escape.under(no_other))
            no_chosen = ops.and_(no_chosen, ops.not_(escape.condition))
        else:
            others.append(escape.under(no_chosen))
            no_other = ops.and_(no_other, ops.not_(escape.condition))
    return chosen, others
