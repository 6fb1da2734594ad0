"""Revisions of a program in one text: `«old ¦ right ¦ wrong»` marks where they differ.

A mark with two parts is `«old ¦ new»`, and both the right and the wrong revision get the second.
"""

import re

from symbolic.asl.spec import Spec
from symbolic.effort import DEEP
from symbolic.equivalence.comparison import Comparison, Standing
from symbolic.equivalence.revisions import Revisions
from symbolic.kernel.runs.abstract_run import Call
from symbolic.solving.solver import Solver

OLD, RIGHT, WRONG = range(3)
SOLVER = Solver()


def revision(text, which):
    def chosen(mark):
        return mark[1].split("¦")[: which + 1][-1]

    return Spec.from_sources({"spec.asl": re.sub(r"«(.*?)»", chosen, text, flags=re.DOTALL)})


def comparison(text, which=RIGHT, effort=DEEP):
    return Comparison(Revisions(revision(text, OLD), revision(text, which)), SOLVER, effort)


def finding(text, which=RIGHT, name="F"):
    """A function that was not edited itself gets only a brief look, unless it is asked for."""
    compared = comparison(text, which)
    found, revisions = compared.of_name(name), compared.revisions
    if found.standing is Standing.UNKNOWN and revisions.is_routine(name) and not revisions.is_edited(name):
        (function,) = set(revisions.functions(name).values())
        return compared.compare(Call.any(function), DEEP)
    return found


def assert_tells_apart(text, wrong=Standing.DIFFERS):
    """The right revision of F is proved the same as the old, and the wrong one is not."""
    found = finding(text, WRONG)
    assert found.standing is wrong, found
    assert (found.counterexample is not None) == (wrong is Standing.DIFFERS)
    found = finding(text, RIGHT)
    assert found.same, found


def cases(**texts):
    return {"argnames": "text", "argvalues": list(texts.values()), "ids": list(texts)}
