"""The settings that bear on a fetch."""
