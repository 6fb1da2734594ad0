"""An operation: parameters with ASL types, a guard and a body, written out as three small ASL functions.

So the executor, a prover and a test for another interpreter all see plain ASL, and whatever an operation
was read from, a change to that shows as a change to its text.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from concrete.errors import InputError
from symbolic.asl.index import Declaration
from symbolic.asl.tokens import WORD, code_only

# What an entry function returns first.
COMPLETED, REFUSED, FAULTED = 0, 1, 2


@dataclass(frozen=True)
class Parameter:
    name: str
    """What a case calls it."""
    type: str
    """As ASL text."""
    variable: str
    """What the operation's ASL calls it."""


@dataclass(frozen=True, kw_only=True)
class Operation:
    name: str
    key: str
    """An ASL identifier that no other operation of the spec has."""
    parameters: tuple[Parameter, ...]
    body: tuple[str, ...]
    """Statements. They return a value if there is a `result`."""
    guard: str = "TRUE"
    result: str | None = None
    """The type of what the body returns, as ASL text."""
    prologue: tuple[str, ...] = ()
    """Statements that run before the guard."""
    outcome: str = str(COMPLETED)
    """An expression for how the body ended, evaluated after it."""

    @property
    def guard_function(self) -> str:
        return f"OperationGuard_{self.key}"

    @property
    def body_function(self) -> str:
        return f"OperationBody_{self.key}"

    @property
    def entry(self) -> str:
        """The function that does it all. It returns the outcome, or the outcome and the result as a pair."""
        return f"Operation_{self.key}"

    @property
    def source(self) -> str:
        formals = ", ".join(f"{each.variable}: {each.type}" for each in self.parameters)
        actuals = ", ".join(each.variable for each in self.parameters)
        guard, body = f"{self.guard_function}({actuals})", f"{self.body_function}({actuals})"
        if self.result:
            returns = f"(integer, {self.result})"
            steps = [
                f"var returned: {self.result};",
                f"if !{guard} then return ({REFUSED}, returned); end;",
                f"returned = {body};",
                f"return ({self.outcome}, returned);",
            ]
        else:
            returns = "integer"
            steps = [f"if !{guard} then return {REFUSED}; end;", f"{body};", f"return {self.outcome};"]

        def function(name: str, result: str | None, statements: tuple[str, ...]) -> str:
            head = f"func {name}({formals})" + (f" => {result}" if result else "")
            return "\n".join([head, "begin", *(f"    {line}" for line in statements), "end;\n"])

        return (
            function(self.guard_function, "boolean", (f"return {self.guard};",))
            + function(self.body_function, self.result, self.body)
            + function(self.entry, returns, (*self.prologue, *steps))
        )


@dataclass(frozen=True)
class Header:
    """A function's signature as text. Types keep the names that the spec gave them."""

    widths: tuple[str, ...]
    arguments: dict[str, str]
    result: str | None


def members(text: str) -> tuple[dict[str, str], str]:
    """The `name: type` pairs between the bracket that opens `text` and its partner, and the text after."""
    found: dict[str, str] = {}
    depth, start = 0, 1
    for mark in re.finditer(r"[][(){},]", text):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == (mark[0] == ","):
            name, _, written = text[start : mark.start()].partition(":")
            found |= {name.strip(): written.strip()} if name.strip() else {}
            start = mark.end()
            if not depth:
                break
    return found, text[start:].strip()


def header(function: Declaration) -> Header:
    """Read from the text, since parsing hundreds of functions would hold up every command."""
    text = " ".join(re.split(r"\b(?:begin|recurselimit)\b", code_only(function.text), maxsplit=1)[0].split())
    rest = re.split(r"\bfunc \w+ ?", text, maxsplit=1)[-1]
    widths, rest = members(rest) if rest.startswith("{") else ({}, rest)
    arguments, rest = members(rest)
    return Header(tuple(widths), arguments, rest.removeprefix("=>").strip() or None)


def of_function(function: Declaration, widths: Mapping[str, int] | None = None) -> Operation:
    """The operation that calls a function. `widths` gives a value to each of its parameters in braces."""
    signature, given = header(function), widths or {}
    if function.kind != "func":
        raise InputError(f"{function.file}:{function.line}: `{function.name}` is not a function")
    if missing := [name for name in signature.widths if name not in given]:
        raise InputError(f"{function.file}:{function.line}: {function.name} needs a value for `{missing[0]}`")

    def sized(written: str) -> str:
        return WORD.sub(lambda word: str(given[word[0]]) if word[0] in signature.widths else word[0], written)

    braces = sized(f"{{{', '.join(signature.widths)}}}") if signature.widths else ""
    call = f"{function.name}{braces}({', '.join(signature.arguments)});"
    return Operation(
        name=function.name,
        key=function.name,
        parameters=tuple(Parameter(name, sized(of), name) for name, of in signature.arguments.items()),
        body=(f"return {call}" if signature.result else call,),
        result=signature.result and sized(signature.result),
    )
