"""BullMQ 5 and 6: lists and sorted sets of ids, and a hash for each job."""
