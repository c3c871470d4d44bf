"""BullMQ 4 to 6: lists and sorted sets of ids, and a hash for each job."""
