"""The files outside the ASL that upstream's `make build` depends on, found without running anything.

They are the Makefile, specification.toml, the catalogs, and whatever the `build` target names, directly or
through the scripts that it runs. So the generator counts, and a script that only checks a release does not.
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from posixpath import dirname, join

from symbolic.asl.folders import Tree, is_asl

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
SCRIPTS, CATALOGS = "scripts", "spec/catalog"
_DATA = (".json", ".toml", ".md", ".txt", ".csv", ".yaml", ".yml")  # what these name is not run
# Scripts mention these folders as a whole all the time. Only a file or a folder inside one counts.
_BROAD = ("spec", SCRIPTS, "asl")
_NEVER = ("build", "docs", "tests", "__pycache__")
_PATH = re.compile(r"[\w*][\w.*/-]*")
_JOINED = re.compile(r"""["']\)?(?:\s*/\s*|\.r?glob\()["']""")  # as in ROOT / "spec" / "catalog"
_STATEMENT = re.compile(r"^(?!\t).+(?:\n(?:\t.*|(?=\n*\t)))*", re.MULTILINE)  # with its recipe
_HEAD = re.compile(r"(?:export +|override +)?([^:=%]+?) *[:?+!]*[:=]")


def generator_inputs(tree: Tree) -> dict[str, bytes]:
    """Each file's contents, with LF line ends."""
    finder = _Finder(tree)
    makefiles = finder.files(*MAKEFILES)
    pending = makefiles | finder.files("specification.toml", CATALOGS, f"{SCRIPTS}/generate-asl*")
    if not makefiles:
        pending |= finder.files(SCRIPTS)
    found: dict[str, bytes] = {}
    while pending:
        fresh = contents(tree, pending)
        found |= fresh
        for path, data in fresh.items():
            if not path.endswith(_DATA):
                text = data.decode(errors="replace")
                if path in makefiles and (text := _building(text)) == "":
                    pending |= finder.files(SCRIPTS)  # there is no telling which of them matter
                pending |= finder.files(*_mentions(text, dirname(path)))
        pending -= found.keys()
    return dict(sorted(found.items()))


def scripts(tree: Tree) -> dict[str, bytes]:
    return contents(tree, _Finder(tree).files(SCRIPTS))


def contents(tree: Tree, paths: set[str]) -> dict[str, bytes]:
    return {
        path: data if b"\0" in data else data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        for path, data in tree.read(sorted(paths)).items()
    }


def _building(makefile: str) -> str:
    """The rules and variables that the target `build` may use, or "" if there is no such target."""
    text = re.sub(r"^#.*", "", makefile.replace("\\\n", " "), flags=re.MULTILINE)
    statements: list[tuple[set[str], str]] = []
    for statement in _STATEMENT.findall(text):
        head = _HEAD.match(statement)
        statements.append((set(_PATH.findall(head[1])) if head else set(), statement))
    if not any("build" in defined for defined, _ in statements):
        return ""
    used, words = "", {"build"}
    while True:
        # What defines no name is a directive or a pattern rule, which may apply to anything.
        more = "\n".join(statement for defined, statement in statements if not defined or defined & words)
        if more == used:
            return used
        used, words = more, words | set(_PATH.findall(more))
        # A rule may spell out the file that a variable stands for, or the other way round.
        aliases = (defined for defined, each in statements if each.partition("=")[2].strip() in words)
        words = words.union(*aliases)


@lru_cache(64)  # two revisions share most scripts
def _mentions(text: str, folder: str) -> set[str]:
    """The paths that a script's words may stand for, from the root or from its own folder."""
    paths = {"__init__.py"}
    for word in set(_PATH.findall(_JOINED.sub("/", text))):
        word = word.rstrip("./")
        if "*" not in word:
            paths |= {word, word.replace(".", "/"), word.replace(".", "/") + ".py"}
        elif word.startswith("*.") or "/" in word.partition("*")[0]:  # any other star multiplies
            paths.add(word)
    return (paths | {f"{folder}/{path}" for path in paths if folder}) - {*_BROAD}


class _Finder:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._names: dict[str, set[str]] = {}

    def files(self, *patterns: str) -> set[str]:
        return {
            file
            for pattern in patterns
            for path in self._matches("", pattern.split("/"))
            for file in self._tree.files(path)
            if not is_asl(file) and "__pycache__" not in file and not file.endswith(("~", "#", ".pyc"))
        }

    def _matches(self, folder: str, parts: list[str]) -> Iterator[str]:
        if folder not in self._names:
            listed = self._tree.names(folder) if self._tree.target(folder).is_folder else []
            self._names[folder] = {n for n in listed if n[0] != "." and (folder or n not in _NEVER)}
        first, names = parts[0], self._names[folder]
        # A lone pattern such as *.json says nothing of where it looks, and the root holds users' reports.
        globbing = "*" in first and folder
        for name in [n for n in names if fnmatchcase(n, first)] if globbing else [first] * (first in names):
            path = join(folder, name)
            yield from self._matches(path, parts[1:]) if parts[1:] else [path]
