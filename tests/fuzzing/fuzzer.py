"""Signs off a pair with the whole command, and holds what it says against brute force."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from symbolic.solving.session import Session
from symbolic.terms.dag import Unsupported
from tests.fuzzing.oracle import START, Behaviours, Invalid
from tileproof import cli

FALSE_EQUIVALENT = "false equivalent"
INVALID_SIGNED_OFF = "invalid ASL signed off"
VALID_REFUSED = "valid ASL refused"
FALSE_DIFFERS = "false differs"
TRACEBACK = "traceback"
BAD_PAIR = "fault of the fuzzer"


class Trial(NamedTuple):
    status: int
    verdicts: list[str]
    fault: str = ""
    detail: str = ""


_EXCHANGE = partial(Session.exchange, Session())


@patch.object(Session, "exchange", staticmethod(_EXCHANGE))  # a solver's process takes long to start
def sign_off(pair, folder):
    """The status, the rows and all that was printed."""
    files = [folder / name for name in ("old.asl", "new.asl", "report.json")]
    for side in (0, 1):
        files[side].write_text(pair.source(side), encoding="utf-8")
    files[2].unlink(missing_ok=True)
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
        status = cli.main(
            ["signoff", *map(str, files[:2]), "--json", str(files[2]), "--jobs", "1", "--no-cache"]
        )
    rows = json.loads(files[2].read_text(encoding="utf-8"))["ops"] if files[2].exists() else []
    return status, rows, printed.getvalue()


def trial(pair, interpreter, folder):
    status, rows, printed = sign_off(pair, folder)
    verdicts = [row["verdict"] + " within bounds" * bool(row.get("bounds")) for row in rows]
    try:
        return Trial(status, verdicts, *_fault(pair, interpreter, status, rows, printed))
    except Invalid as error:
        return Trial(status, verdicts, BAD_PAIR, str(error))
    except Unsupported:  # our executor has no opinion where ASL has two readings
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
