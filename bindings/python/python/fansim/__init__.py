"""Simulates LLM agent fan-outs under a budget."""

from ._native import __version__

__all__ = ["__version__"]
