"""A folder that installs and serves a chain of steps on a machine with no network."""
