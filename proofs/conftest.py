"""One test for each op and property of the SYSTEM that a test file names, and PTO's cross-checks."""

import json
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import pytest

from concrete.errors import InputError
from symbolic.asl.spec import Spec
from symbolic.pto.spec.operations import Operations
from tileproof.proving import selection, systems
from tileproof.proving.cache import Cache
from tileproof.proving.deciding import decide, decide_all, make_solver
from tileproof.proving.record import ProofRun
from tileproof.proving.results import Result
from tileproof.reports import counterexamples, proofs, terminal
from tileproof.reports.outputs import Outputs
from tileproof.specs import building, configs
from tileproof.statuses import HOLDS
from tileproof.text import inert, plain
from tileproof.workers import collect_seldom, cores

SPEC = pytest.StashKey()
SOLVER = pytest.StashKey()
OWN = pytest.StashKey()
CLAIMS = pytest.StashKey()
CONFIG = pytest.StashKey()
OUTPUTS = pytest.StashKey()
WITH_ASL = "both models and the ASL"
EXAMPLE_SPEC = Path(__file__).parents[1] / "examples" / "spec"


def pytest_addoption(parser):
    group = parser.getgroup("tileproof")
    group.addoption("--spec", metavar="PATH", help="prove PTO on this pto-spec checkout or .asl file")
    group.addoption("--build", action="store_true", help="with --spec, run its generator of decoders")
    group.addoption("--claims", action="append", default=[], metavar="FILE", help="your claims, in ASL")
    group.addoption("--config", action="append", default=[], metavar="NAME=VALUE", help="set an ASL config")
    group.addoption("--properties", metavar="FILE", help="a Python file of your own properties and defects")
    group.addoption("--solver", action="append", help="z3, cvc5, bitwuzla or a command; if several, all")
    group.addoption("--solver-timeout", type=float, metavar="SECONDS", help="the limit for each query")
    group.addoption("--accept-bounds", action="store_true", help="pass a proof within the tool's own bounds")
    group.addoption("--cases", type=int, default=48, metavar="N", help="random cases for each cross-check")
    group.addoption("--case-seed", type=int, default=0, metavar="N", help="another gives other cases")
    group.addoption("--no-cache", action="store_true", help="neither read nor keep earlier verdicts")
    group.addoption("--afresh", action="store_true", help="search for each known defect's case again")
    group.addoption("--out", default=counterexamples.FOLDER, metavar="DIR", help="where counterexamples go")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """Use every core, unless the command line says how to run."""
    option = config.option
    undecided = config.pluginmanager.hasplugin("xdist") and option.numprocesses is None and not option.tx
    if undecided and not hasattr(config, "workerinput") and not option.usepdb and cores() > 1:
        option.numprocesses = cores()
    return (yield)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadScopeScheduling

    class ByOp(LoadScopeScheduling):
        """A process keeps an op's transitions, so an op's tests share a worker."""

        def _split_scope(self, nodeid):
            return nodeid.partition(":test[")[0] + nodeid.partition(":test[")[2].partition("-")[0]

    return ByOp(config, log) if config.option.dist == "load" else None


def pytest_configure(config):
    collect_seldom()
    option = config.option
    try:
        if option.spec == "":
            raise InputError("--spec: the path is empty")
        if (option.build or option.claims) and not option.spec:
            raise InputError(f"{'--build' if option.build else '--claims'} needs --spec")
        if option.cases < 1:
            raise InputError(f"--cases: expected a whole number from 1, got {option.cases}")
        config.stash[OUTPUTS] = Outputs(folders={"--out": Path(option.out)})
        spec = building.load_spec(option.spec, option.build, not option.no_cache) if option.spec else None
        if spec:
            config.stash[OUTPUTS].keep_spec(Path(option.spec))
        config.stash[SPEC], config.stash[CONFIG] = configs.set_in_one(spec, configs.parse(option.config))
        config.stash[OWN] = selection.load_own(option.properties)
        config.stash[CLAIMS] = selection.read_claims(option.claims)
        config.stash[OUTPUTS].keep(map(Path, option.claims))
        config.stash[SOLVER] = make_solver(option.solver, option.solver_timeout)
    except InputError as error:
        raise pytest.UsageError(plain(error)) from None
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Findings(config))


