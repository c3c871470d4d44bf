"""Bull 4. It shares the names of its keys, and much code, with its successor in bullmq/."""
