"""TOML files: reading them as editors save them, and writing wrappers."""
