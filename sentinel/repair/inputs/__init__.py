"""What a search starts from: the data that it looks for, and the page that it reads."""
