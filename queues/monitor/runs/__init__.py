"""Recording the runs of jobs, and reading their figures by job type."""
