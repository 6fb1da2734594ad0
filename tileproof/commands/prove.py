from argparse import ArgumentParser, Namespace
from contextlib import suppress

from tileproof.commands import options, publish
from tileproof.progress import Progress
from tileproof.proving import selection, shards, systems
from tileproof.proving.cache import Cache
from tileproof.proving.deciding import decide_all, empty_report, make_solver
from tileproof.proving.results import Result
from tileproof.reports import counterexamples
from tileproof.reports.proofs import document, label
from tileproof.specs import configs
from tileproof.workers import Stopped


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"an instruction; tile, scalar, block or machine; or by default {', '.join(systems.SYSTEMS)}",
    )
    parser.add_argument("--property", action="append", metavar="ID", help="only this one; may be repeated")
    options.add_properties(parser)
    options.add_claims(parser)
    options.add_spec(parser)
    options.add_build(parser)
    options.add_solver(parser)
    options.add_jobs(parser)
    parser.add_argument("--shard", metavar="I/N", help="do the Ith of N equal parts; see `merge`")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor keep earlier verdicts")
    parser.add_argument(
        "--afresh", action="store_true", help="search for each known defect's case, and replay no stored one"
    )
    parser.add_argument(
        "--out",
        type=options.path,
        default=counterexamples.FOLDER,
        metavar="DIR",
        help="where counterexamples go (default: %(default)s)",
    )
    publish.add_options(parser)


def main(args: Namespace) -> int:
    solver = make_solver(args.solver, args.timeout, args.smt2)
    own = options.load_own(args)
    plan = systems.TaskList([])  # which is what an interrupted run reports, if it has no other yet
    with suppress(Stopped), Progress("reading the spec", 2) as progress:
        spec = options.load_spec(args, args.spec)
        progress.go_on("choosing the properties")
        claims = options.load_claims(args)
        plan = selection.select(args.names, args.property or (), spec, own, args.afresh, claims)
    tasks, report = plan.tasks, empty_report(plan, solver, args.spec)
    report.accept_bounds, report.config = args.accept_bounds, args.config
    if args.shard is not None:
        tasks, report.shard = shards.split(tasks, args.shard)
    cache = None if args.no_cache else Cache(solver)
    saved = {}

    def done(results: list[Result]) -> None:
        configs.note_in((result.counterexample for result in results), args.config)
        # Saved as they come, so that an interrupted run keeps what it has found.
        saved.update(
            {id(r): counterexamples.save(r, args.out, plan.spec, cache, args.outputs) for r in results}
        )

    def told(task: systems.Task, results: list[Result]) -> str:
        return f"{task.prop.op} {task.prop.id}: {', '.join(map(label, results))}"

    report.results = decide_all(tasks, solver, cache, args.jobs, done, told)
    return publish.publish(report.to_json(), document(report, [saved[id(r)] for r in report.results]), args)
