"""The nouns that every package shares, by subject."""
