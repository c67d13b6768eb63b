"""Flat entities, as a tag for each unit."""
