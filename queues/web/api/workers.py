"""The API's calls on workers."""
