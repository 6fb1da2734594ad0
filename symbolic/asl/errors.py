"""The error for ASL text that is not a valid specification."""

from concrete.errors import InputError


class AslError(InputError):
    """A syntax error, a missing or duplicate name, a type error or runaway recursion."""

    def __init__(self, message: str, file: str, line: int) -> None:
        super().__init__(message, file, line)
        self.message, self.file, self.line = message, file, line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"
