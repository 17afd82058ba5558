"""Sums of complex exponentials, and the transforms of kernels."""
