"""The PTO suite, and the groups of ops that share properties."""

from symbolic.claims.properties import Suite

SUITE = Suite("pto")

MOVES = ("TEXTRACT", "TINSERT", "TCONCAT")
CELL_OPS = ("TPERMUTE", "TSHUF", "TPACK", "TUNPACK")
GATHERS = ("MGATHER", "MGATHER_MASK")
SCATTERS = ("MSCATTER", "MSCATTER_MASK")
MEMORY_OPS = (*GATHERS, *SCATTERS, "TPREFETCH")
