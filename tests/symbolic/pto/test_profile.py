"""The profile is the one place where upstream's names are spelt."""

import ast
import os
import re
from pathlib import Path

import pytest

from concrete.pto import profile
from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from symbolic.pto.spec.records import instructions

ROOT = Path(__file__).parents[3]
# The hand-written model cites the function that each of its checks mirrors, and never reads a spec. The
# invariants and the known defects' conditions are ASL text, which is checked against a spec as such.
EXEMPT = (
    "concrete/pto/profile.py",
    "symbolic/pto/model/",
    "properties/pto/invariants.py",
)
LIKE_A_NAME = re.compile(r"_[A-Z]\w+|[A-Z][a-z]+[A-Z_]\w*|PTO_\w+")


def words_of_strings(source):
    tree = ast.parse(source)
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in prose:
            yield from re.findall(r"\w+", node.value)


def spelt(source, names):
    """The names in its strings, and the starts of names that it might complete."""
    words = set(filter(LIKE_A_NAME.fullmatch, words_of_strings(source)))
    return sorted(word for word in words if any(name.startswith(word) for name in names))


def strays(names):
    files = (file for top in ("symbolic", "properties", "tileproof") for file in (ROOT / top).rglob("*.py"))
    sources = {file.relative_to(ROOT).as_posix(): file.read_text(encoding="utf-8") for file in files}
    found = {name: spelt(text, names) for name, text in sources.items() if not name.startswith(EXEMPT)}
    return {name: words for name, words in found.items() if words}


def values_of(entry):
    return list(entry.values()) if isinstance(entry, dict) else entry


def names_of(spec):
    return {*spec.declarations, *spec.labels} - {*OPS, *instructions(spec)}


def test_a_name_is_found_whole_in_part_and_inside_asl_text():
    source = '"""_Memory"""\na = f"TilePad_{x}", "assert _Tiles[[0]].allocated;", "Tiles"'
    assert spelt(source, {"_Tiles", "_Memory", "TilePad_Max"}) == ["TilePad_", "_Tiles"]


def test_no_other_file_spells_a_name_of_the_profile_or_of_the_example():
    own = set(
        re.findall(r"\w+", repr([values_of(each) for name, each in vars(profile).items() if name.isupper()]))
    )
    own.remove("DataType")  # a field of some commands, and a class of ours
    assert strays(own | names_of(Spec.load(ROOT / "examples/spec"))) == {}


@pytest.mark.skipif("PTO_SPEC" not in os.environ, reason="needs PTO_SPEC")
def test_no_other_file_spells_a_name_of_upstream():
    assert strays(names_of(Spec.load(os.environ["PTO_SPEC"]))) == {}
