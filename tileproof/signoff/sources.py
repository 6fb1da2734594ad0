"""A revision's ASL, from a folder or from git. Git is asked only for objects, so no work tree is touched."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from concrete.errors import InputError
from symbolic.asl.errors import AslError
from symbolic.asl.spec import MAX_FILE_BYTES, Spec
from tileproof.cache import digest

_FILE_MODES = ("100644", "100755")
# A hook runs with these set, and they would win over the folder that the user named.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass(frozen=True)
class Revision:
    name: str
    spec: Spec
    root: str  # the folder that its file names start from
    commit: str | None = None

    def to_json(self) -> dict[str, str | None]:
        return {
            "name": self.name,
            "root": self.root,
            "commit": self.commit,
            "sha256": digest(self.spec.sources),
        }


def load(name: str, repo: Path | None) -> Revision:
    if not name:
        raise InputError("a revision is empty; give a folder, or with --repo a git revision")
    if repo is None and not os.path.lexists(name):
        raise InputError(f"{name}: no such folder or file; if it is a git revision, add --repo DIR")
    try:
        return Revision(name, Spec.load(name), name) if repo is None else _from_git(name, repo)
    except AslError as error:
        raise InputError(f"in {name}: {error}") from None


def _git(repo: Path, *args: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    env = {key: value for key, value in os.environ.items() if key not in _REDIRECTING}
    command = ["git", "-C", str(repo), *args]
    try:
        return subprocess.run(
            command, input=given, capture_output=True, env=env | {"GIT_TERMINAL_PROMPT": "0"}
        )
    except FileNotFoundError:
        raise InputError("--repo needs git, which is not installed; or give two folders") from None


def _output(repo: Path, *args: str, given: bytes = b"") -> bytes:
    done = _git(repo, *args, given=given)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().split("\n")[0]
        raise InputError(f"{repo}: git {args[0]} failed: {said}")
    return done.stdout


def _from_git(name: str, repo: Path) -> Revision:
    _output(repo, "rev-parse", "--git-dir")
    found = _git(repo, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    commit = found.stdout.decode().strip()
    if found.returncode or not commit.isalnum():
        raise InputError(f"{repo} has no commit {name!r}; in a shallow clone, fetch it first")
    blobs = {}
    for entry in filter(None, _output(repo, "ls-tree", "-r", "-z", commit, "--", "asl").split(b"\0")):
        head, _, file = entry.decode(errors="backslashreplace").partition("\t")
        mode, kind, blob = head.split()
        if mode not in _FILE_MODES and (kind == "commit" or file.endswith(".asl")):
            raise InputError(f"{file} is a link or a submodule in {name}; check it out and give two folders")
        if file.endswith(".asl"):
            blobs[file] = blob
    spec = Spec.from_sources(_texts(repo, commit, blobs) if blobs else {})
    if not spec.declarations:
        raise InputError(f"{repo}: no ASL declarations under asl/ in {name}")
    return Revision(name, spec, str(repo), commit)


def _texts(repo: Path, commit: str, blobs: dict[str, str]) -> dict[str, str]:
    _fetch_missing(repo, commit, set(blobs.values()))
    stream = _output(
        repo, "cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs.values()).encode()
    )
    texts, offset = {}, 0
    for file in blobs:
        start = stream.index(b"\n", offset) + 1
        header = stream[offset:start].split()
        if header[1] != b"blob":
            raise InputError(f"{repo} lacks the contents of {file} in {commit[:8]}, and could not fetch them")
        if (size := int(header[2])) > MAX_FILE_BYTES:
            raise InputError(f"{file}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB for an ASL file")
        data, offset = stream[start : start + size], start + size + 1
        try:
            texts[file] = data.decode("utf-8")
        except UnicodeDecodeError as error:
            raise AslError("not UTF-8 text", file, data.count(b"\n", 0, error.start) + 1) from None
    return texts


def _fetch_missing(repo: Path, commit: str, wanted: set[str]) -> None:
    """A partial clone would fetch each file on its own as it is read. If this fails, it still can."""
    promisors = (
        _git(repo, "config", "--get-regexp", r"^remote\..*\.promisor$", "true").stdout.decode().split()
    )
    if not promisors:
        return
    trees = [line.split()[2] for line in _output(repo, "ls-tree", commit, "--", "asl").decode().splitlines()]
    listed = _git(repo, "rev-list", "--objects", "--missing=print", *trees).stdout.decode(errors="replace")
    if missing := wanted & {line[1:] for line in listed.splitlines() if line.startswith("?")}:
        remote = promisors[0].removeprefix("remote.").removesuffix(".promisor")
        flags = (
            "--no-tags",
            "--no-write-fetch-head",
            "--recurse-submodules=no",
            "--filter=blob:none",
            "--stdin",
        )
        asked = "".join(f"{blob}\n" for blob in sorted(missing)).encode()
        _git(repo, "-c", "fetch.negotiationAlgorithm=noop", "fetch", *flags, "--", remote, given=asked)
