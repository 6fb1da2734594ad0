import json
import sys
from argparse import ArgumentParser, Namespace
from functools import cache, partial
from pathlib import Path

from concrete.errors import InputError
from symbolic.claims.properties import Property
from tileproof import shards
from tileproof.cache import Cache
from tileproof.commands import options, publish
from tileproof.proving import make_solver
from tileproof.pto.any_op.tasks import tasks_of
from tileproof.reports.text import plain
from tileproof.selection import load_own
from tileproof.signoff import findings, report, sources, waivers
from tileproof.signoff.jobs import Settings
from tileproof.signoff.record import Signoff
from tileproof.signoff.run import sign_off

_WAIVERS = Path("signoff-waivers.toml")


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
    add("--op", action="append", help="only this instruction or definition; may be repeated")
    add("--waivers", type=options.path, metavar="FILE", help="accepted changes, as TOML")
    add("--accept", metavar="REASON", help=f"add a waiver for this change to --waivers (default: {_WAIVERS})")
    add("--reference", metavar="TEXT", help="the issue or ADR that --accept cites")
    add(
        "--thorough",
        action="store_true",
        help="once an op differs, go on to decide every other kind of change",
    )
    options.add_properties(parser)
    add("--no-properties", action="store_true", help="only compare the ops")
    add("--shard", metavar="I/N", help="do the Ith of N equal parts; see `merge`")
    add("--no-cache", action="store_true", help="neither read nor keep builds and verdicts of properties")
    add(
        "--out", type=options.output_folder, metavar="DIR", help="save each witness as a case and an ASL test"
    )
    options.add_solver(parser)
    options.add_jobs(parser)
    publish.add_options(parser)


def main(args: Namespace) -> int:
    file = _waiver_file(args)
    publish.keep_inputs(
        args,
        [file, args.properties, *(map(Path, (args.old, args.new)) if args.new and not args.repo else ())],
    )
    accepting = args.accept is not None
    if args.properties and args.no_properties:
        raise InputError("give --properties or --no-properties, not both")
    own = load_own(args.properties)
    solver = make_solver(args.solver, args.timeout, args.smt2)
    choose = cache(partial(sources.choose, args.old, args.new, args.repo))

    def of_specs() -> list[Property]:
        return [task.prop for each in choose()[:2] for task in tasks_of(each.spec, own, earlier=True)]

    settings = Settings(
        solver,
        args.op or (),
        waivers.read(file, accepting, own, of_specs) if file and (file.exists() or not accepting) else (),
        not args.no_properties,
        None if args.no_cache else Cache(solver),
        args.jobs,
        args.thorough,
        None if args.shard is None else shards.parse(args.shard),
        own,
    )
    chosen = choose()
    for warning in chosen.warnings:
        print(f"tileproof: warning: {plain(warning)}", file=sys.stderr)
    if args.build:
        chosen = sources.build(chosen, not args.no_cache, args.jobs)
    signoff = sign_off(chosen.old, chosen.new, settings)
    signoff.warnings = list(chosen.warnings)
    if file and accepting:
        if waiver := waivers.draft(signoff, args.accept, args.reference):
            waivers.append(file, waiver)
            waivers.apply(signoff, [*signoff.given_waivers, waiver])
        print(
            plain(f"tileproof: {f'added a waiver to {file}' if waiver else 'nothing to accept'}"),
            file=sys.stderr,
        )
    if args.out:
        _save_cases(signoff, chosen, args.out)
    return publish.publish(signoff.to_json(), report.document(signoff), args)


def _waiver_file(args: Namespace) -> Path | None:
    file: Path | None = args.waivers
    if args.accept is None:
        if args.reference is not None:
            raise InputError("--reference goes with --accept")
        return file
    if args.shard is not None:
        raise InputError("--accept needs the whole sign-off; leave --shard out")
    for flag, text in (("--accept", args.accept), ("--reference", args.reference)):
        if text is not None and not (text.strip() and text.encode(errors="ignore").decode() == text):
            raise InputError(f"{flag}: expected some text, in UTF-8")
    return file or _WAIVERS


def _save_cases(signoff: Signoff, chosen: sources.Chosen, folder: Path) -> None:
    witnesses = [finding.witness for op in signoff.ops for finding in op.findings]
    for case in filter(None, [*witnesses, *(each.result.counterexample for each in signoff.properties)]):
        options.write(folder / f"{case['id']}.json", json.dumps(case) + "\n")
    for op, test in findings.tests(chosen.old.spec, chosen.new.spec, signoff):
        options.write(path := folder / test.name, test.text)
        op.test, op.reverse_test = (str(path), None) if test.passes_on == "old" else (None, str(path))
