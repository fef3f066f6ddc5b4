"""Runs jobs that parse pages, in processes that can be killed."""
