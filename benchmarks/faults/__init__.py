"""The fault run: kills, outages and a full disk under load, with an audit after each."""
