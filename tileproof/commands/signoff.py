from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from concrete.errors import InputError
from concrete.files import write
from concrete.pto.vocabulary import OPS
from symbolic.claims.properties import Property
from tileproof.commands import options, publish
from tileproof.progress import Progress
from tileproof.proving import shards
from tileproof.proving.any_op import tasks_of
from tileproof.proving.cache import Cache
from tileproof.proving.deciding import make_solver
from tileproof.proving.systems import MACHINE
from tileproof.reports import signoff as report
from tileproof.reports.counterexamples import save, save_case
from tileproof.signoff import findings, overridden, run, waivers
from tileproof.signoff.jobs import Settings
from tileproof.signoff.reach import Reach
from tileproof.signoff.record import Json, Signoff
from tileproof.specs import configs
from tileproof.specs import revisions as sources
from tileproof.specs.revisions import Source
from tileproof.text import some, warn
from tileproof.workers import Stopped


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "old",
        metavar="OLD",
        help="alone, a git revision BASE, whose merge base with HEAD is compared with the work tree,"
        " or A...B; with NEW, a folder or an assembled file, or with --repo a git revision",
    )
    add("new", metavar="NEW", nargs="?", help="the same, after the change")
    add(
        "--repo", type=options.path, metavar="DIR", help="the git repository that has asl/, or a folder in it"
    )
    options.add_build(parser)
    options.add_config(parser)
    add("--op", action="append", help="only this instruction or definition; may be repeated")
    add("--waivers", type=options.path, metavar="FILE", help="accepted changes, as TOML")
    add("--accept", metavar="REASON", help=f"waive what was shown, in --waivers (default: {options.WAIVERS})")
    add("--accept-unproved", action="store_true", help="with --accept, also waive what is undecided")
    add("--reference", metavar="TEXT", help="the issue or ADR that --accept cites")
    add(
        "--thorough",
        action="store_true",
        help="once an op differs, go on to decide every other kind of change",
    )
    options.add_properties(parser)
    options.add_claims(parser)
    add("--no-properties", action="store_true", help="only compare the ops")
    add("--shard", metavar="I/N", help="do the Ith of N equal parts; see `merge`")
    add("--no-cache", action="store_true", help="neither read nor keep builds and earlier results")
    add("--out", type=options.path, metavar="DIR", help="save each witness as a case and an ASL test")
    options.add_solver(parser)
    options.add_jobs(parser)
    publish.add_options(parser)


def main(args: Namespace) -> int:
    file = _waiver_file(args)
    accepting, config = args.accept is not None, configs.parse(args.config)
    if (args.properties or args.claims) and args.no_properties:
        raise InputError(
            f"give {'--properties' if args.properties else '--claims'} or --no-properties, not both"
        )
    own, claims = options.load_own(args), options.load_claims(args)
    solver = make_solver(args.solver, args.timeout, args.smt2)
    choose = cache(partial(sources.choose, args.old, args.new, args.repo))

    @cache
    def built() -> sources.Chosen:
        return sources.build(choose(), not args.no_cache, args.jobs) if args.build else choose()

    def of_specs() -> list[Property]:
        from tileproof.proving.machine.tasks import waivable  # slow to import, and seldom needed

        of_tiles = [task.prop for each in choose()[:2] for task in tasks_of(each.spec, own, earlier=True)]
        return of_tiles + waivable(built().new.spec, claims)

    given = waivers.read(file, accepting, own, of_specs) if file and (file.exists() or not accepting) else []
    if file and accepting:
        waivers.appended(file, [waivers.BOUNDS])  # a file that can take no more is refused before the work
    settings = Settings(
        solver,
        args.op or (),
        (),
        not args.no_properties,
        None if args.no_cache else Cache(solver),
        args.jobs,
        args.thorough,
        None if args.shard is None else shards.parse(args.shard),
        own,
        claims,
        accepting,
    )
    signoff = run.started(Source(args.old, "", None, ""), Source(args.new or "", "", None, ""), settings)
    try:
        with Progress("reading the revisions", 2) as progress:
            chosen = choose()
            for revision in chosen[:2]:
                args.outputs.keep_spec(revision.location)
            for warning in chosen.warnings:
                warn(f"warning: {warning}")
            progress.go_on()
            declared = built()
        specs, args.config = configs.set_in([each.spec for each in declared[:2]], config)
        old, new = (replace(each, spec=spec) for each, spec in zip(declared[:2], specs, strict=True))
        signoff.old, signoff.new = old.source(), new.source()
        signoff.warnings, signoff.config = list(chosen.warnings), args.config
        given = waivers.without_history(given, chosen.earlier(file)) if file else []
        given = waivers.respelt(given, file, _names(old, new)) if given else []
        settings = settings._replace(waivers=given + [waivers.BOUNDS] * args.accept_bounds)
        run.sign_off(old, new, settings, signoff)
    except Stopped:
        signoff.interrupted, args.config = True, signoff.config
    run.finish(signoff, settings)
    if not signoff.interrupted:
        overridden.add_edits(signoff, declared.old.spec, declared.new.spec)
        if file and accepting:
            _accept(signoff, file, args)
    configs.note_in((case for _, case in _cases(signoff)), args.config)
    if args.out and signoff.ops:
        with Progress("saving cases and tests", 1):
            _save(signoff, old, new, args)
    return publish.publish(signoff.to_json(), report.document(signoff), args)


