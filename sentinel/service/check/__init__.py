"""One check: claim the source, fetch, judge, save."""
