"""Plain text, for any report. This module imports nothing slow."""


def plain(value: object) -> str:
    """One line, with control characters spelt out so that no terminal or parser acts on them."""
    text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
    # GitHub's runner obeys this older form of its commands anywhere in a line of the log.
    return text.replace("##[", "## [")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
