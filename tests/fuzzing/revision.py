"""What a generated revision declares, and who calls what. It is read by the grammar's conventions.

None of this asks the code under test, which would then be its own judge.
"""

import re
from typing import NamedTuple

from tests.fuzzing.pairs import WORD

_DECLARATION = re.compile(
    r"(?ms)^(?:(pure|readonly|impdef|implementation) )?(func|accessor|type|var|let|config|constant) (\w+)"
    r"(.*?)(?=^\S|\Z)"
)
_HEADER = re.compile(
    r"(?:\{N(?:: (.*?))?\})?\((.*?)\)(?: (?:=>|<=> value:) (.*?))?(?: recurselimit .*?)? begin"
)
_VALUES = {
    "integer": ["0", "2", "-1", "1", "3", "4"],
    "boolean": ["FALSE", "TRUE"],
    "real": ["0.0", "-1.5", "2.0", "0.5"],
    "string": ['""', '"x"', '"1"'],
}
_WIDTHS = ("1", "2", "3", "5")


class Declaration(NamedTuple):
    qualifier: str
    kind: str
    name: str
    text: str  # what follows the name


class Routine(NamedTuple):
    """An overload at one width, or half of an accessor."""

    name: str
    number: int  # among those of its name, from 1
    call: str  # with `{}` for the arguments
    parameters: list[tuple[str, str]]
    result: str | None


def _items(text):
    return re.findall(r"\s*((?:[^,({]|\([^)]*\)|\{[^}]*\})+)", text.strip())


def _members(text):
    return [tuple(each.split(": ", 1)) for each in _items(text) if ": " in each]


class Revision:
    def __init__(self, text):
        self.declarations = [Declaration(*each) for each in _DECLARATION.findall(re.sub("[⟨⟩]", "", text))]
        self.named = {}
        for each in self.declarations:
            self.named.setdefault(each.name, []).append(each)
        self.types = {each.name: each.text.removeprefix(" of ").strip(";\n") for each in self.of_kind("type")}
        self.types = {name: self.types.get(of, of) for name, of in self.types.items()}
        self.globals = {
            each.name: found[1] if (found := re.match(r": (.*?)(?: =|;)", each.text)) else "integer"
            for each in self.of_kind("var", "let", "config")
        }
        self.variables = [each.name for each in self.of_kind("var")]
        self._labels = {
            label: name
            for name, of in self.types.items()
            if "enumeration" in of
            for label in WORD.findall(of)
        }

    def of_kind(self, *kinds):
        return [each for each in self.declarations if each.kind in kinds]

    def below(self, name):
        """The declarations whose names are spelt in it, directly or not."""
        names = [name]
        for each in names:
            words = (word for d in self.named.get(each, ()) for word in WORD.findall(d.text))
            names += {self._labels.get(word, word) for word in words} & self.named.keys() - {*names}
        return {each: self.named.get(each) for each in names}

    def leaves(self, of, path=""):
        """The way to each scalar in a value of a type, with the scalar's type and its small values."""
        of = self.types.get(of, of)
        if found := re.fullmatch(r"array \[\[(\d+)\]\] of (.*)", of):
            parts = [(f"[[{n}]]", found[2]) for n in range(int(found[1]))]
        elif found := re.fullmatch(r"(?:record|exception|collection) \{(.*)\}", of):
            parts = sorted((f".{name}", member) for name, member in _members(found[1]))
        elif of.startswith("("):
            parts = [(f".item{n}", item) for n, item in enumerate(_items(of[1:-1]))]
        else:
            return {path: self._scalar(of)}
        return {key: leaf for step, part in parts for key, leaf in self.leaves(part, path + step).items()}

    def _scalar(self, of):
        if found := re.match(r"bits\((\w+)\)", of):
            width = int(
                found[1] if found[1].isdigit() else re.search(r"\d+", self.named[found[1]][0].text)[0]
            )
            if width > 8:
                return f"bits({width})", [f"Zeros{{{width}}}", f"Ones{{{width}}}"]
            return f"bits({width})", [f"'{n * 7 % (1 << width):0{width}b}'" for n in range(1 << width)]
        if found := re.fullmatch(r"integer ?\{(.*)\}", of):
            ranges = [[sum(map(int, end.split("+"))) for end in r.split("..")] for r in found[1].split(",")]
            return "integer", [str(n) for n in sorted({n for r in ranges for n in range(r[0], r[-1] + 1)})]
        if of.startswith("enumeration"):
            return "enumeration", sorted(WORD.findall(of)[1:])
        return of, _VALUES[of]

    def routines(self):
        for name, found in self.named.items():
            for number, each in enumerate(found, 1):
                if each.kind not in ("func", "accessor"):
                    continue
                constraint, formals, result = _HEADER.match(each.text).groups()
                call = f"{name}_default" if each.qualifier == "impdef" else name
                if each.kind == "accessor":
                    yield Routine(name, 1, call + "({})", _members(formals), result)
                    yield Routine(
                        name, 2, call + "({}) = value", _members(formals + f", value: {result}"), None
                    )
                elif each.text.startswith("{N"):
                    for n in self._scalar(constraint)[1] if constraint else _WIDTHS:
                        sized = [text.replace("(N)", f"({n})") for text in (formals, result)]
                        yield Routine(name, number, f"{call}{{{{{n}}}}}({{}})", _members(sized[0]), sized[1])
                else:
                    yield Routine(name, number, call + "({})", _members(formals), result)

    def called(self):
        """The name and number of each routine that is called from outside its own recursion."""
        calls = {}
        for each in self.declarations:
            code = re.sub(r'"[^"]*"|/\*.*?\*/|//.*', "", each.text)
            found = re.findall(r"(\w+)(?:·(\d+))?(?:\{\w+\})?\(", code)
            calls.setdefault(each.name, set()).update((name, int(n)) for name, ns in found for n in ns or "1")

        def below(start):
            names = [start]
            for each in names:
                names += {name for name, _ in calls.get(each, ())} - {*names}
            return names

        entered = {call for caller, found in calls.items() for call in found if caller not in below(call[0])}
        return entered.union(*(calls.get(each, ()) for name, _ in entered for each in below(name)))
