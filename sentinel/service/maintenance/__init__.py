"""Backing up, restoring and pruning the store."""
