"""The public functions. They check their arguments and leave the work to what the command line uses."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import wraps
from importlib import import_module
from random import Random
from typing import Any

from concrete.errors import InputError
from concrete.pto.casefile import read_objects, to_json
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from symbolic.claims.properties import Check, Claim, Property, Suite
from symbolic.solving.solver import Solver
from symbolic.terms.dag import BOOL, Term
from tileproof import engine, systems
from tileproof.cache import Cache
from tileproof.proving import decide, decide_all, empty_report, make_solver
from tileproof.pto.cases.random_cases import random_case
from tileproof.record import Report
from tileproof.replay import CaseResult, run_cases
from tileproof.results import PROVED, Result

Location = str | os.PathLike[str]
Names = str | Sequence[str] | None

_REPLAYS = 40


def prove(
    *targets: str | Suite,
    property: Names = None,
    spec: Location | None = None,
    solver: Names = None,
    timeout: float | None = None,
    smt2: Location | None = None,
    jobs: int | None = None,
    cache: bool = False,
) -> Report:
    """Prove the properties of ops and systems, given by name, or your own from `property_of`.

    With no target it proves everything. The report is true only if all holds, known defects aside.
    """
    loaded, asker = _spec(spec), make_solver(_names(solver, "solver"), timeout, smt2)
    props: list[Property] = []
    for target in targets or ([systems.PTO] if loaded else systems.SYSTEMS):
        if isinstance(target, str):
            props += systems.named(target)
        elif isinstance(target, Suite):
            props += target.properties
        elif callable(target):
            raise InputError('to prove a function, first decorate it with @tileproof.property_of("OP")')
        else:
            raise InputError(f'expected a name, as in prove("MGATHER", "MSCATTER"), got {target!r}')
    plan = systems.plan(systems.with_ids(props, _names(property, "property")), loaded)
    report = empty_report(plan, asker, spec)
    # A user's own property runs in this process, where its mistakes raise and a debugger works.
    own = [result for task in plan.tasks if not task.stock for result in _decide_own(task, asker)]
    stock = [task for task in plan.tasks if task.stock]
    report.results = own + decide_all(stock, asker, Cache(asker) if cache else None, jobs)
    return report


def _decide_own(task: systems.Task, solver: Solver) -> list[Result]:
    """Python's `is` and `isinstance` see a term, not its value, so a proof is tried on random cases too."""
    results, prop, rng = decide(task, solver), task.prop, Random(0)
    if prop.op in OPS and [result.verdict for result in results] == [PROVED]:
        cases = (to_json(random_case(rng, prop.op)) for _ in range(_REPLAYS))
        refutations = (engine.refutation_by(prop, task.models, solver, case) for case in cases)
        return [next(filter(None, refutations), results[0])]
    return results


def run(
    cases: Location | Mapping[str, Any] | Iterable[Mapping[str, Any]],
    *,
    model: str | None = None,
    spec: Location | None = None,
    jobs: int | None = None,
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
    return run_cases(objects, None if model is None else str(model), _spec(spec), jobs)


def generate(
    op: str,
    *,
    outcome: str = "ok",
    count: int = 1,
    seed: int = 0,
    large: bool = False,
    spec: Location | None = None,
    solver: Names = None,
    timeout: float | None = None,
    smt2: Location | None = None,
) -> list[dict[str, Any]]:
    """Different cases of an operation that end in `outcome`: `count`, or fewer if no more are found."""
    if type(count) is not int or count < 1:
        raise InputError(f"count: expected a whole number from 1, got {count!r}")
    from tileproof.pto.cases.generation import Generator

    asker = make_solver(_names(solver, "solver"), timeout, smt2)
    return Generator(_spec(spec), asker).generate(str(op), str(outcome), count, seed, large)


def property_of(*ops: str, id: str | None = None) -> Callable[[Check], Suite]:
    """Make a function that yields claims about a transition into a property of PTO ops, for `prove`."""
    if not ops or not all(isinstance(op, str) for op in ops):
        raise InputError('name the ops, as in @tileproof.property_of("MGATHER", "MGATHER_MASK")')
    chosen = dict.fromkeys(systems.resolve(op, OPS, "op") for op in ops)

    def decorate(function: Check) -> Suite:
        try:
            inspect.signature(function).bind(None)
        except TypeError:
            raise InputError("a property is a function of one argument, the transition") from None
        name = getattr(function, "__name__", "").strip("_").replace("_", "-").lower() if id is None else id
        if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9]+(-+[a-z0-9]+)*", name):
            raise InputError(f'{name!r} cannot be an id; give one such as id="stays-defined"')
        # A saved counterexample names its property, and `run` would replay the wrong one.
        if any(prop.id == name for prop in systems.properties_of(systems.PTO)):
            raise InputError(f"a built-in property is called {name!r}; give yours another id")
        suite = Suite(systems.PTO)
        domain = import_module(systems.SYSTEMS[systems.PTO]).OPERANDS
        suite.property(name, *chosen, domain=domain)(_checked(function, name))
        return suite

    return decorate


def _checked(function: Check, name: str) -> Check:
    """Python would take a word, a number or an empty list for a truth value, and might then prove it."""

    @wraps(function)
    def check(transition: Any) -> Iterator[Claim]:
        claims: object = function(transition)
        for claim in claims if isinstance(claims, Iterable) else [claims]:
            if not isinstance(claim, Claim) or not isinstance(claim.says, str):
                raise InputError(f'{name} must yield claims, as in `yield Claim("what it says", condition)`')
            parts = claim.holds if isinstance(claim.holds, Sequence) else [claim.holds]
            if not parts or not all(map(_is_condition, [claim.given, *parts])):
                raise InputError(
                    f"{name}: in the claim {claim.says!r}, `holds` and `given` must be conditions,"
                    " such as comparisons or results of and_(), or_() and not_()"
                )
            if claim.element is not None and not _is_element(claim.element, transition):
                raise InputError(f"{name}: in the claim {claim.says!r}, `element` is (operand, row, column)")
            yield claim

    return check


def _is_condition(value: object) -> bool:
    return type(value) is bool or (isinstance(value, Term) and value.sort == BOOL)


def _is_element(value: object, transition: Any) -> bool:
    return isinstance(value, tuple) and len(value) == 3 and value[0] in transition.args


def _names(given: Names, what: str) -> list[str]:
    names = [] if given is None else [given] if isinstance(given, str) else given
    if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{what}: expected a name or a list of names, got {given!r}")
    return list(names)


def _spec(location: Location | None) -> Spec | None:
    if location is None:
        return None
    if not isinstance(location, str | os.PathLike) or location == "":
        raise InputError(f"spec: expected the path of a checkout or of an .asl file, got {location!r}")
    return Spec.load(location)
