"""What an operator can ask for. Each action is one file here, and one line in registry.py."""
