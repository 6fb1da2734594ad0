"""The waterfall loop, by induction on its trips.

The invariant: the pending lanes are among those that were active on entry; each other such lane has run
once, on its own operands; the rest are as they were; and exec and a live SCC are saved. It fixes all that
matters of the state from the pending set, so `_Loop.at` builds the state, and no claim has to assume it.

A trip reads the scalar operands and then serves lanes. Serving is proved for any scalars at all, which
keeps the lanes independent; only termination needs them to be those of a pending lane.
"""

from collections.abc import Iterable, Iterator
from functools import reduce

from concrete.amdgpu.vocabulary import Wave
from properties.amdgpu.suite import SUITE, pick_lanes
from symbolic.claims.claim import Claim, same
from symbolic.claims.scenario import Domain, Scenario
from symbolic.solving.answers import Validity
from symbolic.solving.prover import proves
from symbolic.terms.bits import bit, concat, extract, from_bool, zeros
from symbolic.terms.dag import Bits, Bool, Term, Word, substitute, variable
from symbolic.terms.ops import and_, eq, implies, ite, not_

_SIZES = ((32,), (64,), (96,), (128, 32), (256, 128))
_SHAPES = {
    f"wave{lanes}/{'+'.join(map(str, sizes))}": (lanes, sizes) for sizes in _SIZES for lanes in (32, 64)
}
_LOOPS = Domain(tuple(_SHAPES))


def _empty(mask: Word) -> Bool:
    return eq(mask, zeros(mask.width))


class _Loop:
    def __init__(self, s: Scenario) -> None:
        s.assumptions.append("the divergent operands have 32, 64, 96, 128 + 32 or 256 + 128 bits")
        self.lanes, self.sizes = _SHAPES[s.split]
        self.active = s.pick.bits("exec", self.lanes)
        self.scc, self.scc_live = s.pick.boolean("scc"), s.pick.boolean("scc_live")
        self.operands = pick_lanes(s, "lane", self.lanes, sum(self.sizes))
        self.old = pick_lanes(s, "old", self.lanes, sum(self.sizes))
        chosen = s.pick.bits("pending", self.lanes)
        self._flags = [(bit(self.active, n), bit(chosen, n)) for n in range(self.lanes)]
        self.pending = reduce(concat, (from_bool(and_(*flags)) for flags in reversed(self._flags)))
        self._pick, self._prover = s.pick, s.prover

    def at(self, pending: Word) -> Wave[Word, Term]:
        """Any state in which the invariant holds with these lanes pending."""
        done = [and_(bit(self.active, n), not_(bit(pending, n))) for n in range(self.lanes)]
        return Wave(
            exec=pending,
            scc=self._pick.boolean("scc_in_loop"),
            saved_exec=self.active,
            saved_scc=ite(self.scc_live, self.scc, self._pick.boolean("saved_scc")),
            scalars=self._pick.bits("scalars", sum(self.sizes)),
            results=tuple(map(ite, done, self.operands, self.old)),
            runs=tuple(ite(ran, 1, 0) for ran in done),
        )

    def in_each_lane(self, says: str, facts: Iterable[Bool]) -> Claim:
        return Claim(says, and_(*(self._settled(lane, fact) for lane, fact in enumerate(facts))))

    def _settled(self, lane: int, fact: Bool) -> Bool:
        """True if the fact is an instance of a valid one; otherwise the fact, for the engine to decide.

        With fresh variables in place of the lane's own inputs, the facts of all lanes are one term, which
        is proved once. Bit-blasting 64 lanes of 384 bits together takes minutes.
        """
        if not self._prover:
            return fact
        inputs = *self._flags[lane], self.operands[lane], self.old[lane]
        fresh = {
            term: variable(f"any lane's input {n}", term.sort)
            for n, term in enumerate(inputs)
            if type(term) is Term
        }
        return True if proves(self._prover.solver, substitute(fact, fresh)) is Validity.YES else fact

    def within(self, says: str, mask: Word, outer: Word) -> Claim:
        return self.in_each_lane(says, (implies(bit(mask, n), bit(outer, n)) for n in range(self.lanes)))

    def lanes_are(self, wave: Wave[Word, Term], pending: Word) -> Iterator[Claim]:
        expected = self.at(pending)
        runs = (eq(*pair) for pair in zip(wave.runs, expected.runs, strict=True))
        yield self.in_each_lane("each served lane has run once, and no other", runs)
        results = (eq(*pair) for pair in zip(wave.results, expected.results, strict=True))
        yield self.in_each_lane("each served lane has its own result, and the others are untouched", results)

    def invariant(self, wave: Wave[Word, Term]) -> Iterator[Claim]:
        yield same("exec is saved", wave.saved_exec, self.active)
        yield same("a live SCC is saved", wave.saved_scc, self.scc, given=self.scc_live)
        yield self.within("only active lanes are pending", wave.exec, self.active)
        yield from self.lanes_are(wave, wave.exec)