def _waiver_file(args: Namespace) -> Path | None:
    file: Path | None = args.waivers
    if args.accept is None:
        if args.reference is not None or args.accept_unproved:
            raise InputError(
                f"{'--accept-unproved' if args.accept_unproved else '--reference'} goes with --accept"
            )
        return file
    if args.shard is not None:
        raise InputError("--accept needs the whole sign-off; leave --shard out")
    for flag, text in (("--accept", args.accept), ("--reference", args.reference)):
        if text is not None and not (text.strip() and text.encode(errors="ignore").decode() == text):
            raise InputError(f"{flag}: expected some text, in UTF-8")
    return file or options.WAIVERS


def _names(old: sources.Revision, new: sources.Revision) -> dict[str, object]:
    return dict.fromkeys(
        [*OPS, *Reach(old, new).instructions, *old.spec.declarations, *new.spec.declarations]
    )


def _accept(signoff: Signoff, file: Path, args: Namespace) -> None:
    if added := waivers.drafts(signoff, args.accept, args.reference, args.accept_unproved):
        write(file, waivers.appended(file, added))
        waivers.apply(signoff, [*signoff.given_waivers, *added])
    many = f"{len(added)} waivers" if added[1:] else "a waiver"
    warn(f"added {many} to {file}" if added else "nothing to accept")
    if left := waivers.unaccepted(signoff):
        warn(f"only --accept-unproved waives what is undecided: {some(left, 5)}")


def _cases(signoff: Signoff) -> list[tuple[str, Json]]:
    """Each with its op."""
    witnesses = [(op.op, finding.witness) for op in signoff.ops for finding in op.findings]
    results = (each.result for each in signoff.properties)
    return witnesses + [(each.op, each.counterexample) for each in results if each.counterexample]


def _save(signoff: Signoff, old: sources.Revision, new: sources.Revision, args: Namespace) -> None:
    rows = sorted(signoff.shard.plan if signoff.shard else (row.op for row in signoff.ops))

    def mark(op: str) -> str:
        """Tells apart names that differ only in letter case, even if other shards have some of them."""
        earlier = sum(each < op and each.lower() == op.lower() for each in rows)
        return f"-{earlier + 1}" if earlier else ""

    for op, case in _cases(signoff):
        if "claim" not in case:
            save_case(case, args.out, args.outputs, mark(op))
    for result in (each.result for each in signoff.properties if each.result.system == MACHINE):
        save(result, args.out, new.spec, outputs=args.outputs)
    shared = {
        name: args.config[name]
        for name in sorted(args.config.keys() & configs.declared(old.spec) & configs.declared(new.spec))
    }
    for row, test in findings.tests(old.spec, new.spec, signoff):
        name = f"{test.name.removesuffix('.asl')}{mark(row.op)}.asl"
        path = str(args.outputs.save(args.out, name, configs.asserted_in(test.text, shared)))
        row.test, row.reverse_test = (path, None) if test.passes_on == "old" else (None, path)
    for row, test in findings.new_tests(new.spec, signoff):
        name = f"{test.name.removesuffix('.asl')}{mark(row.op)}.asl"
        row.new_tests += [str(args.outputs.save(args.out, name, configs.asserted_in(test.text, shared)))]
