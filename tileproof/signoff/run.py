"""A sign-off from start to end: the rows, the properties, the definitions and the waivers."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.vocabulary import OPS
from symbolic import effort
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.pto.spec.records import instructions, reservations
from symbolic.solving.solver import Solver
from tileproof.progress import Progress
from tileproof.proving import systems
from tileproof.proving.cache import source_digest
from tileproof.proving.results import UNKNOWN, Result
from tileproof.proving.systems import MACHINE
from tileproof.signoff import asl_properties, property_checks, prose, spec_tests, validity, waivers
from tileproof.signoff.accounting import Accounting
from tileproof.signoff.definitions import Changes
from tileproof.signoff.earlier import Earlier
from tileproof.signoff.jobs import Checked, Job, Settings, run_jobs
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import (
    GENERATED,
    ChangeVerdict,
    DefinitionKind,
    OpVerdict,
    PropertyState,
    Regression,
    Shard,
    Signoff,
)
from tileproof.signoff.rows import Rows
from tileproof.specs.hashing import digest
from tileproof.specs.revisions import Revision, Source
from tileproof.version import VERSION
from tileproof.workers import INTERRUPTED, aside, raise_if_stopped

_STAGES = 7


def sign_off(old: Revision, new: Revision, settings: Settings, signoff: Signoff) -> None:
    """Fills in the record as it goes, so that an interrupted run has what was done. `finish` ends it."""
    with Progress("reading the change", _STAGES) as progress, ExitStack() as stack:

        def stage(what: str) -> None:
            raise_if_stopped()
            progress.go_on(what)

        reach = Reach(old, new)
        changes = Changes(old, new, reach.has_decoders)
        unchecked = validity.check(old, new, changes.text.changed, reach)
        _from_the_text(signoff, changes, reach, settings)
        proofs = Proofs(reach, settings.solver, settings.thorough)
        accounting, earlier = Accounting(reach, proofs), Earlier(reach, changes, proofs, settings)
        rows = Rows(reach, changes, proofs, accounting, (old.tests, new.tests), settings)
        signoff.absent = [name for name in signoff.only or OPS if not any(reach.has(name))]
        every = rows.from_the_text([name for name in signoff.only or rows.names if any(reach.has(name))])
        signoff.ops = list(every.values())
        stage("proving what the change cannot touch")
        rows.glance(every)
        props = property_checks.affected(changes.text, signoff, settings)
        props = _keep_share(signoff, props, settings) if settings.shard else props
        claims = _machine_claims(
            signoff, list(every.values()), reach, rows.suspects, settings, earlier, stack
        )
        stage("looking for a first witness")
        rows.scout(every, earlier)
        stage("comparing instructions")
        _decide_open_rows(signoff, every, rows, settings)
        earlier.keep_rows(signoff.ops)
        stage("checking properties")
        if props:
            property_checks.check(signoff, changes.text, props, settings, earlier)
        if settings.properties:
            asl_properties.check(signoff, old.spec, new.spec, settings)
        stage("accounting for the changed definitions")
        _settle_definitions(signoff, unchecked, rows, proofs, accounting, settings)
        prose.add(signoff, reach)
        stage("running the spec's tests")
        if settings.properties and signoff.definitions and not signoff.only:
            may_pass = bool(settings.waivers) or settings.accepting or not rows.some_differ
            ops = rows.leading(every)
            signoff.broken_tests, notes = spec_tests.run((old, new), ops, proofs, settings, earlier, may_pass)
            signoff.not_checked += notes
        stage("checking the claims about the machine")
        claims()
        raise_if_stopped()


def started(old: Source, new: Source, settings: Settings) -> Signoff:
    tool = {"version": VERSION, "source": source_digest()}
    tool |= {"properties": settings.own.digest} if settings.own else {}
    tool |= {"claims": digest(list(settings.claims.values()))} if settings.claims else {}
    signoff = Signoff(old, new, tool, settings.solver.versions())
    signoff.properties_checked, signoff.thorough = settings.properties, settings.thorough
    return signoff


def finish(signoff: Signoff, settings: Settings) -> None:
    for row in signoff.ops if signoff.interrupted else ():
        row.reason = INTERRUPTED if row.verdict == ChangeVerdict.UNKNOWN else row.reason
    signoff.conclude()
    waivers.apply(signoff, settings.waivers)


def _settle_definitions(
    signoff: Signoff,
    unchecked: Collection[str],
    rows: Rows,
    proofs: Proofs,
    accounting: Accounting,
    settings: Settings,
) -> None:
    differs = rows.some_differ or any(row.findings for row in signoff.ops)
    # A closer look at many edits is slow, and cannot rescue a sign-off that a row has failed.
    has_failed = differs or (
        len(rows.suspects) > effort.EDITS_TRIED_HARDER and not all(row.is_same for row in signoff.ops)
    )
    hopeless = has_failed and not (settings.waivers or settings.accepting)
    starts = proofs.synthesised.union(*map(proofs.starts, rows.names))
    for definition in signoff.definitions:
        accounting.settle(definition, starts, closer=settings.thorough or not hopeless)
        if definition.name in proofs.renumbered and definition.verdict == ChangeVerdict.EQUIVALENT:
            definition.reason = "it only makes room for what is added"
        if definition.name in unchecked and not definition.exposed:
            definition.exposed = [GENERATED]
            definition.reason = "it uses a name that nothing at hand declares"
            if not definition.verdict.is_change:
                definition.verdict = ChangeVerdict.UNCHECKED


def _machine_claims(
    signoff: Signoff,
    every: Sequence[OpVerdict],
    reach: Reach,
    suspects: Collection[str],
    settings: Settings,
    earlier: Earlier,
    stack: ExitStack,
) -> Callable[[], None]:
    """The search needs no witness, so it starts now, beside the rest. This gives what enters its results."""
    (old, new), why = reach.specs, reach.operations[1].cannot_step
    if why and not settings.claims:
        is_noted = settings.properties and profile.STEP in new.declarations and signoff.definitions
        signoff.not_checked += [f"the claims about the machine: {why}"] * bool(is_noted)
        return lambda: None
    is_waived = any("property" in waiver for waiver in settings.waivers)
    is_asked = is_waived or settings.claims or _forms(old) != _forms(new)
    if not settings.properties or not (suspects or is_asked):
        return lambda: None

    def without_answer(why: str) -> Checked:
        lost = Result(MACHINE, MACHINE, "claims", UNKNOWN, reason=why, timed_out=True)
        return Checked([Regression(PropertyState.UNDECIDED, lost)])

    def search() -> Checked:
        from tileproof.signoff import machine_claims  # slow to import, and seldom needed

        try:
            return machine_claims.search(signoff, every, old, new, suspects, settings)
        except InputError as error:  # the built-in claims need not fit every spec
            if settings.claims:
                raise
            return Checked([], [f"the claims about the machine: {error}"])

    every = [replace(row) for row in every]  # as they are now, however late the search runs
    waived = [[each["op"], each["property"]] for each in settings.waivers if "property" in each]
    ops = [(row.op, row.is_same) for row in every], [row.op for row in signoff.ops]
    question = [MACHINE, ops, signoff.only, settings.shard, dict(settings.claims), waived]
    result = stack.enter_context(
        aside(partial(earlier.searched, question, search), without_answer, settings.jobs)
    )

    def enter() -> None:
        if is_asked or not all(each.is_same_by_itself for each in signoff.definitions):
            found, notes = result()
            signoff.properties += found
            signoff.not_checked += notes

    return enter


def _forms(spec: Spec) -> list[object]:
    return [*(each.records for each in instructions(spec).values()), reservations(spec)]


def row_of(op: str, old: Revision, new: Revision, solver: Solver) -> OpVerdict:
    """The verdict on one instruction, in this process. Raises InputError if the change leaves invalid ASL."""
    reach = Reach(old, new)
    changes, proofs = Changes(old, new, reach.has_decoders), Proofs(reach, solver, thorough=False)
    validity.check(old, new, changes.text.changed, reach)
    settings = Settings(solver, jobs=1)
    rows = Rows(reach, changes, proofs, Accounting(reach, proofs), (old.tests, new.tests), settings)
    rows.glance(only := rows.from_the_text([op]))
    rows.scout(only, Earlier(reach, changes, proofs, settings))
    return rows.decide(only[op]) if op in rows.open else only[op]


def _from_the_text(signoff: Signoff, changes: Changes, reach: Reach, settings: Settings) -> None:
    signoff.only = list(dict.fromkeys(map(reach.resolve, settings.ops)))
    signoff.definitions = list(changes.definitions.values())
    signoff.fingerprint, signoff.setup = changes.fingerprint(changes.definitions), changes.setup_notes()
    modelled = [op for op in signoff.only or OPS if op in OPS and any(reach.has(op))]
    reached = set().union(*map(changes.text.changed_for, modelled)) if changes.text.changed else set()
    signoff.unreached = [
        d.place for d in signoff.definitions if d.kind == DefinitionKind.ASL and d.name not in reached
    ]


def _keep_share(signoff: Signoff, props: Sequence[Property], settings: Settings) -> list[Property]:
    """Leaves the sign-off this shard's rows, and gives its properties."""
    assert settings.shard
    index, count = settings.shard
    # Dealt like cards, and those that need work first, so that every shard gets some of them.
    dealt = sorted(signoff.ops, key=lambda row: row.verdict != ChangeVerdict.UNKNOWN)
    turn = {row.op: number for number, row in enumerate(dealt)}
    for prop in props:  # a law is needless only if all its ops are equivalent, so they stay together
        linked = {turn[op] for op in systems.ops_of(prop) if op in turn}
        turn = {op: min(linked) if number in linked else number for op, number in turn.items()}
    plan = {row.op: turn[row.op] % count + 1 for row in signoff.ops}
    signoff.shard = Shard(index, count, plan)
    signoff.ops = [row for row in signoff.ops if plan[row.op] == index]
    # A property goes with its op, whose equivalence may make it needless.
    return [p for p in props if min(turn.get(op, len(turn)) for op in systems.ops_of(p)) % count + 1 == index]


