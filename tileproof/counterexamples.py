"""Saving counterexamples as files."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from symbolic.asl.spec import Spec
from tileproof import systems
from tileproof.pto.avs import counterexamples as avs
from tileproof.pto.avs.points import Inexpressible
from tileproof.results import Result

FOLDER = "counterexamples"


@dataclass(frozen=True)
class Saved:
    case: Path
    point: Path | None = None  # the AVS point
    no_point: str | None = None  # why a PTO case has none


def save_case(case: Mapping[str, Any], folder: Path) -> Path:
    name = re.sub(r"[^a-z0-9_.-]+", "-", str(case["id"]).lower()).strip(".-")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.json"
    # One key to a line: fully indented, a tile would take a line for each element.
    lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in case.items())
    path.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
    return path


def save(result: Result, folder: Path, spec: Spec | None = None) -> Saved | None:
    """Write the result's case, if it has one, and beside it the AVS point, if there can be one."""
    if not (case := result.counterexample):
        return None
    path = save_case(case, folder)
    if "args" not in case:
        return Saved(path)
    try:
        if _is_law(result):
            raise Inexpressible("the property runs more than one op")
        point = avs.point(result, spec)
    except Inexpressible as why:
        return Saved(path, no_point=str(why))
    (folder / point.name).write_text(point.text, encoding="utf-8")
    return Saved(path, folder / point.name)


def _is_law(result: Result) -> bool:
    props = systems.properties_of(result.system)
    return any((p.op, p.id) == (result.op, result.property) and len(systems.ops_of(p)) > 1 for p in props)
