"""JSON, XML and tables as trees of named values. Each library is imported on first use."""
