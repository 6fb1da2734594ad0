from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from concrete.errors import InputError, resolve
from concrete.pto.vocabulary import OPS
from symbolic.pto.spec.binding import Binding
from symbolic.pto.spec.records import Area
from tileproof.commands import options
from tileproof.mutation.record import EQUIVALENT, KILLED, OPEN, STATUSES, SURVIVED, Mutant
from tileproof.mutation.run import Sampling, mutate
from tileproof.proving.any_op import tasks_of
from tileproof.proving.deciding import make_solver
from tileproof.reports import terminal
from tileproof.reports.document import Tone
from tileproof.specs import configs
from tileproof.statuses import exit_status

_PER_OP = 10
_TONES = {KILLED: Tone.GOOD, EQUIVALENT: Tone.GOOD, SURVIVED: Tone.BAD, OPEN: Tone.OPEN}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "ops", nargs="*", metavar="OP", help="a tile op, or tile for all (default: the modelled ones)"
    )
    options.add_properties(parser)
    options.add_spec(parser)
    options.add_build(parser)
    parser.add_argument(
        "--count", type=options.positive, metavar="N", help=f"mutants in all (default: {_PER_OP} for each op)"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="picks the sample (default: 0)")
    parser.add_argument(
        "--mutant-timeout", type=options.positive, default=600, metavar="SECONDS", help="(default: 600)"
    )
    options.add_solver(parser)
    options.add_jobs(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    own = options.load_own(args)
    if args.spec is None and not Path("asl").is_dir():
        raise InputError("there is no ASL to edit; give --spec, or run this in a checkout that has asl/")
    args.outputs.keep_spec(location := args.spec or Path())
    spec, solver = options.load_spec(args, location), make_solver(args.solver, args.timeout, args.smt2)
    assert spec
    others = list(dict.fromkeys(task.prop.op for task in tasks_of(spec, own) if task.prop.op not in OPS))
    named = [resolve(name, [*OPS, *others, Area.TILE], "op") for name in args.ops]
    asked = [*OPS, *others] if Area.TILE in named else list(dict.fromkeys(named or OPS))
    has = Binding(spec).has
    present = [op for op in asked if op in others or has(op)]
    absent = [op for op in asked if op not in present]
    settings = Sampling(
        solver, args.count or _PER_OP * len(present), args.seed, args.mutant_timeout, args.jobs, own
    )
    mutants = mutate(spec, present, settings) if present else []
    configs.note_in((mutant.counterexample for mutant in mutants), args.config)
    options.write_json(args, {"seed": args.seed, "absent": absent, "mutants": [m.to_json() for m in mutants]})
    _show(mutants, absent)
    return exit_status(STATUSES[mutant.status] for mutant in mutants)


def _show(mutants: Sequence[Mutant], absent: Sequence[str]) -> None:
    rows = []
    for mutant in mutants:
        place = "{file}:{line} ".format(**mutant.where) if mutant.where else ""
        why = f"by {mutant.killed_by}" if mutant.killed_by else mutant.reason or ""
        why += ", after a time-out" * (mutant.timed_out and mutant.status == KILLED)
        status = terminal.text(mutant.status, terminal.STYLES[_TONES[mutant.status]])
        rows.append(
            [terminal.text(mutant.op), status, terminal.text(why), terminal.text(place + mutant.edit)]
        )
    counts = Counter(mutant.status for mutant in mutants)
    lines = [f"Absent from the spec: {', '.join(absent)}"] if absent else []
    lines += [f"{len(mutants)} mutants: " + ", ".join(f"{counts[status]} {status}" for status in STATUSES)]
    if killable := len(mutants) - counts[EQUIVALENT]:
        lines += [f"Killed: {100 * counts[KILLED] / killable:.1f}% of those not proved equivalent"]
    terminal.write([terminal.columns(rows), *map(terminal.text, lines)])
