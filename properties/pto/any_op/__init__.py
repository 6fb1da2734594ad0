"""The properties of any tile op, which need no model but the spec's ASL. Importing a module registers it."""

from properties.pto.any_op import elementwise, every_op, memory, products, rearranging, reducing
from properties.pto.any_op.catalogue import CATALOGUE, Traits

__all__ = ["CATALOGUE", "Traits", "elementwise", "every_op", "memory", "products", "rearranging", "reducing"]
