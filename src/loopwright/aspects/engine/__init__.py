"""Runs scripts, in LARA, JavaScript or Python, against the join points."""
