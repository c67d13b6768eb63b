"""Rows of patients: their findings, a study's variables, or their events. See docs/table.md.

`Findings` reads the notes once, into mentions that wait on disk. Every sheet is made from those.
"""
