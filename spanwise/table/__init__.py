"""A row for each patient or visit, and a column for each finding. See docs/table.md."""
