"""Alert rules, the course of an alert, and its notices."""
