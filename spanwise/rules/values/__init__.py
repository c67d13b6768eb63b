"""`rules:values`. See docs/values.md."""
