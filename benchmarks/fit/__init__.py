"""Fits sentinel/repair/weights.toml on the corpus. See docs/repair.md."""
