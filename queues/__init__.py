"""qdeck: the dashboard to open when a Redis queue backs up."""
