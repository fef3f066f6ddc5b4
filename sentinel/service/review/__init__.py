"""What a person does with a source's wrapper: reviews, previews, rollbacks and replays."""
