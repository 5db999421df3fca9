"""Simulates LLM agent fan-outs under a budget."""

from . import world
from ._commands import ScenarioWarning, check, estimate, fit, run, solve, sweep
from ._native import Error, __version__
from ._request import Scenario
from ._results import Check, Fit, Result, Row, Solution, Sweep

__all__ = [
    "Check",
    "Error",
    "Fit",
    "Result",
    "Row",
    "Scenario",
    "ScenarioWarning",
    "Solution",
    "Sweep",
    "__version__",
    "check",
    "estimate",
    "fit",
    "run",
    "solve",
    "sweep",
    "world",
]
