"""Replaces the identifiers that a chain has found. See docs/deidentify.md."""
