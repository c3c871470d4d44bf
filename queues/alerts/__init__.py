"""Alert rules, the state of each alert, and its notifications."""
