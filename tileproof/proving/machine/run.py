"""The whole suite: each instruction's claims in one worker, and then what needs all of their results."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import NamedTuple

from symbolic import effort
from symbolic.kernel.machine.rules import Always, Invariant, by_induction, by_replay
from symbolic.kernel.machine.words import NO_INSTRUCTION
from symbolic.kernel.proof import Proof, cut
from symbolic.kernel.runs.abstract_run import GivenUp
from symbolic.kernel.safety import by_one_run
from symbolic.running.run import SpecError
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported
from symbolic.terms.values import same_constants
from tileproof.programs.completion import completes
from tileproof.programs.running import to_json
from tileproof.proving.machine.claims import ENDS, ClaimChecker, Found
from tileproof.proving.machine.effects import BitEffects
from tileproof.proving.machine.suite import (
    BIT_IS_INERT,
    BITS_MATTER,
    COMPLETES,
    KNOWN,
    NEVER_COMPLETES,
    Claim,
    Suite,
    dashed,
    invariant_of,
)
from tileproof.proving.results import REFUTED, UNKNOWN, UNSUPPORTED, VACUOUS, Result
from tileproof.proving.systems import MACHINE
from tileproof.workers import map_tasks

RESET = "RESET"  # stands for an op in the result that the reset establishes an invariant
_COMPLETES_SAYS = (
    "The instruction can complete in some program from the reset. Clause: its own DECISION-BINDING."
)


class Share(NamedTuple):
    """What one worker does for one instruction. With None for `op`, for the claims about none."""

    op: str | None
    claims: list[Claim]
    others: Collection[str] = ()  # the ids of the checks that are no claims in ASL


@dataclass
class Done:
    found: list[Found] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    blocked: dict[str, Proof] = field(default_factory=dict)
    """Of an instruction with no program: each flag without which it cannot complete. "" if it never can."""


class MachineRun:
    def __init__(self, suite: Suite, solver: Solver, jobs: int | None, proves: bool = True) -> None:
        """Unless it `proves`, it only looks for counterexamples, and takes the invariants for granted."""
        self._suite, self._solver, self._jobs, self._proves = (
            suite,
            solver.limited(effort.CLAIM_WORK if proves else effort.CLAIM_SEARCH_WORK),
            jobs,
            proves,
        )
        self._checker = ClaimChecker(suite, self._solver, list(suite.invariants), explores=proves)

    @cached_property
    def _effects(self) -> BitEffects:
        return BitEffects(ClaimChecker(self._suite, self._solver, []))

    def is_of_a_word(self, claim: Claim) -> bool:
        """Such a claim has a result for each instruction. One that cannot be followed has a single one."""
        with suppress(GivenUp, Unsupported):
            return bool(
                claim.only or self._suite.lacks(claim.function) or self._checker.rules.subject(claim.function)
            )
        return False

    def shares(self, claims: Sequence[Claim], others: Collection[str] = ()) -> list[Share]:
        of_a_word, encoded = list(filter(self.is_of_a_word, claims)), self._suite.encodings.of
        found = [Share(None, [each]) for each in claims if each not in of_a_word]
        for op in [NO_INSTRUCTION, *self._suite.operations.by_name]:
            own = [each for each in of_a_word if each.only in (None, op)] if op in encoded or not op else []
            found.append(
                Share(op, own, [each for each in others if op and (op in encoded or each == COMPLETES)])
            )
        return [each for each in found if each.claims or each.others]

    def done(self, shares: Sequence[Share]) -> list[Done]:
        def lost(share: Share, why: str) -> Done:
            def unknown(name: str) -> Result:
                return Result(MACHINE, share.op or MACHINE, name, UNKNOWN, reason=why, timed_out=True)

            return Done(
                [Found(each, share.op, unknown(each.id)) for each in share.claims],
                list(map(unknown, share.others)),
            )

        def told(share: Share, done: Done) -> str:
            refuted = [each.claim.id for each in done.found if each.result.verdict == REFUTED]
            return f"{share.op or MACHINE}: {', '.join(refuted) or 'no claim'} refuted"

        stream = map_tasks(self._work, shares, lost=lost, jobs=self._jobs, what="checking claims", told=told)
        return [done for _, done in sorted(stream)]

    def _work(self, share: Share) -> Done:
        done = Done([self._checker.check(claim, share.op, self._proves) for claim in share.claims])
        if share.op and BITS_MATTER in share.others:
            with self._solver.budget(math.inf if self._proves else effort.WORK_FOR_THE_BITS):
                done.results += self._effects.of(share.op)
        if share.op and COMPLETES in share.others:
            self._complete(share.op, done)
        return done

    def _complete(self, op: str, done: Done) -> None:
        reacher, encodings = self._checker.reacher, self._suite.encodings.of.get(op)
        if encodings and all(each.form.is_reserved for each in encodings):
            return
        result = Result(MACHINE, op, COMPLETES, UNKNOWN, reason="no program was found")
        program = self._proves and reacher.search.completing(op)
        if program and (proof := by_replay((COMPLETES, op), [completes(reacher.stepper, op, program)])):
            result = replace(result.proved_by(proof), reason=None, detail={"program": to_json(program)})
        elif encodings:
            for flag in ("", *(self._never_set if self._proves else ())):
                found = self._checker.check(Claim(COMPLETES, NEVER_COMPLETES + flag, "", is_lemma=True), op)
                done.blocked |= {flag: found.proof} if found.proof else {}
        elif idle := self._proves and self._never_changed(op):
            result.reason = (
                f"{result.reason}; its guard reads {idle}, which no program that was tried changes"
            )
        done.results.append(result)

    def _never_changed(self, tile_op: str) -> str:
        graph, reacher = self._suite.revisions.graph, self._checker.reacher
        guard = getattr(self._suite.operations.by_name[tile_op][0].record, "legality_handler", None)
        reset, states = reacher.stepper.runner.reset, [state for _, state in reacher.search.reached()]
        read = sorted(graph.uses(guard) & graph.variables) if guard in graph.mentions else []
        return ", ".join(
            name for name in read if all(same_constants(each[name], reset[name]) for each in states)
        )

    @cached_property
    def _never_set(self) -> list[str]:
        """The flags that no reached state has set. That no program can is still to be proved."""
        states = [
            self._checker.reacher.stepper.runner.reset,
            *(s for _, s in self._checker.reacher.search.reached()),
        ]
        return [flag for flag in self._suite.flags if not any(state[flag] for state in states)]

    def _stated(self, is_wanted: Callable[[Claim], bool]) -> tuple[list[Claim], list[str], list[Result]]:
        """The claims in ASL and the other checks that fit this spec, and results for the rest."""
        every = [
            *self._suite.claims,
            Claim(BITS_MATTER, BIT_IS_INERT, ""),
            Claim(COMPLETES, NEVER_COMPLETES, ""),
        ]
        lacks = {each: self._suite.lacks(each.function) for each in every if is_wanted(each)}
        stated = [each for each, why in lacks.items() if not why]
        return (
            [each for each in stated if each.says],
            [each.id for each in stated if not each.says],
            [
                Result(MACHINE, e.only or MACHINE, e.id, UNSUPPORTED, reason=why)
                for e, why in lacks.items()
                if why
            ],
        )

    def search(self, wanted: Collection[tuple[str, str]]) -> list[Result]:
        """What is refuted or undecided, among some pairs of an op and a claim's id."""
        ids, invariants = {name for _, name in wanted}, self._suite.invariants
        claims, others, results = self._stated(lambda e: (e.only, e.id) in wanted if e.only else e.id in ids)
        shares = [
            Share(
                op,
                [e for e in own if (op or MACHINE, e.id) in wanted],
                [e for e in more if (op, e) in wanted],
            )
            for op, own, more in self.shares(
                [*(e for e in invariants.values() if e.id in ids), *claims], others
            )
        ]
        for done in self.done([each for each in shares if each.claims or each.others]):
            results += (
                r for each in done.found for r in (*each.known, *([] if each.proof else [each.result]))
            )
            settled = (self._blocked(result, done, None) for result in done.results)
            results += (each for each in settled if each.verdict == REFUTED or each.timed_out)
        at_reset = (self._at_reset(each) for each, claim in invariants.items() if (RESET, claim.id) in wanted)
        return results + [each for each in at_reset if isinstance(each, Result)]

    def results(self, ids: Collection[str]) -> list[Result]:
        """Of the claims with these ids. The invariants are proved in any case, and reported if they fail."""
        suite, (claims, others, results) = self._suite, self._stated(lambda each: each.id in ids)
        flags = (
            {f: Claim(f, invariant_of(f).after_step, "", is_lemma=True) for f in self._never_set}
            if COMPLETES in others
            else {}
        )
        everything = self.done(self.shares([*suite.invariants.values(), *flags.values(), *claims], others))
        found = [each for done in everything for each in done.found]
        at_reset = {each: self._at_reset(each) for each in (*suite.invariants, *map(invariant_of, flags))}
        invariants = list(suite.invariants)
        while True:
            proofs = [each.proof for each in found if each.proof]
            always = by_induction(
                self._checker.rules, at_reset, proofs, [e for e in at_reset.values() if isinstance(e, Proof)]
            )
            if all(each.name in always for each in invariants):
                break
            # No claim may assume what is not proved, so those that did are tried again without it.
            unproved = {each.claim for each in found if not each.proof}
            invariants = [
                e
                for e in invariants
                if suite.invariants[e] not in unproved and isinstance(at_reset[e], Proof)
            ]
            self._checker = ClaimChecker(suite, self._solver, invariants)
            kept = {Always(each.name) for each in invariants}
            # That a step keeps an invariant which is not proved means nothing, so only its failures stand.
            dropped = {claim for each, claim in suite.invariants.items() if each not in invariants}
            found = [each for each in found if not (each.proof and each.claim in dropped)]
            again = [each for each in found if each.proof and not each.proof.hypotheses <= kept]
            redone = self.done([Share(each.op, [each.claim]) for each in again])
            newer = {(each.claim, each.op): each for done in redone for each in done.found}
            found = [newer.get((each.claim, each.op), each) for each in found]
        for invariant, claim in suite.invariants.items():
            if claim.id in ids or invariant.name not in always:
                first = at_reset[invariant]
                blank = Result(MACHINE, RESET, claim.id, UNKNOWN)
                results += [
                    blank.proved_by(first) if isinstance(first, Proof) else first,
                    *self._of_claim(claim, found, always),
                ]
        results += [result for claim in claims for result in self._of_claim(claim, found, always)]
        return results + [
            self._blocked(result, done, always) for done in everything for result in done.results
        ]

    def _at_reset(self, invariant: Invariant) -> Proof | Result:
        claim = self._suite.invariants.get(invariant, Claim("", "", ""))
        result = Result(MACHINE, RESET, claim.id, UNKNOWN, reason="the reset makes a free choice")
        try:
            return by_one_run(self._suite.revisions, invariant.after_reset) or result
        except SpecError as error:
            case = {
                "format": 1,
                "id": f"reset-{dashed(claim.id)}",
                "op": RESET,
                "property": claim.id,
                "claim": invariant.after_reset,
            }
            case |= {"inputs": {}, "claims": self._suite.own, "program": [], "before_claim": 0}
            return replace(
                result,
                verdict=REFUTED,
                reason=f"the reset establishes it: {claim.says}",
                counterexample=case,
                detail={"check": error.reason},
            )

    def _of_claim(
        self, claim: Claim, everything: Sequence[Found], always: Mapping[str, Proof]
    ) -> list[Result]:
        found = [each for each in everything if each.claim == claim]
        missed = self._checker.assertions(claim).difference(*(each.reached for each in found))
        if missed and found and all(each.proof for each in found):
            file = self._suite.spec.declarations[claim.function][0].file
            why = "no input was found that gets " + ("through it" if ENDS in missed else "to this assertion")
            where = (
                {"function": claim.function, "file": file, "line": min(missed)}
                if ENDS not in missed
                else None
            )
            return [Result(MACHINE, claim.only or MACHINE, claim.id, VACUOUS, reason=why, where=where)]
        return [
            result
            for each in found
            if not each.is_silent
            for result in (
                *each.known,
                each.result.proved_by(_closed(each.proof, always)) if each.proof else each.result,
            )
        ]

    def _blocked(self, result: Result, done: Done, always: Mapping[str, Proof] | None) -> Result:
        """With None for `always`, the invariants are taken for granted."""
        for flag, proof in done.blocked.items() if result.property == COMPLETES else ():
            lemmas = [proof, *([(always or {}).get(flag)] if flag else [])]
            proved = proof.hypotheses if always is None else set(map(Always, always))
            if all(each and not each.bounds and each.hypotheses <= proved for each in lemmas):
                why = (
                    f"it needs {flag}, which the reset clears and no instruction can set"
                    if flag
                    else "it faults from every state"
                )
                name, summary = self._suite.defects.get(f"{KNOWN}never{flag}", (None, None))
                return replace(
                    result,
                    verdict=REFUTED,
                    reason=_COMPLETES_SAYS,
                    known=name,
                    description=summary,
                    detail={"notes": [("proved that", why)]},
                )
        return result


def _closed(proof: Proof, always: Mapping[str, Proof]) -> Proof:
    return reduce(cut, (each for each in always.values() if each.statement in proof.hypotheses), proof)
