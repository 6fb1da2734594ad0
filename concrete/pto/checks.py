"""The ASL's own run-time checks: assertions, range annotations, slice bounds and loop limits."""


class SpecError(Exception):
    """The ASL would stop with a run-time error inside `function`."""

    def __init__(self, function: str, reason: str = "an assertion fails") -> None:
        super().__init__(function, reason)
        self.function = function
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason} ({self.function})"


def require(condition: bool, function: str, reason: str = "an assertion fails") -> None:
    if not condition:
        raise SpecError(function, reason)
