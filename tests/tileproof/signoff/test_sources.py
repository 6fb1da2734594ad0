"""What is read of a revision, from a folder and from git, and which two revisions are meant."""

import os
import shutil
from pathlib import Path

import pytest

from tests.tileproof.pto.example import SPEC, edited, save
from tests.tileproof.signoff.support import RETIRING, commit, definitions, git, replace_in, verdicts, write

pytestmark = pytest.mark.usefixtures("comparisons")
ONE, TWO = (f"func Spare() => integer begin return {n}; end;" for n in (1, 2))


@pytest.fixture(autouse=True)
def repo(elsewhere):
    git("init", "-q", "-b", "main", save(SPEC, "repo"), cwd=".")
    write("repo/outside.asl", "not ASL")
    commit()


@pytest.fixture(params=["folders", "commits", "work tree"])
def compare(request, signoff):
    """Gives a function that compares the repository, as it is by then, with what it is now."""

    def start():
        git("add", "-A")
        git("commit", "-qm", "start", "--allow-empty")
        git("tag", "start")
        shutil.copytree("repo", "before", symlinks=True)

        def finish():
            if request.param == "folders":
                return signoff("before", "repo")
            return signoff("start", *([commit()] if request.param == "commits" else []), "--repo", "repo")

        return finish

    return start


@pytest.mark.parametrize(
    ("file", "link", "target"),
    [
        ("shared/deep/a.asl", "asl/linked", "../shared"),
        ("shared/a.txt", "asl/a.asl", "../shared/a.txt"),
        ("asl/SHOUT.ASL", None, None),
        ("asl/folder.asl/a.asl", None, None),
    ],
)
def test_every_part_of_a_spec_is_read(compare, file, link, target):
    write(f"repo/{file}", ONE)
    if link:
        Path("repo", link).symlink_to(target)
    finish = compare()
    write(f"repo/{file}", TWO)
    status, record = finish()
    assert (status, definitions(record)) == (1, {"Spare": "differs"})


@pytest.mark.parametrize(
    ("target", "message"), [(".", "leads back"), ("link", "links"), ("gone", "a link to nothing")]
)
def test_a_link_that_cannot_be_followed_is_bad_input(compare, signoff, target, message):
    finish = compare()
    Path("repo/asl/link").symlink_to(target)
    assert finish()[0] == 2 and "asl/link" in signoff.errors and message in signoff.errors


def test_hidden_files_are_no_part_of_a_spec(compare):
    finish = compare()
    Path("repo/asl/.#moves.asl").symlink_to("someone@somewhere.123")
    Path("repo/asl/._moves.asl").write_bytes(b"\0\5\x16\7\xff")
    write("repo/asl/.ipynb_checkpoints/moves-checkpoint.asl", SPEC.sources["asl/moves.asl"])
    assert finish()[0] == 0


def test_a_folder_that_cannot_be_read_is_bad_input(signoff, monkeypatch):
    write("repo/asl/locked/a.asl", ONE)
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    with monkeypatch.context() as patched:
        patched.setattr(os, "scandir", refusing)
        assert signoff("repo", "repo")[0] == 2 and "locked: Permission denied" in signoff.errors


def test_git_cannot_follow_a_link_out_of_the_repository(signoff):
    write("beside/a.asl", ONE)
    Path("repo/asl/link").symlink_to("../../beside")
    assert signoff("HEAD~", commit(), "--repo", "repo")[0] == 2 and "leaves the repository" in signoff.errors


def test_a_submodule_that_is_not_there_is_bad_input(signoff):
    git("update-index", "--add", "--cacheinfo", f"160000,{git('rev-parse', 'HEAD')},asl/part")
    Path("repo/asl/part").mkdir()
    write("repo/.gitmodules", '[submodule "part"]\n\tpath = asl/part\n')
    git("commit", "-qm", "step")
    for argv in (["HEAD~", "HEAD", "--repo", "repo"], ["repo", "repo"]):
        assert signoff(*argv)[0] == 2 and "submodule" in signoff.errors


