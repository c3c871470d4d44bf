"""Hand-made queues: a list or a sorted set, with companions for the other states."""
