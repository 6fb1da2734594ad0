import json
from dataclasses import replace
from pathlib import Path

import pytest

from symbolic.claims.claim import Claim
from symbolic.solving.solver import Solver
from tests.tileproof.conftest import load, toy_spec
from tileproof import version
from tileproof.proving import cache, selection, systems
from tileproof.proving.results import Result


def cached(results):
    return {name for name, result in results.items() if result.get("cached")}


def test_a_second_run_solves_nothing_unless_told_to(copy):
    assert not cached(copy.prove("--no-cache")) and not Path(".tileproof").exists()
    first = copy.prove()
    assert not cached(first)
    assert copy.prove() == {name: result | {"cached": True} for name, result in first.items()}
    assert not cached(copy.prove("--no-cache"))
    assert not cached(copy.prove("--smt2", "queries")) and list(Path("queries").glob("*.smt2"))
    assert not cached(copy.prove(TILEPROOF_CACHE="other")) and list(Path("other").glob("*.json"))


def test_a_spec_edit_solves_only_what_reaches_it(copy):
    copy.prove("--spec", toy_spec())
    after = copy.prove("--spec", toy_spec("return 3", "return 4"))
    assert cached(after) == {"DOUBLE-sum", "DOUBLE-grows"}
    assert after["TRIPLE-sum"]["verdict"] == after["DOUBLE-sixfold"]["verdict"] == "refuted"
    assert cached(copy.prove("--spec", toy_spec("return 2", "return 5"))) == {"TRIPLE-sum"}


def test_a_moved_line_is_not_reported_at_its_old_place(copy):
    assert copy.prove("--spec", toy_spec("return 3", "return 4"))["TRIPLE-sum"]["where"]["line"] == 4
    copy.edit("toy.asl", "\n", "\n// a comment\n")
    moved = copy.prove("--spec", "toy.asl")["TRIPLE-sum"]
    assert moved["cached"] and moved["where"] == {"function": "TRIPLE", "file": "toy.asl", "line": 5}
    copy.edit("toy.asl", "return 4", "\nreturn 4")
    assert "TRIPLE-sum" not in cached(copy.prove("--spec", "toy.asl"))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("properties/toy.py", '"TRIPLE": 3', '"TRIPLE": 4'),
        ("properties/toy.py", "6 * number(s)", "7 * number(s)"),
        ("properties/toy.py", "number(s) == 0", "number(s) == 1"),
    ],
    ids=["model", "property", "defect"],
)
def test_an_edit_meets_no_stale_verdict(copy, file, old, new):
    copy.prove()
    assert copy.status == 0
    copy.edit(file, old, new)
    assert not cached(copy.prove())
    assert copy.status == 1


def test_two_runs_at_once(copy):
    runs = [copy.start("prove", "pto", "-j1", "--json", f"{n}.json") for n in range(2)]
    for n, run in enumerate(runs):
        run.communicate()
        assert run.returncode == 0 and len(load(f"{n}.json")["results"]) == 5
    assert len(cached(copy.prove())) == len(list(Path(".tileproof").iterdir())) == 4


@pytest.fixture
def tasks(toy, monkeypatch, tmp_path):
    """The toy's tasks, with its folder and an empty one standing for our packages."""
    (tmp_path / "package").mkdir()
    monkeypatch.setattr(cache, "PACKAGES", [Path(__file__).parent, tmp_path / "package"])
    monkeypatch.setattr(version, "IMPORTED", float("inf"))
    return selection.select().tasks


def verdict(name):
    return [Result("pto", "DOUBLE", "sum", name)]


def test_all_four_packages_are_hashed():
    hashed = cache._source_files()
    assert {"concrete/errors.py", "symbolic/asl/grammar.lark", "symbolic/claims/properties.py"} <= set(hashed)
    assert "tileproof/proving/engine.py" in hashed


def test_only_decided_verdicts_are_kept(tasks):
    kept = cache.Cache(Solver())
    for name in ("unknown", "vacuous", "unsupported"):
        kept.store(tasks[0], [*verdict("refuted"), *verdict(name)])
        assert kept.load(tasks[0]) is None
    kept.store(tasks[0], verdict("proved"))
    assert kept.load(tasks[0])[0].cached


def test_another_solver_version_misses(tasks, monkeypatch):
    cache.Cache(Solver()).store(tasks[0], verdict("proved"))
    assert cache.Cache(Solver()).load(tasks[0])
    monkeypatch.setattr(Solver, "versions", lambda self: {"z3": "0"})
    assert cache.Cache(Solver()).load(tasks[0]) is None


def test_a_damaged_entry_is_a_miss(tasks):
    kept = cache.Cache(Solver())
    kept.store(tasks[0], verdict("refuted"))
    kept.store(tasks[1], verdict("proved"))
    entry, other = (Path(".tileproof", f"{kept.key(task)}.json") for task in tasks[:2])
    good = entry.read_text()
    hollow = json.dumps(json.loads(good) | {"results": []})
    for text in (
        good.replace("refuted", "proved"),
        other.read_text(),
        good[:-9],
        hollow,
        "",
        "[]",
        "[" * 9999,
    ):
        entry.write_text(text)
        assert kept.load(tasks[0]) is None
    entry.write_text(good)
    assert kept.load(tasks[0])[0].verdict == "refuted"


def test_a_cache_that_cannot_be_written_is_a_miss(tasks):
    Path(".tileproof").write_text("a file")
    kept = cache.Cache(Solver())
    kept.store(tasks[0], verdict("proved"))
    assert kept.load(tasks[0]) is None


def test_nothing_is_kept_once_the_source_has_changed_under_the_run(tasks, monkeypatch):
    kept = cache.Cache(Solver())
    edited = Path("package/new.py")
    edited.touch()
    monkeypatch.setattr(version, "IMPORTED", edited.stat().st_ctime - 1e-3)
    kept.store(tasks[0], verdict("proved"))
    assert kept.load(tasks[0]) is None


def test_what_is_not_ours_has_no_key(tasks, monkeypatch):
    kept = cache.Cache(Solver())
    assert kept.key(tasks[0])
    assert kept.key(systems.Task(tasks[0].prop, tasks[0].models._replace(symbolic=None))) is None
    [own] = systems.plan([replace(tasks[0].prop, check=lambda s: [Claim("no", False)])]).tasks
    assert kept.key(own) is None
    monkeypatch.setattr(cache, "PACKAGES", [])  # as if a user had added to a built-in suite
    assert kept.key(tasks[0]) is None
