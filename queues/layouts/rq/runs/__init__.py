"""The runs of RQ's jobs, from its registries, its results and its workers' counters."""
