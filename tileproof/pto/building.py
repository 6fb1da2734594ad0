"""`--build`: a spec with the decoders that its own scripts generate. This runs the spec's code."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from concrete.errors import InputError
from symbolic.asl.folders import Tree, checkout, read_source
from symbolic.asl.index import Declaration
from symbolic.asl.spec import Spec
from symbolic.asl.tokens import significant
from tileproof.cache import digest
from tileproof.pto.generator_inputs import MAKEFILES, generator_inputs, scripts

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

    A copy holds only the files that are hashed, so a kept result cannot depend on any other.
    """
    folder = Path(os.environ.get("TILEPROOF_CACHE") or ".tileproof", "builds") if cache else None
    copies = [_files(each) for each in checkouts]
    keys = [digest({path: hashlib.sha256(data).hexdigest() for path, data in c.items()}) for c in copies]

    def decoders(key: str) -> str:
        if folder and (kept := _kept(folder, key)) is not None:
            return kept
        text = _build(checkouts[keys.index(key)], copies[keys.index(key)])
        if folder:
            _keep(folder, key, text)
        return text

    distinct = list(dict.fromkeys(keys))
    with ThreadPoolExecutor(jobs) as pool:
        texts = dict(zip(distinct, pool.map(decoders, distinct), strict=True))
    return [each.spec.with_source(DECODERS, texts[key]) for each, key in zip(checkouts, keys, strict=True)]


def _files(source: Checkout) -> dict[str, bytes]:
    files = scripts(source.tree) | generator_inputs(source.tree)
    if files.keys().isdisjoint(MAKEFILES):
        raise InputError(f"cannot build {source.name}: it has no Makefile; leave --build out")
    return files | {path: text.encode() for path, text in source.spec.sources.items()}


def _build(source: Checkout, files: Mapping[str, bytes]) -> str:
    # An outer make's flags, such as -n or -i, and a hook's repository must not reach the build.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS", "GNUMAKE", "GIT_"))}
    with tempfile.TemporaryDirectory(prefix="tileproof-") as scratch:
        for path, data in files.items():
            file = Path(scratch, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            file.chmod(0o700 if data.startswith(b"#!") else 0o600)
        try:
            done = subprocess.run(
                ["make", "build"], cwd=scratch, env=env, stdin=subprocess.DEVNULL, capture_output=True
            )
        except FileNotFoundError:
            raise InputError("--build needs make, which is not installed") from None
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").replace(f"{scratch}/", "")
            last = " | ".join(line.strip()[:300] for line in said.strip().split("\n")[-_SHOWN_LINES:])
            raise InputError(f"cannot build {source.name}: `make build` failed: {last}")
        try:
            return _generated(source.spec, Path(scratch))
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
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, "entry")
            draft.write_text(json.dumps({"checksum": digest([key, text]), "decoders": text}))
            draft.replace(folder / f"{key}.json")