def pytest_sessionfinish():
    collect_seldom()  # pytest scans all objects several times as it ends


def pytest_ignore_collect(collection_path, config):
    # A spec concerns only PTO. Another system's file is still run if it is named.
    if collection_path.name == "test_pto_machine.py" and not config.option.spec:
        return True
    other = collection_path.name.startswith("test_") and not collection_path.name.startswith("test_pto")
    return True if other and config.option.spec else None


def pytest_generate_tests(metafunc):
    if "task" not in metafunc.fixturenames:
        return
    system, stash = metafunc.module.SYSTEM, metafunc.config.stash
    try:
        if system == systems.MACHINE:
            return metafunc.parametrize("task", machine_tests(stash, metafunc.config.option.build))
        spec = stash[SPEC] if system == systems.PTO else None
        plan = selection.select(() if spec else [system], (), spec, stash[OWN], metafunc.config.option.afresh)
    except InputError as error:
        pytest.fail(plain(error), pytrace=False)
    tests = [pytest.param(task, id=task.prop.name) for task in plan.tasks]
    for prop, missing in plan.skipped:
        absent = pytest.mark.skip(reason=f"the spec has no {' and no '.join(missing)}")
        tests.append(pytest.param(None, id=prop.name, marks=absent))
    metafunc.parametrize("task", tests)


def machine_tests(stash, is_built):
    """One test for each claim. A spec that cannot run a word has none, unless it was meant to."""
    if not (stash[CLAIMS] or is_built) and (why := Operations(stash[SPEC]).cannot_step):
        return [pytest.param(None, id=systems.MACHINE, marks=pytest.mark.skip(reason=why))]
    plan = selection.select([systems.MACHINE], (), stash[SPEC], stash[OWN], claims=stash[CLAIMS])
    return [pytest.param(task, id=task.prop.name) for task in plan.tasks]


@pytest.fixture(scope="session")
def together(request, solver, verdicts):
    """The claims about the machine share each instruction's run, so the first test decides them all."""
    given = (getattr(item, "callspec", None) for item in request.session.items)
    tasks = [task for each in given if each and (task := each.params.get("task")) and task.together]
    found = []
    decide_all(tasks, solver, verdicts, done=found.append)
    return {task.prop.name: results for task, results in zip(tasks, found, strict=True)}


@pytest.fixture(scope="session")
def solver(pytestconfig):
    from symbolic.solving.second_reader import SecondReader

    pytestconfig.stash[SOLVER].session.reader = SecondReader()
    return pytestconfig.stash[SOLVER]


@pytest.fixture(scope="session")
def verdicts(pytestconfig, solver):
    """The solver's versions name pySMT, so a verdict that it has not read is not served."""

    class Unopposed(Cache):
        def store(self, *args, **kwargs):
            if not solver.session.reader.objections:  # a search may have gone on after one
                super().store(*args, **kwargs)

    return None if pytestconfig.option.no_cache else Unopposed(solver)


def send(request, name, data):
    """As text on the test's report, which is all that comes back from a worker on another machine."""
    request.node.user_properties.append((name, json.dumps(data)))


@pytest.fixture
def prove(request, solver, verdicts):
    def prove(task):
        reader, accept_bounds = solver.session.reader, request.config.option.accept_bounds
        for tally in (reader.counts, reader.inexpressible, reader.objections):
            tally.clear()
        try:
            if task.together:
                results = request.getfixturevalue("together")[task.prop.name]
            else:
                results = decide(task, solver, verdicts)
        except InputError as error:
            raise pytest.fail.Exception(plain(error), pytrace=False) from None
        send(request, "tileproof", [asdict(replace(result, proof=None)) for result in results])
        send(request, "pysmt", [reader.counts, reader.inexpressible])
        failed = [terminal.drawn(proofs.exhibit(r)) for r in results if r.status(accept_bounds) != HOLDS]
        if any(r.status(accept_bounds) != r.status(True) for r in results):
            failed.append("It is proved only within bounds that the tool chose; --accept-bounds passes it.")
        if failed or reader.objections:
            pytest.fail("\n\n".join([*failed, *reader.objections]), pytrace=False)

    return prove


