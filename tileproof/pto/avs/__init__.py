"""AVS points: ASL tests in the form of the PTO spec's own, which a maintainer can run on ASLRef."""
