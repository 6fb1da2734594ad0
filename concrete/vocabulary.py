"""Type parameters for the records that a plain model and a symbolic one both use.

Left out, they give the plain model's record. The symbolic model says what else a field may hold.
"""

from typing import TYPE_CHECKING, Never, TypeVar

if TYPE_CHECKING:
    import typing_extensions

    Symbolic = typing_extensions.TypeVar("Symbolic", covariant=True, default=Never)
    Vector = typing_extensions.TypeVar("Vector", covariant=True, default=int)  # of bits
else:
    Symbolic, Vector = TypeVar("Symbolic"), TypeVar("Vector")  # defaults come with Python 3.13
