"""The rules about the page and its list, as opposed to the values."""
