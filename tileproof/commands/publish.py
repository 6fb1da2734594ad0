"""The reports that `prove`, `signoff` and `merge` can write."""

from argparse import ArgumentParser, Namespace
from typing import Any

from concrete.files import write
from tileproof.commands import options
from tileproof.reports import github, html, junit, terminal
from tileproof.reports.document import Document


def add_options(parser: ArgumentParser) -> None:
    options.add_json(parser)
    for flag, purpose in {
        "--html": "write one self-contained page",
        "--markdown": "append a summary, as for $GITHUB_STEP_SUMMARY",
        "--junit": "write JUnit XML",
    }.items():
        parser.add_argument(flag, type=options.path, metavar="FILE", help=purpose)
    parser.add_argument(
        "--accept-bounds", action="store_true", help="let a proof within bounds that the tool chose pass"
    )
    parser.add_argument("--annotations", action="store_true", help="print GitHub annotations on ASL lines")
    parser.add_argument(
        "-v",
        "--verbose",
        action="store_true",
        help="also draw what is known or waived; show all of a sign-off",
    )


def publish(record: dict[str, Any], document: Document, args: Namespace) -> int:
    """Gives the exit status."""
    # Files first, so that a closed pipe loses none of them.
    options.write_json(args, record)
    if args.html:
        write(args.html, html.page(document))
    if args.markdown:
        write(args.markdown, github.summary(document, args.verbose), append=True)
    if args.junit:
        write(args.junit, junit.xml(document))
    if args.annotations:
        print(github.annotations(document), end="")
    terminal.show(document, args.verbose)
    return int(record["status"])
