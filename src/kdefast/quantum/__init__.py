"""The state of one mode of light, from homodyne measurements (Markovich, Liu and Tura 2025)."""

from kdefast.quantum.state import HomodyneState

__all__ = ["HomodyneState"]
