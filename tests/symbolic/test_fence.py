"""Only the kernel makes a proof, only a proof makes a success, and the docs say what is inside."""

import ast
import re

import pytest

from symbolic.kernel.proof import Hypothesis, Proof, conclude
from tests.test_imports import MODULES, ROOT, imported_by
from tileproof.proving.results import Result
from tileproof.signoff.record import ChangeVerdict, OpVerdict

KERNEL, EFFORT = "symbolic.kernel", "symbolic.effort"
BASE = ("symbolic.asl", "symbolic.claims", "symbolic.running", "symbolic.solving", "symbolic.terms")
SUCCESS = {"PROVED", "EQUIVALENT", "SAME"}
# Each takes a proof, but for two. `conclude` labels a definition from rows that had one, and
# `__post_init__` reads a verdict back as it was stored.
MAKERS = {
    "symbolic.equivalence.comparison": {"of"},
    "tileproof.proving.results": {"proved_by", "__post_init__"},
    "tileproof.signoff.record": {"proved_by", "contained_by", "conclude"},
}
# A mutant's fate is no verdict on a spec. This module is held to the rule by the test below.
FATES = {"tileproof.mutation.judging"}
OUTSIDE = [name for name in MODULES if not name.startswith(KERNEL)]


def tree_of(module):
    return ast.parse(MODULES[module].read_text(encoding="utf-8"))


def spelling(node):
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def successes(node, function=None):
    """The functions that make a success verdict. To compare one, or to look one up, makes none."""
    if isinstance(node, ast.Compare):
        return
    if isinstance(node, ast.FunctionDef):
        function = node.name
    is_verdict = isinstance(node, ast.Call) and spelling(node.func) in (
        "Verdict",
        "ChangeVerdict",
        "Standing",
    )
    in_words = isinstance(node, ast.Constant) and node.value in ("proved", "equivalent")
    if function and (spelling(node) in SUCCESS or is_verdict or in_words):
        yield function
    for child in [node.value] if isinstance(node, ast.Subscript) else ast.iter_child_nodes(node):
        yield from successes(child, function)


def forgeries(tree):
    calls = (spelling(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call))
    imported = (node.name for node in ast.walk(tree) if isinstance(node, ast.alias))
    private = (spelling(node) for node in ast.walk(tree))
    inside = {"_SEAL", *Proof.__slots__} - {"_reads"}
    return {*calls} & {"Proof"} | {*imported} & {"conclude", "_SEAL"} | {*private} & inside


def test_nothing_outside_the_kernel_makes_or_alters_a_proof():
    users = (name for name in OUTSIDE if any(each.startswith(KERNEL) for each in imported_by(name)))
    assert {name: found for name in users if (found := forgeries(tree_of(name)))} == {}


def test_a_success_is_made_in_these_places_alone():
    found = {name: made for name in OUTSIDE if (made := set(successes(tree_of(name))))}
    reporting = ("tileproof.reports", "tileproof.commands.mutate")
    found = {name: made for name, made in found.items() if not name.startswith(reporting)}
    assert {name: made for name, made in found.items() if name not in FATES} == MAKERS


@pytest.mark.parametrize("module", sorted(FATES))
def test_a_mutant_is_equivalent_only_under_a_test_of_a_proof(module):
    def count(node):
        return sum(spelling(each) == "EQUIVALENT" for each in ast.walk(node))

    tests = (
        n for n in ast.walk(tree_of(module)) if isinstance(n, ast.If) and ".proof" in ast.unparse(n.test)
    )
    assert count(tree_of(module)) == sum(count(each) for test in tests for each in test.body) > 0


@pytest.mark.parametrize(
    ("source", "finder"),
    [
        ("def f(row): row.verdict = Verdict.EQUIVALENT", successes),
        ("def f(): return Result('s', 'op', 'p', 'proved')", successes),
        ("def f(found): return Verdict(found.standing)", successes),
        ("from symbolic.kernel.proof import conclude", forgeries),
        ("def f(proof): proof._hypotheses = frozenset()", forgeries),
    ],
)
def test_a_breach_would_be_seen(source, finder):
    assert list(finder(ast.parse(source)))


def test_the_kernel_imports_no_search():
    taken = {each for name in MODULES if name.startswith(KERNEL) for each in imported_by(name)}
    assert not [each for each in taken if each in MODULES and not each.startswith((KERNEL, EFFORT, *BASE))]


def test_a_proof_cannot_be_built_by_hand_and_one_with_a_hypothesis_gives_no_verdict():
    with pytest.raises(TypeError, match="only a rule"):
        Proof(object(), "anything", (), (), frozenset(), frozenset())
    supposed = conclude("this", [Hypothesis("that")])
    for unproved in (Result("pto", "OP", "p", "unknown"), OpVerdict("OP", ChangeVerdict.UNKNOWN)):
        with pytest.raises(ValueError, match="rests on what is not proved"):
            unproved.proved_by(supposed)


def test_the_docs_list_each_file_of_the_kernel_with_its_size():
    """A size may be a tenth out, so that not every edit needs one of the docs."""
    rows = re.findall(r"^\| `([\w./]+)` \| ([\d,]+) \|", (ROOT / "docs/kernel.md").read_text(), re.MULTILINE)
    stated = {path: int(lines.replace(",", "")) for path, lines in rows}
    files = {file for name, file in MODULES.items() if name.startswith(KERNEL) and file.stem != "__init__"}
    assert {ROOT / path for path in stated if path.startswith("symbolic/kernel/")} == files
    assert {f"{each.replace('.', '/')}/" for each in BASE} <= stated.keys()
    for path, lines in stated.items():
        found = [ROOT / path] if path.endswith(".py") else (ROOT / path).rglob("*.py")
        actual = sum(len(file.read_text(encoding="utf-8").splitlines()) for file in found)
        assert abs(actual - lines) <= max(10, actual // 10), (path, actual)
