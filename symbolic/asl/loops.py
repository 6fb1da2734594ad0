"""Loops. On a symbolic run every `for` goes through `Run.loop`, which unrolls or summarises it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, NamedTuple

from symbolic.asl import effects
from symbolic.asl.annotations import resolved
from symbolic.asl.errors import UnsupportedAsl
from symbolic.asl.machine import Code, Completion, Escape, Locals, Machine, Thrown, first_of
from symbolic.asl.parser import Node
from symbolic.asl.polynomials import static_integer
from symbolic.asl.scope import STATEMENTS, Annotation, Local, Scope, rule
from symbolic.asl.statements import block
from symbolic.asl.types import BOOLEAN, INTEGER, base_value
from symbolic.effort import MOST_UNDECIDED
from symbolic.running.run import NoSummary, Site, Span, Step
from symbolic.terms import ops
from symbolic.terms.dag import UNBOUNDED, Bool, Int, Term, Unsupported, Value, interval

MAX_ITERATIONS = 1 << 24
"""Of one run of one loop."""


class Loop(NamedTuple):
    """A loop that is about to start, as `Machine.on_loop` sees it."""

    scope: Scope
    site: Site
    limit: int | None
    body: Callable[[Machine, Int], Any]
    """Takes a position in the span, or else the number of iterations so far."""
    span: Span | None = None
    """Only a `for` has one."""
    test: Callable[[Machine, Int], Value] | None = None
    """For a `while` or a `repeat`: whether it goes on after so many iterations."""

    @property
    def times(self) -> Int | None:
        """How many iterations a `for` asks for. None for any other loop."""
        return ops.maximum(self.span.last - self.span.first + 1, 0) if self.span else None

    @property
    def most(self) -> int:
        """An upper bound on the iterations that start, counting the one that trips the limit."""
        most = UNBOUNDED if (times := self.times) is None else interval(times)[1]
        return most if self.limit is None else min(most, self.limit + 1)

    def goes_on(self, m: Machine, count: int) -> Value:
        if self.span:
            return ops.le(self.span.first + count, self.span.last)
        assert self.test
        return self.test(m, count)

    def unroll(
        self, m: Machine, goes_on: Callable[[Machine, int], Value], entering: Callable[[int, int], None]
    ) -> Any:
        """Runs one iteration after another, and forks wherever `goes_on` gives a term.

        `entering` is called before each body, and may raise to stop. It gets the number of earlier
        iterations, and how many iterations, this one included, some inputs may have left the loop before.
        """
        span = self.span

        def iterate(count: int, undecided: int, m: Machine) -> Any:
            while True:
                entering(count, undecided)
                if count == self.limit:
                    m.fail(self.site, "loop limit reached")
                parked = len(m.escapes)
                if (result := self.body(m, span.first + count if span else count)) is not None:
                    return result
                count += 1
                if (going := goes_on(m, count)) is not True:
                    return only_if(going, count, undecided)
                # A `for` ends by itself, but another loop may have no way out but a `return` or a `throw`.
                undecided += not span and len(m.escapes) > parked

        def only_if(going: Bool, count: int, undecided: int) -> Any:
            rest = partial(iterate, count, undecided + (going is not True))
            return m.fork(going, rest, lambda _: None, tuple(self.scope.locals))

        return only_if(goes_on(m, 0), 0, 0)


def _limit(scope: Scope, node: Node | None) -> Code:
    if node is None:
        return lambda _: None
    code = static_integer(scope, node)

    def limit(m: Machine) -> int:
        value = code(m)
        if type(value) is Term:
            raise Unsupported("a loop limit that depends on a symbolic value")
        return max(int(value), 0)

    return limit


def _heads_nest(body: Node) -> bool:
    """Whether a loop's body is only `let`s and an inner `for`, so that the two can be summarised as one.

    A `var` does not qualify: the single loop would not reset it at the start of each outer iteration.
    """
    *before, last = body.children
    return last.kind == "for_statement" and all(
        item.kind == "declare_statement" and item.children[0] == "let" for item in before
    )


def _may_leave(scope: Scope, body: Node) -> bool:
    parts = list(body.walk())
    called = {part.children[0] for part in parts if part.kind == "call"}
    return any(part.kind in ("return_statement", "throw_statement") for part in parts) or any(
        effects.mentions(scope.program.spec, name, ["throw"]) for name in called
    )


@rule(STATEMENTS, "for_statement")
@rule(STATEMENTS, "inner_for")
def _for(scope: Scope, node: Node) -> Code:
    index, start, direction, end, written_limit, inside = node.children
    first, last = scope.expression(start, INTEGER).code, scope.expression(end, INTEGER).code
    limit, site, name, names = _limit(scope, written_limit), scope.site(node), str(index), tuple(scope.locals)
    sign, nest = 1 if direction == "to" else -1, _heads_nest(inside)
    tail = node.kind == "inner_for"
    if nest:
        inside = Node("block", [*inside.children[:-1], Node("inner_for", inside.children[-1].children)])
    written = block(scope.declare(index, Local(Annotation(INTEGER))), inside)
    may_leave = cache(lambda: _may_leave(scope, inside))

    def run(m: Machine) -> Any:
        span, body = Span(sign * first(m), sign * last(m), limit(m)), written
        if span.limit is not None and interval(span.last - span.first)[1] >= span.limit and may_leave():
            body = partial(up_to, span.first + span.limit)
            span = span._replace(limit=span.limit + 1)

        def at(m: Machine, position: Int) -> Any:
            m.locals[name] = sign * position
            return body(m)

        if m.on_loop:
            return m.on_loop(m, Loop(scope, site, span.limit, at, span), lambda: unobserved(m, span, body))
        return unobserved(m, span, body)

    def up_to(extra: Int, m: Machine) -> Any:
        """Runs the body, and refuses the case in which versions of ASLRef disagree.

        Older ones run one iteration past the limit, which shows only if that iteration leaves the loop.
        """
        beyond = m.run.decide(ops.le(extra, sign * m.locals[name]))
        if beyond is False:
            return written(m)
        outcome = m.explore(True, written, True)
        leaves = ops.or_(*(escape.condition for escape in outcome.escapes))
        m.refuse(ops.and_(beyond, leaves), site, "the iteration after a `for` loop's limit leaves the loop")
        m.require(ops.not_(beyond), site, "loop limit reached")
        return m.resume(outcome)

    def unobserved(m: Machine, span: Span, body: Code) -> Any:
        first, last = span.first, span.last
        if not m.run.constant or type(first) is Term or type(last) is Term:
            return symbolic(m, span, body)
        count = last - first + 1
        allowed = min(count, MAX_ITERATIONS if span.limit is None else min(span.limit, MAX_ITERATIONS))
        indices = m.run.indices
        indices.append(0)
        try:
            for position in range(first, first + allowed):
                indices[-1] = position
                m.locals[name] = sign * position
                result = body(m)
                if result is not None:
                    return result
        finally:
            indices.pop()
        if allowed < count:
            if allowed != span.limit:
                raise Unsupported(f"a loop of more than {MAX_ITERATIONS} iterations")
            m.fail(site, "loop limit reached")
        return None

    def symbolic(m: Machine, span: Span, body: Code) -> Any:
        entry = _kept(m.locals, names)
        exits = _Exits(entry, lambda: scope.result and base_value(resolved(m, scope.result)))

        def iteration(position: Int, state: Value) -> Step:
            m.globals, m.locals = state[0], {**state[1], name: sign * position}
            try:
                outcome = m.explore(True, body, True)
            except UnsupportedAsl as error:
                # The index and the state are symbolic only for the summary's sake: unrolling may do better.
                if m.run.summarising:
                    raise NoSummary(error.reason) from error
                raise
            if outcome.through is not None:
                state = (outcome.through[1], _kept(outcome.through[2], names))
            return exits.step(state, outcome.escapes)

        ended = m.run.loop(site, span, (m.globals, entry), iteration, nest, tail)
        return m.resume(Completion(exits.escapes(ended), (None, ended.state[0], dict(ended.state[1]))))

    return run


def _kept(variables: Locals, names: Iterable[str]) -> Locals:
    return {name: variables[name] for name in names}


class _Payloads(dict[int, Value]):
    """The returned or thrown value for each kind of exit from a loop.

    Two of these can be merged only if both have a value for every kind, so a missing one reads as a dummy.
    """

    def __init__(self, filler: Callable[[int], Value], known: dict[int, Value]) -> None:
        super().__init__(known)
        self.filler = filler

    def __missing__(self, kind: int) -> Value:
        return self.filler(kind)

    def copy(self) -> _Payloads:
        return _Payloads(self.filler, self)


class _Exits:
    """Packs a body's returns and throws into the one early result that `Run.loop` has, and unpacks it."""

    def __init__(self, entry: Locals, result: Callable[[], Value]) -> None:
        self.entry, self.result = entry, result
        self.kinds: list[Thrown | None] = []  # None for a return, and one for each type thrown

    def _filler(self, kind: int) -> Value:
        thrown = self.kinds[kind]
        return (base_value(thrown.exception), self.entry) if thrown else (self.result(), {})

    def step(self, state: Value, escapes: list[Escape]) -> Step:
        if not escapes:
            return Step(state)
        result = first_of([(escape.condition, self._pack(escape)) for escape in escapes])
        return Step(state, ops.or_(*(escape.condition for escape in escapes)), result)

    def _pack(self, escape: Escape) -> Value:
        seen = [thrown and thrown.exception.name for thrown in self.kinds]
        name = escape.thrown and escape.thrown.exception.name
        if name not in seen:
            self.kinds.append(escape.thrown)
        kind = [*seen, name].index(name)
        payload = (escape.value, _kept(escape.locals, self.entry) if escape.thrown else {})
        return kind, escape.globals, _Payloads(self._filler, {kind: payload})

    def escapes(self, ended: Step) -> list[Escape]:
        if ended.stopped is False:
            return []
        taken, globals_, payloads = ended.result
        found = []
        for kind, thrown in enumerate(self.kinds):
            if (condition := ops.and_(ended.stopped, ops.eq(taken, kind))) is not False:
                value, variables = payloads[kind]
                found.append(Escape(condition, value, globals_, dict(variables), thrown))
        return found


