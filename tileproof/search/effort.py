"""How much a search may do. It is counted in steps, each about one statement of the spec, and never timed."""

from typing import NamedTuple


class Effort(NamedTuple):
    """The first three are limits for one instruction. Which holds depends on how near its cases have come."""

    at_first: int
    in_edited_function: int
    at_edit: int
    for_long_shapes: int
    """On top of those."""
    for_a_run: int
    """A case that takes longer on either revision is dropped."""
    before_a_proof: int
    """Most witnesses come sooner, and a proof that there is none is cheaper than the rest of the search."""
    for_all: int
    """What the instructions of one area share, so that a change to hundreds of them ends in time."""


FOR_FORMS = Effort(30_000, 200_000, 1_200_000, 0, 100_000, 80_000, 20_000_000)
FOR_TILE_OPS = Effort(150_000, 500_000, 1_000_000, 2_000_000, 600_000, 300_000, 20_000_000)
HARDER, THOROUGH = 3, 8  # times those
FOR_SHRINKING, FOR_SHRINKING_AGAIN = 150_000, 10_000

# What is charged for work whose statements are not counted as they run.
A_CASE, A_TILE, AN_ELEMENT, A_SKIPPED_CASE = 600, 500, 70, 100
A_DRAW, A_RUN_OF_A_GUARD, A_TEST = 4000, 300, 10_000


class Meter:
    """Counts the steps of a search."""

    def __init__(self, most_for_a_run: int) -> None:
        self.spent, self.most_for_a_run = 0, most_for_a_run
