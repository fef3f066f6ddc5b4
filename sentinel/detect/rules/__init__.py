"""The rules of verification. Each gives a verdict with one reason."""
