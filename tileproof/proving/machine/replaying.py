"""A claim on constants: from a solver's model to a case that replays, and back from a stored case."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from symbolic import effort, shrinking
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Code, Globals, Machine
from symbolic.asl.parser import Node
from symbolic.asl.paths import Data, Variables, smaller_data
from symbolic.asl.routines import Frame
from symbolic.asl.typed_values import from_datum, to_datum
from symbolic.equivalence.inputs import InputSpace
from symbolic.kernel.machine.claim_run import ClaimRun
from symbolic.kernel.machine.rules import Rules
from symbolic.kernel.runs.abstract_run import GivenUp
from symbolic.kernel.runs.attempt import query
from symbolic.pto.machine.state import ASSERT_STATE
from symbolic.running.run import Run, Site, SpecError
from symbolic.shrinking import few_smaller
from symbolic.terms.dag import Bool, Unsupported, Value
from tileproof.programs.running import Word
from tileproof.proving.machine.suite import GENERATED, Suite
from tileproof.search.state_moves import root


class Input(NamedTuple):
    arguments: Data
    globals: Data
    """How the state differs from the one that it is laid over."""


class Replay(Run):
    def __init__(self) -> None:
        super().__init__()
        self.statements = 0
        self.passed: set[Site] = set()
        self.words: list[Word] = []
        """Those that the step was given."""
        self.failure: SpecError | None = None


class _StepFailed(Exception):
    """That is for `total` to report, and says nothing of the claim."""


def is_assertion(statement: Node) -> bool:
    """`assert FALSE` is none, as no input is meant to get to it."""
    if statement.kind not in ("assert_statement", "call_statement"):
        return False
    words = {each for node in statement.walk() for each in node.children if isinstance(each, str)}
    return ASSERT_STATE in words or (statement.kind == "assert_statement" and words != {"assert", "FALSE"})


def watcher(suite: Suite) -> Callable[[Site, Code, Node], Code]:
    """Has runs note the assertions of claims that they get to, and count steps, as a claim may never end."""

    def watched(site: Site, code: Code, statement: Node) -> Code:
        asserts = site.file not in suite.original.sources and is_assertion(statement)
        if site.file in suite.original.sources or (site.file == GENERATED and not asserts):
            return code

        def noting(m: Machine) -> Any:
            if isinstance(run := m.run, ClaimRun) and asserts:
                run.note(site)
            elif isinstance(run, Replay):
                run.passed.update([site] * asserts)
                run.statements += 1
                if run.statements > effort.REPLAY_STEPS:
                    raise GivenUp("the claim does not end")
            return code(m)

        return noting

    return watched


class Replayer:
    def __init__(self, suite: Suite) -> None:
        self.suite, self.executor = suite, Executor(suite.spec, watcher(suite))
        self.variables = Variables(self.executor)

    @cached_property
    def reset(self) -> Globals:
        return self.executor.call(Run(), {}, profile.RESET)[1]

    def run(
        self, function: str, given: Input, over: Mapping[str, Value], assumed: Sequence[str] = ()
    ) -> Replay | None:
        """None if the input is not one that the claim is about: it must pass the `assumed` functions."""
        run, [signature] = Replay(), self.executor.signatures(function)

        def step(_: Frame, args: Sequence[Value], proceed: Callable[[Sequence[Value]], Value]) -> Value:
            run.words.append(Word(args[0].value, args[1]))
            try:
                return proceed(args)
            except SpecError:
                raise _StepFailed from None

        try:
            state = self.variables.with_data(over, given.globals)
            arguments = [
                from_datum(given.arguments[name], of)
                for name, of in zip(signature.parameter_names, signature.parameter_types, strict=True)
            ]
            for each in assumed:
                self.executor.call(Replay(), state, each)
        except (InputError, SpecError, GivenUp):
            return None
        try:
            self.executor.call(run, state, function, arguments, hooks={profile.STEP: step})
        except SpecError as error:
            run.failure = error
        except (_StepFailed, GivenUp, Unsupported):
            return None
        return run

    def satisfying(
        self, rules: Rules, function: str, formula: Bool, over: Mapping[str, Value]
    ) -> Input | None:
        """By the solver's model. What that leaves open stays as it is in `over`."""
        if query(formula) is False:
            return None
        space = InputSpace(rules.state, rules.call(function), over.__getitem__)
        if not (found := space.satisfying(formula, rules.solver)):
            return None
        [signature] = self.executor.signatures(function)
        arguments = map(to_datum, found.arguments, signature.parameter_types)
        changes = self.variables.changes(
            {name: over[name] for name in found.globals}, found.globals, runs=False
        )
        pinned = {name: truth for name, (_, truth) in rules.pinned.items() if over[name] is not truth}
        return Input(dict(zip(signature.parameter_names, arguments, strict=True)), changes | pinned)


def shrunk(given: Input, over: Globals, fails: Callable[[Input, Globals], bool]) -> Input:
    """Fewer globals, whole ones first, and then smaller numbers."""

    def fewer_roots(each: Input) -> Any:
        for roots in shrinking.parts(list(dict.fromkeys(map(root, each.globals)))):
            yield each._replace(globals={p: d for p, d in each.globals.items() if root(p) not in roots})

    def fewer(each: Input) -> Any:
        return (
            each._replace(globals=shrinking.without(each.globals, part))
            for part in shrinking.parts(list(each.globals))
        )

    def smaller(each: Input) -> Any:
        for field, data in each._asdict().items():
            for path, datum in data.items():
                yield from (
                    each._replace(**{field: data | {path: less}}) for less in smaller_data(datum, few_smaller)
                )

    def keeps(each: Input) -> bool:
        return fails(each, over)

    limited = shrinking.at_most(effort.CLAIM_SHRINKING, keeps)
    return shrinking.shrunk(given, [fewer_roots, fewer, smaller], limited)[0]
