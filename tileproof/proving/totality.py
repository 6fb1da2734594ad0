"""`total` of scalar instructions and commands, as tasks of a `prove` run."""

import hashlib
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from concrete.errors import InputError, resolve
from concrete.pto.case import Case
from concrete.pto.casefile import to_json
from properties.pto import every_op, invariants
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.claims.scenario import CaseData, Domain, Models
from symbolic.kernel.proof import Proof
from symbolic.kernel.runs.abstract_run import CANNOT_FOLLOW
from symbolic.pto.spec.operations import DISPATCHERS, NEEDS_DECODERS, Operations
from symbolic.pto.spec.records import Area
from symbolic.pto.spec.totality import AREAS, FILE, FROM_RESET, DefectSide, FormDefect, Region, Totality
from symbolic.running.run import Run, SpecError
from symbolic.safety.proof import Failing, Unproved, Unsafe
from symbolic.shrinking import at_most
from symbolic.solving.answers import NoAnswer, Undecided
from symbolic.solving.solver import Solver
from symbolic.terms.dag import Unsupported
from tileproof.cases.runner import SpecRunner
from tileproof.proving import systems
from tileproof.proving.functions import call_of
from tileproof.proving.own import Own
from tileproof.proving.results import PROVED, UNKNOWN, UNSUPPORTED, Result, Verdict
from tileproof.search.shrinking import shrunk_case

TOTAL, RESET = "total", "RESET"
_TRIPS_NOTHING = "no word and no state trips a check"


