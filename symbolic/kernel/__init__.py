"""The rules that make a `Proof`. Every success verdict comes from one; docs/kernel.md lists them."""
