"""The PTO tile ops in plain Python."""
