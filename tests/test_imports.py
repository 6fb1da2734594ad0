"""Imports run one way. Those inside a function or under TYPE_CHECKING count too."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["symbolic.terms", "symbolic.running", "symbolic.solving"]
STAGES = [
    f"tileproof.{name}."
    for name in (
        "specs",
        "cases",
        "programs",
        "search",
        "proving",
        "generating",
        "signoff",
        "mutation",
        "reports",
        "commands",
    )
]
WITHOUT_PTO = [
    *(f"symbolic.{part}" for part in ("asl", "claims", "equivalence", "kernel", "safety")),
    *(f"tileproof.proving.{part}" for part in ("cache", "engine", "deciding", "results")),
    "tileproof.workers",
]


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


def taken_by(part):
    return {name for module in MODULES if f"{module}.".startswith(f"{part}.") for name in imported_by(module)}


def test_there_is_no_circle():
    assert "tileproof.api" in imported_by("tileproof")  # which it imports only under TYPE_CHECKING
    TopologicalSorter({module: imported_by(module) for module in MODULES}).prepare()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below(layer):
    allowed = ("symbolic.effort", *LAYERS[: LAYERS.index(layer) + 1])
    taken = {name for name in taken_by(layer) if name.startswith("symbolic")}
    assert taken and not [name for name in taken if not name.startswith(allowed)]


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_no_later_one(stage):
    later, taken = tuple(STAGES[STAGES.index(stage) + 1 :]), taken_by(stage[:-1])
    assert taken and not [name for name in taken if name.startswith(later)]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_those_below(package):
    above = tuple(PACKAGES[PACKAGES.index(package) + 1 :])
    assert not [name for name in taken_by(package) if name.startswith(above)]


@pytest.mark.parametrize("part", WITHOUT_PTO)
def test_a_generic_part_knows_nothing_of_pto(part):
    taken = taken_by(part)
    assert taken and not [name for name in taken if "pto" in name.split(".")]


def test_symbolic_takes_only_vocabulary_errors_and_files_from_concrete():
    shared = {name for name in taken_by("symbolic") if name.startswith("concrete")}
    behind = {name for module in shared for name in imported_by(module) if name in MODULES}
    plumbing = {name for name in shared | behind if not name.endswith(("vocabulary", "profile"))}
    assert plumbing - {"concrete.files"} == {"concrete.errors"}
