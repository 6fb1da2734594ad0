"""The reports that `prove` and `merge` can write."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from tileproof.commands import options
from tileproof.counterexamples import Saved
from tileproof.record import Report
from tileproof.reports import github, html, junit, terminal


def add_options(parser: ArgumentParser) -> None:
    options.add_json(parser)
    for flag, purpose in {
        "--html": "write one self-contained page",
        "--markdown": "append a summary, as for $GITHUB_STEP_SUMMARY",
        "--junit": "write JUnit XML",
    }.items():
        parser.add_argument(flag, type=options.output_file, metavar="FILE", help=purpose)
    parser.add_argument("--annotations", action="store_true", help="print GitHub annotations on ASL lines")
    parser.add_argument("-v", "--verbose", action="store_true", help="also draw the known defects")


def keep_inputs(args: Namespace, inputs: Sequence[Path | None]) -> None:
    for output in (args.json, args.html, args.markdown, args.junit):
        options.keep_inputs(output, inputs)


def publish(report: Report, args: Namespace, saved: Sequence[Saved | None] = ()) -> int:
    # Files first, so that a closed pipe loses none of them.
    options.write_json(args.json, report.to_json())
    if args.html:
        options.write(args.html, html.page(report))
    if args.markdown:
        options.write(args.markdown, github.summary(report), append=True)
    if args.junit:
        options.write(args.junit, junit.document(report))
    terminal.show(report, saved, args.verbose)
    if args.annotations:
        print(github.annotations(report), end="")
    return report.status()
