"""Finished runs side by side: tables with intervals, and the HTML report."""
