from pathlib import Path

import pytest

from tests.tileproof.signoff.support import (
    LOGICAL_SHIFT,
    checkout,
    commit,
    definitions,
    git,
    replace_in,
    verdicts,
    write,
)
from tileproof.specs.building import DECODERS, load_spec

pytestmark = pytest.mark.usefixtures("comparisons")


@pytest.fixture(autouse=True)
def builds(elsewhere, monkeypatch):
    """How often the generator has run."""
    log = Path("builds.log").resolve()
    log.touch()
    monkeypatch.setenv("BUILDS", str(log))
    checkout("old"), checkout("new")
    return lambda: len(log.read_text().split())


def test_the_decoders_are_one_more_file_and_each_content_is_built_once(signoff, builds):
    assert (signoff("old", "new")[0], builds()) == (0, 0)
    assert (signoff("old", "new", "--build")[0], builds()) == (0, 1)
    spec = load_spec("old", build=True)
    assert builds() == 1 and not Path("old/build").exists()
    places = [
        (spec.declarations[name][0].file, spec.declarations[name][0].line)
        for name in ("DecodeScalarForm", "Register")
    ]
    assert places == [(DECODERS, 3), ("asl/scalar.asl", 10)]
    for entry in Path(".tileproof/builds").iterdir():
        replace_in(entry, "0100", "0110")
    assert load_spec("old", build=True).sources == spec.sources and builds() == 2


def test_a_change_to_the_generator_is_judged_by_what_it_generates(signoff):
    replace_in("new/scripts/emit", "echo run", "echo  run")
    assert [signoff("old", "new", *flags)[0] for flags in ([], ["--build"])] == [3, 0]
    replace_in("new/scripts/opcode", "0100", "0110")
    status, record = signoff("old", "new", "--build")
    assert (status, definitions(record)) == (1, {"DecodeScalarForm": "differs"})
    assert verdicts(record) == {"LOAD": "differs"}


def test_the_decoders_show_what_they_do_not_call(signoff):
    replace_in(
        "new/asl/machine.asl", "_LastFault = fault;", "_LastFault = fault; assert fault != Fault_None;"
    )
    assert [signoff("old", "new", "--op", "ADD", *flags)[0] for flags in ([], ["--build"])] == [3, 0]


def test_an_assembled_file_is_a_revision(signoff):
    text = "\n".join(load_spec("old", build=True).sources.values())
    write("old.asl", text)
    write("new.asl", text.replace(*LOGICAL_SHIFT))
    status, record = signoff("old.asl", "new.asl", "--build")
    assert (status, verdicts(record)) == (1, {"SRA": "differs"})


def test_a_commit_and_the_work_tree_are_built(signoff):
    git("init", "-q", "-b", "main", checkout("repo"), cwd=".")
    commit()
    replace_in("repo/scripts/opcode", "0100", "0110")
    assert verdicts(signoff("main", "--repo", "repo", "--build", "--op", "LOAD")[1]) == {"LOAD": "differs"}
    assert git("status", "--porcelain") == "M scripts/opcode"


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("scripts/emit", "echo run", "echo no such slot >&2; exit 1; echo", "no such slot"),
        ("Makefile", "asl/*.asl", "asl/m*.asl", "as it is at asl/"),
        ("Makefile", "> $@", "> build/other.asl", "build/pto-spec.asl: No such file"),
        ("scripts/template", "=> TileInstructionOperands", "end; begin } func", "build/pto-spec.asl:"),
    ],
)
def test_a_build_that_fails_says_why(signoff, file, old, new, message):
    replace_in(f"new/{file}", old, new)
    assert signoff("old", "new", "--build")[0] == 2
    assert "cannot build new" in signoff.errors and message in signoff.errors


def test_a_spec_with_no_makefile_cannot_be_built(signoff):
    Path("new/Makefile").unlink()
    assert signoff("old", "new", "--build")[0] == 2 and "no Makefile" in signoff.errors
