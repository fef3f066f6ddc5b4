"""The way from the store back into the config files: repairs, and sources made through the API."""
