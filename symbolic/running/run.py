"""One execution of a model: its path condition, the ways it can fail, its choices and its loops.

A failed check does not steer a symbolic run. It is recorded and the run goes on, so the state that a
run ends in means something only if nothing failed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from symbolic.effort import (
    FALLBACK_ALONE,
    FALLBACK_IN_NEST,
    MOST_UNROLLED,
    MOST_UNROLLED_IN_NEST,
    MOST_UNROLLED_SYMBOLIC,
)
from symbolic.running.choices import Choices, Recorded
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Int, Term, Value, interval, sort_of
from symbolic.terms.loop_terms import Point
from symbolic.terms.values import merge


class Site(NamedTuple):
    function: str
    file: str = ""
    line: int = 0


class SpecError(Exception):
    """The spec trips its own assertion, range annotation or bound, whatever the inputs."""

    def __init__(self, site: Site, reason: str = "assertion failed") -> None:
        super().__init__(reason)
        self.site, self.reason = site, reason


class NoSummary(Exception):
    """The loop fits no rule. The message says why."""


class Failure(NamedTuple):
    site: Site
    condition: Bool
    cause: Bool  # the condition without the path to it


class Span(NamedTuple):
    """The index runs from `first` up to `last`. For `downto`, negate both and the index."""

    first: Int
    last: Int
    limit: int | None = None  # ASL's looplimit


@dataclass
class Step:
    """How an iteration or a loop ends: in `state`, or, where `stopped` holds, early with `result`.

    `state` must keep its structure. `result` is any value, and holds the state too if the caller needs
    it; it is None if `stopped` is False.
    """

    state: Value
    stopped: Bool = False
    result: Value = None


Merged = TypeVar("Merged")
Body = Callable[[Int, Value], Step]


class Reasoner(Protocol):
    """What a symbolic run asks of a prover: to settle a branch, to summarise a loop, to assume a bound."""

    def decide(self, condition: Term) -> Bool: ...

    def summarise(self, run: Run, site: Site, span: Span, state: Value, body: Body, nest: bool) -> Step: ...

    def bound(self, condition: Bool, description: str) -> None: ...


class Run:
    def __init__(self, reasoner: Reasoner | None = None, choices: Choices | None = None) -> None:
        """Without `choices` this is a constant run, in which `ARBITRARY` gives base values."""
        self.reasoner = reasoner
        self.choices = choices or Recorded()
        self.constant = reasoner is None and isinstance(self.choices, Recorded)
        self.path: Bool = True
        self.failures: list[Failure] = []
        self.marks: list[Bool] = []
        self.indices: list[Int] = []  # of the loops now running, outermost first
        self.summarising = 0  # how many of them stand for every iteration at once
        self.extend_nest: Callable[[Site, Span, Value, Body, bool], Step] | None = None
        self.shuffled: Bool = False  # the paths on which a loop was summarised as a shuffle
        self._occurrences: Counter[int] = Counter()

    @property
    def failed(self) -> Bool:
        return ops.or_(*(failure.condition for failure in self.failures))

    @property
    def chose(self) -> bool:
        """Whether a symbolic run has made a free choice."""
        return bool(self._occurrences)

    def decide(self, condition: Bool) -> Bool:
        """`condition`, or True or False if it is known to be so here."""
        if type(condition) is not Term:
            return condition
        if self.reasoner:
            condition = self.reasoner.decide(condition)
        if ops.and_(self.path, condition) is False:
            return False
        return True if ops.and_(self.path, ops.not_(condition)) is False else condition

    def check(self, condition: Bool, site: Site, reason: str = "assertion failed") -> None:
        """Raise SpecError if the run certainly fails here; record the failure if it may."""
        if condition is True:
            return
        if condition is False and self.constant:
            raise SpecError(site, reason)
        cause = ops.not_(self.decide(condition))
        failing = ops.and_(self.path, cause)
        if failing is not False:
            taken = set(ops.conjuncts(self.path))  # the cause of a summarised loop's failure repeats these
            own = ops.and_(*(part for part in ops.conjuncts(cause) if part not in taken))
            self.failures.append(Failure(site, failing, own))

    def mark(self) -> None:
        """Adds to `marks` the condition that the run gets here with nothing failed.

        In a summary, that it may.
        """
        self.marks.append(ops.and_(self.path, ops.not_(self.failed)))

    @contextmanager
    def when(self, condition: Bool) -> Iterator[None]:
        outer, self.path = self.path, ops.and_(self.path, condition)
        try:
            yield
        finally:
            self.path = outer

    def branch(self, condition: Bool, then: Callable[[], Merged], otherwise: Callable[[], Merged]) -> Merged:
        """Run each arm that can be taken, under its condition, and merge what they return."""
        condition = self.decide(condition)
        if type(condition) is not Term:
            return then() if condition else otherwise()
        with self.when(condition):
            taken = then()
        with self.when(ops.not_(condition)):
            merged: Merged = merge(condition, taken, otherwise())
        return merged

    def choose(self, base: Value, lo: int = 0, hi: int = 0) -> Value:
        """An arbitrary scalar of the sort of `base`; an integer lies within lo..hi."""
        point: Point = tuple(self.indices)
        occurrence = 0
        if not self.constant:
            # Two choices may share a function only if their loop indices certainly differ.
            key = hash(point) if all(type(index) is int for index in point) else len(point)
            occurrence = 2 * self._occurrences[key] + (key == len(point))
            self._occurrences[key] += 1
        return self.choices.choose(occurrence, point, base, sort_of(base), lo, hi)

    def loop(
        self, site: Site, span: Span, state: Value, body: Body, nest: bool = False, tail: bool = False
    ) -> Step:
        """Run `body(index, state)` over `span`. Everything that the body changes must be in `state`.

        `nest` says that the body is only declarations and then one loop, whose step it returns;
        `tail` says that this is that inner loop. Such a nest is summarised as one loop.
        """
        extend, self.extend_nest = self.extend_nest, None
        if extend and tail:
            return extend(site, span, state, body, nest)
        try:
            return self._loop(site, span, state, body, nest, tail)
        finally:
            self.extend_nest = extend

    def _loop(self, site: Site, span: Span, state: Value, body: Body, nest: bool, tail: bool) -> Step:
        most = interval(span.last - span.first + 1)[1]
        if span.limit is not None:
            most = min(most, span.limit + 1)
        symbolic = type(span.last - span.first) is Term
        short = MOST_UNROLLED_IN_NEST if nest else MOST_UNROLLED_SYMBOLIC if symbolic else MOST_UNROLLED
        if not self.reasoner or most <= short:
            return self._unroll(site, span, state, body, most)
        recorded = len(self.failures)
        try:
            return self.reasoner.summarise(self, site, span, state, body, nest)
        except NoSummary as refusal:
            del self.failures[recorded:]
            if symbolic and (nest or tail or most > MOST_UNROLLED):
                most = FALLBACK_IN_NEST if nest or tail else FALLBACK_ALONE
                self.bound(site, span.last - span.first < most, most, str(refusal))
            return self._unroll(site, span, state, body, most)

    def bound(self, site: Site, within: Bool, most: int, why: str) -> None:
        """Assume that a loop ends within `most` iterations, which makes the verdict `bounded`."""
        if self.summarising or not self.reasoner:
            raise NoSummary(why)
        place = f" ({site.file}:{site.line})" if site.file else ""
        description = f"at most {most} iterations of the loop in {site.function}{place}: {why}"
        self.reasoner.bound(ops.implies(self.path, within), description)

    def _unroll(self, site: Site, span: Span, state: Value, body: Body, most: int) -> Step:
        ended = Step(state)
        for count in range(most):
            index = span.first + count
            runs = self.decide(ops.and_(ops.not_(ended.stopped), ops.le(index, span.last)))
            if runs is False:
                break
            with self.when(runs):
                if count == span.limit:
                    self.check(False, site, "loop limit reached")
                    break
                self.indices.append(index)
                try:
                    step = body(index, ended.state)
                finally:
                    self.indices.pop()
            stops = ops.and_(runs, step.stopped)
            # After a stop the state no longer matters, so only the span decides whether it changes.
            ended.state = merge(self.decide(ops.le(index, span.last)), step.state, ended.state)
            if stops is not False:
                first = ended.stopped is False
                ended.result = step.result if first else merge(ended.stopped, ended.result, step.result)
                ended.stopped = ops.or_(ended.stopped, stops)
        return ended
