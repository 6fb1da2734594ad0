"""Imports run one way. Those inside a function or under TYPE_CHECKING count too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["symbolic.terms", "symbolic.running", "symbolic.solving"]


def name_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(file): file for file in (ROOT / "symbolic").rglob("*.py")}


def imported_by(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_has_no_circle_and_imports_only_those_below(layer):
    graph = {
        module: set(imported_by(module)) & MODULES.keys() for module in MODULES if module.startswith(layer)
    }
    TopologicalSorter(graph).prepare()
    allowed = tuple(LAYERS[: LAYERS.index(layer) + 1])
    assert graph and not [name for names in graph.values() for name in names if not name.startswith(allowed)]
