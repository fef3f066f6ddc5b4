"""The structure recognisers of Cohen (1999): they rank the lists and hotlists of a page."""
