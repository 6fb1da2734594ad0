"""All that the commands know of PTO. The rest of this package serves any system."""
