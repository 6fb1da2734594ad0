"""An executor for ASL1 that knows nothing of any one specification."""

import sys

# ASL's integers have no bound, and they go into messages, reports and queries. Python stops at 4,300 digits.
sys.set_int_max_str_digits(1_000_000)
