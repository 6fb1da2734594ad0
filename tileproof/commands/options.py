"""Options that several sub-commands share. This module imports nothing slow."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from concrete.errors import InputError
from concrete.files import write
from symbolic.asl.spec import Spec
from tileproof.reports.outputs import Outputs
from tileproof.specs import configs
from tileproof.text import as_json

if TYPE_CHECKING:
    from tileproof.proving.own import Own

# Every argument that names a path, so that no command can forget to check one.
_REPORTS, _FOLDERS = ("json", "html", "markdown", "junit", "coverage"), ("out", "smt2")
_INPUTS, _SPECS = ("cases", "tests", "reports", "properties"), ("spec", "file")
WAIVERS = Path("signoff-waivers.toml")


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise ArgumentTypeError(f"expected a whole number from 1, got {text!r}")
    return int(text)


def path(text: str) -> Path:
    # An unset shell variable would otherwise stand for the current folder.
    if not text:
        raise ArgumentTypeError("the path is empty")
    return Path(text)


def outputs(args: Namespace) -> Outputs:
    """Refuses, before any work, what cannot be written and what would destroy something."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    reports, folders = (
        {f"--{name}": given[name] for name in names if name in given} for names in (_REPORTS, _FOLDERS)
    )
    if "accept" in given:
        reports["--waivers"] = given.pop("waivers", WAIVERS)
    found = Outputs(reports, folders, builds=bool(given.get("build")) or "old" in given)
    for inputs in (given[name] for name in (*_INPUTS, "waivers") if name in given):
        found.keep(inputs if isinstance(inputs, list) else [inputs])
    for spec in (given[name] for name in _SPECS if name in given):
        found.keep_spec(spec)
    return found


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", type=path, metavar="FILE", help="write the results as JSON")


def add_spec(parser: ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "--spec", type=path, required=required, help="a pto-spec checkout, or one assembled .asl file"
    )
    add_config(parser)


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="set an ASL config; may be repeated",
    )


def add_build(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--build",
        action="store_true",
        help="generate the spec's decoders with its own scripts, which are run",
    )


def add_properties(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--properties",
        type=path,
        metavar="FILE",
        help="a Python file of your own properties and known defects",
    )


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument("-j", "--jobs", type=positive, metavar="N", help="processes (default: one per core)")


def add_solver(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--solver",
        action="append",
        metavar="NAME_OR_COMMAND",
        help="z3, cvc5, bitwuzla or the command of any SMT-LIB solver; repeat it, and all must agree",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="the limit for each query")
    parser.add_argument("--smt2", type=path, metavar="DIR", help="export every query as SMT-LIB")


def load_spec(args: Namespace, location: Path | None) -> Spec | None:
    """Leaves in `args.config` what was set, by the spec's own names."""
    config, spec = configs.parse(args.config), None
    if getattr(args, "build", False):
        from tileproof.specs import building

        if location is None:
            raise InputError("--build needs --spec")
        spec = building.load_spec(location, True, not getattr(args, "no_cache", False))
    elif location is not None:
        spec = Spec.load(location)
    spec, args.config = configs.set_in_one(spec, config)
    return spec


def load_own(args: Namespace) -> "Own | None":
    from tileproof.proving import selection

    own = selection.load_own(args.properties)
    args.outputs.keep(own.files if own else ())
    return own


def write_json(args: Namespace, content: dict[str, Any]) -> None:
    if args.json:
        config = {"config": args.config} if getattr(args, "config", None) else {}
        write(args.json, as_json({"format": 1} | content | config, indent=1) + "\n")


def add_claims(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--claims",
        action="append",
        default=[],
        type=path,
        metavar="FILE",
        help="an ASL file of your own claims about the machine; may be repeated",
    )


def load_claims(args: Namespace) -> dict[str, str]:
    from tileproof.proving import selection

    args.outputs.keep(args.claims)
    return selection.read_claims(args.claims)
