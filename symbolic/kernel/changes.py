"""The kinds of change between two revisions. Together they are all that can change, printing aside."""

from enum import StrEnum


class Change(StrEnum):
    WIDENED = "legality widened"
    NARROWED = "legality narrowed"
    RESULT = "result"
    FAULT = "fault"
    INTRODUCED = "spec error introduced"
    REMOVED = "spec error removed"

    @property
    def id(self) -> str:
        """The id of the property that there is no such change."""
        return self.replace(" ", "-")


OF_A_FUNCTION = Change.RESULT, Change.INTRODUCED, Change.REMOVED  # a function has no guard and no fault
