"""PTO's own ASL as a model: its operations, its tiles and its intrinsics."""
