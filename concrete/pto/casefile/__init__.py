"""Reading and writing case files. docs/formats.md has the format."""

from os import PathLike

from concrete.pto.case import Case
from concrete.pto.casefile.objects import MAX_BYTES, MAX_DEPTH, read_objects
from concrete.pto.casefile.parse import parse_case
from concrete.pto.casefile.write import to_json

__all__ = ["MAX_BYTES", "MAX_DEPTH", "parse_case", "read_cases", "read_objects", "to_json"]


def read_cases(path: str | PathLike[str]) -> list[Case]:
    return [parse_case(obj, place) for place, obj in read_objects(path)]
