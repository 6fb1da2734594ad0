"""Programs that lead from the reset to a state in which a claim fails."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from concrete.pto import profile
from symbolic import effort
from symbolic.asl.machine import Globals
from symbolic.asl.paths import Data
from symbolic.asl.typed_values import number_of
from tileproof.cases.runner import SpecRunner
from tileproof.programs.finding import ProgramSearch
from tileproof.programs.running import Program, Stepper, shrunk_program
from tileproof.programs.words import assembled, setting
from tileproof.proving.machine.replaying import Input, Replayer
from tileproof.search.state_moves import root

_REGISTER = re.compile(rf"{profile.REGISTERS}(?:\[\d+\])*\[(\d+)\]")
_BYTE = re.compile(rf"{profile.MEMORY}\[(\d+)\]")
LOADED = profile.REGISTERS, profile.MEMORY
"""The globals to which a program can give any value."""


class Reached(NamedTuple):
    program: Program
    given: Input
    """It sets no global of the spec's."""


class Reacher:
    def __init__(self, replayer: Replayer, explores: bool = True) -> None:
        """Unless it `explores`, which takes seconds, a program only sets registers and memory."""
        self.replayer, self._spec, self._explores = replayer, replayer.suite.original, explores

    @cached_property
    def stepper(self) -> Stepper:
        return Stepper(SpecRunner(self._spec))

    @cached_property
    def search(self) -> ProgramSearch:
        return ProgramSearch(self.stepper)

    def state_after(self, program: Program) -> Globals | None:
        state = self.stepper.run(program)
        return state and Globals(self.replayer.reset.initial, state)

    def program_for(
        self, found: Input, fails: Callable[[Input, Globals], bool], solved: Callable[[Globals], Input | None]
    ) -> Reached | None:
        """`found` fails over the reset. `solved` gives an input over a state that sets only what is LOADED.

        Each start is first tried with the registers that were found, and then with the solver's.
        """
        for is_solved, most in ((False, effort.STARTS_TRIED), (True, effort.STARTS_SOLVED)):
            for _, start in zip(range(most), self._starts(found.globals), strict=False):
                state = self.state_after(start) if is_solved else None
                given = solved(state) if state else found
                if given and (reached := self._loading(start, given, fails)):
                    return reached
        return None

    def _loading(
        self, start: Program, given: Input, fails: Callable[[Input, Globals], bool]
    ) -> Reached | None:
        own = given._replace(
            globals={p: d for p, d in given.globals.items() if root(p) not in self._spec.declarations}
        )

        def keeps(program: Program) -> bool:
            state = self.state_after(program)
            return state is not None and fails(own, state)

        program = (*start, *(word for words in self._loads(given.globals) for word in words))
        return Reached(shrunk_program(program, keeps), own) if keeps(program) else None

    def _starts(self, wanted: Data) -> Iterator[Program]:
        """The reset, and then the reached states that have most of what is wanted."""
        yield ()
        variables, reset = self.stepper.runner.globals, self.stepper.runner.reset
        paths = [
            path for path in wanted if root(path) in self._spec.declarations and root(path) not in LOADED
        ]

        def likeness(state: Globals) -> int:
            now = {path: variables.read(state, path) for path in paths}
            return sum(
                (datum == wanted[p]) + 2 * (datum != variables.read(reset, p)) for p, datum in now.items()
            )

        ranked = sorted(
            self.search.reached() if paths and self._explores else (),
            key=lambda e: (-likeness(e[1]), len(e[0])),
        )
        yield from (program for program, _ in ranked if program)

    def _loads(self, data: Data) -> Iterator[Program]:
        operations, scratch = self.stepper.runner.operations, profile.SCRATCH_REGISTERS
        for path, datum in data.items():
            if place := _BYTE.fullmatch(path):
                yield self._set(scratch[0], number_of(datum)) + self._set(scratch[1], int(place[1]))
                yield assembled(
                    operations, profile.STORE_BYTE[0], dict(zip(profile.STORE_BYTE[1:], scratch, strict=True))
                )
        if any(map(_BYTE.fullmatch, data)):
            yield from (self._set(each, 0) for each in scratch)
        yield from (
            self._set(int(place[1]), number_of(d))
            for p, d in data.items()
            if (place := _REGISTER.fullmatch(p))
        )

    def _set(self, register: int, value: int) -> Program:
        """A value that one word cannot give is shifted in, sixteen bits at a time."""
        operations = self.stepper.runner.operations
        if value < 1 << 31:
            return setting(operations, register, value)
        shift, add = (
            assembled(operations, mnemonic, dict(zip(fields, (register, register, number), strict=True)))
            for (mnemonic, *fields), number in (
                (profile.SHIFT_LEFT, 16),
                (profile.ADD_IMMEDIATE, value & 0xFFFF),
            )
        )
        return self._set(register, value >> 16) + shift + add
