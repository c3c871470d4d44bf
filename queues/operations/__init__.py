"""Actions on selections of messages: planning, batches, trash and undo."""
