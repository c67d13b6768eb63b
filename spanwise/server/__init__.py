"""The HTTP server of `spanwise serve`. See docs/serving.md."""
