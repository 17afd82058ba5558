"""Densities that are not one kernel sum: balloons, and estimates of transformed data."""
