"""`event-ties`, on the example spec with ranks and sources added to its events."""

import pytest

from tests.properties.pto.support import named
from tests.tileproof.pto.example import SOLVER, SPEC, declaring, edited
from tileproof.proving import engine
from tileproof.proving import pto_suite as pto

UNTIED = "coherence_rank = 0, read_from = 0"
TIED = edited(
    declaring("""
        func Overwrites(n: integer, event: Event) => boolean
        begin
            let other = _MemoryEvents[[n]];
            return other.kind == MemoryEvent_Store
                && other.address == event.address && other.size_bytes == event.size_bytes;
        end;
        func NextMemoryCoherenceRank(event: Event) => integer {0..16}
        begin
            var top: integer {0..16} = 0;
            for n = 0 to _MemoryEventCount - 1 do
                let rank = _MemoryEvents[[n]].coherence_rank;
                if Overwrites(n, event) && rank > top then top = rank; end;
            end;
            return (top + 1) as integer {0..16};
        end;
        func ResolveCapturedReadFrom(event: Event) => integer {0..16}
        begin
            var writer: integer {0..16} = 0;
            for n = 0 to _MemoryEventCount - 1 do
                if Overwrites(n, event) && _MemoryEvents[[n]].write_value == event.read_value then
                    writer = n as integer {0..16};
                end;
            end;
            return writer;
        end;"""),
    (
        "    order: MemoryOrder\n};",
        "order: MemoryOrder, write_performed: boolean, coherence_rank: integer {0..16},"
        " read_from: integer {0..16} };",
    ),
    ("write_value = Zeros{64}", "write_value = Zeros{64}, write_performed = FALSE, " + UNTIED),
    ("read_value = Zeros{64}", "read_value = Zeros{64}, write_performed = TRUE, " + UNTIED),
    (
        "_MemoryEvents[[_MemoryEventCount]] = event;",
        """var tied = event;
        if event.kind == MemoryEvent_Store then tied.coherence_rank = NextMemoryCoherenceRank(event);
        else tied.read_from = ResolveCapturedReadFrom(event); end;
        _MemoryEvents[[_MemoryEventCount]] = tied;""",
    ),
)
PROPERTY = named("STORAGE-event-ties")


def check(*edits):
    [result] = engine.check(PROPERTY, pto.models(edited(*edits, spec=TIED)), SOLVER)
    return result.verdict, result.reason


def test_it_applies_only_to_a_spec_that_ties_its_events():
    applies = [PROPERTY.domain.applies("STORAGE", pto.models(spec)) for spec in (None, SPEC, TIED)]
    assert applies == [False, False, True]
    assert check() == ("proved", None)


@pytest.mark.parametrize(
    ("edit", "claim"),
    [
        (("write_performed = FALSE", "write_performed = TRUE"), "only a store performs a write"),
        (("rank > top", "rank < top"), "a store takes its location's next rank"),
        (("return writer", "return 0"), "a load reads from the latest store of its value"),
    ],
)
def test_a_broken_tie_is_refuted(edit, claim):
    assert check(edit) == ("refuted", claim)
