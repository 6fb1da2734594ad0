"""How each property's results on the new revision stand to those on the old."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tileproof.proving.results import PROVED, REFUTED, Result
from tileproof.signoff.record import PropertyState, Regression


def classify(new: Sequence[Result], old: Sequence[Result] | None) -> Iterator[Regression]:
    """Each is all that one property gave; the last is for the inputs outside its known defects.

    `old` is None if the old revision lacks the op.
    """
    before = {result.known: result.verdict for result in old or ()}
    for result in new:
        # With no result of its own, a known defect was not there.
        was = before.get(result.known)
        held = was == PROVED or (was is None and before.get(None) in (PROVED, REFUTED))
        if result.verdict == PROVED:
            yield Regression(PropertyState.FIXED if was == REFUTED else PropertyState.HOLDS, result)
        elif result.verdict != REFUTED:
            yield Regression(PropertyState.UNDECIDED, result)
        elif old is None:
            yield Regression(PropertyState.BROKEN if result.known else PropertyState.NEWLY_BROKEN, result)
        else:
            earlier = PropertyState.ALREADY_BROKEN if was == REFUTED else PropertyState.BROKEN
            yield Regression(PropertyState.NEWLY_BROKEN if held else earlier, result)
    for defect in new[-1].fixed:
        if before.get(defect) == REFUTED:
            yield Regression(PropertyState.FIXED, replace(new[-1], known=defect, outside=[], fixed=[]))
