"""Bandwidths: given by the user, or selected from the data."""
