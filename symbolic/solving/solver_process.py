"""The process that holds the solvers, so that one that hangs or crashes takes nothing else with it.

It reads one JSON request from each line of its input, and answers with one line.
"""

import io
import json
import re
import resource
import signal
import sys
from typing import Any

MOST_BYTES = 4 << 30  # of address space, which a solver reserves more of than it uses

Reply = tuple[str, dict[str, int]]

# Much faster than z3's default on bit-vectors with a few unknown functions.
_Z3_BIT_BLAST = """(then simplify propagate-values solve-eqs simplify
    (! ackermannize_bv :div0_ackermann_limit 1000000) simplify max-bv-sharing bit-blast aig sat)"""


def _values(text: str) -> dict[str, int]:
    def number(literal: str) -> int:
        if literal in ("true", "false"):
            return literal == "true"
        return int(re.sub(r"[() ]", "", literal).replace("#", "0"), 0)

    return {
        name: number(literal) for name, literal in re.findall(r"\(([tw]\d+)\s+(\(- \d+\)|[#\w]+)\)", text)
    }


def _z3(text: str, logic: str, wanted: list[str], seconds: float) -> Reply:
    import z3

    def ask(command: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(z3.main_ctx().ref(), command)).strip()

    ask(f"(reset)(set-option :timeout {int(seconds * 1000)})\n{text}")
    status = ask(f"(check-sat-using {_Z3_BIT_BLAST})" if logic.endswith("BV") else "(check-sat)")
    return status, _values(ask(f"(get-value ({' '.join(wanted)}))")) if status == "sat" and wanted else {}


def _cvc5(text: str, logic: str, wanted: list[str], seconds: float) -> Reply:
    from pysmt.environment import reset_env
    from pysmt.exceptions import SolverReturnedUnknownResultError
    from pysmt.smtlib.parser import SmtLibParser

    environment = reset_env()
    formula = SmtLibParser(environment).get_script(io.StringIO(text)).get_last_formula()
    options = {"tlimit-per": int(seconds * 1000)}
    with environment.factory.Solver(name="cvc5", logic=logic, solver_options=options) as solver:
        solver.add_assertion(formula)
        try:
            if not solver.solve():
                return "unsat", {}
        except SolverReturnedUnknownResultError:
            return "unknown", {}
        symbols = map(environment.formula_manager.get_symbol, wanted)
        return "sat", {str(s.symbol_name()): int(solver.get_value(s).constant_value()) for s in symbols}


def _bitwuzla(text: str, logic: str, wanted: list[str], seconds: float) -> Reply:
    import bitwuzla

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.TIME_LIMIT_PER, int(seconds * 1000))
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(f"(set-logic {logic})\n{text}", True, False)
    solver = parser.bitwuzla()
    status = str(solver.check_sat())
    if status != "sat":
        return status, {}
    found = {name: solver.get_value(parser.parse_term(name)).value(10) for name in wanted}
    return status, {name: int(value) for name, value in found.items()}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, resource.getrlimit(resource.RLIMIT_AS)[1]))
    for line in sys.stdin:
        request: dict[str, Any] = json.loads(line)
        solve = {"z3": _z3, "cvc5": _cvc5, "bitwuzla": _bitwuzla}[request.pop("solver")]
        try:
            reply = solve(**request)
        except Exception as error:  # whatever a solver raises costs one answer
            reply = (f"{type(error).__name__}: {error}"[:200], {})
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
