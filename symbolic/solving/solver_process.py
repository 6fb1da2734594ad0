"""The process that holds the solvers, so that one that hangs or crashes takes nothing else with it.

It reads one JSON request from each line of its input, and answers with one line. Each query starts
from a new solver, so its answer, its model and the work counted for it depend on its text alone.
"""

import json
import os
import re
import resource
import signal
import sys
import time
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from math import ceil
from typing import Any, NamedTuple

MOST_BYTES = 4 << 30  # of address space, which a solver reserves more of than it uses
_BATCH = 100  # commands that a program is sent at a time: few enough for a pipe to hold its replies

# How many of a solver's own steps make one unit of work, which takes roughly a millisecond.
_Z3_STEPS, _CVC5_STEPS = 2000, 200
_Z3_MOST_STEPS = 2**32 - 1

# Much faster than z3's default on bit-vectors with a few uninterpreted functions.
_Z3_BIT_BLAST = """(then simplify propagate-values solve-eqs simplify
    (! ackermannize_bv :div0_ackermann_limit 1000000) simplify max-bv-sharing bit-blast aig sat)"""
# z3's default for integers moves from one tactic to the next by the clock, so its answers do not repeat.
_Z3_INTEGERS = "(then simplify propagate-values smt)"


class Reply(NamedTuple):
    status: str  # sat, unsat, unknown, timeout, or what went wrong
    work: int = 0
    values: dict[str, int] | None = None


def _values(text: str) -> dict[str, int]:
    def number(literal: str) -> int:
        if literal in ("true", "false"):
            return literal == "true"
        return int(re.sub(r"[() ]", "", literal).replace("#", "0"), 0)

    return {
        name: number(literal) for name, literal in re.findall(r"\(([tw]\d+)\s+(\(- \d+\)|[#\w]+)\)", text)
    }


def _z3(text: str, logic: str, wanted: list[str], seconds: float, work: int, **_: bool) -> Reply:
    import z3

    context = z3.Context()  # a reused context would number its terms by what it held before

    def ask(command: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(context.ref(), command)).strip()

    def steps() -> int:
        return int(ask("(get-info :rlimit)").strip("()").split()[1])

    if complaint := ask(text):  # z3 reports an unsupported command by printing, not by raising
        raise RuntimeError(complaint)
    before, most = steps(), (work + 1) * _Z3_STEPS
    ask(f"(set-option :timeout {ceil(seconds * 1000)})(set-option :rlimit {most * (most <= _Z3_MOST_STEPS)})")
    try:
        status = ask(f"(check-sat-using {_Z3_BIT_BLAST if logic.endswith('BV') else _Z3_INTEGERS})")
    finally:  # these are global, and would limit the reading of the next query
        ask("(set-option :timeout 0)(set-option :rlimit 0)")
    used = (steps() - before) // _Z3_STEPS
    if (
        status == "unknown"
        and used <= work
        and "incomplete" not in (why := ask("(get-info :reason-unknown)"))
    ):
        return Reply(why if "memory" in why else "timeout")
    asked = status == "sat" and wanted
    return Reply(status, used, _values(ask(f"(get-value ({' '.join(wanted)}))")) if asked else None)


def _cvc5(text: str, logic: str, wanted: list[str], seconds: float, work: int, **_: bool) -> Reply:
    import cvc5

    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("produce-models", "true")
    solver.setOption("incremental", "false")
    solver.setOption("tlimit-per", str(ceil(seconds * 1000)))
    solver.setOption("rlimit-per", str((work + 1) * _CVC5_STEPS))
    parser = cvc5.InputParser(solver)
    symbols = parser.getSymbolManager()

    def ask(commands: str) -> str:
        parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, commands, "query")
        printed = ""
        while not (command := parser.nextCommand()).isNull():
            printed += command.invoke(solver, symbols)
        if "(error" in printed:  # a command that fails only prints so
            raise RuntimeError(printed)
        return printed

    ask(f"(set-logic {logic})\n{text}")
    result = solver.checkSat()
    used = solver.getStatistics()["resource::resourceUnitsUsed"]["value"] // _CVC5_STEPS
    if result.isUnknown():
        return Reply("timeout" if used <= work else "unknown", used)
    asked = result.isSat() and wanted
    return Reply(str(result), used, _values(ask(f"(get-value ({' '.join(wanted)}))")) if asked else None)


