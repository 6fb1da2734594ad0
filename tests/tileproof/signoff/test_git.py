"""Revisions and the work tree are as git sees them, and a name with two meanings is refused."""

from pathlib import Path

import pytest

from tests.tileproof.signoff.support import commit, definitions, git, write

ONE, TWO = (f"func F() => integer begin return {n}; end;" for n in (1, 2))
OTHER = "func G() => integer begin return 0; end;"
REPO = "--repo", "repo"


@pytest.fixture(autouse=True)
def repo(elsewhere):
    """A branch that changes F."""
    write("repo/asl/f/f.asl", ONE)
    write("repo/asl/g/g.asl", OTHER)
    git("init", "-q", "-b", "main")
    git("add", "-A")
    git("commit", "-qm", "first... and so on")
    git("checkout", "-qb", "topic")
    write("repo/asl/f/f.asl", TWO)
    commit()


@pytest.mark.parametrize(
    "argv", [["main"], ["main~0"], ["main...topic"], ["main", "topic"], ["topic", "main"]]
)
def test_a_tag_and_a_branch_of_one_name(signoff, argv):
    git("config", "core.warnAmbiguousRefs", "false")
    git("tag", "main")
    assert signoff(*argv, *REPO)[0] == 2 and "ambiguous" in signoff.errors
    assert signoff("refs/heads/main", *REPO)[0] == 1


@pytest.mark.parametrize("digits", [7, 40])
def test_a_hash_that_is_also_a_branch(signoff, digits):
    git("branch", name := git("rev-parse", "main")[:digits])
    assert signoff(name, *REPO)[0] == 2 and "ambiguous" in signoff.errors


def test_several_merge_bases(signoff):
    git("checkout", "-q", "main")
    write("repo/note", "")
    other = commit()
    git("merge", "-q", "--no-edit", "topic")
    git("checkout", "-q", "topic")
    git("merge", "-q", "--no-edit", other)
    for given in ("main", "main...topic"):
        assert signoff(given, *REPO)[0] == 2 and "several merge bases" in signoff.errors


@pytest.mark.parametrize(
    "argv", [[":/first"], [":/first... and"], [":/^first...topic"], [":/so on", ":/step"]]
)
def test_a_commit_by_its_message(signoff, argv):
    status, record = signoff(*argv, *REPO)
    assert (status, record["old"]["commit"]) == (1, git("rev-parse", "main"))


@pytest.mark.parametrize("kept", ["asl/f", "asl/g", "elsewhere"])
def test_a_sparse_checkout_has_all_that_it_leaves_out(signoff, kept):
    git("sparse-checkout", "set", "--cone", "--sparse-index", kept)
    assert not all(Path("repo/asl", name).exists() for name in "fg")
    assert definitions(signoff("main", *REPO)[1]) == {"F": "differs"}
    assert signoff("topic", *REPO)[0] == 0


def test_an_ignored_file_counts_only_if_it_is_tracked(signoff):
    write("repo/.git/info/exclude", "*.asl\n")
    write("repo/asl/scratch.asl", ONE)
    assert definitions(signoff("main", *REPO)[1]) == {"F": "differs"}


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_was_told_to_overlook_is_seen(signoff, flag):
    git("update-index", flag, "asl/f/f.asl")
    write("repo/asl/f/f.asl", ONE)
    assert signoff("topic", "--repo", "repo/asl/g")[0] == 1
