"""Ways to find a field other than CSS: by label, by table column, in JSON-LD."""
