"""The two revisions that a command line means: folders, assembled files, commits or the work tree."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from posixpath import join
from typing import NamedTuple

from concrete.errors import InputError
from symbolic.asl.errors import AslError
from symbolic.asl.folders import Folder, Tree, checkout, decoded, is_asl
from symbolic.asl.spec import Spec
from tileproof.specs.building import Checkout, with_decoders
from tileproof.specs.generator_inputs import generator_inputs
from tileproof.specs.git import Commit, Repository, WorkTree
from tileproof.specs.hashing import digest

_SUBMODULE = re.compile(r"^\s*path\s*=\s*(.*?)\s*$", re.MULTILINE)
_NO_SPEC_IN = {"tests", "test", "docs"}  # upstream's tests/asl/ is not a spec


@dataclass
class Source:
    """A revision, as a report names it."""

    name: str  # as it was given
    root: str
    commit: str | None
    sha256: str  # of the ASL
    built: bool = False


@dataclass(frozen=True)
class Revision:
    name: str
    spec: Spec
    root: str  # the folder that its file names start from
    commit: str | None = None
    tree: Tree | None = None  # a single file has none
    built: bool = False

    @cached_property
    def generator(self) -> dict[str, bytes]:
        """What the decoders may be generated with."""
        return generator_inputs(self.tree, self.spec.sources) if self.tree else {}

    @property
    def location(self) -> Path:
        """Where its files are, or would be if it were checked out."""
        return Path(self.root, "asl" if isinstance(self.tree, Commit) else "")

    def tests(self) -> dict[str, str]:
        """Its own ASL tests, less those that cannot be read."""
        return {path: text for path, text in self.test_files.items() if isinstance(text, str)}

    @cached_property
    def test_files(self) -> dict[str, str | InputError]:
        """The text of each test, or why it or the whole folder has none."""
        if not self.tree or "tests" not in self.tree.names(""):
            return {}
        try:
            found = self.tree.contents([path for path in self.tree.files("tests") if is_asl(path)])
        except InputError as error:
            return {"tests": error}
        return {path: _text_of(path, data) for path, data in found.items()}

    def source(self) -> Source:
        return Source(self.name, self.root, self.commit, digest(self.spec.sources), self.built)


def _text_of(path: str, data: bytes | InputError) -> str | InputError:
    try:
        return decoded(data, path) if isinstance(data, bytes) else data
    except InputError as error:
        return error


class Chosen(NamedTuple):
    old: Revision
    new: Revision
    warnings: Sequence[str] = ()  # ways in which this may not be the comparison that was meant

    def earlier(self, file: Path) -> bytes | None:
        """What the old revision has in the place that this file has in the new."""
        path, tree = Path(os.path.relpath(file.absolute(), self.new.root)).as_posix(), self.old.tree
        if tree and self.new.tree and (isinstance(tree, Commit) or not path.startswith("../")):
            with suppress(InputError, OSError):
                return tree.read([path])[path]
        return None


def choose(first: str, second: str | None, repo: Path | None) -> Chosen:
    """For `OLD NEW`, `A...B` and `BASE`."""
    if "" in (first, second):
        raise InputError("a revision is empty; give a folder, or with --repo a git revision")
    if second is not None and repo is None:
        old, new = _on_disk(first), _on_disk(second)
        same = os.path.samefile(first, second)
        return Chosen(old, new, [f"{first} and {second} are the same, so nothing can differ"] * same)
    try:
        repository = Repository(repo or Path())
    except InputError as error:
        advice = "" if repo else "; one revision needs a git repository, so give --repo DIR, or two folders"
        raise InputError(f"{error}{advice}") from None
    if second is not None:
        return _commits(repository, first, repository.commit(first), second)
    if os.path.exists(first) and not repository.find(first):
        raise InputError(f"{first} is no git revision; to compare folders, give two")
    base, dots, head = first.partition("...")
    if first.startswith(":/") and not (dots and repository.find(base) and repository.find(head or "HEAD")):
        base, dots, head = first, "", ""  # any dots belong to the text that is searched for
    elif not dots and ".." in first:
        raise InputError(f"{first}: write {first.replace('..', '...')} for what one branch adds to another")
    base, head = base or "HEAD", head or "HEAD"
    name, start = f"the merge base of {base} and {head}", repository.merge_base(base, head)
    return _commits(repository, name, start, head) if dots else _work_tree(repository, name, start)


def build(chosen: Chosen, cache: bool, jobs: int | None) -> Chosen:
    """With the generated decoders. An assembled file has them already."""
    wanted = [Checkout(each.name, each.spec, each.tree) for each in (chosen.old, chosen.new) if each.tree]
    specs = iter(with_decoders(wanted, cache, jobs))
    old, new = (replace(r, spec=next(specs), built=True) if r.tree else r for r in (chosen.old, chosen.new))
    return Chosen(old, new, chosen.warnings)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Both revisions have the same file names, so an error must say which is at fault."""
    try:
        yield
    except AslError as error:
        raise InputError(f"in {name}: {error}") from None


