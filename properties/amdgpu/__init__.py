"""What LLVM's AMDGPU register-bank rules must do. Importing a topic's module registers its properties."""

from properties.amdgpu import banks, booleans, bus, llt, offsets, unions, waterfall, widening
from properties.amdgpu.suite import SUITE

__all__ = ["SUITE", "banks", "booleans", "bus", "llt", "offsets", "unions", "waterfall", "widening"]
