"""`codes:FILE`: links entities to a code list, with no training."""
