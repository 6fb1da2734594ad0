"""pySMT as a second reader of queries and models. It shares no code with our writer or with any solver.

It parses and type-checks each command. Then it evaluates them, on a sample of the unknowns and on each model,
and every value must be the one that our own term has. The sample is what tests a query that is `unsat`.

A run writes a million commands, but few that differ in more than their names. So pySMT reads each *form*, a
command with parameters in place of its names, once, and evaluates it once on the same operands.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from io import StringIO
from itertools import count
from random import Random
from typing import Any

from symbolic.solving.answers import Disagreement
from symbolic.solving.smtlib import Script
from symbolic.terms.dag import BOOL, BUILD, INT, Bits, Term, Value, same

os.environ["PYSMT_CYTHON"] = "false"  # or pySMT compiles its parser wherever Cython is installed

from pysmt.environment import Environment
from pysmt.logics import get_logic_by_name
from pysmt.smtlib.parser import SmtLibParser

_NAME = re.compile(r"\b([twf]\d+)")
_LACKING = re.compile(r"\((?:_ )?(div|mod|int2bv) ")
_DEFINED = re.compile(r"\(define-fun (\w+ \(\) (?:\w+|\([^)]*\))) .*")
_UNKNOWNS = ("var", "call", "select")
_FAR = 1 << 70  # the furthest that a sample lies from an end of its range, or from zero
_ENVIRONMENT, _serial = Environment(), count()  # our own, as a user's property may use pySMT too
_PARSER = SmtLibParser(_ENVIRONMENT)


class _Form:
    """A command as pySMT reads it: the text around its names, and the signatures of those that it uses."""

    def __init__(self, logic: str, pieces: tuple[str, ...], *signatures: str) -> None:
        names = [f"p{next(_serial)}" for _ in pieces[1:]]
        text = "".join(piece + name for piece, name in zip(pieces, [*names, ""], strict=True))
        # Of a definition that pySMT cannot express, it reads only the sort.
        self.lacking = found[1] if (found := _LACKING.search(text)) else ""
        text = _DEFINED.sub(r"(declare-fun \1)", text) if self.lacking else text
        used = zip(names[len(names) - len(signatures) :], signatures, strict=True)
        declared = "".join(f"(declare-fun {name} {signature})" for name, signature in used)
        *heads, command = _PARSER.get_script(StringIO(declared + text)).commands
        self.parameters, body = [head.args[0] for head in heads], command.args[-1]
        self.sort = _ENVIRONMENT.stc.get_type(body)
        self.signature: str = self.sort.as_smtlib(funstyle=True)
        self.declares, self.asserts = command.name == "declare-fun", command.name == "assert"
        if len(heads) != len(signatures) or (self.asserts and not self.sort.is_bool_type()):
            raise ValueError("it is not one well-sorted command")
        needs = _ENVIRONMENT.theoryo.get_theory(body)
        for theory in ("bit_vectors", "integer_arithmetic") if logic != "ALL" else ():
            if getattr(needs, theory) and not getattr(get_logic_by_name(logic).theory, theory):
                raise ValueError(f"{logic} has no {theory.replace('_', ' ')}")
        self._parts = body.args() if body.is_function_application() else [body]

    @lru_cache(1 << 18)  # noqa: B019 (forms are kept for good anyway)
    def values(self, *operands: int | None) -> tuple[int, ...]:
        """Its value, or if it applies an uninterpreted function, those of the arguments."""
        simplifier = _ENVIRONMENT.simplifier
        given = zip(self.parameters, operands, strict=True)
        simplifier.memoization = {p: _constant(p.symbol_type(), raw) for p, raw in given if raw is not None}
        found = map(simplifier.simplify, self._parts)
        return tuple(int(each.constant_value()) for each in found if not each.is_symbol())


_form = cache(_Form)


def _constant(sort: Any, raw: int) -> Any:
    build = _ENVIRONMENT.formula_manager
    if sort.is_bv_type():
        return build.BV(raw, sort.width)
    return build.Bool(bool(raw)) if sort.is_bool_type() else build.Int(raw)


def _sample(unknown: Term, arguments: list[Value]) -> Value:
    """A pseudo-random value, often at an end of its range. Equal arguments give a function equal values."""
    rng = Random(unknown.order if unknown.op == "var" else hash((unknown.args[0].order, *arguments)))
    if unknown.sort is BOOL:
        return rng.random() < 0.5
    lo, hi = (unknown.lo, unknown.hi) if unknown.sort is INT else (0, (1 << unknown.width) - 1)
    if unknown.sort is INT:
        lo, hi = max(lo, min(hi, 0) - _FAR), min(hi, max(lo, 0) + _FAR)
    number = rng.choice([lo, hi, rng.randint(lo, min(hi, lo + 8)), rng.randint(lo, hi), rng.randint(lo, hi)])
    return number if unknown.sort is INT else Bits(unknown.width, number)


class SecondReader:
    """`read` a script, ask the solver also for the names in `needed`, and `evaluate` each model of it."""

    def __init__(self) -> None:
        self.counts = Counter[str]()  # of queries `read` and models `evaluated`
        self.inexpressible = Counter[str]()  # queries that were read but for some commands, by the reason
        self.objections: list[str] = []
        self.needed: list[str] = []
        self._sampled: dict[Term, Value] = {}

    def read(self, script: Script) -> None:
        self._script, logic, signatures = script, script.logic, dict[str, str]()
        self._terms = {name: term for term, name in script.names.items()} | script.wanted
        self._commands: list[tuple[str, _Form, str, list[str]]] = []
        with self._objecting("the query"):
            for self._line in script.text.split("\n"):
                parts = _NAME.split(self._line)
                used = parts[1::2]
                name = "" if self._line.startswith("(assert") else used.pop(0)
                if name in signatures:
                    raise ValueError(f"{name} is declared twice")
                form = _form(logic, tuple(parts[::2]), *map(signatures.__getitem__, used))
                if name:
                    signatures[name] = form.signature
                self._commands.append((self._line, form, name, used))
            self._compare(None)
        self.needed = [
            name
            for _, form, name, used in self._commands
            if name and (form.lacking or (used and used[0][0] == "f"))
        ]
        lacking = sorted({form.lacking for _, form, _, _ in self._commands} - {""})
        if lacking:
            self.inexpressible[f"it has no integer {' or '.join(lacking)}"] += 1
        else:
            self.counts["read"] += 1

    def evaluate(self, model: Mapping[str, int], solver: str) -> None:
        with self._objecting(f"a model from {solver}"):
            self._compare(model)
        self.counts["evaluated"] += 1

    @contextmanager
    def _objecting(self, what: str) -> Iterator[None]:
        try:
            with _ENVIRONMENT:
                yield
        except Exception as error:  # pySMT raises many kinds on text that it cannot read
            why = f"{error} has no declaration or no value" if type(error) is KeyError else str(error)
            self.objections.append(f"pySMT objects to {what} at `{self._line[:200]}`: {why[:200]}")
            raise Disagreement(self.objections[-1]) from None

    def _compare(self, model: Mapping[str, int] | None) -> None:
        """Go through the commands with pySMT's value of each name, and our value of each term."""
        script, ours = self._script, self._sampled if model is None else {}
        theirs: dict[str, int] = {}
        applied: dict[object, object] = {}
        claim = f"(assert {script.name(script.formula)})"
        for line, form, name, used in self._commands:
            self._line = line
            if form.asserts:  # every assertion but the formula itself must hold of any sample
                if not form.values(*map(theirs.get, used))[0] and (model is not None or line != claim):
                    raise ValueError("it is false")
                continue
            if name[0] == "f":
                continue
            term, applies = self._terms[name], used and used[0][0] == "f"
            if term not in ours:
                if term.op in _UNKNOWNS and model is not None:
                    ours[term] = script.decode(term, model[name])
                elif term.op in _UNKNOWNS:
                    ours[term] = _sample(term, _arguments(term, ours)[1:])
                else:
                    ours[term] = BUILD[term.op](*_arguments(term, ours))
            value = ours[term]
            if not form.declares and not applies:
                theirs[name] = form.values(*map(theirs.get, used))[0]
            elif model is not None:
                theirs[name] = model[name]
            else:
                number = value.value if type(value) is Bits else value
                theirs[name] = number % (1 << form.sort.width) if form.sort.is_bv_type() else number
            if not same(found := script.decode(term, theirs[name]), value):
                raise ValueError(f"its value is {found}, and that of our term is {value}")
            if applies:
                call, meant = (used[0], form.values(*map(theirs.get, used))), _arguments(term, ours)[1:]
                if applied.setdefault(used[0], term.args[0]) is not term.args[0]:
                    raise ValueError("two functions have one name")
                if applied.setdefault(call, (meant, value)) != (meant, value):
                    raise ValueError("the same call has had other arguments or another value")
        if model is not None and (ours[script.formula] if type(script.formula) is Term else True) is not True:
            raise ValueError("all its assertions hold, but our formula does not")


def _arguments(term: Term, values: Mapping[Term, Value]) -> list[Value]:
    return [values.get(each, each) if type(each) is Term else each for each in term.args]
