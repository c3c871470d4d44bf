"""Counting each queue's messages in a large key that several queues share."""
