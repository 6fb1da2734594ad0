from tests.tool.conftest import command, elsewhere

__all__ = ["command", "elsewhere"]
