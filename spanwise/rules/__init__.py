"""Steps that need no training."""
