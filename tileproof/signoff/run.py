"""A sign-off from start to end: the rows, the properties, the definitions and the waivers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Property
from symbolic.pto.spec.records import instructions, reservations
from symbolic.solving.solver import Solver
from tileproof.proving import systems
from tileproof.proving.cache import source_digest
from tileproof.signoff import asl_properties, property_checks, spec_tests, validity, waivers
from tileproof.signoff.accounting import Accounting
from tileproof.signoff.definitions import Changes
from tileproof.signoff.jobs import Job, Settings, run_jobs
from tileproof.signoff.proofs import Proofs
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import (
    GENERATED,
    ChangeVerdict,
    DefinitionKind,
    OpVerdict,
    Shard,
    Signoff,
)
from tileproof.signoff.rows import Rows
from tileproof.specs.hashing import digest
from tileproof.specs.revisions import Revision
from tileproof.version import VERSION


def sign_off(old: Revision, new: Revision, settings: Settings) -> Signoff:
    reach = Reach(old, new)
    changes = Changes(old, new, reach.has_decoders)
    unchecked = validity.check(old, new, changes.text.changed, reach)
    signoff = _from_the_text(old, new, changes, reach, settings)
    proofs = Proofs(reach, settings.solver, settings.thorough)
    accounting = Accounting(reach, proofs)
    rows = Rows(reach, changes, proofs, accounting, (old.tests, new.tests), settings)
    chosen = signoff.only or rows.names
    signoff.absent = [name for name in signoff.only or OPS if not any(reach.has(name))]
    signoff.ops = rows.at_first_sight([name for name in chosen if any(reach.has(name))], settings.jobs)
    props = property_checks.affected(changes.text, signoff, settings)
    if settings.shard:
        props = _keep_share(signoff, props, settings)
    _decide_open_rows(signoff, rows, settings)
    if props:
        property_checks.check(signoff, changes.text, props, settings)
    if settings.properties:
        asl_properties.check(signoff, old.spec, new.spec, settings)
    differs = rows.some_differ or any(row.findings for row in signoff.ops)
    # A closer look at a wide change is slow, and cannot rescue a sign-off that a row has failed.
    hopeless = differs or (proofs.is_wide and not all(row.is_same for row in signoff.ops))
    starts = proofs.synthesised.union(*map(proofs.starts, rows.names))
    for definition in signoff.definitions:
        accounting.settle(definition, starts, closer=settings.thorough or not hopeless)
        if definition.name in unchecked and not definition.exposed:
            definition.exposed, definition.reason = (
                [GENERATED],
                "it uses a name that nothing at hand declares",
            )
            definition.verdict = (
                definition.verdict if definition.verdict.is_change else ChangeVerdict.UNCHECKED
            )
    if settings.properties:
        _check_the_machine(signoff, reach, settings)
    if settings.properties and signoff.definitions and not signoff.only:
        spec_tests.check(signoff, (old, new), proofs.revisions.graph, settings)
    signoff.conclude()
    waivers.apply(signoff, settings.waivers)
    return signoff


def _check_the_machine(signoff: Signoff, reach: Reach, settings: Settings) -> None:
    old, new = reach.specs
    if reach.operations[1].cannot_step and not settings.claims:
        if profile.STEP in new.declarations and signoff.definitions:
            signoff.not_checked.append(f"the claims about the machine: {reach.operations[1].cannot_step}")
        return
    changed = [each.name for each in signoff.definitions if not each.is_same_by_itself]
    is_waived = any("property" in waiver for waiver in settings.waivers)
    if changed or is_waived or settings.claims or _forms(old) != _forms(new):
        from tileproof.signoff import machine_claims  # slow to import, and seldom needed

        try:
            machine_claims.check(signoff, old, new, changed, settings)
        except InputError as error:  # the built-in claims need not fit every spec
            if settings.claims:
                raise
            signoff.not_checked.append(f"the claims about the machine: {error}")


def _forms(spec: Spec) -> list[object]:
    return [*(each.records for each in instructions(spec).values()), reservations(spec)]


def row_of(op: str, old: Revision, new: Revision, solver: Solver) -> OpVerdict:
    """The verdict on one instruction, in this process. Raises InputError if the change leaves invalid ASL."""
    reach = Reach(old, new)
    changes, proofs = Changes(old, new, reach.has_decoders), Proofs(reach, solver, thorough=False)
    validity.check(old, new, changes.text.changed, reach)
    rows = Rows(reach, changes, proofs, Accounting(reach, proofs), (old.tests, new.tests), Settings(solver))
    [row] = rows.at_first_sight([op], jobs=1)
    return rows.decide(row) if op in rows.open else row


def _from_the_text(
    old: Revision, new: Revision, changes: Changes, reach: Reach, settings: Settings
) -> Signoff:
    tool = {"version": VERSION, "source": source_digest()}
    tool |= {"properties": settings.own.digest} if settings.own else {}
    tool |= {"claims": digest(list(settings.claims.values()))} if settings.claims else {}
    signoff = Signoff(old.source(), new.source(), tool, settings.solver.versions())
    signoff.properties_checked, signoff.thorough = settings.properties, settings.thorough
    signoff.only = list(dict.fromkeys(map(reach.resolve, settings.ops)))
    signoff.definitions = list(changes.definitions.values())
    signoff.fingerprint, signoff.setup = changes.fingerprint(changes.definitions), changes.setup_notes()
    modelled = [op for op in signoff.only or OPS if op in OPS and any(reach.has(op))]
    reached = set().union(*map(changes.text.changed_for, modelled)) if changes.text.changed else set()
    signoff.unreached = [
        d.place for d in signoff.definitions if d.kind == DefinitionKind.ASL and d.name not in reached
    ]
    return signoff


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


def _decide_open_rows(signoff: Signoff, rows: Rows, settings: Settings) -> None:
    def told(row: OpVerdict) -> str:
        return row.verdict + (f" ({', '.join(row.changes)})" if row.changes else "")

    jobs = [_job(row, partial(rows.decide, row)) for row in signoff.ops if row.op in rows.open]
    decided = {row.op: row for row in run_jobs(jobs, settings, told, keep=True)}
    if states := rows.states_to_borrow(list(decided.values())):
        jobs = [_job(r, partial(rows.borrowing, r, states)) for r in decided.values() if rows.may_borrow(r)]
        decided |= {row.op: row for row in run_jobs(jobs, settings, told, keep=True)}
    signoff.ops = [decided.get(row.op, row) for row in signoff.ops]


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
