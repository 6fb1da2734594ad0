"""The error that every reader of user input raises."""


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the place; the command exits with status 2."""
