import sys
from argparse import ArgumentParser, Namespace

from concrete.errors import InputError
from concrete.pto.vocabulary import Outcome
from symbolic.terms.dag import Unsupported
from tileproof.cases.points import Inexpressible
from tileproof.commands import options
from tileproof.generating.outcomes import Generator
from tileproof.generating.programs import ProgramGenerator
from tileproof.programs.cases import point
from tileproof.programs.listing import listing
from tileproof.proving.deciding import make_solver
from tileproof.reports.counterexamples import save_case
from tileproof.specs import configs
from tileproof.statuses import HOLDS, UNDECIDED
from tileproof.text import as_json, inert, plain, warn


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("op", metavar="OP", help="a modelled PTO op, or any operation of --spec")
    parser.add_argument("--outcome", help=f"{', '.join(Outcome.__members__)} (default: ok)")
    parser.add_argument("--count", type=options.positive, metavar="N", help="(default: 1)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="picks the cases (default: 0)")
    parser.add_argument("--large", action="store_true", help="tiles with tens or hundreds of rows or columns")
    parser.add_argument("--cover", action="store_true", help="a few cases that take the op's branches")
    parser.add_argument("--program", action="store_true", help="instruction words that run from the reset")
    parser.add_argument("--out", type=options.path, metavar="DIR", help="write each case and its AVS point")
    options.add_spec(parser)
    options.add_build(parser)
    options.add_solver(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    if args.program:
        return _programs(args)
    generator = Generator(
        options.load_spec(args, args.spec), make_solver(args.solver or [], args.timeout, args.smt2)
    )
    if args.cover and (args.outcome or args.count or args.large):
        raise InputError("--cover chooses the cases itself, so it takes no --outcome, --count or --large")
    outcome, count, coverage = args.outcome or "ok", args.count or 1, None
    try:
        if args.cover:
            cases, coverage = generator.cover(args.op, args.seed)
        else:
            cases = generator.generate(args.op, outcome, count, args.seed, args.large)
        shortfall = f"found {len(cases)} of {count} cases with the outcome {outcome}"
    except Unsupported as error:
        cases, shortfall = [], f"unsupported: {error}"
    configs.note_in(cases, args.config)
    options.write_json(args, {"cases": cases} | ({"coverage": coverage.as_json()} if coverage else {}))
    for case in cases:
        print(as_json(case))
    for case in cases if args.out else ():
        save_case(case, args.out, args.outputs)
        try:
            test = generator.point(case)
            args.outputs.save(args.out, test.name, configs.asserted_in(test.text, args.config))
        except Inexpressible as why:
            warn(f"{case['id']} has no AVS point: {why}")
    for line in coverage.lines() if coverage else ():
        print(inert(plain(line)), file=sys.stderr)
    if len(cases) < count:
        warn("found no case" if coverage else shortfall)
        return UNDECIDED
    return HOLDS


def _programs(args: Namespace) -> int:
    if args.cover or args.large or (args.outcome or "ok").lower() != "ok":
        raise InputError("--program completes the instruction, so it takes no --outcome, --cover or --large")
    generator, count = ProgramGenerator(options.load_spec(args, args.spec)), args.count or 1
    try:
        found = generator.generate(args.op, count, args.seed)
        shortfall = f"found {len(found)} of {count} programs that complete {args.op}"
    except Unsupported as error:
        found, shortfall = [], f"unsupported: {error}"
    cases = [each.to_json() for each in found]
    configs.note_in(cases, args.config)
    options.write_json(args, {"cases": cases})
    for case, data in zip(found, cases, strict=True):
        print(case.id, *(inert(line) for line in listing(generator.stepper, case.program)), sep="\n  ")
        if args.out:
            save_case(data, args.out, args.outputs)
            test = point(generator.stepper, case)
            args.outputs.save(args.out, test.name, configs.asserted_in(test.text, args.config))
    if len(found) < count:
        warn(shortfall)
    return UNDECIDED if len(found) < count else HOLDS
