"""The strategies by which a plan is carried out, one in each file."""
