"""The files outside a spec's ASL that may feed its `make build`.

Nothing tells which files a script reads, short of running it, so all of them count but tileproof's own.
With no build, prose, tests and hidden files are also set aside, while no other file spells their names.
"""

import hashlib
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from os import fsencode
from pathlib import PurePosixPath

from concrete.errors import InputError
from symbolic.asl.folders import Contents, Folder, Tree, Unreadable, is_asl

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
SCRIPTS, CATALOGS = "scripts", "spec/catalog"
_ASIDE = re.compile(r"(docs|tests)/.*|(.*/)?\..*|[^/]*\.(md|log)|.*[~#]", re.DOTALL)
# How each kind of file that tileproof writes begins: a report, a case, a cache entry, a test or a query.
_WRITTEN = re.compile(
    rb'\{\n "format": 1,\n "|\{\s*"format": 1,\s*"id": |\{"checksum": "\w{64}"|\n## tileproof|SF:.*\.asl\n'
    rb'|<!doctype html>.*<title>tileproof|<\?xml.*<testsuite name="tileproof'
    rb"|(// PTO-TEST[^\n]*\n)?// Written by tileproof|\(set-logic ",
    re.DOTALL,
)
_GIVEN = {  # files of waivers and of properties
    ".toml": re.compile(rb"\A(\s|#.*)*+(\[\[waiver\]\]|\Z)"),
    ".py": re.compile(rb"^(from|import) tileproof\b", re.MULTILINE),
}
_HEAD = 2000  # bytes


def build_files(tree: Tree, sources: Collection[str]) -> Contents:
    """All that a build is given beside the `sources`, with LF line ends."""
    files = ((path, _cleaned(data)) for path, data in tree.everything(sources).items())
    return {path: data for path, data in files if not _is_ours(path, data)}


def generator_inputs(tree: Tree, sources: Collection[str]) -> dict[str, bytes]:
    """Those whose change is `unchecked`. Prose and tests stand as hashes, as they name every definition."""
    files = build_files(tree, sources) if _has_a_build(tree) else {}
    texts = {
        path: data if isinstance(data, bytes) else fsencode(data.version) for path, data in files.items()
    }
    found = {path: text for path, text in texts.items() if not _ASIDE.fullmatch(path)}
    said = b"\n".join(found.values())
    is_spelt = cache(lambda word: fsencode(word) in said)
    for path in texts.keys() - found.keys():
        place = PurePosixPath(path)
        if any(map(is_spelt, place.parts)) or (not is_asl(path) and is_spelt(f"*{place.suffix or path}")):
            found[path] = f"sha256 {hashlib.sha256(texts[path]).hexdigest()}".encode()
    return found


def may_feed_the_build(tree: Folder, path: str) -> bool:
    """Of one file, at a glance. An empty one, or a summary, may be waiting for a report."""
    with suppress(InputError):
        if _has_a_build(tree) and not tree.is_leftover(path) and not path.endswith(".md"):
            return bool(data := tree.read([path])[path]) and not _is_ours(path, _cleaned(data))
    return False


def _has_a_build(tree: Tree) -> bool:
    return not {*MAKEFILES, SCRIPTS, "specification.toml", "spec"}.isdisjoint(tree.names(""))


def _is_ours(path: str, data: bytes | Unreadable) -> bool:
    """Were these to count, each run in a checkout would change what the next one compares and builds."""
    if not isinstance(data, bytes) or path.startswith((f"{SCRIPTS}/", CATALOGS, "specification.toml")):
        return False
    given = _GIVEN.get(path[path.rfind(".") :])
    return bool(given.search(data) if given else _WRITTEN.match(data[:_HEAD]))


def _cleaned(data: bytes | Unreadable) -> bytes | Unreadable:
    if not isinstance(data, bytes) or b"\0" in data:
        return data
    return (data.replace(b"\r\n", b"\n") if b"\r" in data else data).removeprefix(b"\xef\xbb\xbf")
