"""Signs off a pair with the whole command, and holds what it says against brute force."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

from concrete.errors import InputError
from symbolic.solving.session import Session
from symbolic.terms.dag import Unsupported
from tests.fuzzing.oracle import START, Behaviours, Invalid
from tileproof import cli
from tileproof.proving.cache import source_digest

FALSE_EQUIVALENT = "false equivalent"
FALSE_PROOF = "false proof that it cannot fail"
INVALID_SIGNED_OFF = "invalid ASL signed off"
VALID_REFUSED = "valid ASL refused"
FALSE_DIFFERS = "false differs"
TRACEBACK = "traceback"
BAD_PAIR = "fault of the fuzzer"
NO_OPINION = (Unsupported, InputError)  # of our executor, as where ASL has two readings


class Trial(NamedTuple):
    status: int
    verdicts: list[str]
    fault: str = ""
    detail: str = ""


_EXCHANGE = partial(Session.exchange, Session())


def _in_turn(work, tasks, **_):
    yield from enumerate(map(work, tasks))


# Starting processes, hashing our own source and drawing a few operands over and over would take most time.
@patch("symbolic.effort.MISSES", 30)
@patch.object(Session, "exchange", staticmethod(_EXCHANGE))
@patch("tileproof.signoff.jobs.map_tasks", _in_turn)
@patch("tileproof.signoff.run.source_digest", cache(source_digest))
def run(folder, key, *command):
    """The status, one list of the report, and all that was printed."""
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        status = cli.main([*map(str, command), "--json", str(report)])
    return status, json.loads(report.read_bytes())[key] if report.exists() else [], printed.getvalue()


def written(pair, folder):
    files = [folder / "old.asl", folder / "new.asl"]
    for side, file in enumerate(files):
        file.write_text(pair.source(side), encoding="utf-8")
    return files


def sign_off(pair, folder):
    return run(folder, "ops", "signoff", *written(pair, folder), "--no-cache")


@patch("symbolic.safety.proof._Search._refuted", lambda *_: None)  # so that a failure is left to the kernel
def safety_trial(pair, interpreter, folder):
    """`asl prove` on the old revision's last function."""
    behaviours = Behaviours(pair._replace(new=pair.old, renames=()), interpreter)
    probes = behaviours.of_last_function()
    status, results, printed = run(folder, "results", "asl", "prove", written(pair, folder)[0], probes[0].row)
    verdicts = [each["verdict"] + " within bounds" * bool(each.get("bounds")) for each in results]
    if "internal error" in printed:
        return Trial(status, verdicts, TRACEBACK, printed)
    with suppress(*NO_OPINION):
        if verdicts == ["proved"] and (points := [k for each in probes for k in behaviours.failures(each)]):
            return Trial(status, verdicts, FALSE_PROOF, f"{probes[0].row} fails at the points {points}")
    return Trial(status, verdicts)


def trial(pair, interpreter, folder):
    status, rows, printed = sign_off(pair, folder)
    verdicts = [row["verdict"] + " within bounds" * bool(row.get("bounds")) for row in rows]
    try:
        return Trial(status, verdicts, *_fault(pair, interpreter, status, rows, printed))
    except Invalid as error:
        return Trial(status, verdicts, BAD_PAIR, str(error))
    except NO_OPINION:
        return Trial(status, verdicts)


def _fault(pair, interpreter, status, rows, printed):
    if "internal error" in " ".join(printed.split()):
        return TRACEBACK, printed
    if interpreter.accepts and [interpreter.accepts(pair.source(s)) for s in (0, 1)] != [
        True,
        not pair.invalid,
    ]:
        return BAD_PAIR, "ASLRef does not agree on which revisions are valid"
    if pair.invalid:
        return (INVALID_SIGNED_OFF, "status 0") if status == 0 else ()
    if status == 2:
        return () if "␍" in pair.old + pair.new else (VALID_REFUSED, printed)
    behaviours = Behaviours(pair, interpreter)
    probes = list(behaviours.probes())
    same = {row["op"] for row in rows if row["verdict"] == "equivalent" and not row.get("bounds")}
    for row, how in behaviours.differences([p for p in probes if status == 0 or p.row in same]).items():
        return FALSE_EQUIVALENT, f"status {status}, but {row} differs: {how}"
    for row in (each for each in rows if each["verdict"] == "differs" and not behaviours.has_lone_state):
        replays = list(behaviours.replay(row["op"], row.get("witness") or {}))
        own = [probe for probe in probes if probe.row in (row["op"], START)]
        if not (behaviours.differences(replays) or behaviours.differences(own)):
            return FALSE_DIFFERS, f"{row['op']} on {json.dumps(row.get('witness'))}"
    return ()
