"""Sets a spec's `config` values by rewriting its text, so that fingerprints and cache keys follow."""

from collections.abc import Mapping

from concrete.errors import InputError, show, suggestion
from symbolic.asl.errors import AslError
from symbolic.asl.index import ROUTINES, Declaration
from symbolic.asl.parser import LITERAL
from symbolic.asl.program import Program
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import TOKEN
from symbolic.running.run import SpecError
from symbolic.terms.dag import Unsupported


def configured(spec: Spec, settings: Mapping[str, str]) -> Spec:
    """The spec with a literal or a label as the value of each named `config`. Lines keep their numbers."""
    for name, value in settings.items():
        spec = _with_value(spec, _config(spec, name), value.strip())
    program = Program(spec)
    for name, value in settings.items():
        try:
            program.initial(name)
        except (AslError, SpecError, Unsupported) as error:
            written = _config(spec, name)
            of = " ".join(written.text[: _value_start(written) - 1].partition(":")[2].split())
            reason = error.message if isinstance(error, AslError) else error
            raise InputError(f"config {name} is {of}, and cannot be {show(value)}: {reason}") from None
    return spec


def _config(spec: Spec, name: str) -> Declaration:
    found = sorted(spec.declarations.get(name, ()), key=lambda each: each.kind in ROUTINES)
    if not found:
        names = [each.name for each in spec.all_declarations() if each.kind == "config"]
        hint = suggestion(name, names) if names else "it has none at all"
        raise InputError(f"the spec has no config {show(name)}; {hint}")
    first = found[0]
    if first.kind != "config":
        raise InputError(f"{first.file}:{first.line}: {name} is declared with `{first.kind}`, not `config`")
    return first


def _value_start(config: Declaration) -> int:
    depth = 0
    for token in TOKEN.finditer(config.text):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[0] == "=" and not depth:
            return token.end()
    raise AslError(f"syntax error: `{config.name}` needs a value", config.file, config.line)


def _with_value(spec: Spec, config: Declaration, value: str) -> Spec:
    literal = value[1:] if value.startswith("-") and value[1:2].isdigit() else value
    if not (LITERAL.fullmatch(literal) and value.isprintable()) and value not in spec.labels:
        raise InputError(
            f"config {config.name} cannot be {show(value)}: give a label or an ASL literal, "
            "such as 8, TRUE, '0101' or \"text\""
        )
    text, start = spec.sources[config.file], config.start + _value_start(config)
    end = config.start + len(config.text) - 1
    breaks = "\n" * text.count("\n", start, end)
    return spec.with_source(config.file, f"{text[:start]} {value}{breaks}{text[end:]}")
