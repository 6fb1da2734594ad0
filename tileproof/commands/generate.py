import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from concrete.errors import InputError
from concrete.pto.vocabulary import Outcome
from symbolic.asl.spec import Spec
from symbolic.claims.scenario import CaseData
from symbolic.terms.dag import Unsupported
from tileproof.cases.points import Inexpressible
from tileproof.commands import options
from tileproof.generating.hardware import Wishes
from tileproof.generating.outcomes import Generator
from tileproof.generating.programs import ProgramGenerator
from tileproof.programs import readmemh
from tileproof.programs.cases import point, start
from tileproof.programs.listing import listing
from tileproof.progress import Progress
from tileproof.proving.deciding import make_solver
from tileproof.reports.counterexamples import save_case
from tileproof.specs import configs
from tileproof.statuses import HOLDS, UNDECIDED
from tileproof.text import as_json, inert, plain, warn
from tileproof.workers import Stopped

_T = TypeVar("_T")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("op", metavar="OP", help="a modelled PTO op, or any operation of --spec")
    parser.add_argument("--outcome", help=f"{', '.join(Outcome.__members__)} (default: ok)")
    parser.add_argument("--count", type=options.positive, metavar="N", help="(default: 1)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="picks the cases (default: 0)")
    parser.add_argument("--large", action="store_true", help="tiles with tens or hundreds of rows or columns")
    parser.add_argument("--cover", action="store_true", help="a few cases that take the op's branches")
    parser.add_argument("--program", action="store_true", help="instruction words that run from the reset")
    parser.add_argument(
        "--dtype", action="append", default=[], metavar="TYPE", help="of its tiles; may be repeated"
    )
    parser.add_argument("--raw", action="store_true", help="also what no hardware would hold or compute")
    parser.add_argument("--out", type=options.path, metavar="DIR", help="write each case and its AVS point")
    options.add_spec(parser)
    options.add_build(parser)
    options.add_solver(parser)
    options.add_json(parser)


def main(args: Namespace) -> int:
    if args.program and (args.cover or args.large or (args.outcome or "ok").lower() != "ok"):
        raise InputError("--program completes the instruction, so it takes no --outcome, --cover or --large")
    if args.cover and (args.outcome or args.count or args.large):
        raise InputError("--cover chooses the cases itself, so it takes no --outcome, --count or --large")
    with Progress("reading the spec", 1):
        spec = options.load_spec(args, args.spec)
    wishes = Wishes.of(args.dtype, args.raw, spec)
    cases, shortfall = (_programs if args.program else _cases)(args, spec, wishes)
    if lacking := sum("placeholder" in each for each in cases) * (not wishes.takes_placeholders):
        warn(f"{lacking} of the cases lack their result, which is placeholder arithmetic; --raw includes it")
    if shortfall:
        warn(shortfall)
    return UNDECIDED if shortfall else HOLDS


def _gathered(found: Iterable[_T], count: int, what: str) -> tuple[list[_T], str | None]:
    """As many as come before any interruption, and why they are too few if they are."""
    cases: list[_T] = []
    try:
        with suppress(Stopped), Progress(f"looking for {what}", count) as progress:
            for case in found:
                cases.append(case)
                progress.go_on()
    except Unsupported as error:
        return cases, f"unsupported: {error}"
    return cases, f"found {len(cases)} of {count} {what}" if len(cases) < count else None


def _cases(args: Namespace, spec: Spec | None, wishes: Wishes) -> tuple[list[CaseData], str | None]:
    generator = Generator(spec, make_solver(args.solver or [], args.timeout, args.smt2), wishes)
    outcome, count, coverage = args.outcome or "ok", args.count or 1, None
    if args.cover:
        try:
            cases, coverage = generator.cover(args.op, args.seed)
            shortfall = None if cases else "found no case"
        except Unsupported as error:
            cases, shortfall = [], f"unsupported: {error}"
    else:
        found = generator.generate(args.op, outcome, count, args.seed, args.large)
        cases, shortfall = _gathered(found, count, f"cases with the outcome {outcome}")
    configs.note_in(cases, args.config)
    options.write_json(args, {"cases": cases} | ({"coverage": coverage.as_json()} if coverage else {}))
    for case in cases:
        print(as_json(case))
    with Progress("saving cases and tests", len(cases)) as progress:
        for case in cases if args.out else ():
            save_case(case, args.out, args.outputs)
            try:
                test = generator.point(case)
                args.outputs.save(args.out, test.name, configs.asserted_in(test.text, args.config))
            except Inexpressible as why:
                warn(f"{case['id']} has no AVS point: {why}")
            progress.go_on()
    for line in coverage.lines() if coverage else ():
        print(inert(plain(line)), file=sys.stderr)
    return cases, shortfall


def _programs(args: Namespace, spec: Spec | None, wishes: Wishes) -> tuple[list[CaseData], str | None]:
    generator, count = ProgramGenerator(spec, wishes), args.count or 1
    found, shortfall = _gathered(
        generator.generate(args.op, count, args.seed), count, f"programs that complete {args.op}"
    )
    cases, stepper = [each.to_json() for each in found], generator.stepper
    configs.note_in(cases, args.config)
    options.write_json(args, {"cases": cases})
    for case, data in zip(found, cases, strict=True):
        lines = listing(stepper.starting(start(stepper, case)), case.program)
        print(case.id, *map(inert, lines), sep="\n  ")
        if args.out:
            save_case(data, args.out, args.outputs)
            test = point(stepper, case)
            args.outputs.save(args.out, test.name, configs.asserted_in(test.text, args.config))
            for name, text in readmemh.files(stepper, case).items():
                args.outputs.save(args.out, name, text)
    return cases, shortfall
