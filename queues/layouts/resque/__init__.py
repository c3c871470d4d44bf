"""Resque, and the programs that share its keys, such as node-resque."""
