"""The type that stands for "this has been proved", as in an LCF prover.

Only the rules in this package can make one. Any other code may suggest what to try, and a wrong suggestion
costs time or a proof, never soundness.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import chain

from symbolic.asl import reading
from symbolic.asl.reading import Read

_SEAL = object()


@dataclass(frozen=True)
class Bound:
    """Inputs that a proof says nothing of."""

    says: str
    stated: bool = False  # whether the property itself states it; if not, the tool chose it


class Proof:
    """That `statement` is true, given the premises and the hypotheses, of all inputs within the bounds.

    A premise is printed in reports. A hypothesis is a statement that another proof must discharge, and a
    proof that still has one gives no verdict. This is no dataclass, so that no serialiser can take it apart
    or build one.
    """

    __slots__ = ("_bounds", "_hypotheses", "_premises", "_reads", "_statement")

    def __init__(
        self,
        seal: object,
        statement: Hashable,
        premises: Iterable[str],
        bounds: Iterable[Bound],
        hypotheses: frozenset[Hashable],
        reads: frozenset[Read],
    ) -> None:
        if seal is not _SEAL:
            raise TypeError("only a rule of the kernel can make a proof")
        self._statement, self._hypotheses, self._reads = statement, hypotheses, reads
        self._premises, self._bounds = tuple(dict.fromkeys(premises)), tuple(dict.fromkeys(bounds))

    @property
    def statement(self) -> Hashable:
        return self._statement

    @property
    def premises(self) -> tuple[str, ...]:
        return self._premises

    @property
    def bounds(self) -> tuple[Bound, ...]:
        return self._bounds

    @property
    def hypotheses(self) -> frozenset[Hashable]:
        return self._hypotheses

    @property
    def reads(self) -> frozenset[Read]:
        return self._reads

    def closed(self) -> Proof:
        """This proof, if it can give a verdict. Raises ValueError if it still has a hypothesis."""
        if self._hypotheses:
            raise ValueError(f"{self._statement} rests on what is not proved: {set(self._hypotheses)}")
        return self


@dataclass(frozen=True)
class Hypothesis:
    """A statement that is assumed, and that a rule may use only for a callee.

    Whatever rests on it therefore does so one call further down. So a proof of that very statement discharges
    it, by induction on the depth of calls.
    """

    statement: Hashable


def conclude(
    statement: Hashable,
    lemmas: Iterable[Proof | Hypothesis] = (),
    premises: Iterable[str] = (),
    bounds: Iterable[Bound] = (),
    discharging: Hashable = None,
    reads: Iterable[str] = (),
) -> Proof:
    """The last step of every rule. The proof inherits the premises, bounds and hypotheses of its lemmas.

    Its read set is the journal so far, and the definitions in `reads`, which must reach those that its lemmas
    read. With no `reads` it takes those of its lemmas.
    """
    lemmas = list(lemmas)
    proofs = [each for each in lemmas if isinstance(each, Proof)]
    supposed = frozenset(each.statement for each in lemmas if isinstance(each, Hypothesis))
    own = [Read(reading.ReadKind.DEFINITION, name) for name in reads]  # a name stands for all below it
    return Proof(
        _SEAL,
        statement,
        chain(*(each.premises for each in proofs), premises),
        chain(*(each.bounds for each in proofs), bounds),
        supposed.union(*(each.hypotheses for each in proofs)) - {statement, discharging},
        reading.so_far().union(own or chain(*(each.reads for each in proofs))),
    )


def cut(proof: Proof, lemma: Proof) -> Proof:
    """The same proof, with the hypothesis that `lemma` proves discharged."""
    return conclude(proof.statement, [proof, lemma], discharging=lemma.statement)


def weakened(proof: Proof, premises: Iterable[str] = (), bounds: Iterable[Bound] = ()) -> Proof:
    """The same statement under more premises or bounds."""
    return conclude(proof.statement, [proof], premises, bounds)
