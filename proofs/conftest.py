"""One test for each op and property of the SYSTEM that a test file names."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from concrete.errors import InputError
from symbolic.asl.spec import Spec
from tileproof import counterexamples, selection, systems
from tileproof.cache import Cache
from tileproof.proving import decide, make_solver
from tileproof.record import Report
from tileproof.reports import proofs, terminal
from tileproof.reports.text import plain
from tileproof.results import HOLDS, Result
from tileproof.runner import collect_seldom, cores

SPEC = pytest.StashKey()
SOLVER = pytest.StashKey()
OWN = pytest.StashKey()


def pytest_addoption(parser):
    group = parser.getgroup("tileproof")
    group.addoption("--spec", metavar="PATH", help="prove PTO on this pto-spec checkout or .asl file")
    group.addoption("--properties", metavar="FILE", help="a Python file of your own properties and defects")
    group.addoption("--solver", action="append", help="z3, cvc5 or bitwuzla; repeat it, and all must agree")
    group.addoption("--solver-timeout", type=float, metavar="SECONDS", help="the limit for each query")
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
        config.stash[SPEC] = Spec.load(option.spec) if option.spec else None
        config.stash[OWN] = selection.load_own(option.properties)
        config.stash[SOLVER] = make_solver(option.solver, option.solver_timeout)
    except InputError as error:
        raise pytest.UsageError(plain(error)) from None
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Findings(config))


def pytest_ignore_collect(collection_path, config):
    # A spec concerns only PTO. Another system's file is still run if it is named.
    other = collection_path.name.startswith("test_") and collection_path.name != "test_pto.py"
    return True if other and config.option.spec else None


def pytest_generate_tests(metafunc):
    system, stash = metafunc.module.SYSTEM, metafunc.config.stash
    try:
        spec = stash[SPEC] if system == systems.PTO else None
        plan = selection.select(() if spec else [system], (), spec, stash[OWN], metafunc.config.option.afresh)
    except InputError as error:
        pytest.fail(plain(error), pytrace=False)
    tests = [pytest.param(task, id=task.prop.name) for task in plan.tasks]
    for prop, missing in plan.skipped:
        absent = pytest.mark.skip(reason=f"the spec has no {' and no '.join(missing)}")
        tests.append(pytest.param(None, id=prop.name, marks=absent))
    metafunc.parametrize("task", tests)


@pytest.fixture(scope="session")
def verdicts(pytestconfig):
    return None if pytestconfig.option.no_cache else Cache(pytestconfig.stash[SOLVER])


@pytest.fixture
def prove(request, verdicts):
    def prove(task):
        try:
            results = decide(task, request.config.stash[SOLVER], verdicts)
        except InputError as error:
            raise pytest.fail.Exception(plain(error), pytrace=False) from None
        # As text on the test's report, which is all that comes back from a worker on another machine.
        request.node.user_properties.append(("tileproof", json.dumps([asdict(r) for r in results])))
        if failed := [result for result in results if result.status() != HOLDS]:
            pytest.fail("\n\n".join(terminal.drawn(proofs.exhibit(r)) for r in failed), pytrace=False)

    return prove


class Findings:
    """In the main process: saves the counterexamples, and shows what a green run would hide."""

    def __init__(self, config):
        self.config, self.found, self.skipped = config, [], False

    def pytest_runtest_logreport(self, report):
        self.skipped |= report.skipped and "::test[" in report.nodeid
        if report.when == "call":
            for fields in json.loads(dict(report.user_properties).get("tileproof", "[]")):
                result = Result(**fields)
                saved = counterexamples.save(result, Path(self.config.option.out), self.config.stash[SPEC])
                self.found.append((result, saved))

    def pytest_sessionfinish(self, session):
        if self.skipped and not self.found and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED  # skipping everything proves nothing

    def pytest_terminal_summary(self, terminalreporter):
        if not self.found and not self.skipped:
            return
        self.found.sort(key=lambda pair: (pair[0].system, pair[0].op, pair[0].property))
        report = Report([result for result, _ in self.found])
        sections = {
            "Known defects": proofs.defect_lines(report.results),
            "Counterexamples": [
                proofs.case_line(r, saved) for r, saved in self.found if proofs.tone(r) == "bad"
            ],
        }
        terminalreporter.section("tileproof")
        for heading, lines in (sections | proofs.notes(report, self.config.option.verbose > 0)).items():
            for line in [heading, *(f"  {line}" for line in lines)] if lines else ():
                terminalreporter.line(plain(line))
        terminalreporter.line(proofs.headline(report))
