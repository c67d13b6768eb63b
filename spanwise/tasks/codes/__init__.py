"""Codes for given entities, learnt from coded examples by re-ranking a code list."""
