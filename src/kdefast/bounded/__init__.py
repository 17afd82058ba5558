"""Kernel sums on a domain that has bounds or periods."""
