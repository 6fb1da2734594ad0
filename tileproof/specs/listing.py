"""The operations of a spec, or the twelve that have models, as `list` reports them."""

from typing import Any

from concrete.pto.vocabulary import OPS
from symbolic.asl.spec import Spec
from symbolic.pto.spec.operations import Operations, PtoOperation
from symbolic.pto.spec.records import Area

MODELLED, ASL_ONLY, NEEDS_BUILD = "modelled twice", "ASL only", "needs --build"


def listed(spec: Spec | None) -> list[dict[str, Any]]:
    if spec is None:
        return [_modelled(name) for name in OPS]
    order = list(Area)
    found = sorted(
        Operations(spec).by_name.values(), key=lambda forms: (order.index(forms[0].area), forms[0].name)
    )
    return list(map(_read, found))


def _parameters(types: dict[str, str]) -> dict[str, Any]:
    return {"parameters": list(types), "types": types}


def _modelled(name: str) -> dict[str, Any]:
    kinds = {parameter: kind.name.lower().replace("_", " ") for parameter, kind in OPS[name].items()}
    return {"name": name, "area": Area.TILE.value, **_parameters(kinds), "modelled": True, "runs": MODELLED}


def _read(forms: list[PtoOperation]) -> dict[str, Any]:
    first = forms[0]
    each: list[dict[str, Any]] = [
        {"form": form.form} | _parameters({p.name: p.type for p in form.parameters}) for form in forms
    ]
    types = {name: of for form in each for name, of in form["types"].items()}
    place = {"file": first.file, "line": first.line}
    if first.name in OPS:  # its cases keep the arguments of the models, unless they give a `form`
        modelled = _modelled(first.name)
        return (
            modelled
            | _parameters({name: types.get(name, of) for name, of in modelled["types"].items()})
            | place
        )
    runs = {"modelled": False, "runs": ASL_ONLY if first.runnable else NEEDS_BUILD}
    encoded = {} if first.area is Area.TILE else {"forms": each}
    return {"name": first.name, "area": first.area.value, **_parameters(types), **runs, **place, **encoded}
