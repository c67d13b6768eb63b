"""Documents, tags, labels, units, pieces and windows."""
