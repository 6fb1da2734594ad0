"""Ways to break the kernel's rules on purpose. sabotages.toml lists them, and seeds.json what shows each."""

import inspect
import json
import pkgutil
import re
import tomllib
from contextlib import contextmanager
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from tests.fuzzing import fuzzer

SEEDS = Path(__file__).with_name("seeds.json")


class Sabotage(NamedTuple):
    name: str
    target: str  # a function, as `module:Class.method`
    old: str
    new: str
    rule: str = ""  # the rule that this breaks, if that is not the target itself
    # Patterns, joined by ` & `, of the pairs that may show it. `±` starts each edited line.
    hint: str = ""  # it only shortens the search for a seed
    safety: bool = False  # whether it is a rule of `asl prove`
    example: str = ""  # for a rule that no generated pair gets to: a function of test_sabotages.py

    @contextmanager
    def applied(self):
        """The function's own code is replaced, so that every reference to it runs the broken text."""
        function = pkgutil.resolve_name(self.target)
        function = inspect.unwrap(getattr(function, "func", None) or getattr(function, "fget", function))
        lines, start = inspect.getsourcelines(function)
        pattern = r"\s*".join(map(re.escape, self.old.split()))
        broken, found = re.subn(pattern, lambda _: self.new, "".join(lines))
        assert found == 1, f"{self.target} has `{self.old}` {found} times"
        whole, sound = inspect.findsource(function)[0], function.__code__
        text = "".join([*whole[: start - 1], broken, *whole[start - 1 + len(lines) :]])
        codes = [compile(text, sound.co_filename, "exec", dont_inherit=True)]
        for code in codes:
            codes += (each for each in code.co_consts if isinstance(each, CodeType))
        function.__code__ = next(each for each in codes if each.co_qualname == sound.co_qualname)
        try:
            yield
        finally:
            function.__code__ = sound

    def faults(self, pair, oracle, folder):
        """With the rule broken, and then, only if that is a false success, with the rule whole."""
        trial = fuzzer.safety_trial if self.safety else fuzzer.trial
        with self.applied():
            broken = trial(pair, oracle, folder).fault
        return broken, trial(pair, oracle, folder).fault if broken == self.success else None

    @property
    def success(self):
        return fuzzer.FALSE_PROOF if self.safety else fuzzer.FALSE_EQUIVALENT


def sabotages():
    table = tomllib.loads(Path(__file__).with_name("sabotages.toml").read_text(encoding="utf-8"))
    return [Sabotage(name, **each) for name, each in table.items()]


def seeds():
    return json.loads(SEEDS.read_text())
