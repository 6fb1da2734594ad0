"""Running a program through the spec's top-level step, and writing it as JSON or as ASL."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from concrete.errors import InputError
from concrete.pto import profile
from concrete.pto.casefile.scalars import Word as Bits64
from concrete.validation import record, validated
from symbolic import effort, shrinking
from symbolic.asl.machine import Globals
from symbolic.asl.routines import Hook
from symbolic.pto.spec.operations import NEEDS_DECODERS
from symbolic.running.run import Run, SpecError
from symbolic.terms.dag import Bits
from tileproof.cases import points
from tileproof.cases.runner import SpecRunner

_Words: Any = list[record({"word": Bits64, "length": Literal[16, 32, 48, 64]})]  # type: ignore[misc, valid-type]


class Word(NamedTuple):
    word: int
    length: int  # in bits


Program = tuple[Word, ...]


class Stepper:
    """Raises InputError for a spec that cannot run programs."""

    def __init__(self, runner: SpecRunner) -> None:
        self.runner = runner
        for function in (profile.RESET, profile.STEP):
            if function not in runner.operations.original.declarations:
                raise InputError(f"the spec cannot run a program: it has no function {function}")
        if runner.operations.lacks_decoders:
            raise InputError(f"the spec cannot run a program: {NEEDS_DECODERS}")

    def step(self, state: Globals, word: Word, hooks: Mapping[str, Hook] | None = None) -> Globals | None:
        """None if the spec trips one of its own checks."""
        args = [Bits(64, word.word), word.length]
        try:
            return self.runner.executor.call(Run(), state, profile.STEP, args, hooks=hooks)[1]
        except SpecError:
            return None

    def run(self, program: Program) -> Globals | None:
        """The state after the reset and these words. A fault does not stop them."""
        state: Globals | None = self.runner.reset
        for word in program:
            state = None if state is None else self.step(state, word)
        return state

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


def shrunk_program(program: Program, keeps: Callable[[Program], object]) -> Program:
    """Without the words that `keeps` can do without. Stretches go first, as a bundle can only go whole."""

    def shorter(words: Program) -> Iterator[Program]:
        for size in range(min(len(words), effort.LONGEST_DROPPED), 0, -1):
            yield from (words[:at] + words[at + size :] for at in range(len(words) - size + 1))

    return shrinking.shrunk(program, [shorter], shrinking.at_most(effort.SHRINKING_REPLAYS, keeps))[0]
