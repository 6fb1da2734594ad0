"""The words of a spec: the prose and the assembly syntax in an instruction's record, and the clauses."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from concrete.pto import profile
from symbolic.asl.spec import Spec
from symbolic.kernel.changes import Change
from symbolic.pto.spec.records import Instruction

# The parts of a record that speak of each kind of change.
ALWAYS_TELLING = (profile.SUMMARY,)
TELLING = dict.fromkeys(Change, profile.OF_LEGALITY) | {
    Change.RESULT: profile.OF_RESULTS,
    Change.FAULT: profile.OF_FAULTS,
}


class Passage(NamedTuple):
    file: str
    line: int
    lines: list[str]


def of_record(instruction: Instruction) -> dict[str, Passage]:
    """By its key. A key of the contract, or of a catalogue entry, stands by itself."""
    data, found = instruction.data, dict[str, list[str]]()
    contract = data.get(profile.PROSE_CONTRACT)
    items = [(key, value) for key, value in data.items() if key in profile.WORDING]
    items += contract.items() if isinstance(contract, dict) else ()
    items += (
        e for entry in data.get("catalog_records", ()) for e in entry.items() if e[0] in profile.WORDING
    )
    for key, value in items:
        found[key] = list(dict.fromkeys([*found.get(key, ()), *_lines(value)]))
    return {key: Passage(instruction.file, instruction.line, lines) for key, lines in found.items()}


def _lines(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {line}" for key, item in value.items() for line in _lines(item)]
    return [line for item in value for line in _lines(item)] if isinstance(value, list) else [str(value)]


def clauses(spec: Spec, files: Iterable[str]) -> dict[str, Passage]:
    """The sentences of each normative clause in these files, by its id. Line breaks mean nothing."""
    found = {}
    for file in files:
        for match in re.finditer(profile.CLAUSE, text := spec.sources.get(file, "")):
            lines = (line.strip().removeprefix("//").strip() for line in match[2].split("\n"))
            words = " ".join(line for line in lines if not line.startswith(profile.CLAUSE_HEAD)).split()
            sentences = re.split(r"(?<=\.) (?=[A-Z])", " ".join(words))
            found[match[1]] = Passage(file, text.count("\n", 0, match.start()) + 1, sentences)
    return found
