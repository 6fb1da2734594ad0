"""`--build`: a spec with the decoders that its own scripts generate. This runs the spec's code."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from concrete.errors import InputError
from concrete.files import write
from symbolic.asl.folders import Contents, Tree, checkout, read_source
from symbolic.asl.index import Declaration
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import significant
from tileproof.specs.generator_inputs import MAKEFILES, build_files
from tileproof.specs.hashing import digest
from tileproof.workers import map_tasks, raise_if_stopped

ASSEMBLED, DECODERS = "build/pto-spec.asl", "build/decoders.asl"
_SHOWN_LINES = 3  # of a failed build's output


class Checkout(NamedTuple):
    name: str  # for messages
    spec: Spec
    tree: Tree


def load_spec(path: str | os.PathLike[str], build: bool = False, cache: bool = True) -> Spec:
    """The spec in a folder or a file. With `build`, a folder's generated decoders are one more file of it."""
    spec = Spec.load(path)
    if not build or not os.path.isdir(path):
        return spec
    return with_decoders([Checkout(str(path), spec, checkout(path)[0])], cache)[0]


def with_decoders(checkouts: Sequence[Checkout], cache: bool = True, jobs: int | None = None) -> list[Spec]:
    """Builds them side by side, each in a scratch copy, and each content once.

    A copy holds the whole checkout, and all of it is hashed, so a kept result cannot depend on another file.
    """
    folder = Path(os.environ.get("TILEPROOF_CACHE") or ".tileproof", "builds") if cache else None
    copies = [_files(each) for each in checkouts]
    keys = [
        digest(
            {p: hashlib.sha256(d).hexdigest() if isinstance(d, bytes) else d.version for p, d in c.items()}
        )
        for c in copies
    ]
    texts = {key: text for key in keys if folder and (text := _kept(folder, key)) is not None}
    wanted = [keys.index(key) for key in dict.fromkeys(keys) if key not in texts]

    def lost(n: int, why: str) -> str:
        raise_if_stopped()
        raise InputError(f"cannot build {checkouts[n].name}: {why}")

    # A worker leads a process group, so stopping it stops `make` and all that `make` has started.
    with tempfile.TemporaryDirectory(prefix="tileproof-") as scratch:
        built = map_tasks(
            lambda n: _build(checkouts[n], copies[n], Path(scratch, str(n))),
            wanted,
            lost=lost,
            jobs=jobs,
            what="generating the decoders",
        )
        with closing(built):
            for index, text in built:
                texts[key := keys[wanted[index]]] = text
                if folder:
                    _keep(folder, key, text)
    return [each.spec.with_source(DECODERS, texts[key]) for each, key in zip(checkouts, keys, strict=True)]


def _files(source: Checkout) -> Contents:
    if set(source.tree.names("")).isdisjoint(MAKEFILES):
        raise InputError(f"cannot build {source.name}: it has no Makefile; leave --build out")
    files = build_files(source.tree, source.spec.sources)
    files |= {path: text.encode() for path, text in source.spec.sources.items()}
    return {path: data for path, data in files.items() if path not in (ASSEMBLED, DECODERS)}


def _copy(files: Contents, root: Path) -> None:
    for folder in {os.path.dirname(path) for path in files}:
        (root / folder).mkdir(parents=True, exist_ok=True)
    for path, data in files.items():
        if isinstance(data, bytes):
            with open(os.open(f"{root}/{path}", os.O_WRONLY | os.O_CREAT, 0o700), "wb") as file:
                file.write(data)
        else:  # a link to itself: a build that reads it fails, and does not go on without it
            (root / path).symlink_to(root / path)


def _build(source: Checkout, files: Contents, scratch: Path) -> str:
    # An outer make's flags, such as -n or -i, and a hook's repository must not reach the build.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS", "GNUMAKE", "GIT_"))}
    _copy(files, scratch)
    # A copy's times say nothing of what is up to date, so a build/ that was committed is all made again.
    command = ["make", "build", *["-B"] * (scratch / "build").exists()]
    try:
        done = subprocess.run(
            command,
            cwd=scratch,
            env=env | {"TMPDIR": str(scratch.parent)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        raise InputError("--build needs make, which is not installed") from None
    if done.returncode:
        said = (done.stderr or done.stdout).decode(errors="replace").replace(f"{scratch}/", "")
        last = " | ".join(line.strip()[:300] for line in said.strip().split("\n")[-_SHOWN_LINES:])
        raise InputError(f"cannot build {source.name}: `make build` failed: {last}")
    try:
        return _generated(source.spec, scratch)
    except InputError as error:
        raise InputError(f"cannot build {source.name}: {str(error).replace(f'{scratch}/', '')}") from None


def _generated(spec: Spec, root: Path) -> str:
    """What the assembled file declares beyond the sources. It must hold all that they declare."""
    assembled = Spec.from_sources({ASSEMBLED: read_source(root / ASSEMBLED)})
    extra = dict.fromkeys(assembled.declared_in(ASSEMBLED))
    for name, declarations in spec.declarations.items():
        for each in declarations:
            if not (
                copies := [other for other in assembled.declarations.get(name, ()) if _same(each, other)]
            ):
                raise InputError(f"{ASSEMBLED} lacks {name} as it is at {each.file}:{each.line}")
            extra.pop(copies[0], None)
    texts = list({each.start: each.text for each in extra}.values())
    # The generator's own file is better, if it is just that: its line numbers are the ones that users see.
    with suppress(InputError):
        own = Spec.from_sources({DECODERS: read_source(root / DECODERS)})
        if {each.text for each in own.declared_in(DECODERS)} == set(texts):
            return own.sources[DECODERS]
    return "".join(f"{text}\n\n" for text in texts)


def _same(one: Declaration, other: Declaration) -> bool:
    return one.text == other.text or significant(one.text) == significant(other.text)


def _kept(folder: Path, key: str) -> str | None:
    with suppress(OSError, ValueError, TypeError, LookupError):
        entry = json.loads((folder / f"{key}.json").read_bytes())
        if entry["checksum"] == digest([key, entry["decoders"]]):
            return str(entry["decoders"])
    return None


def _keep(folder: Path, key: str, text: str) -> None:
    with suppress(OSError):
        write(folder / f"{key}.json", json.dumps({"checksum": digest([key, text]), "decoders": text}))
