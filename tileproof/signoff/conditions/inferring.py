"""When a row differs, and in what. Cases pick among guesses, and the kernel proves the pick."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.case import Case
from symbolic import effort
from symbolic.asl.checking.checker import Checker
from symbolic.asl.errors import AslError
from symbolic.asl.transitions import OUTCOME, RETURNED
from symbolic.kernel.runs.attempt import CONDITION, SPEC_ERROR, Intent, is_spared
from symbolic.pto.spec.operations import HANDLER, WORD
from symbolic.pto.spec.records import Area
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Unsupported
from tileproof.search.bundles import by_field
from tileproof.search.hunt import Hunt
from tileproof.search.neighbours import Neighbourhood
from tileproof.search.tracing import Meter, TooLong
from tileproof.search.trials import Trial
from tileproof.search.witness import Witness
from tileproof.search.witnesses import WitnessSearch
from tileproof.signoff.conditions.descriptors import of_descriptors
from tileproof.signoff.conditions.lifting import Lifter, operand
from tileproof.signoff.conditions.scope import Scope
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.record import ALWAYS, OpVerdict

_FILE = "<when>"


class Conditions:
    """For one row, whose witnesses are the `known` cases."""

    def __init__(self, row: OpVerdict, search: WitnessSearch, proofs: Proofs, known: Sequence[Case]) -> None:
        self._row, self._op, self._search, self._proofs, self._known = row, row.op, search, proofs, known
        self.pair, self._old = search.pair, search.pair.old
        self._scope = Scope(self._old.operations, row.op)

    def infer(self, is_folded: bool, is_one_of_many: bool, like: str) -> None:
        """Gives the row its `when` and its `changes_only`. The places of an op `like` it are tried first."""
        row, commits = self._row, profile.COMMITS
        # Dozens of commands can commit a bundle, and a closer look at each would say little more.
        may_commit = (is_folded or row.area is Area.BLOCK) and self._is_valid(commits)
        if may_commit and (is_folded or self._fits_the_witnesses(commits)) and self.is_same_outside(commits):
            row.when = commits
        elif not is_folded and not (is_one_of_many and self._proofs.is_wide):
            row.when, row.changes_only = self._when(is_one_of_many), self._changes_only(like)

    def _fits_the_witnesses(self, when: str) -> bool:
        """If not, a proof would be sought in vain."""
        trials = (self.pair.trial(each, Meter(effort.FOR_A_SOLVED_CASE)) for each in self._known)
        with suppress(InputError, Unsupported):
            return all(map(self._tester(when), filter(None, trials)))
        return True

    def _intent(self, when: str) -> Intent:
        return Intent(when=self._scope.function(CONDITION, when, at_start=True))

    def _is_within(self, intent: Intent) -> bool:
        """What the proof assumes, the row does."""
        proof, row = self._proofs.within(self._op, self._scope.start, intent), self._row
        row.assumptions = list(dict.fromkeys([*row.assumptions, *(proof.premises if proof else ())]))
        return proof is not None

    def is_same_outside(self, when: str) -> bool:
        return when == ALWAYS or self._is_within(self._intent(when))

    def keeps_to(self, places: Sequence[str]) -> bool:
        return self._is_within(Intent(changes_only=tuple(places)))

    def _changes_only(self, like: str) -> list[str] | None:
        guesses = (
            self._proofs.unequal_places(op, self._scope.start) for op in dict.fromkeys([like, self._op])
        )
        return next((places for places in guesses if places and self.keeps_to(places)), None)

    def _when(self, is_one_of_many: bool) -> str:
        """A short conjunction that is true of each case seen to differ, and false of many that complete."""
        samples, tries = effort.FOR_ONE_OF_MANY if is_one_of_many else effort.FOR_A_CONDITION
        try:
            cases = [self._in_scope(each) for each in self._known]
            lifted = [Lifter(self._search.pair, self._scope).of(each) for each in cases]
            trials = Neighbourhood(self._search, self._op).of(cases, samples)
        except (InputError, Unsupported, SpecError, TooLong):
            return ALWAYS
        unequal = list(dict.fromkeys(each for own in lifted for each in own.unequal))
        tests = dict.fromkeys(each for own in lifted for each in own.predicates)
        guesses = [*tests, *map(_negated, tests), *unequal, *of_descriptors(self._old, self._scope, trials)]
        # With several edits, one expression or another differs.
        guesses += [" || ".join(f"({each})" for each in unequal if self._is_valid(each))] * (len(unequal) > 1)
        left_out = dict(self._left_out([each for each in dict.fromkeys(guesses) if each], trials))
        chosen, gone = list[str](), set[int]()

        def merit(guess: str) -> float:
            """A further test must be worth its length."""
            is_too_long = chosen and len(_conjunction([*chosen, guess])) > effort.LONGEST_CONJUNCTION
            return 0 if is_too_long else len(left_out[guess] - gone) / math.sqrt(len(guess))

        for _ in range(tries):
            if not left_out or not merit(best := max(left_out, key=merit)):
                break
            if self.is_same_outside(_conjunction([*chosen, best])):
                chosen, gone = [*chosen, best], gone | left_out[best]
            del left_out[best]
        return _conjunction(chosen)

    def _in_scope(self, case: Case) -> Case:
        """A tile op's case with the operands of its record."""
        return case if case.form == WORD else replace(case, args=by_field(self._old, case), form=HANDLER)

    def _tester(self, condition: str) -> Callable[[Trial], bool]:
        """A condition that trips a check does not hold."""
        executor = self._old.executor.with_test(_FILE, self._scope.function(CONDITION, condition))

        def holds(trial: Trial) -> bool:
            args = self._old.arguments(self._scope.operation, self._in_scope(trial.case))
            with suppress(SpecError):
                return bool(executor.call(Run(), trial.old.transition.before, CONDITION, args)[0])
            return False

        return holds

    def _left_out(self, guesses: Sequence[str], trials: Sequence[Trial]) -> Iterator[tuple[str, set[int]]]:
        """Each guess that holds wherever they differ, with the completing trials that it leaves out."""
        for guess in guesses if any(each.changes for each in trials) else ():
            with suppress(InputError, Unsupported):
                holds = self._tester(guess)
                if all(holds(each) for each in trials if each.changes) and self._is_valid(guess):
                    yield (
                        guess,
                        {
                            n
                            for n, each in enumerate(trials)
                            if each.completes and not each.changes and not holds(each)
                        },
                    )

    def _is_valid(self, when: str) -> bool:
        with suppress(InputError):
            self.check(when, ())
            return True
        return False

    def check(self, when: str, places: Sequence[str]) -> None:
        """Raises InputError unless `when` is one expression of the old revision, and the state exists."""
        try:
            spec = self._old.operations.original.with_source(_FILE, self._scope.function(CONDITION, when))
            if ";" in when:
                raise AslError("it must be one expression", _FILE, 1)
            Checker(spec).check([CONDITION])
        except AslError as error:
            names = ", ".join(sorted(self._scope.names)) or "no operands"
            raise InputError(f"when: {error.message}; {self._op} has {names}") from None
        for place in set(places) - {OUTCOME, SPEC_ERROR}:
            name, _, field = place.partition(".")
            found = filter(None, (side.globals.type_of(name) for side in self._search.pair.sides))
            if not any(not field or field in getattr(each, "fields", ()) for each in found):
                raise InputError(
                    f"changes_only: {place!r} is no global or field, nor {OUTCOME} or {SPEC_ERROR}"
                )

    def witnesses_outside(self, when: str, places: Sequence[str] | None) -> list[Witness]:
        """Where the condition is false, or other state differs."""
        holds = self._tester(when)

        def is_outside(trial: Trial) -> bool:
            errors = [bool(each.transition.error) for each in (trial.old, trial.new)]
            paths = [SPEC_ERROR] if errors[0] != errors[1] else [each.path for each in trial.differences]
            named = (OUTCOME if path.startswith(RETURNED) else path.partition("[")[0] for path in paths)
            return not holds(trial) or (places is not None and not all(is_spared(e, places) for e in named))

        intents = [self._intent(when), *([] if places is None else [Intent(changes_only=tuple(places))])]
        return Hunt(self._search, self._op, scout=True).run_for(is_outside, self._known, intents)


def _negated(test: str) -> str:
    if test.startswith("!") and operand(test[1:]) == test[1:]:
        return test[1:]
    sides = re.fullmatch(r"([^=!&|]+) (==|!=) ([^=!&|]+)", test)
    if sides and sides[1].count("(") == sides[1].count(")"):
        return f"{sides[1]} {'!=' if sides[2] == '==' else '=='} {sides[3]}"
    return f"!{operand(test)}"


def _conjunction(tests: Sequence[str]) -> str:
    needs_parentheses = re.compile(r"\|\||\bif\b|==>|<=>").search
    return " && ".join(f"({e})" if tests[1:] and needs_parentheses(e) else e for e in tests) or ALWAYS
