"""A git repository, read as objects: no work tree is touched, and bare and partial clones work."""

import os
import subprocess
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from posixpath import dirname, join
from typing import NamedTuple

from concrete.errors import InputError
from symbolic.asl.folders import Target, Tree, check_size

# A hook runs with these set, and they would win over the folder that the user named.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_FOLDER, _LINK, _SUBMODULE = "040000", "120000", "160000"
_MOST_LINKS = 40  # in one path, as on Linux


class Repository:
    def __init__(self, folder: Path) -> None:
        """`folder` may be anywhere in it."""
        self.folder = folder
        inside, _, prefix = self.text("rev-parse", "--is-inside-work-tree", "--show-prefix").partition("\n")
        self.prefix = prefix.rstrip("/")
        self.work_tree = Path(self.text("rev-parse", "--show-toplevel")) if inside == "true" else None

    def run(self, *args: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        env = {key: value for key, value in os.environ.items() if key not in _REDIRECTING}
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
        try:
            return subprocess.run(
                ["git", "-C", str(self.folder), *args], input=given, capture_output=True, env=env
            )
        except FileNotFoundError:
            raise InputError("git is not installed; give two folders") from None

    def output(self, *args: str, given: bytes = b"") -> bytes:
        done = self.run(*args, given=given)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().split("\n")[0]
            raise InputError(f"{self.folder}: git {args[0]} failed: {said}")
        return done.stdout

    def text(self, *args: str) -> str:
        return os.fsdecode(self.output(*args)).removesuffix("\n")

    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def find(self, name: str) -> str | None:
        found = self.run("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        commit = found.stdout.decode().strip()
        return commit if not found.returncode and commit.isalnum() else None

    def commit(self, name: str) -> str:
        if commit := self.find(name):
            return commit
        refs = self.text("for-each-ref", "--format=%(refname:short)").split()
        # HEAD~9 is close to HEAD, but it is no slip of the finger.
        close = [] if set(name) & set("~^") else get_close_matches(name, [*refs, "HEAD"], n=1)
        shallow = "; the clone is shallow, so it may need fetching" if self.is_shallow() else ""
        hint = f"; did you mean {close[0]}?" if close else shallow
        raise InputError(f"{self.folder} has no commit {name!r}{hint}")

    def merge_base(self, one: str, other: str) -> str:
        found = self.run("merge-base", self.commit(one), self.commit(other))
        if found.returncode:
            shallow = "; the clone is shallow, so run `git fetch --unshallow`" if self.is_shallow() else ""
            raise InputError(f"{one} and {other} have no commit in common{shallow}")
        return found.stdout.decode().strip()

    def is_ancestor(self, old: str, new: str) -> bool:
        return not self.run("merge-base", "--is-ancestor", old, new).returncode

    def uncommitted(self) -> list[str]:
        """The files of the work tree that are not as in HEAD, untracked ones included."""
        if not self.work_tree:
            return []
        status = self.text("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return [entry[3:] for entry in status.split("\0") if entry]

    def blobs(self, wanted: Sequence[str]) -> dict[str, bytes]:
        """Those that can be had."""
        stream = self.run(
            "cat-file", "--batch", given="".join(f"{blob}\n" for blob in wanted).encode()
        ).stdout
        found, offset = {}, 0
        while start := stream.find(b"\n", offset) + 1:
            name, kind, *size = stream[offset:start].decode().split()
            offset = start + (int(size[0]) + 1 if size else 0)
            if kind == "blob" and offset <= len(stream):
                found[name] = stream[start : offset - 1]
        return found

    def fetch_missing(self, commit: str, wanted: set[str]) -> None:
        """A partial clone would fetch each file on its own as it is read. If this fails, it still can."""
        promisors = self.run("config", "--get-regexp", r"^remote\..*\.promisor$", "true").stdout.split()
        if not promisors:
            return
        listed = self.run("rev-list", "--objects", "--missing=print", f"{commit}^{{tree}}").stdout
        if missing := wanted & {line[1:].decode() for line in listed.splitlines() if line.startswith(b"?")}:
            remote = os.fsdecode(promisors[0]).removeprefix("remote.").removesuffix(".promisor")
            flags = "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none"
            asked = "".join(f"{blob}\n" for blob in sorted(missing)).encode()
            quick = "-c", "fetch.negotiationAlgorithm=noop"
            self.run(*quick, "fetch", *flags, "--stdin", "--", remote, given=asked)


class _Entry(NamedTuple):
    mode: str
    blob: str


class Commit(Tree):
    """The files of a commit, from its folder `root`. Links are followed as they would be in a checkout."""

    def __init__(self, repository: Repository, commit: str, root: str = "") -> None:
        self._repository, self.commit, self.root = repository, commit, root
        self._entries = {"": _Entry(_FOLDER, "")}
        self._names: dict[str, list[str]] = {}
        self._links: dict[str, str] = {}
        for line in filter(None, repository.text("ls-tree", "-rtz", "--full-tree", commit).split("\0")):
            head, _, path = line.partition("\t")
            mode, _, blob = head.split()
            folder, _, name = path.rpartition("/")
            if name in (".", ".."):  # git would not check it out either
                raise InputError(f"{path} in {commit[:8]}: not a valid path")
            self._entries[path] = _Entry(mode, blob)
            self._names.setdefault(folder, []).append(name)

    def has(self, path: str) -> bool:
        return join(self.root, path) in self._entries

    def names(self, folder: str) -> list[str]:
        return self._names.get(self._resolved(folder), [])

    def target(self, path: str) -> Target:
        real = self._resolved(path)
        return Target(self._entries[real].mode == _FOLDER, real)

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        return self._contents({path: self._entries[self._resolved(path)].blob for path in paths})

    def shown(self, path: str) -> str:
        return f"{join(self.root, path)} in {self.commit[:8]}"

    def _contents(self, blobs: dict[str, str]) -> dict[str, bytes]:
        if not blobs:
            return {}
        self._repository.fetch_missing(self.commit, set(blobs.values()))
        found = self._repository.blobs(list(blobs.values()))
        for path, blob in blobs.items():
            if blob not in found:
                raise InputError(f"{self.shown(path)}: the repository lacks its contents")
            check_size(len(found[blob]), self.shown(path))
        return {path: found[blob] for path, blob in blobs.items()}

    def _resolved(self, path: str) -> str:
        here, pending, followed = "", join(self.root, path).split("/"), 0
        outside = InputError(f"{self.shown(path)}: a link leaves the repository; give two folders")
        while pending:
            name = pending.pop(0)
            if name == ".." and not here:
                raise outside
            there = here if name in ("", ".") else dirname(here) if name == ".." else join(here, name)
            if (entry := self._entries.get(there)) is None:
                raise InputError(f"{self.shown(path)}: {'a link to nothing' if followed else 'no such file'}")
            if entry.mode == _SUBMODULE:
                raise InputError(f"{self.shown(path)}: a submodule; check it out and give two folders")
            if entry.mode != _LINK:
                here = there
                continue
            if (followed := followed + 1) > _MOST_LINKS:
                raise InputError(f"{self.shown(path)}: a loop of links")
            if there not in self._links:
                self._links[there] = os.fsdecode(self._contents({path: entry.blob})[path])
            if self._links[there].startswith("/"):
                raise outside
            pending[:0] = self._links[there].split("/")
        return here