@rule(STATEMENTS, "while_statement")
def _while(scope: Scope, node: Node) -> Code:
    _, test, limit, body = node.children
    code = scope.expression(test, BOOLEAN).code
    return _conditional_loop(scope, node, lambda m, _: code(m), _limit(scope, limit), block(scope, body))


@rule(STATEMENTS, "repeat_statement")
def _repeat(scope: Scope, node: Node) -> Code:
    _, body, test, limit = node.children
    code = scope.expression(test, BOOLEAN).code

    def goes_on(m: Machine, count: Int) -> Value:
        if type(count) is Term:
            return ops.not_(m.fork(ops.eq(count, 0), lambda _: False, code))
        return count == 0 or ops.not_(code(m))

    return _conditional_loop(scope, node, goes_on, _limit(scope, limit), block(scope, body))


def _conditional_loop(scope: Scope, node: Node, goes_on: Any, limit: Code, body: Code) -> Code:
    site = scope.site(node)

    def test(m: Machine, count: int) -> Value:
        m.run.indices[-1] = count
        return goes_on(m, count)

    def run(m: Machine) -> Any:
        loop = Loop(scope, site, limit(m), lambda m, _: body(m), test=goes_on)
        return m.on_loop(m, loop, lambda: unobserved(m, loop)) if m.on_loop else unobserved(m, loop)

    def unobserved(m: Machine, loop: Loop) -> Any:
        m.run.indices.append(0)
        try:
            return loop.unroll(m, test, _refuse_if_endless)
        finally:
            m.run.indices.pop()

    return run


def _refuse_if_endless(count: int, undecided: int) -> None:
    if undecided > MOST_UNDECIDED:
        raise Unsupported(f"a loop whose end is still undecided after {MOST_UNDECIDED} iterations")
    if count >= MAX_ITERATIONS:
        raise Unsupported(f"a loop of more than {MAX_ITERATIONS} iterations")
