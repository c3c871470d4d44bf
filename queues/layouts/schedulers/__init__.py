"""How each scheduler keeps its schedules in Redis."""
