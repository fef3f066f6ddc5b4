"""What consumers get: published records, the change feed, CSV and notifications."""
