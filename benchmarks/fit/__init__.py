"""Fits sentinel/repair/features/weights.toml on the corpus. See docs/repair.md."""
