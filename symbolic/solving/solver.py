"""The one wrapper around the solvers. It asks a quantifier-free question and reads back the answer.

Effort is limited in units of work, which the solvers count and which repeat on every machine. A unit takes
roughly a millisecond. The clock is only the last guard: when it stops a query, `NoAnswer` is raised.
"""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial, wraps
from importlib import metadata, util
from pathlib import Path
from typing import Any, TypeVar, cast

from concrete import files
from symbolic.effort import CHARACTERS_PER_WORK, WORK_PER_SECOND
from symbolic.solving import programs
from symbolic.solving.answers import Answer, Disagreement, NoAnswer, Status
from symbolic.solving.session import Session
from symbolic.solving.smtlib import IntegerScript, PortableScript, Script, is_unbounded
from symbolic.terms.dag import Bool, Term, Value

DEFAULT_SECONDS = 600
_GRACE_SECONDS = 10  # past its own time limit, before a solver is killed

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _preferred() -> tuple[str, ...]:
    """The solver that TILEPROOF_SOLVER names. Failing that Bitwuzla, which is faster, or z3 without it."""
    chosen = os.environ.get("TILEPROOF_SOLVER", "").strip()
    return (chosen or ("bitwuzla" if util.find_spec("bitwuzla") else "z3"),)


@dataclass(frozen=True)
class Solver:
    """With two names, both solvers are asked, and an answer counts only if they agree.

    A name is a library's, or the command of any SMT-LIB solver.
    Each new Solver starts a session, which the solvers made from it share.
    """

    names: tuple[str, ...] = field(default_factory=_preferred)
    seconds: float = DEFAULT_SECONDS
    export: Path | None = None
    work: int | None = None  # for each query, if less than `most_work`
    session: Session = field(default_factory=Session, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(dict.fromkeys(map(programs.resolved, self.names))))

    def versions(self) -> dict[str, str]:
        """The version of each solver and library that can affect an answer."""
        found = {name: programs.version(name) for name in dict.fromkeys((*self.names, "z3"))}
        by_pysmt = self.session.reader or not found.keys() <= programs.LIBRARIES.keys()
        return found | ({"pysmt": metadata.version("pysmt")} if by_pysmt else {})

    @property
    def most_work(self) -> int:
        """The work limit of one query.

        A longer time limit raises it; a shorter one must not change answers.
        """
        return self.work or int(max(self.seconds, DEFAULT_SECONDS) * WORK_PER_SECOND)

    def limited(self, work: int) -> "Solver":
        """This solver, but a query that needs more than `work` is answered UNKNOWN."""
        return replace(self, work=max(1, min(work, self.most_work)))

    def budget(self, work: float) -> AbstractContextManager[None]:
        """Within this block, raise OutOfWork once the session's queries together need more than `work`."""
        return self.session.budget(work)

    def check(self, formula: Bool, wanted: Iterable[Value] = (), integers: bool = False) -> Answer:
        if formula is False:
            return Answer(Status.UNSAT)
        query = (formula, tuple(term for term in wanted if type(term) is Term), integers)
        return self.session.recall((Solver.check, self, *query), partial(self._check, *query))

    def _check(self, formula: Bool, wanted: tuple[Term, ...], integers: bool) -> Answer:
        integers = integers or is_unbounded([formula, *wanted])
        script = (IntegerScript if integers else Script)(formula, wanted)
        self.session.charge(1 + len(script.text) // CHARACTERS_PER_WORK)
        if self.export:
            _export(PortableScript(formula, wanted) if script.logic == "ALL" else script, self.export)
        if reader := self.session.reader:
            reader.read(script)
        # Bitwuzla has no integers, and the integer lemmas are written for z3.
        names = ("z3",) if integers else self.names
        libraries = [name for name in names if name in programs.LIBRARIES]
        # An external program counts no work. So z3 or another library first answers a limited query within
        # its limit.
        answers = {name: self._ask(name, script) for name in libraries or ["z3"] * bool(self.work)}
        if all(answer.status is not Status.UNKNOWN for answer in answers.values()):
            answers |= {name: self._ask(name, script) for name in names if name not in libraries}
        if {Status.SAT, Status.UNSAT} <= {answer.status for answer in answers.values()}:
            said = " but ".join(f"{name} says {answer.status}" for name, answer in answers.items())
            raise Disagreement(f"the solvers disagree: {said}")
        return max(answers.values(), key=lambda answer: answer.status is Status.UNKNOWN)

    def _ask(self, name: str, script: Script) -> Answer:
        work, reader = int(min(self.most_work, self.session.left)), self.session.reader
        wanted = [*script.wanted, *(reader.needed if reader else ())]
        solver, grace = (name, _GRACE_SECONDS) if name in programs.LIBRARIES else (programs.command(name), 1)
        request = {"solver": solver, "text": script.text, "logic": script.logic, "wanted": wanted}
        limits = {"seconds": self.seconds, "work": work, "regroup": script.nests_arithmetic}
        status, used, raw = self.session.exchange(request | limits, self.seconds + grace)
        if status not in list(Status):
            late = f"no answer within the time limit of {self.seconds:g} s"
            raise NoAnswer(f"{name}: {late if status == 'timeout' else status}")
        # An answer that came just past the limit is dropped, since solvers check their limits at uneven
        # points.
        self.session.charge(min(used, work + 1))
        if used > work or status == Status.UNKNOWN:
            why = f"no answer within {work} units of work" if used > work else "it gave up"
            return Answer(Status.UNKNOWN, reason=f"{name}: {why}")
        if reader and status == Status.SAT:
            reader.evaluate(raw or {}, name)
        given = ((script.wanted[key], n) for key, n in (raw or {}).items() if key in script.wanted)
        return Answer(Status(status), {term: script.decode(term, n) for term, n in given})


def shared_fact(function: _Function) -> _Function:
    """Memoises a function in the session of the Solver among its arguments, which must be positional.

    The result must not depend on who asks first, so it is worked out free of the caller's limits and budget.
    """

    @wraps(function)
    def recalled(*given: Any) -> Any:
        session = next(each.session for each in given if type(each) is Solver)
        args = [replace(each, work=None) if type(each) is Solver and each.work else each for each in given]

        def compute() -> Any:
            with session.free_of_charge():
                return function(*args)

        return session.recall((function, *args), compute)

    return cast(_Function, recalled)


def _export(script: Script, folder: Path) -> None:
    text = f"(set-logic {script.logic})\n{script.text}\n(check-sat)\n"
    files.write(folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.smt2", text)
