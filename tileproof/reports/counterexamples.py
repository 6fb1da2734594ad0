"""Saving counterexamples as files."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from symbolic.asl.spec import Spec
from tileproof.cases.points import Inexpressible, Point
from tileproof.proving import systems
from tileproof.proving.cache import Cache
from tileproof.proving.results import Result
from tileproof.reports import failing_points as avs
from tileproof.reports.outputs import Outputs
from tileproof.specs import configs
from tileproof.specs.hashing import digest

FOLDER = "counterexamples"


@dataclass(frozen=True)
class Saved:
    case: Path
    point: Path | None = None  # the AVS point
    no_point: str | None = None  # why a PTO case has none


def save_case(case: Mapping[str, Any], folder: Path, outputs: Outputs, mark: str = "") -> Path:
    name = re.sub(r"[^a-z0-9_.-]+", "-", str(case["id"]).lower()).strip(".-")
    # One key to a line: fully indented, a tile would take a line for each element.
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in case.items())
    return outputs.save(folder, f"{name}{mark}.json", f"{{\n{lines}\n}}\n")


def save(
    result: Result,
    folder: Path,
    spec: Spec | None = None,
    cache: Cache | None = None,
    outputs: Outputs | None = None,
) -> Saved | None:
    """Write the result's case, if it has one, and beside it the AVS point, if there can be one."""
    if not (case := result.counterexample):
        return None
    path = save_case(case, folder, outputs := outputs or Outputs())
    if spec and "claim" in case:
        from tileproof.proving.machine import cases  # slow to import, and seldom needed

        found: Point | str = cases.point(spec, case)
    elif "args" not in case:
        return Saved(path)
    elif cache and spec and case.get("form"):  # such a point takes two runs of the case, which may be large
        question = [_sources_digest(spec), result.property, result.reason, result.detail, case]
        found = cache.recall(question, lambda: _point(result, spec))
    else:
        found = _point(result, spec)
    if isinstance(found, str):
        return Saved(path, no_point=found)
    point = Point(*found)
    return Saved(
        path, outputs.save(folder, point.name, configs.asserted_in(point.text, case.get("config", {})))
    )


@lru_cache(maxsize=1)
def _sources_digest(spec: Spec) -> str:
    return digest(spec.sources)


def _point(result: Result, spec: Spec | None) -> Point | str:
    """Or why there is none."""
    try:
        return "the property runs more than one op" if _is_law(result) else avs.point(result, spec)
    except Inexpressible as why:
        return str(why)


def _is_law(result: Result) -> bool:
    props = systems.properties_of(result.system)
    return any((p.op, p.id) == (result.op, result.property) and len(systems.ops_of(p)) > 1 for p in props)
