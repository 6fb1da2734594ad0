"""Finds the declarations of an ASL file without parsing them.

Layout plays no part. `func`, `accessor`, `type`, `constant` and `config` never occur inside a body, and
`end` never occurs outside one. So a function runs to the last `end;` before the next of those words,
and every other declaration runs to its semicolon.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NoReturn

from symbolic.asl.errors import AslError
from symbolic.asl.tokens import KEYWORDS, WORD, code_only, significant

if TYPE_CHECKING:
    from symbolic.asl.parser import Node

ROUTINES = ("func", "accessor")
STORAGE = ("var", "let", "constant", "config")

# One pattern for each word: a literal prefix lets `re` skip ahead, several times faster than one choice.
_OUTER_WORDS = [re.compile(rf"{w}\b(?<!\w{w})") for w in (*ROUTINES, "type", "constant", "config")]
_HEAD = re.compile(
    r"((?:(?:pure|readonly|noreturn|impdef|implementation)\s+)*+)"
    r"(func|accessor|type|var|let|constant|config|pragma)\s+([A-Za-z_]\w*(?:\s*,\s*[A-Za-z_]\w*)*+)",
    re.ASCII,
)
_END = re.compile(r"\bend\s*;")
_BEGIN = re.compile(r"\bbegin\b")
_LABELS = re.compile(r"\s*of\s+enumeration\s*\{([^}]*)\}")
_BLANKS = re.compile(r"(?: ++|[\t\r\n])*+")


@dataclass(frozen=True, eq=False)
class Declaration:
    kind: str
    """The keyword: func, accessor, type, var, let, constant or config."""
    name: str
    file: str
    line: int
    text: str
    start: int
    """The offset of `text` in the file's source."""
    qualifiers: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    """An enumeration's labels."""

    @cached_property
    def words(self) -> frozenset[str]:
        """Every identifier and keyword in the text."""
        return frozenset(WORD.findall(code_only(self.text)))

    @cached_property
    def has_initialiser(self) -> bool:
        """Whether it is a global whose value is computed when the program starts. A `constant`'s is not."""
        return self.kind in ("var", "let", "config") and "=" in self.text

    @property
    def halves(self) -> tuple[str | None, ...]:
        """An accessor is two routines, its getter and its setter. Any other declaration is just itself."""
        return ("getter", "setter") if self.kind == "accessor" else (None,)

    @cached_property
    def tree(self) -> Node:
        return _parse(self.text, self.file, self.line)

    @cached_property
    def header(self) -> Node:
        """A function's signature, which callers need long before its body, if they ever do."""
        text = self.header_text
        return self.tree.children[0] if text == self.text else _parse(text, self.file, self.line, "header")

    def argument_types(self) -> list[str]:
        """The tokens of a function's argument list, less the arguments' names."""
        tokens = significant(self.header_text)
        tokens = tokens[: tokens.index("=>")] if "=>" in tokens else tokens
        tokens = tokens[tokens.index(self.name) :]
        return [token for token, after in zip(tokens, [*tokens[1:], ""], strict=True) if after != ":"]

    @cached_property
    def header_text(self) -> str:
        begin = _BEGIN.search(code_only(self.text))
        return self.text[: begin.start()] if begin else self.text


@lru_cache(maxsize=8192)  # two revisions have most of their text in common
def _parse(text: str, file: str, line: int, start: str = "declaration") -> Node:
    from symbolic.asl.parser import parse  # Comparing two specs' text needs no parser.

    return parse(text, file, line, start)


def declarations(file: str, text: str) -> Iterator[Declaration]:
    code = code_only(text)
    limits = iter(sorted(match.start() for word in _OUTER_WORDS for match in word.finditer(code)))
    limit = start = end = -1
    line, counted = 1, 0
    previous = (0, 1)

    def reject() -> NoReturn:
        # A function that lacks an `end;` runs into the next declaration, so try the previous one first.
        origin = (start, line)
        try:
            _parse(text[previous[0] : start], file, previous[1])
        except AslError:
            origin = previous
        _parse(text[origin[0] :], file, origin[1])
        raise AslError("syntax error: expected a declaration", file, line)

    while (start := _after_blanks(code, max(end, 0))) < len(code):
        line += text.count("\n", counted, start)
        counted = start
        previous = previous if end >= 0 else (start, line)
        head = _HEAD.match(code, start)
        if head is None:
            reject()
        kind = head[2]
        while limit < head.start(3):
            limit = next(limits, len(code))
        end = _last_end(code, start, limit) if kind in ROUTINES else code.find(";", start, limit) + 1
        names = WORD.findall(head[3])
        if not end or not KEYWORDS.isdisjoint(names):
            reject()
        previous = (start, line)
        if kind != "pragma":
            enumeration = _LABELS.match(code, head.end(), end) if kind == "type" else None
            labels = tuple(WORD.findall(enumeration[1])) if enumeration else ()
            for name in names:
                yield Declaration(
                    kind, name, file, line, text[start:end], start, tuple(head[1].split()), labels
                )


def _after_blanks(code: str, start: int) -> int:
    blanks = _BLANKS.match(code, start)
    return blanks.end() if blanks else start


def _last_end(code: str, start: int, limit: int) -> int:
    """The offset after the last `end;` between two offsets, or 0."""
    position = limit
    while (position := code.rfind("end", start, position)) >= 0:
        if match := _END.match(code, position, limit):
            return match.end()
    return 0
