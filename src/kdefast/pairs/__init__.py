"""Sums over all pairs of points of the Gaussian and its derivatives, at many bandwidths."""
