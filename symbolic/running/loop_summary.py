"""Summarise a loop for any number of iterations, from one symbolic iteration.

The parts of the state that an iteration changes are the *carried* ones, and are replaced by variables. Each
must then fit one of `loop_rules`, which gives its value before any iteration. The first early exit and the
first failure are searches over the iterations. A loop with a part that fits no rule is refused, unless
`may_havoc` is set: that part then becomes a fold, or else is havocked.

This is induction: the variables stand for any state that an iteration can start in, so what the body does to
them it does in every iteration.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

from symbolic.effort import MOST_FOLDED, MOST_PASSES
from symbolic.running import havoc, loop_rules
from symbolic.running.loop_rules import Effect, LoopContext, Rule
from symbolic.running.run import Body, Failure, NoSummary, Run, Site, Span, Step
from symbolic.terms import arrays, bits, loop_terms, ops, values
from symbolic.terms.dag import (
    INT,
    Bool,
    Int,
    Substitution,
    Term,
    Value,
    interval,
    same,
    sort_of,
    subterms,
    support,
    variable,
)
from symbolic.terms.loop_terms import Point
from symbolic.terms.values import Path


@dataclass
class _Pass:
    """One symbolic iteration of a nest."""

    dimensions: list[tuple[Term, Int, Int]] = field(default_factory=list)
    failures: list[list[Failure]] = field(default_factory=list)  # by the depth at which they arose
    step: Step = field(default_factory=lambda: Step(None))


def summarise(
    proves: Callable[[Bool], bool],
    run: Run,
    site: Site,
    span: Span,
    state: Value,
    body: Body,
    nest: bool,
    may_havoc: bool,
) -> Step:
    carried: dict[Path, Term] = {}
    start = state
    marked = len(run.marks)
    for _ in range(MOST_PASSES):
        once = _Pass()
        try:
            once.step = _iterate(run, once, support(carried.values()), site, span, start, body, nest)
        finally:
            marks, run.marks[marked:] = ops.or_(*run.marks[marked:]), []
        going_on = ops.not_(once.step.stopped)
        changed = {
            path: old
            for path, (old, new) in values.differences(start, once.step.state).items()
            if path not in carried and not same(loop_rules.assuming(going_on, new), old)
        }
        if not changed:
            blind = support([marks]) & support(carried.values())
            run.marks.append(
                run.path if blind else loop_terms.exists(loop_terms.space(*once.dimensions), marks)
            )
            return _Summary(proves, run, site, state, carried, once).finish(may_havoc)
        for path, old in changed.items():
            carried[path] = _variable_for(f"@{run.summarising}.{len(carried)}", old)
            start = values.replace(start, path, _as_leaf(carried[path], old))
    raise NoSummary("each pass over its body changes more of the state")


def _is_wide(leaf: Value) -> bool:
    return not values.is_long(leaf) and sort_of(leaf).width > bits.WIDEST


def _as_array(leaf: Value) -> Value:
    if values.is_long(leaf):
        return values.as_term(leaf)
    return arrays.bit_array(leaf) if _is_wide(leaf) else leaf


def _as_leaf(value: Value, like: Value) -> Value:
    return arrays.wide(value) if _is_wide(like) else value


def _variable_for(name: str, old: Value) -> Term:
    sort = sort_of(_as_array(old))
    return (
        variable(name, sort, -loop_rules.WIDEST_INTEGER, loop_rules.WIDEST_INTEGER)
        if sort is INT
        else variable(name, sort)
    )


def _iterate(
    run: Run, once: _Pass, carried: int, site: Site, span: Span, state: Value, body: Body, nest: bool
) -> Step:
    lo, hi = interval(span.first)[0], interval(span.last)[1]
    index = variable(f"#{run.summarising}", INT, lo, max(lo, hi))
    once.dimensions.append((index, span.first, span.last))
    depth, recorded, marked = len(once.failures), len(run.failures), len(run.marks)
    once.failures.append([])
    inner: list[tuple[Step, int]] = []

    def extend(site: Site, span: Span, entered: Value, body: Body, nest: bool) -> Step:
        # What the outer body does first is done once for each outer index, not for each iteration.
        prologue = [span.first, span.last, run.path, *(f.condition for f in run.failures[recorded:])]
        if carried and support([*prologue, *_terms_in(_declared(state, entered))]) & carried:
            raise NoSummary("its outer loop uses what the inner loop changes")
        if len(run.marks) != marked or not _keeps(state, entered):
            raise NoSummary("its outer loop changes the state before the inner loop")
        inner.append((_iterate(run, once, carried, site, span, entered, body, nest), len(run.failures)))
        return inner[-1][0]

    run.indices.append(index)
    run.summarising += 1
    try:
        with run.when(ops.between(span.first, index, span.last)):
            if span.limit is not None:
                run.check(index - span.first < span.limit, site, "loop limit reached")
            run.extend_nest = extend if nest else None
            step = body(index, state)
        if inner and (
            len(inner) > 1 or not same(step.stopped, inner[0][0].stopped) or inner[0][1] != len(run.failures)
        ):
            raise NoSummary("its outer loop does more than run the inner loop")
        once.failures[depth] = run.failures[recorded:]
        return step
    finally:
        del run.failures[recorded:]
        run.extend_nest = None
        run.summarising -= 1
        run.indices.pop()


def _keeps(state: Value, entered: Value) -> bool:
    """Whether `entered` is `state`, but for new keys of a plain dict: the locals that were declared."""
    if type(state) is tuple:
        return len(state) == len(entered) and all(map(_keeps, state, entered))
    if type(state) is dict:
        entered = {key: entered[key] for key in state}
    return not values.differences(state, entered)


def _declared(state: Value, entered: Value) -> list[Value]:
    """The values of the locals that `entered` has and `state` has not."""
    if type(state) is tuple:
        return [value for pair in zip(state, entered, strict=False) for value in _declared(*pair)]
    return [value for key, value in entered.items() if key not in state] if type(state) is dict else []


def _terms_in(value: Value) -> list[Term]:
    held: list[Term] = []

    def note(term: Term) -> Term:
        held.append(term)
        return term

    values.map_terms(value, note)
    return held


class _Summary:
    def __init__(
        self,
        proves: Callable[[Bool], bool],
        run: Run,
        site: Site,
        state: Value,
        carried: dict[Path, Term],
        once: _Pass,
    ) -> None:
        self.run, self.site, self.state, self.once = run, site, state, once
        self.carried = carried
        self.space = loop_terms.space(*once.dimensions)
        self.indices = loop_terms.indices(self.space)
        self.initial = {name: _as_array(values.at(state, path)) for path, name in carried.items()}
        self.next = {name: _as_array(values.at(once.step.state, path)) for path, name in carried.items()}
        self.failing = [ops.or_(*(failure.condition for failure in level)) for level in once.failures]
        self.stops, self.result = once.step.stopped, once.step.result
        self._proves = proves

    def proves(self, claim: Bool) -> bool:
        """Whether the claim holds in every iteration, with the loop's path as a last resort."""
        open_indices = [term for term in subterms([*self.indices, *self.run.indices]) if _is_index(term)]
        rename = Substitution({i: variable(f"some{i.args[0]}", INT, i.lo, i.hi) for i in open_indices})
        claim = ops.implies(loop_terms.inside(self.space), claim)
        return self._proves(rename(claim)) or self._proves(rename(ops.implies(self.run.path, claim)))

    def rewrite(self, mapping: dict[Term, Value]) -> None:
        if not mapping:
            return
        change = Substitution(mapping)
        self.next = {name: change(value) for name, value in self.next.items()}
        self.failing = [change(condition) for condition in self.failing]
        self.stops, self.result = change(self.stops), values.map_terms(self.result, change)

    def finish(self, may_havoc: bool) -> Step:
        latched = self._latch()
        rules = self._rules(may_havoc)
        sought = loop_terms.search(self.space, self.stops)
        stopped, at = loop_terms.found(sought), loop_terms.witness(sought)
        if self.stops is True and len(self.indices) == 1:  # at most the first iteration runs
            ((index, first, last),) = self.once.dimensions
            stopped, at = ops.le(first, last), (ops.narrow(first, index.lo, index.hi),)
            rules = {name: loop_rules.constant(initial) for name, initial in self.initial.items()}
        for depth, failing in enumerate(self.failing, 1):
            reached = ops.or_(ops.not_(stopped), loop_terms.before(self.indices[:depth], at[:depth], True))
            failed = loop_terms.exists(
                loop_terms.space(*self.once.dimensions[:depth]), ops.and_(failing, reached)
            )
            self.run.check(ops.not_(failed), self.site)
        if stopped is False and self._last_fails():
            self.run.check(False, self.site)
        final = self._with({name: rule(None) for name, rule in rules.items()})
        if stopped is False:
            return Step(final)
        there = Substitution(
            {name: rule(at) for name, rule in rules.items()} | dict(zip(self.indices, at, strict=True))
        )
        result = values.map_terms(self.result, lambda term: there(loop_rules.assuming(self.stops, term)))
        return Step(values.merge(stopped, result, final)) if latched else Step(final, stopped, result)

    def _last_fails(self) -> bool:
        """Whether the last iteration certainly fails. A query about any failure might never try that one."""
        last = tuple(end for _, _, end in self.once.dimensions)
        if support(last) & support(self.indices):
            return False
        return self.run.decide(loop_terms.holds_at(self.space, self.failing[-1], last)) is True

    def _with(self, leaves: dict[Term, Value]) -> Value:
        state = self.state
        for path, name in self.carried.items():
            state = values.replace(state, path, _as_leaf(leaves[name], values.at(state, path)))
        return state

    def _latch(self) -> bool:
        """Treats a flag as a `break` if, once it flips, no iteration does anything. True if there is one."""
        for flag, initial in self.initial.items():
            if type(initial) is not bool or self.stops is not False:
                continue
            flipped = Substitution({flag: not initial})
            idle = all(same(flipped(new), flipped(name)) for name, new in self.next.items())
            if idle and all(flipped(failing) is False for failing in self.failing):
                self.rewrite({flag: initial})
                self.stops, self.result = ops.eq(self.next[flag], not initial), self._with(self.next)
                self.next[flag] = flag
                return True
        return False

    def _rules(self, may_havoc: bool) -> dict[Term, Effect]:
        """For each carried part, its value before a given iteration, or after the last."""
        going_on = ops.not_(self.stops)
        self.next = {name: loop_rules.assuming(going_on, new) for name, new in self.next.items()}
        loop = LoopContext(self.run, self.space, support(self.initial), going_on, self.proves)
        rules: dict[Term, Effect] = {}

        def apply(rule: Rule, name: Term) -> bool:
            if name not in rules and (matched := rule(loop, name, self.initial[name], self.next[name])):
                rules[name], reads = matched
                self.rewrite(reads)
            return name in rules

        def last_rule_fits(name: Term) -> bool:
            return any(apply(rule, name) for rule in loop_rules.LAST_RULES)

        def apply_all() -> None:
            # One part may read another, so each match is put in at once, and each rule gets a second try.
            for rule, name in product(loop_rules.RULES * 2, self.initial):
                apply(rule, name)
            if may_havoc and len(self.initial.keys() - rules.keys()) > MOST_FOLDED:
                raise NoSummary(f"it carries more than {MOST_FOLDED} values from one iteration to the next")
            if may_havoc:
                for name in [name for name in self.initial if not last_rule_fits(name)]:
                    apply(loop_rules.fold, name)

        def havoc_part(name: Term) -> None:
            if not (effect := havoc.any_value(loop, name, self.initial[name], self.next[name])):
                return
            contents, is_array = effect(self.indices), name.sort.kind == "array"
            written = havoc.with_reads_of(name, self.next[name], contents) if is_array else None
            self.rewrite({name: contents})
            if written is None:
                rules.setdefault(name, effect)
            else:  # the cells that no iteration writes stay known
                self.next[name] = written

        def is_read(name: Term) -> bool:
            unexplained = (new for other, new in self.next.items() if other not in rules)
            return bool(name.support & support([self.stops, *self.failing, *unexplained]))

        apply_all()
        # Arrays go first, as a count or a flag that only read one may then fit a rule.
        for is_array in (True, False) if may_havoc else ():
            for name in self.initial:
                if (name.sort.kind == "array") == is_array and is_read(name):
                    havoc_part(name)
            apply_all()
        for name in [name for name in self.initial if name not in rules] if may_havoc else ():
            havoc_part(name)
        if not all(map(last_rule_fits, self.initial)):
            raise NoSummary("an iteration uses what an earlier one wrote")
        if support([self.stops, *self.failing]) & loop.carried:
            raise NoSummary("an iteration tests what an earlier one wrote")
        for name, effect in rules.items():
            points: list[Point | None] = [None, loop_terms.witness(loop_terms.search(self.space, self.stops))]
            if name.sort is INT and any(max(map(abs, interval(effect(p)))) > name.hi for p in points):
                raise NoSummary("an integer grows too large")
        return rules


def _is_index(term: Term) -> bool:
    return term.op == "var" and term.args[0].startswith("#")
