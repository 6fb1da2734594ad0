"""What LLVM's AMDGPU register-bank rules must do. Importing a topic's module registers its properties."""

from properties.amdgpu import banks, booleans, bus, llt, offsets, unions, waterfall, widening
from properties.amdgpu.models import MODELS
from properties.amdgpu.suite import SUITE

__all__ = ["MODELS", "SUITE", "banks", "booleans", "bus", "llt", "offsets", "unions", "waterfall", "widening"]
