"""Whether a list, sorted set or stream is a queue.

Evidence decides: the config, an operator, or what the sampler saw the key do. A sorted set's appearance only
folds its row away, and every folded key is checked again in case it starts to act like a queue.
"""
