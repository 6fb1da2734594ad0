"""A git repository, as git sees it. No work tree is touched, and bare, partial and sparse clones work."""

import os
import stat
import subprocess
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from posixpath import dirname, join
from typing import NamedTuple

from concrete.errors import InputError
from symbolic.asl.folders import MAX_FILE_BYTES, Contents, Folder, Target, Tree, Unreadable, too_large

# A hook runs with these set, and they would win over the folder that the user named.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_FOLDER, _FILE, _LINK, _SUBMODULE = "040000", "100644", "120000", "160000"
_MOST_LINKS = 40  # in one path, as on Linux


class Repository:
    def __init__(self, folder: Path) -> None:
        """`folder` may be anywhere in it."""
        self.folder, self._read = folder, dict[str, bytes]()
        inside, _, prefix = self.text("rev-parse", "--is-inside-work-tree", "--show-prefix").partition("\n")
        self.prefix = prefix.rstrip("/")
        self.work_tree = Path(self.text("rev-parse", "--show-toplevel")) if inside == "true" else None

    def run(self, *args: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        env = {key: value for key, value in os.environ.items() if key not in _REDIRECTING}
        env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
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
        """Where a name has two meanings, git only warns and takes one, which may be the wrong base."""
        verify = "-c", "core.warnAmbiguousRefs=true", "rev-parse", "--verify", "--end-of-options"
        # A suffix would become a part of the text that `:/text` searches for.
        found = self.run(*verify, name if name.startswith(":/") else f"{name}^{{commit}}")
        if b" is ambiguous" in found.stderr:
            raise InputError(
                f"{name} is ambiguous in {self.folder}; give a full hash, or a name that starts with"
                " refs/heads/, refs/tags/ or refs/remotes/"
            )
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
        found = self.run("merge-base", "--all", self.commit(one), self.commit(other))
        if found.returncode:
            shallow = "; the clone is shallow, so run `git fetch --unshallow`" if self.is_shallow() else ""
            raise InputError(f"{one} and {other} have no commit in common{shallow}")
        base, *others = bases = found.stdout.decode().split()
        if others:
            raise InputError(
                f"{one} and {other} have several merge bases, {' and '.join(sorted(bases))};"
                " merge one into the other, or give two commits and --repo"
            )
        return base

    def is_ancestor(self, old: str, new: str) -> bool:
        return not self.run("merge-base", "--is-ancestor", old, new).returncode

    def uncommitted(self) -> list[str]:
        """The files of the work tree that are not as in HEAD, untracked ones included."""
        if not self.work_tree:
            return []
        status = self.text("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return [entry[3:] for entry in status.split("\0") if entry]

    def blobs(self, wanted: Sequence[str]) -> dict[str, bytes]:
        """Holds those that can be had. Two revisions share most, so each is read once."""
        asked = "".join(f"{blob}\n" for blob in dict.fromkeys(wanted) if blob not in self._read)
        stream = self.run("cat-file", "--batch", "--buffer", given=asked.encode()).stdout
        found, offset = self._read, 0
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
    blob: str = ""  # a folder has none, nor has what is read from the work tree


class Commit(Tree):
    """The files of a commit, from its folder `root`. Links are followed as they would be in a checkout."""

    def __init__(self, repository: Repository, commit: str, root: str = "") -> None:
        self._repository, self.commit, self.root = repository, commit, root
        self._entries = {"": _Entry(_FOLDER)}
        self._names: dict[str, list[str]] = {}
        self._links: dict[str, str] = {}
        for path, entry in self._listed():
            self._add(path, entry)

    def _listed(self) -> Iterator[tuple[str, _Entry]]:
        for line in filter(
            None, self._repository.text("ls-tree", "-rz", "--full-tree", self.commit).split("\0")
        ):
            head, _, path = line.partition("\t")
            mode, _, blob = head.split()
            yield path, _Entry(mode, blob)

    def _add(self, path: str, entry: _Entry) -> None:
        folder, _, name = path.rpartition("/")
        if name in (".", ".."):  # git would not check it out either
            raise InputError(f"{path} in {self.commit[:8]}: not a valid path")
        if folder not in self._entries:
            self._add(folder, _Entry(_FOLDER))
        if path not in self._entries:
            self._names.setdefault(folder, []).append(name)
        self._entries[path] = entry

    def is_leftover(self, path: str) -> bool:
        return False  # someone chose to commit it

    def has(self, path: str) -> bool:
        return join(self.root, path) in self._entries

    def names(self, folder: str) -> list[str]:
        return self._names.get(self._resolved(folder), [])

    def target(self, path: str) -> Target:
        real = self._resolved(path)
        return Target(self._entries[real].mode == _FOLDER, real)

    def contents(self, paths: Sequence[str]) -> Contents:
        return self._contents({path: self._resolved(path) for path in paths})

    def shown(self, path: str) -> str:
        return f"{join(self.root, path)} in {self.commit[:8]}"

    def _contents(self, places: dict[str, str]) -> Contents:
        """`places` has the entry that each path leads to."""
        blobs = {path: self._entries[place].blob for path, place in places.items()}
        if not blobs:
            return {}
        self._repository.fetch_missing(self.commit, set(blobs.values()))
        stored, found = self._repository.blobs(list(blobs.values())), Contents()
        for path, blob in blobs.items():
            if blob not in stored:
                found[path] = Unreadable(f"{self.shown(path)}: the repository lacks its contents", blob)
            else:
                fits = len(stored[blob]) <= MAX_FILE_BYTES
                found[path] = stored[blob] if fits else too_large(self.shown(path), blob)
        return found

    def _link(self, place: str) -> str:
        if isinstance(text := self._contents({place: place})[place], Unreadable):
            raise text
        return os.fsdecode(text)

    def _resolved(self, path: str) -> str:
        if (entry := self._entries.get(whole := join(self.root, path))) and entry.mode not in (
            _LINK,
            _SUBMODULE,
        ):
            return whole
        here, pending, followed = "", whole.split("/"), list[str]()

        def unreadable(why: str, version: str = "") -> Unreadable:
            return Unreadable(f"{self.shown(path)}: {why}", " ".join([*followed, version]))

        while pending:
            name = pending.pop(0)
            if (name == ".." and not here) or (followed and followed[-1].startswith("/")):
                raise unreadable("a link leaves the repository; give two folders")
            there = here if name in ("", ".") else dirname(here) if name == ".." else join(here, name)
            if (entry := self._entries.get(there)) is None:
                raise unreadable("a link to nothing" if followed else "no such file")
            if entry.mode == _SUBMODULE:
                raise unreadable("a submodule; check it out and give two folders", entry.blob)
            if entry.mode != _LINK:
                here = there
                continue
            if len(followed) == _MOST_LINKS:
                raise unreadable("a loop of links")
            if there not in self._links:
                self._links[there] = self._link(there)
            followed.append(self._links[there])
            pending[:0] = followed[-1].split("/")
        return here


class WorkTree(Commit):
    """What `git add --all` would commit: no ignored file, and all that a sparse checkout leaves out."""

    def __init__(self, repository: Repository, root: str) -> None:
        assert repository.work_tree
        self._disk = Folder(repository.work_tree)
        super().__init__(repository, repository.commit("HEAD"), root)

    def _listed(self) -> Iterator[tuple[str, _Entry]]:
        listed = "ls-files", "-tz", "--full-name", "--stage", "--others", "--exclude-standard", "--", ":/"
        for line in filter(None, self._repository.text(*listed).split("\0")):
            tag, path, staged = (
                line[0],
                line[2:].rstrip("/"),
                _Entry(_SUBMODULE if line[-1] == "/" else _FILE),
            )
            if tag != "?":
                head, _, path = path.partition("\t")
                staged = _Entry(*head.split()[:2])
            elif self._disk.is_leftover(path.removeprefix(join(self.root, ""))):
                continue
            try:
                mode = os.lstat(os.path.join(self._disk.root, path)).st_mode
            except (FileNotFoundError, NotADirectoryError):
                yield from [(path, staged)] * (tag == "S")
                continue
            if not stat.S_ISDIR(mode):
                yield path, _Entry(_LINK if stat.S_ISLNK(mode) else _FILE)
            elif staged.mode == _SUBMODULE:
                moved = (self._disk.root / path / ".git").exists() and path in self._repository.uncommitted()
                yield path, _Entry(_SUBMODULE, "with changes") if moved else staged

    def shown(self, path: str) -> str:
        return self._disk.shown(join(self.root, path))

    def _contents(self, places: dict[str, str]) -> Contents:
        stored = super()._contents({path: at for path, at in places.items() if self._entries[at].blob})
        return {
            path: stored[path] if path in stored else self._disk.contents([at])[at]
            for path, at in places.items()
        }

    def _link(self, place: str) -> str:
        return super()._link(place) if self._entries[place].blob else os.readlink(self._disk.root / place)
