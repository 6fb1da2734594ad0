"""Which functions of a spec a run of one instruction word shares, splits on or leaves uninterpreted."""

import re

from concrete.pto import profile
from symbolic import effort
from symbolic.kernel.machine.claim_run import Roles
from symbolic.kernel.runs.alignment import Alignment
from symbolic.pto.machine.encodings import FORM_OF
from symbolic.pto.machine.state import ASSERT_SAME, WHOLE_STATE
from symbolic.pto.spec.operations import Operations
from symbolic.pto.spec.totality import tile_op_runner


def roles_of(revisions: Alignment, operations: Operations, step: str) -> Roles:
    graph = revisions.graph
    functions = [each for each in revisions.specs[0].all_declarations() if each.kind == "func"]
    of_arguments = [each for each in functions if not graph.uses(each.name)]
    summarised = {each.name for each in of_arguments if len(each.text) > effort.LONGEST_UNSUMMARISED}
    shared = (ASSERT_SAME, profile.TRAP, profile.RESET, *profile.COMMON)
    summarised |= {each.name for each in functions if each.name.startswith(shared)}
    decoders = {e.name for e in of_arguments if re.fullmatch(profile.DECODER, e.name) or e.name == FORM_OF}
    arithmetic = {each.name for each in of_arguments if each.words & {"for", "while", "real"}}
    return Roles(step, decoders, summarised, arithmetic, WHOLE_STATE, tile_op_runner(operations, graph))
