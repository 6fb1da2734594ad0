"""A tiny stand-in for the PTO suite: each op multiplies by a factor, which a spec may redefine."""

import os
import signal
import time
from pathlib import Path

from symbolic.asl.executor import Executor
from symbolic.claims.claim import Claim, same
from symbolic.claims.properties import Defect, Suite
from symbolic.claims.scenario import Domain, Models
from symbolic.running.run import Run, Site

FACTORS = {"DOUBLE": 2, "TRIPLE": 3}


class Model:
    def __init__(self, spec):
        self.spec = spec

    def has(self, op):
        return self.spec is None or op in self.spec.declarations

    def fingerprint(self, op):
        return "".join(map(self.spec.fingerprint, sorted(self.spec.reachable([op]))))

    def apply(self, op, x):
        return x * (Executor(self.spec).call(Run(), {}, op)[0] if self.spec else FACTORS[op])

    def site(self, op):
        return self.spec and Site(op, self.spec.declarations[op][0].file, self.spec.declarations[op][0].line)


class Numbers(Domain):
    def __init__(self, partner=None):
        super().__init__()
        self.partner = partner

    def ops(self, op):
        return (op, self.partner or op)

    def applies(self, op, models):
        return all(map(models.symbolic.has, self.ops(op)))

    def replay(self, op, models, case):
        scenario = super().replay(op, models, case)
        scenario.locate = lambda claim: models.concrete.site(op)
        return scenario


def models(spec):
    return Models(Model(spec), Model(spec))


def number(s):
    return s.pick.integer("x", 0, 100)


SUITE = Suite("pto")
OPERANDS = Numbers()
AT_ZERO = Defect("at-zero", "zero stays zero", lambda s: number(s) == 0)


@SUITE.property("sum", "DOUBLE", "TRIPLE", domain=OPERANDS)
def repeated_sum(s):
    s.assumptions.append("numbers are small")
    x = number(s)
    yield same("it is a repeated sum", s.model.apply(s.op, x), x + x if s.op == "DOUBLE" else x + x + x)


@SUITE.property("grows", "DOUBLE", domain=OPERANDS, defects=[AT_ZERO])
def grows(s):
    misbehave(os.environ.get("TOY"), s)
    yield Claim("the result is greater", s.model.apply(s.op, number(s)) > number(s))


@SUITE.property("sixfold", "DOUBLE", domain=Numbers("TRIPLE"))
def sixfold(s):
    yield same("both make six", s.model.apply("TRIPLE", s.model.apply("DOUBLE", number(s))), 6 * number(s))


def misbehave(how, s):
    if how == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "hang" and s.prover is None:  # in a replay, so the worker has a solver process by now
        Path("pid").write_text(str(os.getpid()))
        Path("pid").rename("hanging")
        time.sleep(600)
