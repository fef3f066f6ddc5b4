"""What a check costs, and how many a machine can do. docs/benchmarks.md has the results."""
