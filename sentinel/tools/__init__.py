"""Commands that work on a page or on files, with no daemon."""
