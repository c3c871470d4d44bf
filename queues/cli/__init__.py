"""The qdeck command."""
