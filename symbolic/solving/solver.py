"""The one wrapper around the solvers. It asks a quantifier-free question and reads back the answer."""

import atexit
import hashlib
import json
import math
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import metadata, util
from pathlib import Path
from typing import Any

from concrete.errors import InputError
from symbolic.solving.smtlib import IntegerScript, Script
from symbolic.terms.dag import Bool, Term, Value

DISTRIBUTIONS = {"z3": "z3-solver", "cvc5": "cvc5", "bitwuzla": "bitwuzla"}
_LEAST_SECONDS = 0.01  # to a solver, a limit that rounds to zero means none
_GRACE_SECONDS = 10  # past its own time limit, before a solver is killed


@dataclass(frozen=True)
class Answer:
    status: str  # sat, unsat or unknown
    values: dict[Term, Value] = field(default_factory=dict)
    reason: str = ""


def _preferred() -> tuple[str, ...]:
    """Bitwuzla is an extra, so whoever has installed it wants it."""
    chosen = os.environ.get("TILEPROOF_SOLVER", "").strip().casefold()
    return (chosen or ("bitwuzla" if util.find_spec("bitwuzla") else "z3"),)


@dataclass(frozen=True)
class Solver:
    """With two names, both solvers are asked, and an answer counts only if they agree."""

    names: tuple[str, ...] = field(default_factory=_preferred)
    seconds: float = 60
    export: Path | None = None

    def __post_init__(self) -> None:
        for name in self.names:
            if name not in DISTRIBUTIONS:
                raise InputError(f"no solver is called {name!r}; choose from {', '.join(DISTRIBUTIONS)}")
            if util.find_spec(name) is None:
                raise InputError(f"{name} is not installed; install tileproof[{name}]")

    def versions(self) -> dict[str, str]:
        return {name: metadata.version(DISTRIBUTIONS[name]) for name in dict.fromkeys((*self.names, "z3"))}

    def check(self, formula: Bool, wanted: Iterable[Value] = (), integers: bool = False) -> Answer:
        if formula is False:
            return Answer("unsat")
        return self._check(formula, tuple(term for term in wanted if type(term) is Term), integers)

    @lru_cache(maxsize=16384)  # noqa: B019 - a process has few solvers, and needs them to the end
    def _check(self, formula: Bool, wanted: tuple[Term, ...], integers: bool) -> Answer:
        script = (IntegerScript if integers else Script)(formula, wanted)
        if self.export:
            _export(script, self.export)
        # Bitwuzla has no integers, and pySMT, which drives cvc5, has no integer remainder.
        answers = [self._ask(name, script) for name in (("z3",) if integers else self.names)]
        if {"sat", "unsat"} <= {answer.status for answer in answers}:
            raise Disagreement(
                " but ".join(f"{n} says {a.status}" for n, a in zip(self.names, answers, strict=True))
            )
        return next((answer for answer in answers if answer.status == "unknown"), answers[0])

    def _ask(self, name: str, script: Script) -> Answer:
        seconds, started = min(self.seconds, _allowance.seconds), time.monotonic()
        if seconds < min(_LEAST_SECONDS, self.seconds):
            raise OutOfTime
        request = {"solver": name, "text": script.text, "logic": script.logic, "seconds": seconds}
        status, raw = _process.exchange(request | {"wanted": list(script.wanted)}, seconds + _GRACE_SECONDS)
        _allowance.seconds -= time.monotonic() - started
        if status not in ("sat", "unsat") and seconds < self.seconds:
            raise OutOfTime  # not an answer, so that a later try asks again
        if status not in ("sat", "unsat"):
            reason = f"no answer within {self.seconds:g} s" if status == "unknown" else status
            return Answer("unknown", reason=f"{name}: {reason}")
        return Answer(
            status, {script.wanted[key]: script.decode(script.wanted[key], raw[key]) for key in raw}
        )


class Disagreement(Exception):
    """Two solvers gave opposite answers to one query."""


class OutOfTime(Exception):
    """The queries have used up what `allowing` gave them."""


@dataclass
class _Allowance:
    seconds: float = math.inf


_allowance = _Allowance()


@contextmanager
def allowing(seconds: float) -> Iterator[None]:
    """Limit the time of all queries together. What has been answered is remembered for a later try."""
    _allowance.seconds = seconds
    try:
        yield
    finally:
        _allowance.seconds = math.inf


def _export(script: Script, folder: Path) -> None:
    text = f"(set-logic {script.logic})\n{script.text}\n(check-sat)\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.smt2").write_text(text, encoding="utf-8")


class _Process:
    command = (sys.executable, "-P", str(Path(__file__).with_name("solver_process.py")))

    def __init__(self) -> None:
        self._child: subprocess.Popen[str] | None = None

    def exchange(self, request: dict[str, Any], seconds: float) -> tuple[str, dict[str, int]]:
        pipe = subprocess.PIPE
        child = self._child or subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        self._child = child
        assert child.stdin and child.stdout
        answered = False
        try:
            print(json.dumps(request), file=child.stdin, flush=True)
            if not select.select([child.stdout], [], [], seconds)[0]:
                return "unknown", {}
            status, values = json.loads(child.stdout.readline())
            answered = True
            return status, values
        except (OSError, ValueError):
            return "it crashed or ran out of memory", {}
        finally:
            if not answered:  # a late reply must never be read as the answer to the next query
                self.stop()

    def stop(self) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()
        self.forget()

    def forget(self) -> None:
        self._child = None


_process = _Process()
atexit.register(_process.stop)
os.register_at_fork(after_in_child=_process.forget)
