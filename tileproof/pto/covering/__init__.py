"""Cases that take the branches of an operation, for `generate --cover`."""
