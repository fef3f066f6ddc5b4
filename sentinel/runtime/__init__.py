"""The processes: workers that parse pages, and the daemon's scheduler."""
