"""Kernel sums to a tolerance. This layer knows points, weights and a metric, and no statistics."""
