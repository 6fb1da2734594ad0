"""Which tileproof this is, and when it was loaded."""

import time

VERSION = "0.1.0"
IMPORTED = time.time()  # the cache distrusts source files that change after this
