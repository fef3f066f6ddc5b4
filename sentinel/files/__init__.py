"""Users' files, however an editor or a spreadsheet saved them."""
