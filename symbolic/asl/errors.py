"""Why ASL text could not be run. A spec that runs and trips its own check raises `run.SpecError`."""

from concrete.errors import InputError
from symbolic.running.run import Site
from symbolic.terms.dag import Unsupported


class AslError(InputError):
    """A syntax error, a missing or duplicate name, a type error or runaway recursion."""

    def __init__(self, message: str, file: str, line: int) -> None:
        super().__init__(message, file, line)
        self.message, self.file, self.line = message, file, line

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class UnsupportedAsl(Unsupported):
    """Valid ASL that this executor cannot follow, and where it is."""

    def __init__(self, reason: str, site: Site) -> None:
        super().__init__(reason, site)
        self.reason, self.site = reason, site

    def __str__(self) -> str:
        return f"{self.site.file}:{self.site.line}: in {self.site.function}: {self.reason}"


def type_error(message: str, site: Site) -> AslError:
    return AslError(f"type error: {message}", site.file, site.line)
