"""Attributes of given entities, such as their status."""
