"""Checks of a corpus, and splits that keep a test honest."""

from spanwise.audit.checks import quick_checks
from spanwise.audit.findings import Finding
from spanwise.audit.splitting import hold_out

__all__ = ["Finding", "hold_out", "quick_checks"]
