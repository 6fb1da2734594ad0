"""The public functions. They check their arguments and leave the work to what the command line uses."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from concrete.errors import InputError
from concrete.pto.casefile import read_objects
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Suite
from tileproof.proving import selection
from tileproof.proving.cache import Cache
from tileproof.proving.deciding import decide, decide_all, empty_report, make_solver
from tileproof.proving.own import Own
from tileproof.proving.record import ProofRun
from tileproof.proving.replay import CaseResult, run_cases
from tileproof.specs import building, configs

Location = str | os.PathLike[str]
Names = str | Sequence[str] | None
Config = Mapping[str, str | int] | None


class Report(ProofRun):
    """The record of a `prove` run, which prints as the terminal shows it."""

    def __str__(self) -> str:
        from tileproof.reports import proofs, terminal  # slow to import, and seldom needed

        return terminal.described(proofs.document(self))


def prove(
    *targets: str | Suite,
    property: Names = None,
    spec: Location | None = None,
    solver: Names = None,
    timeout: float | None = None,
    smt2: Location | None = None,
    jobs: int | None = None,
    cache: bool = False,
    properties: Location | None = None,
    config: Config = None,
    accept_bounds: bool = False,
    claims: Location | Sequence[Location] = (),
    build: bool = False,
) -> Report:
    """Prove the properties of ops and systems, given by name, or your own from `property_of`.

    With no target it proves everything. The report is true only if all holds, known defects aside.
    A proof within bounds that the tool chose holds only with `accept_bounds`.
    """
    if type(accept_bounds) is not bool:
        raise InputError(f"accept_bounds: expected True or False, got {accept_bounds!r}")
    (loaded, settings), asker = (
        _spec(spec, config, build),
        make_solver(_names(solver, "solver"), timeout, smt2),
    )
    for target in (target for target in targets if not isinstance(target, str | Suite)):
        if callable(target):
            raise InputError('to prove a function, first decorate it with @tileproof.property_of("OP")')
        raise InputError(f'expected a name, as in prove("MGATHER", "MSCATTER"), got {target!r}')
    files = [claims] if isinstance(claims, str | os.PathLike) else claims
    if not isinstance(files, Sequence) or not all(
        each and isinstance(each, str | os.PathLike) for each in files
    ):
        raise InputError(f"claims: expected the path of an ASL file, or a list of them, got {claims!r}")
    ids, texts = _names(property, "property"), selection.read_claims(files)
    plan = selection.select(targets, ids, loaded, _own(properties), claims=texts)
    report = Report(**vars(empty_report(plan, asker, spec)))
    report.accept_bounds, report.config = accept_bounds, settings
    # A property given as a target runs in this process, where its mistakes raise and a debugger works.
    given = [result for task in plan.tasks if not task.stock for result in decide(task, asker)]
    stock = [task for task in plan.tasks if task.stock]
    report.results = given + decide_all(stock, asker, Cache(asker) if cache else None, jobs)
    configs.note_in((result.counterexample for result in report.results), settings)
    return report


def run(
    cases: Location | Mapping[str, Any] | Iterable[Mapping[str, Any]],
    *,
    model: str | None = None,
    spec: Location | None = None,
    jobs: int | None = None,
    properties: Location | None = None,
    config: Config = None,
    build: bool = False,
) -> list[CaseResult]:
    """Run a case file, one case or several. A counterexample is also replayed against its property."""
    objects: Sequence[tuple[str, Any]]
    if isinstance(cases, str | os.PathLike):
        objects = read_objects(cases)
    elif isinstance(cases, Iterable):
        listed = [dict(cases)] if isinstance(cases, Mapping) else cases
        objects = [(f"case {number}", case) for number, case in enumerate(listed, 1)]
    else:
        raise InputError(f"cases: expected a path, a case as a dict, or a list of cases, got {cases!r}")
    if not objects:
        raise InputError("cases: there are none to run")
    loaded, settings = _spec(spec, config, build)
    return run_cases(objects, None if model is None else str(model), loaded, jobs, _own(properties), settings)


def generate(
    op: str,
    *,
    outcome: str = "ok",
    count: int = 1,
    seed: int = 0,
    large: bool = False,
    program: bool = False,
    dtype: Names = None,
    raw: bool = False,
    spec: Location | None = None,
    solver: Names = None,
    timeout: float | None = None,
    smt2: Location | None = None,
    config: Config = None,
    build: bool = False,
) -> list[dict[str, Any]]:
    """Different cases of an operation that end in `outcome`: `count`, or fewer if no more are found.

    With `program`, each is a list of instruction words that completes the instruction from the reset.
    """
    if type(count) is not int or count < 1:
        raise InputError(f"count: expected a whole number from 1, got {count!r}")
    for name, flag in (("program", program), ("raw", raw)):
        if type(flag) is not bool:
            raise InputError(f"{name}: expected True or False, got {flag!r}")
    if program and (large or str(outcome).lower() != "ok"):
        raise InputError("a program completes its instruction, so it takes no `outcome` or `large`")
    from tileproof.generating.hardware import Wishes
    from tileproof.generating.outcomes import Generator
    from tileproof.generating.programs import ProgramGenerator

    asker = make_solver(_names(solver, "solver"), timeout, smt2)
    loaded, settings = _spec(spec, config, build)
    wishes = Wishes.of(_names(dtype, "dtype"), raw, loaded)
    if program:
        cases = [each.to_json() for each in ProgramGenerator(loaded, wishes).generate(str(op), count, seed)]
    else:
        cases = list(Generator(loaded, asker, wishes).generate(str(op), str(outcome), count, seed, large))
    configs.note_in(cases, settings)
    return cases


def _names(given: Names, what: str) -> list[str]:
    names = [] if given is None else [given] if isinstance(given, str) else given
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{what}: expected a name or a list of names, got {given!r}")
    return list(names)


def _spec(location: Location | None, config: Config, build: bool) -> tuple[Spec | None, configs.Config]:
    if location is not None and (not isinstance(location, str | os.PathLike) or location == ""):
        raise InputError(f"spec: expected the path of a checkout or of an .asl file, got {location!r}")
    if type(build) is not bool or (build and location is None):
        raise InputError(f"build: expected False, or True with a spec, got {build!r}")
    spec = None if location is None else building.load_spec(location, build)
    return configs.set_in_one(spec, configs.of_values(config))


def _own(location: Location | None) -> Own | None:
    if location is not None and (not isinstance(location, str | os.PathLike) or location == ""):
        raise InputError(f"properties: expected the path of a Python file, got {location!r}")
    return selection.load_own(location)