def _bitwuzla(text: str, logic: str, wanted: list[str], seconds: float, work: int, regroup: bool) -> Reply:
    """Bitwuzla counts no work, but polls a terminator at fixed points of its search.

    The polls are counted.
    """
    import bitwuzla

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.PP_NORMALIZE, regroup)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(f"(set-logic {logic})\n{text}", True, False)
    solver, used, late, deadline = parser.bitwuzla(), 0, False, time.monotonic() + seconds
    per_unit = ceil(6_000_000 / (100_000 + len(text)))  # the larger the query, the further apart those points

    def answers() -> Iterator[Iterator[bool]]:
        """Answers one unit of work's polls at a time, as there are too many to run Python code for each."""
        nonlocal used, late
        while used <= work and not (late := time.monotonic() > deadline):
            yield repeat(False, per_unit)
            used += 1
        yield repeat(True)

    solver.configure_terminator(chain.from_iterable(answers()).__next__)
    status = str(solver.check_sat())
    if late or status != "sat":
        return Reply("timeout" if late else status, used)
    found = {name: int(solver.get_value(parser.parse_term(name)).value(10)) for name in wanted}
    return Reply(status, used, found)


def _program(command: list[str], text: str, logic: str, wanted: list[str], **_: Any) -> Reply:
    """Any other SMT-LIB solver, through pySMT. It counts no work, and the parent keeps the time.

    With no `text` it is asked for its version, which takes the place of the status.
    """
    os.setpgid(0, 0)  # so that all it starts is killed with this process
    os.environ["PYSMT_CYTHON"] = "false"  # or pySMT compiles its parser wherever Cython is installed
    from pysmt.environment import Environment
    from pysmt.exceptions import SolverReturnedUnknownResultError, UnknownSolverAnswerError
    from pysmt.logics import get_logic_by_name
    from pysmt.smtlib.solver import SmtLibSolver

    class Program(SmtLibSolver):  # type: ignore[misc]
        def set_option(self, name: str, value: str) -> None:
            if name != ":diagnostic-output-channel":  # which would mix warnings with the answers
                super().set_option(name, value)

        def ask(self, *lines: str) -> Iterator[str]:
            """Our own text and not pySMT's rewriting of it, so that every solver gets the same query."""
            print(*lines, sep="\n", file=self.solver_stdin, flush=True)
            return (self.solver_stdout.readline().strip() for _ in lines)

    quiet = ["/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh", *command]  # pySMT would let that pipe fill up
    with Environment() as environment:
        solver = Program(quiet, environment, get_logic_by_name(logic), generate_models=True)
        try:
            if not text:
                return Reply(next(solver.ask("(get-info :version)")))
            lines = text.split("\n")
            for start in range(0, len(lines), _BATCH):
                for said in solver.ask(*lines[start : start + _BATCH]):
                    if said != "success":
                        raise UnknownSolverAnswerError(f"Solver returned: {said!r}")
            if not solver.solve():
                return Reply("unsat")
            if not wanted:
                return Reply("sat")
            print(f"(get-value ({' '.join(wanted)}))", file=solver.solver_stdin, flush=True)
            pairs = solver.parser.get_assignment_list(solver.solver_stdout)
            return Reply("sat", 0, {name: int(value.constant_value()) for name, value in pairs})
        except SolverReturnedUnknownResultError:
            return Reply("it answered unknown")  # it may have timed out, so this is treated as no answer
        finally:
            solver.solver.kill()
            solver.solver.wait()


_SOLVERS: dict[str, Callable[..., Reply]] = {"z3": _z3, "cvc5": _cvc5, "bitwuzla": _bitwuzla}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    if soft == resource.RLIM_INFINITY or soft > MOST_BYTES:  # a lower limit stays
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, hard))
    for line in sys.stdin:
        request: dict[str, Any] = json.loads(line)
        name = request.pop("solver")  # or a command, as a list
        try:
            reply = _program(name, **request) if type(name) is list else _SOLVERS[name](**request)
            if reply.status == "sat" and set(request["wanted"]) - set(reply.values or ()):
                reply = Reply("its model lacks a value")
        except Exception as error:  # whatever a solver raises costs one answer
            reply = Reply(f"{type(error).__name__}: {error}"[:200])
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
