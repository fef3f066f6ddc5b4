"""What a check costs, and how many a machine can do. docs/performance.md has the results."""
