"""A call of any ASL function as a case: its arguments, the globals that it starts from, and how it ends."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from concrete.errors import InputError
from concrete.validation import validated
from symbolic.asl.executor import Executor
from symbolic.asl.operation import Header, header
from symbolic.asl.paths import Variables, flattened
from symbolic.asl.spec import Spec
from symbolic.asl.typed_values import from_datum, to_datum
from symbolic.kernel.runs.renames import renamed
from symbolic.terms.dag import Unsupported
from tileproof.cases.asl_tests import run_test

FAILS = "spec_error"
_FILE, _OWN_MAIN = "<call>", "tested_main"


class _Ending(Struct):
    outcome: str
    returned: Any = None
    printed: str | None = None
    globals: dict[str, Any] = {}


class FunctionCase(Struct, forbid_unknown_fields=True):
    function: str
    args: dict[str, Any]
    """With the parameters in braces."""
    expect: _Ending
    globals: dict[str, Any] = {}
    id: str = ""
    format: Literal[1] = 1
    note: Any = None
    config: Any = None


def is_one(obj: object) -> bool:
    return isinstance(obj, dict) and "function" in obj and "op" not in obj


def parse(obj: object, place: str) -> FunctionCase:
    try:
        case = validated(obj, FunctionCase)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    kind, *thrown = case.expect.outcome.split() or [""]
    case.expect.outcome = " ".join([kind.lower(), *thrown])
    if not re.fullmatch(rf"ok|{FAILS}|throws \w+", case.expect.outcome):
        raise InputError(f"{place}: expect.outcome: expected ok, {FAILS} or throws and a type")
    case.id = case.id or place
    return case


def as_test(spec: Spec, case: FunctionCase) -> str:
    """An ASL test that makes the call and asserts the ending. If that is a failure, the test fails too."""
    headers = [header(each) for each in spec.declarations.get(case.function, ()) if each.kind == "func"]
    if not headers and case.function in spec.declarations:
        raise Unsupported(f"a call of {case.function}, which is not declared with `func`")
    problem = f"the spec has no function {case.function}({', '.join(case.args)})"
    fitting = [each for each in headers if {*each.widths, *each.arguments} == case.args.keys()]
    for each in fitting:
        try:
            return "\n".join(_lines(spec, case, each, exactly=len(fitting) > 1)) + "\n"
        except InputError as error:  # another overload may take these values
            problem = str(error)
    raise InputError(f"case {case.id!r}: {problem}")


def _lines(spec: Spec, case: FunctionCase, signature: Header, exactly: bool) -> Iterator[str]:
    widths = {name: str(case.args[name]) for name in signature.widths}
    if not all(each.isdecimal() for each in widths.values()):
        raise InputError(f"args: expected whole numbers for {', '.join(widths)}")
    types = {f"tested_{name}": of for name, of in signature.arguments.items()}
    given = {f"tested_{name}": case.args[name] for name in signature.arguments}
    returned = f"returned_by_{case.function}"
    declared = [
        f"var {name}: {re.sub(r'[A-Za-z_][A-Za-z0-9_]*', lambda word: widths.get(word[0], word[0]), of)};"
        for name, of in (types | ({returned: signature.result} if signature.result else {})).items()
    ]
    variables = Variables(Executor(spec.with_source(_FILE, "\n".join(declared))))
    # A value may be spelt in several ways. Among overloads, its spelling is all that tells its type.
    for path, datum in flattened(given).items() if exactly else ():
        of = variables.place(path).type
        if repr(to_datum(from_datum(datum, of), of)) != repr(datum):
            raise InputError(f"args: no overload of {case.function} takes these values")
    braces = f"{{{', '.join(widths.values())}}}" if widths else ""
    call = f"{returned} = " * bool(signature.result) + f"{case.function}{braces}({', '.join(given)});"
    expect = case.expect
    if expect.outcome.startswith("throws"):
        call = f"try {call} assert FALSE; catch when {expect.outcome.split()[1]} => pass; end;"
    ending = flattened({} if expect.returned is None else {returned: expect.returned}) | expect.globals
    # A long array is given as its default and the exceptions, and only the exceptions hold as they stand.
    checks = variables.assertions({path: datum for path, datum in ending.items() if ".." not in path})
    yield f"// Written by tileproof. It checks how one call of {case.function} ends."
    yield from ("func main() => integer", "begin")
    statements = [*declared, *variables.assignments(case.globals | given), call, *checks, "return 0;"]
    yield from (f"    {each}" for each in statements)
    yield "end;"


def mismatch(spec: Spec, case: FunctionCase) -> str | None:
    """How the call departs from `expect`, or None if it does not."""
    if "main" in spec.declarations:  # the test needs that name
        spec = renamed(spec, {"main": _OWN_MAIN})
        case = replace(case, function=_OWN_MAIN) if case.function == "main" else case
    printed: list[str] = []
    result = run_test(spec, _FILE, as_test(spec, case), printed.append)
    if result.status not in ("passed", "failed"):
        raise Unsupported(str(result.error))
    if case.expect.outcome == FAILS:
        return f"outcome: expected {FAILS}, got ok" if result.passed else None
    if result.passed and case.expect.printed not in (None, "".join(printed)):
        return f"printed: expected {case.expect.printed!r}, got {''.join(printed)!r}"
    return None if result.passed else f"it does not end as expected: {result.error}"
