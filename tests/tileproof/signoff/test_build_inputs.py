"""No input of a build is missed or served stale, and nothing of a run outlives it."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tileproof.conftest import ROOT
from tests.tileproof.signoff.support import checkout, commit, definitions, git, replace_in, verdicts, write
from tests.tileproof.test_runner import alive, wait_until

pytestmark = pytest.mark.usefixtures("comparisons")
LOAD = "--op", "LOAD"


@pytest.fixture(autouse=True)
def repo(elsewhere, monkeypatch):
    monkeypatch.setenv("BUILDS", str(Path("builds.log").resolve()))
    git("init", "-q", "-b", "main", checkout("repo"), cwd=".")


@pytest.mark.parametrize(
    ("file", "read_as"),
    [
        ("tables/load", "ta*/l*d"),
        ("load.json", "$(echo lo)ad.json"),
        ("docs/load.md", "docs/lo*"),
        ("tests/load.txt", "*/*.txt"),
        (".load", ".load"),
        ("asl/load.txt", "asl/*.t?t"),
        ("build/load", "b*/l*d"),
    ],
)
def test_an_input_counts_however_the_build_finds_it(signoff, file, read_as):
    replace_in("repo/scripts/emit", "cat scripts/opcode", f"cat {read_as} scripts/opcode | head -c4")
    write(f"repo/{file}", "0100")
    commit()
    assert signoff("main", "--repo", "repo", "--build", *LOAD)[0] == 0
    write(f"repo/{file}", "0110")
    status, record = signoff("main", "--repo", "repo")
    assert (status, definitions(record)) == (3, {file: "unchecked"})
    assert verdicts(signoff("main", "--repo", "repo", "--build", *LOAD)[1]) == {"LOAD": "differs"}


def test_what_tileproof_reads_and_writes_in_a_checkout_is_no_change(signoff, monkeypatch):
    write("repo/w.toml", "# none yet\n")
    commit()
    monkeypatch.chdir("repo")
    replace_in("scripts/opcode", "0100", "0110")
    flags = (
        "--html",
        "r.html",
        "--junit",
        "r.xml",
        "--markdown",
        "r.txt",
        "--out",
        "cases",
        "--waivers",
        "w.toml",
    )
    assert signoff("main", "--build", *LOAD, *flags, "--accept", "meant")[0] == 0
    assert signoff("main", "--build", *LOAD, *flags)[0] == 0
    assert Path("../builds.log").read_text().split() == ["run", "run"]
    assert definitions(signoff("main")[1]) == {"scripts/opcode": "unchecked"}


def test_what_cannot_be_read_stops_only_a_build_that_needs_it(signoff):
    Path("repo/gone").symlink_to("nowhere")
    Path("repo/part").mkdir()
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},part")
    commit()
    assert [signoff("main", "--repo", "repo", *more)[0] for more in ([], ["--build"])] == [0, 0]
    git("update-index", "--cacheinfo", f"160000,{'2' * 40},part")
    assert definitions(signoff("main", "--repo", "repo")[1]) == {"./part": "unchecked"}
    replace_in("repo/scripts/emit", "echo run", "cat gone || exit; echo run")
    assert signoff("main", "--repo", "repo", "--build")[0] == 2


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_stopped_build_leaves_no_process_and_no_folder(sent):
    replace_in("repo/scripts/emit", "echo run", 'mktemp; sleep 60 & ps -o pgid= $$ >> "$BUILDS"; wait; echo')
    Path("scratch").mkdir()
    process = subprocess.Popen(
        [sys.executable, "-m", "tileproof", "list", "--spec", "repo", "--build"],
        env=os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": str(Path("scratch").resolve())},
        preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL),  # a background job ignores some
    )
    try:
        wait_until(lambda: Path("builds.log").exists() and Path("builds.log").read_text())
        group = Path("builds.log").read_text().strip()
        assert alive(group) >= 4
    finally:
        process.send_signal(sent)
    assert process.wait() == 128 + sent and not list(Path("scratch").iterdir())
    wait_until(lambda: not alive(group))


@pytest.mark.parametrize("file", sorted((ROOT / "examples").glob("*.yml")), ids=lambda file: file.name)
def test_a_workflow_needs_nothing_that_a_fork_is_not_given(file):
    text = file.read_text()
    assert "pip install" in text and not re.search(r"\b(vars|secrets)\.\w", text)
