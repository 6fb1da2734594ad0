"""Shorthands for running ASL that a test has just written."""

import os
import re
import subprocess

import pytest

from symbolic.asl.executor import Executor
from symbolic.asl.spec import Spec
from symbolic.running.choices import Choices
from symbolic.running.run import Run, SpecError
from symbolic.terms import values
from symbolic.terms.dag import INT, Sort, variable
from tests.symbolic.evaluate import Evaluation

FAILS = " fails"


def executor(text):
    return Executor(Spec.from_sources({"spec.asl": text}))


def printed(body, declarations=""):
    """What some statements print. They start on line 1."""
    output = []
    text = f"func main() begin {body}\nend;\n{declarations}"
    executor(text).call(Run(), {}, "main", output=output.append)
    return "".join(output)


def ending_of(text):
    """What a program prints, and then FAILS if it stops with a dynamic error."""
    output = []
    try:
        executor(text).call(Run(), {}, "main", output=output.append)
    except SpecError:
        output.append(FAILS)
    return "".join(output)


def ending_on_aslref(text, folder):
    if not os.environ.get("ASLREF"):
        pytest.skip("needs Arm's interpreter: set ASLREF to its binary")
    (folder / "program.asl").write_text(text)
    done = subprocess.run([os.environ["ASLREF"], folder / "program.asl"], capture_output=True, text=True)
    assert not done.returncode or re.search("Dynamic error|[Uu]ncaught exception", done.stderr), done.stderr
    return done.stdout + (FAILS if done.returncode else "")


def free_run():
    """Symbolic, with no solver: every loop is unrolled."""
    return Run(choices=Choices())


def free_integer(name, lo, hi):
    return variable(name, INT, lo, hi)


def free_bits(name, width):
    return variable(name, Sort("bits", width))


def assert_agree(program, name, inputs, points, run=None, observed=()):
    """One symbolic run, with each point put in afterwards, ends as a constant run from that point does."""
    run = run or free_run()
    value, after = program.call(run, {}, name, inputs)
    for point in points:
        at = Evaluation(dict(zip(inputs, point, strict=True)))
        failed = next((failure.site for failure in run.failures if at(failure.condition)), None)
        try:
            expected, state = program.call(Run(), {}, name, point)
        except SpecError as error:
            # A summary knows only that its loop failed, not on which line.
            assert failed == error.site or (run.reasoner and failed), point
            continue
        assert failed is None, point
        found = values.map_terms((value, [after[key] for key in observed]), at)
        assert not values.differences(found, (expected, [state[key] for key in observed])), point
