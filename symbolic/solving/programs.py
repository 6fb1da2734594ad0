"""What a solver's name stands for: one of the libraries that we drive ourselves, or a program's command."""

import hashlib
import os
import re
import shlex
import shutil
from functools import cache
from importlib import metadata, util
from pathlib import Path

from concrete.errors import InputError
from symbolic.solving.session import Session

LIBRARIES = {"z3": "z3-solver", "cvc5": "cvc5", "bitwuzla": "bitwuzla"}  # with their distributions
# Without these, a program that is named by its path alone would not read SMT-LIB from its input.
_OPTIONS = {"z3": ["-in"], "cvc4": ["--lang=smt2"]}
_SECONDS_FOR_VERSION = 60


def resolved(name: str) -> str:
    """The solver's name as reports give it. A library's name may be in any letter case."""
    library = name.strip().casefold()
    if library not in LIBRARIES:
        command(name.strip())
        return name.strip()
    if util.find_spec(library) is None:
        raise InputError(
            f"{library} is not installed; install tileproof[{library}], or give a program's path"
        )
    return library


def command(name: str) -> list[str]:
    """The command for a solver program.

    It is split as by a shell, unless it is one path; no shell runs it.
    """
    try:
        program, *options = [name] if shutil.which(name) else shlex.split(name)
        path = shutil.which(os.path.expanduser(program))
    except ValueError:
        path = None
    if not path:
        raise InputError(
            f"no solver is called {name!r}; choose from {', '.join(LIBRARIES)}, "
            "or give the command of an SMT-LIB solver that is installed"
        )
    return [os.path.abspath(path), *(options or _OPTIONS.get(Path(path).name, []))]


def version(name: str) -> str:
    """A library's version. For a program, the version that it reports and a hash of its files.

    Two builds of a program may report the same version.
    """
    if name in LIBRARIES:
        return metadata.version(LIBRARIES[name])
    words, digest = command(name), hashlib.sha256()
    for file in (word for word in words if os.path.isfile(word) and os.access(word, os.R_OK)):
        digest.update(Path(file).read_bytes())
    return _said(tuple(words), digest.hexdigest()[:16])


@cache
def _said(words: tuple[str, ...], digest: str) -> str:
    request = {"solver": words, "text": "", "logic": "QF_UFBV", "wanted": []}
    said = re.match(r'\(:version\s+"([^"]*)"', Session().exchange(request, _SECONDS_FOR_VERSION).status)
    return f"{said[1] if said else 'unversioned'} (sha256 {digest})"
