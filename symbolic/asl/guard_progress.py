"""How far a guard gets before it refuses, which lets a search tell a near miss from a hopeless one.

A copy of the guard's predicates reports each condition and statement that it passes. Only a search runs
that copy, and what the search finds is run on the real spec, so no result rests on this file.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from symbolic.asl.executor import Executor
from symbolic.asl.index import Declaration
from symbolic.asl.machine import Globals
from symbolic.asl.operation import header
from symbolic.asl.reads import Read, Watched
from symbolic.asl.routines import Frame
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import code_only
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Value

_REPORT = "GuardGotAsFarAs"
_SPAN = 1 << 20  # a report is a function's number times this, plus an offset in its text


class Attempt(NamedTuple):
    verdict: bool | None
    """None if the guard trips one of the spec's own checks."""
    position: tuple[tuple[int, int], ...]
    """For each predicate that was running, outermost first: the place that it reached, and how many it passed
    on the way, which counts where a condition is kept in a variable. Greater is further."""
    reads: list[Read]
    last: list[Declaration]
    """Those predicates."""

    @property
    def places(self) -> list[int]:
        return [place for place, _ in self.position]


class GuardProgress:
    """One serves all the guards of a spec, so that they share compiled code."""

    def __init__(self, spec: Spec, guards: Sequence[str]) -> None:
        self._predicates: list[Declaration] = []
        reached = dict.fromkeys(
            each for name in sorted(spec.reachable(guards)) for each in spec.declarations[name]
        )
        texts = {(each.file, each.start): self._reporting(each) for each in reached}
        report = f"func {_REPORT}(place: integer) => boolean begin return TRUE || ARBITRARY: boolean; end;"
        self._executor = Executor(Spec.from_sources({"guards": "\n".join([*texts.values(), report])}))
        self._initial = self._executor.call(Run(), {}, _REPORT, [0])[1].initial

    def _reporting(self, declaration: Declaration) -> str:
        code = code_only(declaration.text)
        # A predicate of scalars alone is remembered by the executor, and reports would put an end to that.
        if (
            declaration.kind != "func"
            or header(declaration).result != "boolean"
            or ("pure" in declaration.qualifiers and not re.search(r"\w\.[A-Za-z]", code))
        ):
            return declaration.text
        self._predicates.append(declaration)
        text, start = declaration.text, re.search(r"\bbegin\b", code)
        assert start
        marks = [start, *re.compile(r"&&|\|\||;(?=\s*\S)").finditer(code, start.end())]
        for mark in reversed(marks):
            place = (len(self._predicates) - 1) * _SPAN + mark.start() - start.start()
            call = f"{_REPORT}({place})"
            added = {"&&": f" {call} &&", "||": f" !{call} ||"}.get(mark[0], f" assert {call};")
            text = text[: mark.end()] + added + text[mark.end() :]
        return re.sub(r"^(?:(?:pure|readonly)\s+)*", "", text)

    def attempt(self, guard: str, args: Sequence[Value], state: Globals) -> Attempt:
        stack: list[tuple[int, list[int]]] = []  # each running predicate, and the offsets that it has passed
        reads: list[Read] = []

        def report(_: Frame, given: Sequence[Value], __: object) -> bool:
            function, offset = divmod(given[0], _SPAN)
            if not offset:
                stack.append((function, []))
            while stack[-1][0] != function:  # those that it called have returned
                stack.pop()
            stack[-1][1].append(offset)
            return True

        try:
            watched = Watched(self._initial, state, reads)
            verdict = self._executor.call(Run(), watched, guard, args, hooks={_REPORT: report})[0]
        except SpecError:
            verdict = None
        position = tuple((offsets[-1], len(set(offsets))) for _, offsets in stack)
        return Attempt(verdict, position, reads, [self._predicates[n] for n, _ in stack])
