"""The features by which drafts are ranked, and their fitted weights."""
