"""The `spanwise` command: one module per subcommand."""
