"""ASL's lexical rules, shared by the index and the parser."""

import re

KEYWORDS = frozenset(
    """ARBITRARY AND DIV DIVRM FALSE IN MOD NOT OR TRUE XOR accessor array as assert begin bit bits boolean
    case catch collection config constant do downto else elsif end enumeration exception for func getter if
    impdef implementation integer let looplimit noreturn of otherwise pass pragma print println pure readonly
    real record recurselimit repeat return setter string then throw to try type unreachable until var when
    where while""".split()  # noqa: SIM905
)

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_STRING = r'"(?:[^"\\]|\\.)*+"'
_OPAQUE = re.compile(f"{_COMMENT}|{_STRING}|/\\*.*", re.DOTALL)

WORD = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)

# Every character but a blank lands in some token, so that the parser sees and reports stray ones.
TOKEN = re.compile(
    rf"""[A-Za-z_]\w*|\n|{_COMMENT}|/\*.*|{_STRING}|'[^'\n]*'|0x\w*|\d[\d_]*\.(?!\.)\w*|\d[\d_]*
    |==>|<=>|\[\[|\.\.|::|[+*]:|\+\+|&&|\|\||<<|>>|[=!<>]=|=>|[^ \t\r]""",
    re.DOTALL | re.VERBOSE | re.ASCII,
)


def _blank(match: re.Match[str]) -> str:
    text = match[0]
    if text.startswith("/*") and (len(text) < 4 or not text.endswith("*/")):
        return "/*".ljust(len(text))  # Never closed: leave the opener to be reported.
    return " " * len(text)


def code_only(text: str) -> str:
    """`text` with comments and strings blanked. Offsets are kept; line breaks inside them are not."""
    return _OPAQUE.sub(_blank, text)


def significant(text: str) -> list[str]:
    """The tokens of `text`, without comments and layout."""
    return [token for token in TOKEN.findall(text) if not token.startswith(("\n", "//", "/*"))]
