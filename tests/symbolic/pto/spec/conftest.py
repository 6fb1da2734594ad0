from tests.tileproof.conftest import command, elsewhere

__all__ = ["command", "elsewhere"]
