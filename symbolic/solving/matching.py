"""Guess the iterations at which a loop's index expression takes a given value.

Only a guess: it picks where a fact about every iteration is used. A bad guess costs a proof, never truth.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import product

from symbolic.effort import MOST_GUESSES
from symbolic.terms import ops
from symbolic.terms.dag import Term, Value, is_op, support
from symbolic.terms.loop_terms import Point

Guess = dict[Term, Value]


class Matcher:
    def __init__(
        self, indices: Sequence[Term], unrank: Callable[[Term, Value], Point], origins: Mapping[Term, Term]
    ) -> None:
        """`origins` leads from a value back to the call that it stands for."""
        self._origins = origins
        self._indices, self._mask, self._unrank = indices, support(indices), unrank

    def points(self, patterns: Sequence[Value], targets: Sequence[Value]) -> list[Point]:
        guesses = self._solve_all(patterns, targets)
        return [tuple(g[i] for i in self._indices) for g in guesses if all(i in g for i in self._indices)]

    def _solve_all(self, patterns: Sequence[Value], targets: Sequence[Value]) -> list[Guess]:
        each = [
            self._solve(pattern, target) or [{}] for pattern, target in zip(patterns, targets, strict=True)
        ]
        return [{k: v for part in parts for k, v in part.items()} for parts in product(*each)][:MOST_GUESSES]

    def _solve(self, pattern: Value, target: Value) -> list[Guess]:
        if not support([pattern]) & self._mask:
            return [{}]
        if pattern.op == "var":
            return [{pattern: target}]
        if pattern.op == "narrow":
            return self._solve(pattern.args[0], ops.unnarrowed(target))
        bare = ops.unnarrowed(target)
        bare = self._origins.get(bare, bare)
        if is_op(bare, "ite") and pattern.op in ("call", "div"):
            return [g for arm in bare.args[1:] if type(arm) is Term for g in self._solve(pattern, arm)]
        match pattern.op:
            case "ite":
                return [guess for arm in pattern.args[1:] for guess in self._solve(arm, target) if guess]
            case "sum":
                return self._solve_sum(pattern, target)
            case "div" if type(divisor := pattern.args[1]) is int:
                if is_op(bare, "div") and bare.args[1] is divisor:
                    return self._solve(pattern.args[0], bare.args[0])
                options = range(min(divisor, MOST_GUESSES))
                return [g for n in options for g in self._solve(pattern.args[0], target * divisor + n)]
            case "rank":
                return self._solve_all(pattern.args[1:], self._unrank(pattern.args[0], target))
            case "call" if is_op(bare, "call") and bare.args[0] is pattern.args[0]:
                return self._solve_all(pattern.args[1:], bare.args[1:])
            case "call" if pattern.args[0].inverse:
                last = pattern.args[0].inverse(bare, *pattern.args[1:])
                if not support([last]) & self._mask:
                    return self._solve(pattern.args[-1], last)
        return []

    def _solve_sum(self, pattern: Term, target: Value) -> list[Guess]:
        varying = [(part, k) for part, k in ops.linear(pattern)[1].items() if part.support & self._mask]
        if len(varying) != 1:
            return []
        ((part, factor),) = varying
        rest = pattern - factor * part
        if type(rest) is int and 0 <= rest < factor:
            rest = 0  # so that the writes of one iteration all lead to the same guess
        moved = target - rest if factor > 0 else rest - target
        return self._solve(part, ops.div(moved, abs(factor)))
