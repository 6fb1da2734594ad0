"""Results to report on, made by running small cases on the concrete model."""

from concrete.pto import results
from concrete.pto.casefile import parse_case
from tileproof.proving.results import Result


def tile(values, dtype="U8", **more):
    shape = {"capacity": 128, "columns": 2, "valid": [len(values), len(values[0])]}
    return {"dtype": dtype, **shape, "values": values, **more}


GATHER = {
    "id": "mgather-placement",
    "op": "MGATHER",
    "args": {"destination": 0, "base_address": "0x100", "indices": 1, "pad_value": "Zero"},
    "tiles": {"0": tile([[None, None]]), "1": tile([[1, 2]])},
    "memory": {"0x100": "aabbcc"},
}


def refutation(case=GATHER, property="placement", **fields):
    case = case | {"expect": results.run(parse_case(case, "example")), "property": property}
    detail = {"element": ["destination", 0, 1], "expected": "0xaa", "actual": "0xcc"}
    where = {"function": "MGATHER", "file": "asl/gather.asl", "line": 12}
    given = {"reason": "each element is loaded from its lane's address", "detail": detail, "where": where}
    return Result("pto", case["op"], property, "refuted", counterexample=case, **given | fields)
