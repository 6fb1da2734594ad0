"""The programs of ASLRef's semantics suite end as its recorded transcript says."""

import os
import re
from pathlib import Path

import pytest

from symbolic.asl.folders import read_source
from symbolic.asl.spec import Spec
from tileproof.cases.asl_tests import run_test

# ASLRef's words for a kind of error, and ours.
KINDS = {
    "Assertion failed": "assertion failed",
    "Mismatch type": "is not of type|out of bounds",
    "loop limit reached": "loop limit reached",
    "recursion limit reached": "recursion limit reached",
    "overlapping slices": "overlapping slices",
    "Cannot extract from bitvector": "out of bounds",
    "unexpected exception": "uncaught exception",
    "Undefined identifier": "is not defined",
    "Cannot parse": "syntax error",
}


def transcript(folder):
    """Each ASL1 program that exists, with what ASLRef printed, less warnings."""
    for name, said in re.findall(
        r"^  \$ aslref (\S+)\n((?:  (?!\$).*\n)*)", (folder / "run.t").read_text(), re.M
    ):
        said = re.sub(r"^  ", "", said, flags=re.M)
        if (folder / name).exists():
            yield folder / name, re.sub(r"(?s)\AFile .*?ASL Warning: .*?\.\n", "", said)


def test_semantics_reference():
    if not os.environ.get("HERDTOOLS7"):
        pytest.skip("needs ASLRef's test programs: set HERDTOOLS7 to a checkout of herdtools7")
    programs = list(transcript(Path(os.environ["HERDTOOLS7"], "asllib/tests/ASLSemanticsReference.t")))
    wrong = {}
    for path, said in programs:
        output = []
        result = run_test(Spec(), path.name, read_source(path), output.append)
        if said.endswith("[1]\n"):
            kind = next(ours for theirs, ours in KINDS.items() if theirs in said)
            agrees = not result.passed and re.search(kind, result.error)
        else:
            agrees = result.passed and "".join(output) == said
        if not agrees:
            wrong[path.name] = (result.error, "".join(output), said)
    assert len(programs) > 100
    assert wrong == {}
