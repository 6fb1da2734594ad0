"""Checks ASL definitions without running them. What it cannot decide, it accepts."""
