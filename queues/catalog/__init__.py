"""The known queues: what the config names, what discovery finds, and what operators have said."""
