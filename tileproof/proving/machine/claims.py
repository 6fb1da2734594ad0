"""One claim for one instruction: a proof, or a counterexample with a program that leads to it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from concrete.errors import InputError
from symbolic.asl.machine import Globals
from symbolic.kernel.machine.claim_run import ClaimRun
from symbolic.kernel.machine.rules import Invariant, Obligation, Rules
from symbolic.kernel.proof import Proof
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW, AlignedState, GivenUp
from symbolic.kernel.runs.alignment import Side
from symbolic.running.run import Site
from symbolic.solving.answers import NoAnswer, OutOfWork, Status, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms import ops
from symbolic.terms.dag import Bool, Unsupported
from tileproof.programs.listing import disassembled, listing
from tileproof.programs.running import to_json
from tileproof.proving.machine.reaching import LOADED, Reacher
from tileproof.proving.machine.replaying import Input, Replay, Replayer, is_assertion, shrunk, watcher
from tileproof.proving.machine.suite import GENERATED, Claim, Suite, dashed
from tileproof.proving.results import REFUTED, UNKNOWN, UNSUPPORTED, Result
from tileproof.proving.systems import MACHINE

NOT_SHOWN_REACHABLE = "from a state not shown reachable"
ENDS = 0
"""In place of the line of an assertion, for a claim that has none: that some input gets through it."""


@dataclass
class Found:
    claim: Claim
    op: str | None  # None for a claim about no instruction
    result: Result
    """For the inputs outside the known defects. It is `unknown` until the proof's hypotheses are proved."""
    proof: Proof | None = None
    known: list[Result] = field(default_factory=list)
    is_silent: bool = False  # whether the claim returns for this instruction before it says anything
    reached: set[int] = field(default_factory=set)  # lines of its assertions that a replay got to


