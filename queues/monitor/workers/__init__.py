"""Every worker of every server, and those that have died."""
