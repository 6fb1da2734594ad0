"""Parses one declaration into a tree of `Node`s, whose kinds are the rule names of grammar.lark."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from lark import Lark
from lark.exceptions import UnexpectedToken

from symbolic.asl.errors import AslError
from symbolic.asl.tokens import KEYWORDS, TOKEN

MAX_NESTING = 200
"""The deepest nesting of brackets, statements and operators in one declaration."""
MAX_DIGITS = 100_000
"""Of a number. The time to read or write one grows with the square of its length."""

_LEVELS = ("|| && ==> <=>", "== !=", "< <= > >=", "+ - OR XOR AND :: ++", "* / DIV DIVRM MOD << >>", "^")
PRECEDENCE = {operator: level for level, row in enumerate(_LEVELS) for operator in row.split()}
_ASSOCIATIVE = frozenset(["||", "&&", "<=>", "+", "OR", "XOR", "AND", "::", "++", "*"])
LITERAL = re.compile(
    r"""\d[\d_]*(\.\d[\d_]*)?|0x[\da-fA-F][\da-fA-F_]*|'[01 ]*'|"([^"\\\r]|\\[nt"\\])*+"|TRUE|FALSE""",
    re.ASCII,
)
# Only the parser needs `]]` whole. As in ASLRef, `x[a[0]]` must have a blank between its last brackets.
_TOKEN = re.compile(r"\]\]|" + TOKEN.pattern, TOKEN.flags)
_MASK = re.compile(r"'([01x ]|\([01 ]+\))*+'")
_NAME = re.compile(r"(?!__)[A-Za-z_]\w*", re.ASCII)  # ASL reserves those that start with two underscores.


class Node:
    """`children` holds nodes, tokens (strings with a `line`) and None for each optional part left out."""

    __slots__ = ("children", "depth", "kind", "line")

    def __init__(self, kind: str, parts: list[Any]) -> None:
        self.kind, self.children = str(kind), parts
        line = depth = 0
        # Lark splices rules named `_...` into their parent, and regrows them once per item of a list.
        for part in () if kind[0] == "_" else parts:
            if part is not None:
                line = line or part.line
                if type(part) is Node and part.depth > depth:
                    depth = part.depth
        self.line: int = line
        self.depth: int = depth + 1
        if depth >= MAX_NESTING:
            raise _RejectedError(f"nested more than {MAX_NESTING} levels deep", line)

    def walk(self) -> Iterator[Node]:
        """This node and all below it."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(part for part in node.children if type(part) is Node)

    def nodes(self) -> list[Node]:
        """The children that are neither tokens nor left out."""
        return [part for part in self.children if type(part) is Node]


class Token(str):
    """A token's text, kind and line. It replaces lark's own class, which is several times slower to build."""

    __slots__ = ("line", "type")
    line: int
    type: str


def _token(kind: str, text: str, line: int) -> Token:
    token = Token(text)
    token.type, token.line = kind, line
    return token


class _RejectedError(Exception):
    """A syntax error's message and line, before its file is known."""


class _Builder:
    """Lark calls the method named after a rule, and `Node` itself for the other rules."""

    def plain_call(self, parts: list[Any]) -> Node:
        return Node("call", [parts[0], None, parts[1]])

    def parenthesised(self, parts: list[Node]) -> Node:
        """Drops parentheses, except around a name: `case (g) of` reads `g` once, `case g of` in each arm."""
        return Node("parenthesised", parts) if parts[0].kind == "name" else parts[0]

    def chain(self, parts: list[Any]) -> Node:
        """Applies precedence. A run of one operator stays flat: `binary` is [a, op, b, op, c, ...]."""
        open_runs: list[list[Any]] = []
        items = iter(parts)
        operand: Node = next(items)

        def close(above: int) -> Node:
            closed = operand
            while open_runs and PRECEDENCE[open_runs[-1][1]] > above:
                closed = Node("binary", [*open_runs.pop(), closed])
            return closed

        for item in items:
            if type(item) is Node:  # `as T`, or a suffix after it, takes everything to its left.
                operand = Node(item.kind, [close(-1), *item.children])
                continue
            following = next(items)
            if item in ("==", "!=") and following.kind == "mask":  # short for `IN {mask}` or `IN !{mask}`
                patterns = Node("patterns", [Node("equal_to", [following])])
                test = patterns if item == "==" else Node("negated", [item, patterns])
                operand = Node("membership", [close(PRECEDENCE[item] - 1), test])
                continue
            operand = close(PRECEDENCE[item])
            if open_runs and PRECEDENCE[previous := open_runs[-1][1]] == PRECEDENCE[item]:
                if previous != item or item not in _ASSOCIATIVE:
                    raise _RejectedError(f"`{previous}` followed by `{item}` needs parentheses", item.line)
                open_runs[-1] += [operand, item]
            else:
                open_runs.append([operand, item])
            operand = following
        return close(-1)


def build_parser(**options: Any) -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start=["declaration", "header"], cache=True, **options)


@functools.cache
def _grammar() -> tuple[Lark, dict[str, str]]:
    """The parser, and the terminal's name for each fixed spelling."""
    lark = build_parser(tree_class=Node, transformer=_Builder())
    terminals = {terminal.pattern.value: terminal.name for terminal in lark.terminals}
    return lark, dict.fromkeys(PRECEDENCE, "OPERATOR") | terminals


def _classify(text: str, line: int) -> str:
    if text[0].isdigit() and len(text) > MAX_DIGITS:
        raise _RejectedError(f"a number of more than {MAX_DIGITS} digits", line)
    if LITERAL.fullmatch(text):
        return "LITERAL"
    if _NAME.fullmatch(text) and text not in KEYWORDS:
        return "NAME"
    if _MASK.fullmatch(text):
        return "MASK"
    if text.startswith("/*"):
        raise _RejectedError("this comment is never closed", line)
    raise _RejectedError(f"cannot read {text[:40]!a}", line)


def tokens(text: str, line: int) -> Iterator[Token]:
    kinds = dict(_grammar()[1])
    for word in _TOKEN.findall(text):
        if word == "\n":
            line += 1
            continue
        kind = kinds.get(word)
        if kind is None:
            if word.startswith("//") or (word.startswith("/*") and word.endswith("*/", 2)):
                line += word.count("\n")
                continue
            kind = kinds[word] = _classify(word, line)
        yield _token(kind, word, line)
        if word[0] == '"':
            line += word.count("\n")


def parse(text: str, file: str, line: int, start: str = "declaration") -> Node:
    """Parses `text`, which begins on `line` of `file`, as a declaration or as a function's `header`."""
    lark, terminals = _grammar()
    feed: Callable[..., Node] = lark.parse_interactive(start=start).feed_token
    token = _token("$END", "", line)
    try:
        for token in tokens(text, line):
            feed(token)
        tree = feed(_token("$END", "", token.line))
    except UnexpectedToken as error:
        shown = " ".join(error.token[:40].split())  # A string may span lines.
        found = f"unexpected `{shown}`" if shown else "the declaration ends too early"
        spelling = {name: f"`{word}`" for word, name in terminals.items() if name != "OPERATOR"}
        wanted = sorted(spelling.get(name, name.lower()) for name in error.expected if name != "$END")
        hint = f"; expected {' or '.join(wanted)}" if 0 < len(wanted) <= 3 else ""
        raise AslError(f"syntax error: {found}{hint}", file, error.token.line or line) from None
    except _RejectedError as error:
        raise AslError(f"syntax error: {error.args[0]}", file, error.args[1] or line) from None
    return tree
