"""`rules:dates`: expressions are found, then given their reach, and then resolved."""