@pytest.fixture
def branched(repo):
    """Main has moved on, by retiring an op, since a branch added a function."""
    git("branch", "topic")
    save(edited(RETIRING), "repo")
    commit()
    git("checkout", "-q", "topic")
    write("repo/asl/spare.asl", ONE)
    commit()


@pytest.mark.usefixtures("branched")
@pytest.mark.parametrize("given", ["main", "main...topic", "main..."])
def test_a_branch_is_not_blamed_for_what_main_did(signoff, given, monkeypatch):
    write("repo/tests/asl/point.asl", "func main() => integer begin return 0; end;")
    monkeypatch.chdir("repo/tests")
    status, record = signoff(given)
    assert (status, definitions(record), signoff.errors) == (0, {"Spare": "added"}, "")


@pytest.mark.usefixtures("branched")
def test_two_revisions_keep_their_meaning_with_a_warning(signoff):
    status, record = signoff("main", "HEAD", "--repo", "repo/asl")
    assert (status, verdicts(record)) == (1, {"TINSERT": "added"}) and "not an ancestor" in signoff.errors
    assert "uncommitted" not in signoff.errors
    replace_in("repo/asl/spare.asl", "1", "2")
    status, record = signoff("topic", "HEAD", "--repo", "repo")
    assert (status, len(record["warnings"])) == (0, 2)
    assert "same commit" in signoff.errors and "uncommitted changes to asl/spare.asl" in signoff.errors


def test_the_work_tree_has_its_untracked_files_and_lacks_its_deleted_ones(signoff):
    write("repo/asl/spare.asl", ONE + SPEC.declarations["SameValidRegion"][0].text)
    Path("repo/asl/transfers.asl").unlink()
    status, record = signoff("main", "--repo", "repo")
    assert (status, verdicts(record)["MGATHER"], definitions(record)["Spare"]) == (1, "retired", "added")


def test_a_spec_in_a_folder_of_its_repository(signoff):
    Path("repo/isa").mkdir()
    git("mv", "asl", "isa/asl")
    commit()
    replace_in("repo/isa/asl/moves.asl", *RETIRING)
    assert verdicts(signoff("HEAD", "--repo", "repo/isa/asl")[1]) == {"TINSERT": "retired"}


@pytest.mark.parametrize(
    "clone", [[], ["--bare"], ["--bare", "--filter=blob:none"]], ids=["plain", "bare", "partial"]
)
def test_git_revisions(signoff, clone, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    git("config", "uploadpack.allowFilter", "true")
    save(edited(RETIRING), "repo")
    commits = [git("rev-parse", "HEAD"), commit()]
    git("clone", "-q", *clone, Path("repo").resolve().as_uri(), "clone", cwd=".")
    if not clone:
        Path("clone/asl/moves.asl").write_text("an edit in progress")
    status, record = signoff("HEAD~1", "HEAD", "--repo", "clone")
    assert (status, verdicts(record)) == (1, {"TINSERT": "retired"})
    assert [record[side]["commit"] for side in ("old", "new")] == commits
    assert clone or Path("clone/asl/moves.asl").read_text() == "an edit in progress"
    assert record["old"]["sha256"] == signoff(SPEC, SPEC)[1]["old"]["sha256"]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["mian", "HEAD", "--repo", "repo"], "has no commit 'mian'; did you mean main?"),
        (["nowhere", "--repo", "repo"], "has no commit 'nowhere'"),
        (["HEAD~", "HEAD", "--repo", "repo"], "no ASL"),
        (["main..HEAD", "--repo", "repo"], "write main...HEAD"),
        (["HEAD", "HEAD", "--repo", "missing"], "missing: git"),
        (["repo", "--repo", "repo"], "to compare folders, give two"),
    ],
)
def test_bad_git_revisions(signoff, argv, message):
    shutil.rmtree("repo/asl")
    commit()
    assert signoff(*argv)[0] == 2
    assert message in signoff.errors and "shallow" not in signoff.errors
