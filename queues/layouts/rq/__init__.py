"""RQ: lists and registries of ids, and a hash for each job."""
