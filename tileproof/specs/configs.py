"""`--config`: setting a spec's ASL configs, and saying so in each case and test that depends on them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from concrete.errors import InputError, show
from symbolic.asl.spec import Spec

Config = dict[str, str]  # an ASL literal or a label, by the config's name


def parse(settings: Iterable[str]) -> Config:
    """Each is `NAME=VALUE`."""
    config: Config = {}
    for setting in settings:
        name, _, value = map(str.strip, setting.partition("="))
        if not name or not value:
            raise InputError(f"--config: expected NAME=VALUE, got {show(setting)}")
        _add(config, name, value)
    return config


def of_values(given: object) -> Config:
    """From the API or a case, where a value may also be a number or a truth value."""
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(
        isinstance(name, str) and isinstance(value, str | int) for name, value in given.items()
    ):
        raise InputError('config: expected names with ASL values, as in {"LANES": 8, "MASK": "\'01\'"}')
    return {name: str(v).upper() if type(v) is bool else str(v).strip() for name, v in given.items()}


def set_in(specs: Sequence[Spec], config: Config) -> tuple[list[Spec], Config]:
    """Sets each config in those of the specs that have it. Also gives the names as the specs spell them."""
    if not config:
        return list(specs), {}
    from symbolic.asl.configs import configured  # slow to import

    if not specs:
        raise InputError("a config is set in a spec; give one")
    spelt = _spelt(specs, config)
    if unknown := {name: spelt[name] for name in spelt.keys() - set().union(*map(declared, specs))}:
        configured(specs[-1], unknown)  # which says why not
    return [
        configured(spec, {name: spelt[name] for name in spelt.keys() & declared(spec)}) for spec in specs
    ], spelt


def set_in_one(spec: Spec | None, config: Config) -> tuple[Spec | None, Config]:
    specs, spelt = set_in([spec] if spec else [], config)
    return specs[0] if spec else None, spelt


def of_case(case: object, spec: Spec | None, config: Config) -> Config:
    """What a case asks for beyond `config`. A witness may name one that only the other revision has."""
    asked = of_values(case.get("config") if isinstance(case, dict) else None)
    if asked and not spec:
        raise InputError("a case that sets a config needs a spec")
    if not asked or not spec:
        return {}
    both = dict(config)
    for name, value in _spelt([spec], asked).items():
        _add(both, name, value)
    return {name: both[name] for name in sorted((both.keys() - config.keys()) & declared(spec))}


def declared(spec: Spec) -> set[str]:
    return {name for name, found in spec.declarations.items() if any(d.kind == "config" for d in found)}


def _spelt(specs: Sequence[Spec], config: Config) -> Config:
    names, found = set().union(*map(declared, specs)), Config()
    for name, value in config.items():
        alike = [each for each in names if each.casefold() == name.casefold()]
        is_exact = any(name in spec.declarations for spec in specs)
        _add(found, alike[0] if len(alike) == 1 and not is_exact else name, value)
    return dict(sorted(found.items()))


def _add(config: Config, name: str, value: str) -> None:
    if config.setdefault(name, value) != value:
        raise InputError(f"config {name} is set twice: to {show(config[name])} and to {show(value)}")


def in_words(config: Mapping[str, str]) -> str:
    return ", ".join(f"{name}={value}" for name, value in config.items())


def note_in(cases: Iterable[dict[str, Any] | None], config: Config) -> None:
    """So that `run` replays each on the spec that it came from."""
    for case in filter(None, cases if config else ()):
        case["config"] = config


def asserted_in(test: str, config: Mapping[str, str]) -> str:
    """A test cannot set a config, so it starts by asserting each. Its lines are limited, so it gets none."""
    checks = "".join(f" assert {name} == {value};" for name, value in config.items())
    return re.sub(r"(?m)^func main\(\) => integer\nbegin", lambda start: start[0] + checks, test)