class Forms:
    """Those of one spec. The rows SCALAR, BLOCK and RESET are the lemmas that every form's proof rests on."""

    def __init__(self, spec: Spec, own: Own | None = None) -> None:
        own, self.spec, operations = own or Own(), spec, Operations(spec)
        defects = [*(each for each in invariants.DEFECTS if each.id not in own.fixed and each.fits(spec))]
        for each in own.form_defects:
            names = [op.name for op in operations if op.area in AREAS]
            try:
                defects.append(replace(each, ops=tuple(resolve(op, names, "op") for op in each.ops)))
            except InputError as error:
                raise InputError(f"{own.file}: {each.id}: {error}") from None
        kept = [*(each for each in invariants.INVARIANTS if each.fits(spec)), *own.invariants]
        self._totality = Totality(operations, kept, defects)
        self._tasks: dict[str, systems.Task] = {}

    def tasks(self, name: str) -> list[systems.Task]:
        """Of an instruction or an area, with their lemmas. Empty if the spec has nothing of that name."""
        wanted, totality = name.strip().casefold(), self._totality
        chosen = [op for op in totality.operations if wanted in (op.name.casefold(), op.area)]
        chosen = [op for op in chosen if op.area in AREAS]
        if not all(op.runnable for op in chosen):
            raise InputError(f"{name}: {NEEDS_DECODERS}")
        rows = [*(op.name for op in chosen), *(op.area.upper() for op in chosen), *[RESET] * bool(chosen)]
        for row in (row for row in rows if row not in self._tasks):
            prop = Property(systems.PTO, row, TOTAL, every_op.total, Domain())
            self._tasks[row] = _Task(prop, Models(self, self), self.spec, stock=True)
        return [self._tasks[row] for row in dict.fromkeys(rows)]

    def fingerprint(self, op: str) -> str:
        return self._fingerprint

    @cached_property
    def _fingerprint(self) -> str:
        """A dispatcher reaches most of the spec, so any change to the ASL has all forms proved again."""
        totality, spec = self._totality, self._totality.spec
        starts = [FROM_RESET, *(totality.function(area) for area in set(totality.forms.values()))]
        records = [(op.name, op.pattern) for op in totality.operations]
        stated = [totality.invariants, *map(totality.defects_of, totality.forms), totality.tile_op_runner]
        parts = [*map(spec.fingerprint, sorted(spec.reachable(starts))), repr([records, stated])]
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()

    def check(self, op: str, solver: Solver) -> list[Result]:
        """One result for each known defect that is there, then one for all other inputs."""
        totality = self._totality
        totality.spec.check_syntax(each.name for each in totality.spec.declared_in(FILE))
        if op == RESET:
            return [self._result(op, partial(totality.of_reset, solver))]
        if op not in totality.forms:
            return [self._result(op, partial(totality.of_other_words, Area(op.lower()), solver))]
        defects, results = totality.defects_of(op), []
        for defect in defects:
            region = {
                each.id: DefectSide.INSIDE if each is defect else DefectSide.OUTSIDE for each in defects
            }
            found = self._result(op, partial(totality.of_instruction, op, region, solver), region, defect)
            if found.verdict != PROVED:
                results.append(replace(found, known=defect.id, description=defect.summary))
        region = {each.known: DefectSide.OUTSIDE for each in results if each.known}
        rest = self._result(op, partial(self._unless_vacuous, op, region, solver), region)
        rest.outside = list(region)
        rest.fixed = [each.id for each in defects if each.id not in region and rest.verdict == PROVED]
        return [*results, rest]

    def _unless_vacuous(self, op: str, region: Region, solver: Solver) -> Proof | Unsafe:
        found = self._totality.of_instruction(op, region, solver)
        if isinstance(found, Proof) and not self._totality.is_tested(op, region, solver):
            why = "no word of it is inside the claim after a reset, so the proof may be vacuous"
            return Unsafe(Unproved.UNKNOWN, why)
        return found

    def _result(
        self,
        op: str,
        prove: Callable[[], Proof | Unsafe],
        region: Region | None = None,
        defect: FormDefect | None = None,
    ) -> Result:
        started, result = time.monotonic(), Result(systems.PTO, op, TOTAL, UNKNOWN)
        result.assumptions = self._totality.premises if op != RESET else []
        try:
            if isinstance(found := prove(), Proof):
                result = result.proved_by(found)
            else:
                self._describe(result, found, region, defect)
        except Undecided as error:
            result.reason, result.timed_out = str(error), isinstance(error, NoAnswer)
        except InputError:
            raise
        except CANNOT_FOLLOW as error:
            result = Result(systems.PTO, op, TOTAL, UNSUPPORTED, reason=str(error))
        result.seconds = round(time.monotonic() - started, 2)
        return result

    def _describe(
        self, result: Result, found: Unsafe, region: Region | None, defect: FormDefect | None
    ) -> None:
        result.verdict, result.reason = Verdict.short_of_a_proof(found.verdict), found.reason or None
        result.where = found.site._asdict() if found.site and found.site.file != FILE else None
        if found.site and (broken := self._totality.broken_at(found.site)):
            result.reason = f"the invariant {broken.id} holds afterwards"
        elif found.failing:
            result.reason, result.detail = _TRIPS_NOTHING, {"check": found.reason}
        name = "-".join([result.op, TOTAL, *([defect.id] if defect else [])])
        if found.failing and region is not None:
            result.counterexample = self._case(result.op, name, region, found.failing)
        elif found.failing:
            result.counterexample = {"id": name.lower()} | call_of(self._totality.revisions, found.failing)

    @cached_property
    def _runner(self) -> SpecRunner:
        return SpecRunner(self._totality.spec)

    def _case(self, op: str, name: str, region: Region, failing: Failing) -> CaseData:
        """A proof's inputs start from the globals' declared values, and a case's from the reset."""
        runner, totality, area = self._runner, self._totality, self._totality.forms[op]
        operation, arguments = runner.operations.indirect(op), failing.inputs.arguments[:2]
        assert operation

        def fails(case: Case) -> bool:
            given = [*arguments, *totality.region_arguments(area, region)]
            try:
                runner.executor.call(Run(), runner.load(case), totality.function(area), given)
            except InputError:
                return False
            except SpecError as error:
                return bool(failing.ending.failure and error.site == failing.ending.failure.site)
            return False

        used = totality.revisions.graph.uses(DISPATCHERS[area]) & totality.revisions.graph.variables
        declared = {each: runner.reset.initial(each) for each in sorted(used)}
        state = declared | failing.inputs.globals
        for start in (declared, {each: runner.reset[each] for each in declared}):
            case = runner.case_of(operation, arguments, runner.globals.changes(start, state))
            if fails(case):
                case = shrunk_case(case, at_most(effort.SHRINKING_REPLAYS, fails))[0]
                case = replace(case, id=re.sub(r"[^a-z0-9_]+", "-", name.lower()))
                return to_json(replace(case, expect=runner.result(case, runner.run(case)), property=TOTAL))
        raise Unsupported("it fails only with choices or exceptions that a case cannot hold")


@dataclass(frozen=True)
class _Task(systems.Task):
    def check(self, solver: Solver, elsewhere: Sequence[Result] = ()) -> list[Result]:
        forms: Forms = self.models.symbolic
        return list(map(self.with_source, forms.check(self.prop.op, solver)))
