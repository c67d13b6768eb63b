"""Typed, directed relations between given entities. See docs/relations.md."""
