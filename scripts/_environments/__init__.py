"""Creates the environments in .envs/. It runs on the machine's own Python, with no packages."""
