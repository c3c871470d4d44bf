"""Hand-made queues: a list or a sorted set, with further keys for the other states."""
