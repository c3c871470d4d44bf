"""qdeck demo: an embedded server, sample traffic, and the dashboard."""
