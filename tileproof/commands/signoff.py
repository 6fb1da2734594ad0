import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from concrete.pto.vocabulary import OPS
from tileproof import systems
from tileproof.cache import Cache
from tileproof.commands import options, publish
from tileproof.proving import make_solver
from tileproof.signoff import reports, sources, waivers
from tileproof.signoff.run import Settings, sign_off


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a spec's folder, or with --repo a git revision")
    parser.add_argument("new", metavar="NEW", help="the same, after the change")
    parser.add_argument("--repo", type=options.path, metavar="DIR", help="the git repository that has asl/")
    parser.add_argument("--op", action="append", help="only this one; may be repeated")
    parser.add_argument("--waivers", type=options.path, metavar="FILE", help="accepted changes, as TOML")
    parser.add_argument("--no-properties", action="store_true", help="only compare the ops")
    parser.add_argument(
        "--no-cache", action="store_true", help="neither read nor keep verdicts of properties"
    )
    parser.add_argument(
        "--out", type=options.output_folder, metavar="DIR", help="save each witness as a case"
    )
    options.add_solver(parser)
    options.add_jobs(parser)
    publish.add_options(parser)


def main(args: Namespace) -> int:
    publish.keep_inputs(args, [args.waivers, *(() if args.repo else map(Path, (args.old, args.new)))])
    solver = make_solver(args.solver, args.timeout, args.smt2)
    settings = Settings(
        solver,
        [systems.resolve(name, OPS, "op") for name in args.op or ()],
        waivers.read(args.waivers) if args.waivers else (),
        not args.no_properties,
        None if args.no_cache else Cache(solver),
        args.jobs,
    )
    signoff = sign_off(sources.load(args.old, args.repo), sources.load(args.new, args.repo), settings)
    # Files first, so that a closed pipe loses none of them.
    options.write_json(args.json, signoff.to_json())
    if args.out:
        witnesses = [finding.witness for op in signoff.ops for finding in op.findings]
        for case in filter(None, [*witnesses, *(each.result.counterexample for each in signoff.properties)]):
            options.write(args.out / f"{case['id']}.json", json.dumps(case) + "\n")
    if args.html:
        options.write(args.html, reports.page(signoff))
    if args.markdown:
        options.write(args.markdown, reports.summary(signoff), append=True)
    if args.junit:
        options.write(args.junit, reports.junit_document(signoff))
    reports.show(signoff, args.verbose)
    if args.annotations:
        print(reports.annotations(signoff), end="")
    return signoff.status()