@pytest.fixture(scope="session")
def asl(pytestconfig):
    return systems.models_of(systems.PTO, pytestconfig.stash[SPEC] or Spec.load(EXAMPLE_SPEC)).symbolic


@pytest.fixture
def cross_check(request):
    from tileproof.proving.cross_checks import cross_check

    def check(op, asl=None):
        option = request.config.option
        collect_seldom()  # Hypothesis scans all objects as it starts
        try:
            if asl and not asl.has(op):
                pytest.skip(f"the spec has no {op}")
            found = cross_check(op, option.cases, option.case_seed, asl)
        except InputError as error:
            raise pytest.fail.Exception(plain(error), pytrace=False) from None
        send(request, "cross-check", [WITH_ASL if asl else "the two models", asdict(found)])
        if found.reason:
            pytest.fail(plain(f"{op}: {found.reason}\n{json.dumps(found.case or '')}"), pytrace=False)

    return check


class Findings:
    """In the main process: saves the counterexamples, and shows what a green run would hide."""

    def __init__(self, config):
        self.config, self.found, self.skipped = config, [], False
        self.read, self.inexpressible, self.agreed, self.disagreed = Counter(), Counter(), Counter(), []

    def pytest_runtest_logreport(self, report):
        self.skipped |= report.skipped and "::test" in report.nodeid
        out, stash = Path(self.config.option.out), self.config.stash
        for name, text in report.user_properties if report.when == "call" else ():
            if name == "tileproof":
                for result in (Result(**fields) for fields in json.loads(text)):
                    configs.note_in([result.counterexample], stash[CONFIG])
                    saved = counterexamples.save(result, out, stash[SPEC], outputs=stash[OUTPUTS])
                    self.found.append((result, saved))
            elif name == "pysmt":
                for tally, counts in zip((self.read, self.inexpressible), json.loads(text), strict=True):
                    tally.update(counts)
            elif name == "cross-check":
                between, found = json.loads(text)
                self.agreed[between] += sum(found["outcomes"].values())
                if case := found["case"]:
                    configs.note_in([case], stash[CONFIG])
                    saved = counterexamples.save_case(case, out, stash[OUTPUTS])
                    self.disagreed.append(f"{case['op']}: {found['reason']}: {saved}")

    def pytest_sessionfinish(self, session):
        if self.skipped and not self.found and not self.agreed[WITH_ASL] and not session.exitstatus:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED  # skipping everything proves nothing

    def pytest_terminal_summary(self, terminalreporter):
        if not self.found and not self.skipped and not self.agreed:
            return
        self.found.sort(key=lambda pair: (pair[0].system, pair[0].op, pair[0].property))
        report = ProofRun([result for result, _ in self.found])
        report.accept_bounds, report.config = self.config.option.accept_bounds, self.config.stash[CONFIG]
        sections = {
            "Known defects": proofs.defect_lines(report.results),
            "Counterexamples": [
                proofs.case_line(r, saved) for r, saved in self.found if proofs.tone(r) == "bad"
            ],
            "Cross-checks": [
                *(f"{count} cases agree on {between}" for between, count in sorted((+self.agreed).items())),
                *sorted(self.disagreed),
            ],
            "Second reading by pySMT": list(self.reading()) if self.found else [],
        }
        terminalreporter.section("tileproof")
        for heading, lines in (sections | proofs.notes(report, self.config.option.verbose > 0)).items():
            for line in [heading, *(f"  {line}" for line in lines)] if lines else ():
                terminalreporter.line(inert(plain(line)))
        if self.found or not self.agreed:
            terminalreporter.line(
                inert(plain(proofs.headline(report))) + "; but a cross-check fails" * bool(self.disagreed)
            )

    def reading(self):
        read, evaluated, partly = self.read["read"], self.read["evaluated"], self.inexpressible.total()
        yield f"{read} queries read, {evaluated} models evaluated, {partly} queries that it cannot express"
        for why, count in sorted(self.inexpressible.items()):
            yield f"{count} of those because {why}; it read their other commands"
        if cached := sum(result.cached for result, _ in self.found):
            yield f"{cached} results came from the cache, and were read when they were stored"
