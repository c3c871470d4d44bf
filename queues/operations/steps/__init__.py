"""How plans are carried out. registry.py puts together the steps of each strategy."""
