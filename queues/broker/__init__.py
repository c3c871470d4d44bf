"""Everything that speaks to Redis: connections, reading bins, and the scripts that write."""
