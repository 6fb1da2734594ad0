"""Gives names their old spelling."""

from symbolic.kernel.runs.renames import renamed

__all__ = ["renamed"]
