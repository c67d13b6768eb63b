"""Starts a function of this very Spanwise in a Python of its own."""

from __future__ import annotations

import sys
from pathlib import Path


def command_for(module: str, function: str, *arguments: int) -> list[str]:
    # The working directory is not searched: it may hold a `spanwise` of someone else's.
    home = str(Path(__file__).resolve().parents[1])
    call = f"{function}({', '.join(map(str, arguments))})"
    program = f"import sys; sys.path[0] = {home!a}; from {module} import {function}; {call}"
    return [sys.executable, "-c", program]
