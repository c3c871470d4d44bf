"""Watching the servers: discovery and sampling."""