class ClaimChecker:
    def __init__(
        self, suite: Suite, solver: Solver, invariants: Sequence[Invariant], explores: bool = True
    ) -> None:
        self.suite, self.replayer = suite, Replayer(suite)
        self.reacher = Reacher(self.replayer, explores)
        suite.revisions.programs[Side.OLD].observer = watcher(suite)
        patterns = {op: [each.pattern for each in own] for op, own in suite.encodings.of.items()}
        try:
            self.rules = Rules(AlignedState(suite.revisions), suite.roles, solver, patterns, invariants)
        except Unsupported as error:
            raise InputError(f"{MACHINE}: {error}") from None
        self._assumed = [each.now for each in invariants]
        self._reached: dict[Claim, set[int]] = {}
        self.assertions = cache(self._assertions)

    def _assertions(self, claim: Claim) -> set[int]:
        """The lines that some input must get to, or the claim is vacuous."""
        [declared] = self.suite.spec.declarations[claim.function]
        return {node.line for node in declared.tree.walk() if is_assertion(node)} or {ENDS}

    def _through(self, claim: Claim, run: ClaimRun) -> Bool:
        """Where a claim with no assertion of its own gets to a helper's, or failing those ends."""
        helpers = (each for each in self.suite.added_for(claim.function) if each.file != GENERATED)
        if any(is_assertion(node) for each in helpers for node in each.tree.walk()):
            return ops.or_(*(each for ways in run.passed.values() for each in ways))
        return ops.not_(run.failed)

    def check(self, claim: Claim, op: str | None, proves: bool = True) -> Found:
        """Unless it `proves`, it does not ask if the claim is vacuous."""
        started, found = time.monotonic(), Found(claim, op, Result(MACHINE, op or MACHINE, claim.id, UNKNOWN))
        with_reason(found.result, lambda: self._decide(found, proves))
        found.result.seconds = round(time.monotonic() - started, 2)
        return found

    def _decide(self, found: Found, proves: bool) -> None:
        claim, graph = found.claim, self.suite.revisions.graph
        flags = sorted(self.suite.defects.keys() & graph.uses(claim.function))
        for abstract in (True, False):
            duty = Obligation(self.rules, claim.function, found.op, abstract)
            if isinstance(proof := duty.prove(flags), Proof):
                break
            found.result.reason = proof.reason or "the solver's counterexample did not replay"
            refuted = (
                proof.status is Status.SAT
                and not claim.is_lemma
                and self.refutation(claim, found.op, duty, dict.fromkeys(flags, True))
            )
            if refuted or claim.is_lemma or all(run.is_exact for _, run in duty.runs):
                found.result = refuted or found.result
                return
        else:
            return
        found.is_silent = (
            not any(run.steps or run.passed.keys() & self._sites(claim) for _, run in duty.runs)
            and all(each is False for each in duty.alarms)
            and found.op is not None
            and self.assertions(claim) != {ENDS}
        )
        present = []
        for flag in flags:
            others = [each for each in flags if each != flag]
            if not isinstance(duty.prove(others), Proof):
                present.append(flag)
                shown = self.refutation(claim, found.op, duty, dict.fromkeys(others, True) | {flag: False})
                doubt = replace(
                    found.result, reason="it was not proved inside this known defect, nor refuted"
                )
                name, summary = self.suite.defects[flag]
                found.known.append(replace(shown or doubt, known=name, description=summary))
        if present != flags and isinstance(fuller := duty.prove(present), Proof):
            proof, flags = fuller, present
        found.proof, found.result.reason = proof, None
        found.result.outside = [self.suite.defects[each][0] for each in flags]
        if proves and not claim.is_lemma:
            found.reached = self._reach(claim, duty)

    def _sites(self, claim: Claim) -> set[Site]:
        file = self.suite.spec.declarations[claim.function][0].file
        return {Site(claim.function, file, line) for line in self.assertions(claim)}

    def _kept(self, formula: Bool) -> Bool:
        return ops.and_(formula, *self.rules.assumed.values())

    def _reach(self, claim: Claim, duty: Obligation) -> set[int]:
        """The assertions that this process has seen a replay get to. Each is looked for only until then."""
        seen, reset = self._reached.setdefault(claim, set()), self.replayer.reset
        for site in sorted(self._sites(claim)):
            ways = (
                ops.and_(
                    within,
                    ops.not_(run.havocs),
                    self._through(claim, run) if site.line == ENDS else ops.or_(*run.passed.get(site, ())),
                )
                for within, run in duty.runs
                if site.line not in seen
            )
            if (formula := ops.or_(*ways)) is not False:
                given = self.replayer.satisfying(self.rules, claim.function, self._kept(formula), reset)
                if given and (run := self.replayer.run(claim.function, given, reset, self._assumed)):
                    seen |= {ENDS, *(each.line for each in run.passed & self._sites(claim))}
        return set(seen)

    def _failing_input(self, duty: Obligation, over: Globals, flags: Mapping[str, bool]) -> Input | None:
        """One that replays, shrunk."""
        rules, function = self.rules, duty.statement.claim
        excused = ops.and_(*(ops.eq(rules.state.free(name), truth) for name, truth in flags.items()))
        for alarm in duty.alarms:
            given = self.replayer.satisfying(rules, function, self._kept(ops.and_(alarm, excused)), over)
            given = given and given._replace(globals=given.globals | dict(flags))
            if given and (first := self.replayer.run(function, given, over, self._assumed)) and first.failure:
                return shrunk(given, over, self._failing_like(function, first, flags))
        return None

    def _failing_like(
        self, function: str, first: Replay, flags: Mapping[str, bool]
    ) -> Callable[[Input, Globals], bool]:
        """At the same assertion, and for the same instruction."""
        operations = self.reacher.stepper.runner.operations

        def of(run: Replay) -> object:
            return run.failure and run.failure.site, [
                disassembled(operations, e).split("=")[0] for e in run.words[:1]
            ]

        wanted = of(first)

        def fails(given: Input, over: Globals) -> bool:
            is_excused = all(given.globals.get(name, False) == truth for name, truth in flags.items())
            run = self.replayer.run(function, given, over, self._assumed) if is_excused else None
            return bool(run and run.failure and of(run) == wanted)

        return fails

    def refutation(
        self, claim: Claim, op: str | None, duty: Obligation, flags: Mapping[str, bool]
    ) -> Result | None:
        function, reset, suite = claim.function, self.replayer.reset, self.suite
        if not (given := self._failing_input(duty, reset, flags)):
            return None
        first = self.replayer.run(function, given, reset, self._assumed)
        assert first

        def solved(state: Globals) -> Input | None:
            names = suite.revisions.graph.uses(function) & suite.original.declarations.keys() - {*LOADED}
            try:
                from_there = Obligation(
                    self.rules, function, op, False, {name: state[name] for name in names}
                )
                return self._failing_input(from_there, state, flags)
            except (GivenUp, *CANNOT_FOLLOW):
                return None

        reached = self.reacher.program_for(given, self._failing_like(function, first, flags), solved)
        before, given = reached or ((), given)
        run = self.replayer.run(function, given, self.reacher.state_after(before) or reset)
        assert run and run.failure
        site, stepper = run.failure.site, self.reacher.stepper
        name = "-".join(
            map(dashed, [op or MACHINE, claim.id, *(suite.defects[f][0] for f in flags if not flags[f])])
        )
        case = {
            "format": 1,
            "id": name.replace(".", "-").replace(" ", "-"),
            "op": op or MACHINE,
            "property": claim.id,
            "claim": function,
        }
        case |= {"inputs": given.arguments} | ({"globals": given.globals} if given.globals else {})
        case |= {"claims": suite.own} if any(e.file in suite.own for e in suite.added_for(function)) else {}
        detail: dict[str, object] = {
            "check": run.failure.reason,
            "source": suite.spec.sources.get(site.file, "").split("\n")[site.line - 1 :][0].strip(),
        }
        if reached:
            program = (*before, *run.words[:1])
            case |= {"program": to_json(program), "before_claim": len(before)}
            detail["notes"] = [
                ("program" * (not n), line)
                for n, line in enumerate(listing(stepper, program) or ["none: it fails after the reset"])
            ]
        else:
            words = [("instruction", disassembled(stepper.runner.operations, each)) for each in run.words[:1]]
            detail["notes"] = [*words, ("program", f"none: {NOT_SHOWN_REACHABLE}")]
        where = site._asdict() if not site.file.startswith("<") else None
        return Result(
            MACHINE,
            op or MACHINE,
            claim.id,
            REFUTED,
            reason=claim.says,
            counterexample=case,
            detail=detail,
            where=where,
        )


def with_reason(result: Result, decide: Callable[[], object]) -> None:
    """Puts into the result why a check did not end."""
    try:
        decide()
    except (Undecided, GivenUp) as error:
        result.reason, result.timed_out = str(error), isinstance(error, NoAnswer)
    except OutOfWork:
        result.reason = "it takes more than its budget"
    except InputError:
        raise
    except CANNOT_FOLLOW as error:
        result.verdict, result.reason = UNSUPPORTED, str(error)