def _on_disk(name: str) -> Revision:
    if not os.path.lexists(name):
        raise InputError(f"{name}: no such folder or file; if it is a git revision, add --repo DIR")
    if not os.path.isdir(name):
        with blaming(name):
            return Revision(name, Spec.load(name), name)
    return _read(name, *checkout(name), root=name)


def _read(name: str, tree: Tree, folder: str, root: str, commit: str | None = None) -> Revision:
    with blaming(name):
        spec = Spec.from_sources(tree.sources(folder) if not folder or folder in tree.names("") else {})
    if not spec.declarations:
        raise InputError(f"{name}: no ASL declarations{' under asl/' if folder else ' here'}")
    if isinstance(tree, Folder) and ".gitmodules" in tree.names(""):
        for path in _SUBMODULE.findall(os.fsdecode(tree.read([".gitmodules"])[".gitmodules"])):
            if path.startswith(join(folder, "")) and (tree.root / path).is_dir() and not tree.names(path):
                raise InputError(f"{tree.shown(path)}: a submodule that is not checked out")
    return Revision(name, spec, root, commit, tree)


def _spec_folder(repository: Repository, commit: str) -> str:
    """The nearest folder that has asl/, from the one given up to the top of the repository."""
    tree, start, top = Commit(repository, commit), PurePosixPath(repository.prefix), repository.work_tree
    folders = ["/".join(folder.parts) for folder in (start, *start.parents)]
    found = [f for f in folders if tree.has(join(f, "asl")) or (top and os.path.lexists(top / f / "asl"))]
    return min(found, key=lambda f: not _NO_SPEC_IN.isdisjoint(f.split("/")), default=repository.prefix)


def _root(repository: Repository, folder: str) -> str:
    return os.path.normpath(repository.folder / os.path.relpath(f"/{folder}", f"/{repository.prefix}"))


def _committed(repository: Repository, name: str, commit: str, folder: str) -> Revision:
    return _read(name, Commit(repository, commit, folder), "asl", _root(repository, folder), commit)


def _work_tree(repository: Repository, name: str, start: str) -> Chosen:
    if not repository.work_tree:
        raise InputError(f"{repository.folder} has no work tree; give two revisions, or A...B")
    folder = _spec_folder(repository, start)
    new = _read("the work tree", WorkTree(repository, folder), "asl", _root(repository, folder))
    return Chosen(_committed(repository, name, start, folder), new)


def _commits(repository: Repository, name: str, start: str, head: str) -> Chosen:
    end = repository.commit(head)
    folder = _spec_folder(repository, end)
    old, new = _committed(repository, name, start, folder), _committed(repository, head, end, folder)
    warnings = []
    if start == end:
        warnings.append(f"{name} and {head} are the same commit, so nothing can differ")
    elif not repository.is_ancestor(start, end):
        warnings.append(
            f"{name} is not an ancestor of {head}, so its own later changes count as undone;"
            f" {name}...{head} leaves them out"
        )
    if end == repository.find("HEAD") and (ignored := _uncommitted(repository, new, folder)):
        more = f" and {len(ignored) - 1} more" if ignored[1:] else ""
        warnings.append(
            f"uncommitted changes to {ignored[0]}{more} are ignored; `signoff BASE` compares the work tree"
        )
    return Chosen(old, new, warnings)


def _uncommitted(repository: Repository, revision: Revision, folder: str) -> list[str]:
    assert revision.tree
    if not (paths := repository.uncommitted()):
        return []
    read = {revision.tree.target(path).identity for path in revision.spec.sources}
    read |= {join(folder, path) for path in revision.generator}
    return [
        path
        for path in paths
        if path in read or (path.startswith(join(folder, "asl/")) and is_asl(path) and "/." not in path)
    ]