@SUITE.property("entry", "waterfall", domain=_LOOPS)
def entry(s: Scenario) -> Iterator[Claim]:
    """The loop starts in its invariant, with every active lane pending."""
    loop = _Loop(s)
    saved_exec, saved_scc = s.pick.bits("saved_exec", loop.lanes), s.pick.boolean("saved_scc")
    unsaved = loop.at(loop.active)._replace(scc=loop.scc, saved_exec=saved_exec, saved_scc=saved_scc)
    wave = s.model.waterfall.enter(unsaved, loop.scc_live)
    yield same("every active lane is pending", wave.exec, loop.active)
    yield from loop.invariant(wave)


@SUITE.property("first-lane", "waterfall", domain=_LOOPS)
def first_lane(s: Scenario) -> Iterator[Claim]:
    """The scalar operands are all those of the lowest pending lane."""
    loop = _Loop(s)
    right = []
    for lane, own in enumerate(loop.operands):
        above = extract(loop.active, lane + 1, loop.lanes - lane - 1)
        scalars = s.model.waterfall.read_operands(loop.operands, concat(above, Bits(lane + 1, 1 << lane)))
        right += [eq(extract(scalars, at, 32), extract(own, at, 32)) for at in range(0, own.width, 32)]
    yield Claim("whichever lane is the lowest, its operands are read", and_(*right))


@SUITE.property("step", "waterfall", domain=_LOOPS)
def step(s: Scenario) -> Iterator[Claim]:
    """A trip keeps the invariant: it runs pending lanes once, on their own operands, and no others."""
    loop = _Loop(s)
    wave, _ = s.model.waterfall.serve(loop.at(loop.pending), loop.sizes, loop.operands)
    yield from loop.invariant(wave)


@SUITE.property("progress", "waterfall", domain=_LOOPS)
def progress(s: Scenario) -> Iterator[Claim]:
    """A trip serves all the pending lanes of one operand value, and the loop ends when none is left.

    By `first-lane` some pending lane has that value. So the trips number the distinct values among the
    active lanes, or one if no lane is active.
    """
    loop = _Loop(s)
    pending = loop.pending
    before = loop.at(pending)
    wave, again = s.model.waterfall.serve(before, loop.sizes, loop.operands)
    yield loop.within("no lane becomes pending", wave.exec, pending)
    stays = (
        implies(bit(pending, n), eq(bit(wave.exec, n), not_(eq(own, before.scalars))))
        for n, own in enumerate(loop.operands)
    )
    yield loop.in_each_lane("a lane is served exactly if its operands are the scalar ones", stays)
    yield same("the loop goes on exactly while lanes are pending", again, not_(_empty(wave.exec)))


@SUITE.property("exit", "waterfall", domain=_LOOPS)
def exit_(s: Scenario) -> Iterator[Claim]:
    """After the loop each active lane has its own result, and exec and a live SCC are as before it."""
    loop = _Loop(s)
    wave = s.model.waterfall.leave(loop.at(zeros(loop.lanes)), loop.scc_live)
    yield same("exec is restored", wave.exec, loop.active)
    yield same("a live SCC is restored", wave.scc, loop.scc, given=loop.scc_live)
    yield from loop.lanes_are(wave, zeros(loop.lanes))
