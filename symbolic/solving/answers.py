"""What a solver can say, and the ways in which it says nothing.

No answer has a truth value, so "don't know" cannot be read as "no" by mistake.
"""

from dataclasses import dataclass, field
from enum import Enum, StrEnum
from typing import NoReturn

from symbolic.terms.dag import Term, Value


class Undecided(Exception):
    """Something had to be known and is not, so the verdict that needs it is `unknown`."""


class NoAnswer(Undecided):
    """The clock stopped a solver, or it crashed. Another machine might have answered.

    This is raised and not returned, so that nothing is concluded from it and no memo holds it.
    """


class Disagreement(Undecided):
    """Two solvers gave opposite answers to one query, or the second reader objects to it or its model."""


class OutOfWork(Exception):
    """A block of queries has spent its budget.

    That is the same on every machine, so it may steer a search.
    """


class Status(StrEnum):
    """Whether a formula can be satisfied. UNKNOWN: not found out within the counted work for one query."""

    SAT = "sat"
    UNSAT = "unsat"
    UNKNOWN = "unknown"

    def __bool__(self) -> NoReturn:
        raise TypeError("an answer has three cases; compare it with one of them")


class Validity(Enum):
    """Whether a claim always holds. NO may be due to an abstraction, so it is not yet a counterexample."""

    YES = Status.UNSAT
    NO = Status.SAT
    UNKNOWN = Status.UNKNOWN

    def __bool__(self) -> NoReturn:
        raise TypeError("a proof has three cases; compare it with one of them, or call decided()")

    def decided(self, what: str) -> bool:
        """True for YES and False for NO.

        Raises Undecided otherwise, as the caller relies on either answer.
        """
        if self is Validity.UNKNOWN:
            raise Undecided(f"the solver could not decide {what}")
        return self is Validity.YES


@dataclass(frozen=True)
class Answer:
    status: Status
    values: dict[Term, Value] = field(default_factory=dict)
    reason: str = ""  # why it is unknown

    @property
    def refutes(self) -> Validity:
        """Whether this proves the negation of the formula that was asked about."""
        return Validity(self.status)

    def __bool__(self) -> NoReturn:
        self.status.__bool__()