def _decide_open_rows(
    signoff: Signoff, every: Mapping[str, OpVerdict], rows: Rows, settings: Settings
) -> None:
    def told(row: OpVerdict) -> str:
        kinds = f" ({', '.join(row.changes)})" if row.changes else ""
        return row.verdict + kinds + ", as in an earlier run" * row.cached

    def run(work: Callable[[OpVerdict], OpVerdict], chosen: Iterable[OpVerdict]) -> None:
        jobs = [_job(row, partial(work, row)) for row in chosen]
        decided.update(
            (row.op, row) for row in run_jobs("comparing instructions", jobs, settings, told, True)
        )
        signoff.ops = [decided.get(row.op, row) for row in signoff.ops]
        raise_if_stopped()

    decided: dict[str, OpVerdict] = {}
    run(rows.decide, (row for row in signoff.ops if row.op in rows.open))
    if waiting := list(filter(rows.may_borrow, decided.values())):
        # A shard must borrow what a whole run would, so it needs the other shards' witnesses too.
        run(rows.decide, (every[op] for op in rows.open if op not in decided and op not in rows.folded))
        if states := rows.states_to_borrow([decided[op] for op in rows.open if op not in rows.folded]):
            run(partial(rows.borrowing, states=states), waiting)


def _job(row: OpVerdict, work: Callable[[], OpVerdict]) -> Job:
    """Forms of one area share a worker, and so what it has compiled."""
    return Job(
        f"{row.op} compared",
        str(row.area),
        work,
        lambda verdict, why: replace(
            row, verdict=ChangeVerdict.short_of_a_proof(verdict), by="solver", reason=why
        ),
    )
