"""The statements for sources of many pages."""
