import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tileproof import cli
from tileproof.proving import systems

ROOT = Path(__file__).parents[2]
TOY_SPEC = """
func Two() => integer begin return 2; end;
func DOUBLE() => integer begin return Two(); end;
func TRIPLE() => integer begin return 3; end;
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Commands write their cache and counterexamples in the current folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("TILEPROOF_CACHE", "GITHUB_WORKSPACE", "FORCE_COLOR", "PYTEST_ADDOPTS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setattr(systems, "SYSTEMS", {"pto": "tests.tileproof.toy"})


def toy_spec(old="", new=""):
    assert old in TOY_SPEC
    Path("toy.asl").write_text(TOY_SPEC.replace(old, new))
    return "toy.asl"


def load(path):
    return json.loads(Path(path).read_text())


@pytest.fixture
def command(capsys):
    """The command line in this process: its status, output and errors."""

    def run(*argv):
        status = cli.main([str(word) for word in argv])
        return status, *capsys.readouterr()

    return run


class Copy:
    """A checkout whose PTO is the toy, in the current folder. Tests may edit it."""

    def __init__(self):
        for name in ("concrete", "symbolic", "properties", "tileproof", "proofs"):
            shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("*.tmp", "*.pyc.*"))
        shutil.copy(ROOT / "pyproject.toml", ".")
        self.edit("tileproof/proving/systems.py", "tileproof.proving.pto_suite", "properties.toy")
        shutil.copy(Path(__file__).with_name("toy.py"), "properties/toy.py")

    def start(self, *argv, module="tileproof", **env):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
        return subprocess.Popen(
            [sys.executable, "-B", "-m", module, *argv],
            env=inherited | {"PYTHONPATH": os.getcwd()} | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *argv, **options):
        process = self.start(*argv, **options)
        out, err = process.communicate()
        return process.returncode, out, err

    def prove(self, *argv, **env):
        """The results outside known defects, by name."""
        Path("out.json").unlink(missing_ok=True)
        self.status, _, err = self.run("prove", "pto", "-j1", "--json", "out.json", *argv, **env)
        assert "Traceback" not in err
        return {f"{r['op']}-{r['property']}": r for r in load("out.json")["results"] if "known" not in r}

    def edit(self, file, old, new):
        text = Path(file).read_text()
        assert old in text
        Path(file).write_text(text.replace(old, new, 1))


@pytest.fixture
def copy():
    return Copy()
