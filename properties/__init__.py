"""The claims, each written once for every model."""
