"""The `tileproof` command. Only the chosen sub-command is imported, so that it starts quickly."""

import argparse
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from importlib import import_module
from typing import NoReturn

import tileproof
from concrete.errors import InputError
from tileproof.statuses import BAD_INPUT, UNDECIDED
from tileproof.text import inert, warn

# Each is a module of tileproof.commands, with `configure(parser)` and `main(args) -> exit status`.
# One that needs to may also have its own `parse(parser, argv)`.
COMMANDS = {
    "prove": "prove the properties of ops, on the built-in models or on a spec's ASL",
    "list": "show the operations, with their parameters",
    "run": "run case files, and replay counterexamples",
    "generate": "make cases for an operation, and ASL tests of them",
    "asl": "run ASL tests against a spec, or prove that an ASL function cannot fail",
    "signoff": "say what a change to a spec does to each op",
    "mutate": "edit a spec's ASL mechanically, and see whether the properties notice",
    "fli": "find a value among RISC-V's FLI constants",
    "merge": "join the reports of `prove --shard` or `signoff --shard`",
}
_SIGNALLED = 128  # a shell reports death by a signal as this plus its number


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def _dispatch(argv: list[str], owns_process: bool) -> int:
    parser = _Parser(
        prog="tileproof",
        description=tileproof.__doc__,
        epilog="exit status: 0 all holds, 1 something is refuted, 2 bad usage or input, 3 undecided",
    )
    parser.add_argument("--version", action="version", version=f"tileproof {tileproof.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            module = import_module(f"tileproof.commands.{name}")
            module.configure(command)
            runner = import_module("tileproof.workers")
            if owns_process:
                runner.collect_seldom()
                runner.unwind_on_signals()
                import_module("tileproof.progress").keep_showing()
            parse = getattr(module, "parse", _Parser.parse_intermixed_args)
            args = parse(command, argv[1:])
            args.outputs = import_module("tileproof.commands.options").outputs(args)
            try:
                return int(runner.with_room(partial(module.main, args)))
            finally:
                if owns_process:
                    runner.collect_seldom()  # or Python scans all the terms and trees as it exits
                runner.raise_if_stopped()
    if argv and (close := get_close_matches(argv[0].lower(), COMMANDS, n=1)):
        raise InputError(f"unknown command {argv[0]!r}; did you mean {close[0]}?")
    parser.parse_args(argv)
    parser.error("the command must come first")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv), argv is None)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt as stopped:
        return _stop("interrupted", _SIGNALLED + next(iter(stopped.args), signal.SIGINT))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
        return _SIGNALLED + signal.SIGPIPE
    except InputError as error:
        return _stop(str(error), BAD_INPUT)
    except OSError as error:
        from tileproof.workers import describe_os_error

        return _stop(describe_os_error(error), BAD_INPUT)
    except Exception:
        # Python's own status for this is 1, which here would mean "refuted".
        sys.stderr.write(inert(traceback.format_exc()))
        return _stop("internal error; nothing was decided", UNDECIDED)


def _stop(message: str, status: int) -> int:
    with suppress(OSError):  # after SIGHUP there may be no terminal
        warn(message)
    return status
