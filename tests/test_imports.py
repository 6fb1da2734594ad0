"""Imports run one way. Those inside a function or under TYPE_CHECKING count too."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["symbolic.terms", "symbolic.running", "symbolic.solving"]


def name_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


PACKAGES = ["concrete", "symbolic", "properties", "tileproof"]
MODULES = {name_of(file): file for package in PACKAGES for file in (ROOT / package).rglob("*.py")}


@cache
def imported_by(module):
    return set(_imports(module))


def _imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_has_no_circle_and_imports_only_those_below(layer):
    graph = {
        module: {name for name in imported_by(module) if name.startswith("symbolic")}
        for module in MODULES
        if module.startswith(layer)
    }
    TopologicalSorter(graph).prepare()
    allowed = tuple(LAYERS[: LAYERS.index(layer) + 1])
    assert graph and not [name for names in graph.values() for name in names if not name.startswith(allowed)]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_those_below(package):
    above = tuple(PACKAGES[PACKAGES.index(package) + 1 :])
    own = (module for module in MODULES if module.split(".")[0] == package)
    assert not [(module, name) for module in own for name in imported_by(module) if name.startswith(above)]


@pytest.mark.parametrize("part", ["symbolic.claims", "symbolic.pto", "properties", "tileproof.pto"])
def test_a_part_has_no_circle(part):
    graph = {module: imported_by(module) for module in MODULES if module.startswith(part)}
    assert graph
    TopologicalSorter(graph).prepare()


def test_symbolic_takes_only_vocabulary_from_concrete():
    taken = {name for module in MODULES if module.startswith("symbolic") for name in imported_by(module)}
    shared = {name for name in taken if name.startswith("concrete") and not name.endswith(".vocabulary")}
    # Input errors and their wording, and FLI's types, which are beside its model.
    assert shared <= {"concrete.errors", "concrete.riscv_fli"}
