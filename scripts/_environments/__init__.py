"""Creates the environments in .envs/. It runs on the machine's own Python, with no packages.

pixi, micromamba and conda would do it all, but PyPI has none of them, and users may reach no more.
"""
