"""Running a program through the spec's top-level step, and writing it as JSON or as ASL."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.casefile.scalars import Word as Bits64
from concrete.validation import record, validated
from symbolic import effort, shrinking
from symbolic.asl.executor import Executor
from symbolic.asl.machine import Globals
from symbolic.asl.routines import Hook
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Bits
from tileproof.cases import points
from tileproof.cases.runner import SpecRunner

_Words: Any = list[record({"word": Bits64, "length": Literal[16, 32, 48, 64]})]  # type: ignore[misc]


class Word(NamedTuple):
    word: int
    length: int  # in bits


Program = tuple[Word, ...]


class Stepper:
    """Raises InputError for a spec that cannot run programs."""

    def __init__(self, runner: SpecRunner, start: Globals | None = None) -> None:
        self.runner, self._start = runner, start
        self._steps: dict[tuple[int, Word], tuple[Globals, Globals | None]] = {}
        if not start and (why := runner.operations.cannot_step):
            raise InputError(f"no program can run: {why}")

    @property
    def start(self) -> Globals:
        return self._start or self.runner.reset

    def starting(self, state: Globals) -> "Stepper":
        """One whose programs start from this state, and not from the reset."""
        return Stepper(self.runner, state)

    def step(
        self,
        state: Globals,
        word: Word,
        hooks: Mapping[str, Hook] | None = None,
        executor: Executor | None = None,
    ) -> Globals | None:
        """None if the spec trips one of its own checks."""
        args = [Bits(64, word.word), word.length]
        try:
            return (executor or self.runner.executor).call(Run(), state, profile.STEP, args, hooks=hooks)[1]
        except SpecError:
            return None

    def states(self, program: Program) -> Iterator[Globals | None]:
        """After each word. A search's programs mostly share their beginnings, so steps are remembered."""
        state: Globals | None = self.start
        if len(self._steps) > effort.REMEMBERED_STEPS:
            self._steps.clear()
        for word in program:
            if state is not None:
                if (key := (id(state), word)) not in self._steps:
                    self._steps[key] = state, self.step(state, word)  # kept, so that no other gets its id
                state = self._steps[key][1]
            yield state

    def run(self, program: Program) -> Globals | None:
        """The state after the reset and these words. A fault does not stop them."""
        return [self.start, *self.states(program)][-1]

    def is_clean(self, program: Program) -> bool:
        """Whether no word faults or trips a check."""
        return all(state is not None and not self.fault(state) for state in self.states(program))

    def fault(self, state: Globals) -> str | None:
        """The label of the fault that the last step raised."""
        if not self.runner.globals.has(profile.LAST_FAULT):
            return None
        label = str(self.runner.globals.read(state, profile.LAST_FAULT))
        return None if label == profile.NO_FAULT else label


def to_json(program: Program) -> list[dict[str, Any]]:
    return [{"word": f"0x{each.word:0{each.length // 4}x}", "length": each.length} for each in program]


def parse(data: Any) -> Program:
    """A word may have bits above its length, as a claim about those bits needs."""
    return tuple(Word(**each) for each in validated(data, _Words, at="program"))


def statements(program: Program) -> list[str]:
    """The ASL that runs the words. The reset must come before it."""
    return [f"- = {profile.STEP}({points.word(each.word)}, {each.length});" for each in program]


def shrunk_program(
    program: Program, keeps: Callable[[Program], object], longest: int = effort.LONGEST_DROPPED
) -> Program:
    """Without the words that `keeps` can do without. Stretches go first, as a bundle can only go whole."""

    def shorter(words: Program) -> Iterator[Program]:
        for size in range(min(len(words), longest), 0, -1):
            yield from (words[:at] + words[at + size :] for at in range(len(words) - size + 1))

    return shrinking.shrunk(program, [shorter], shrinking.at_most(effort.SHRINKING_REPLAYS, keeps))[0]
