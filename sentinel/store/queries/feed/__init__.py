"""The change feed: what counts as a change, and how events are numbered and read."""
