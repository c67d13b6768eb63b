#!/usr/bin/env bash
# Rewrites the locks in requirements/: scripts/lock.sh [--upgrade] [--upgrade-package NAME]
here="$(dirname "${BASH_SOURCE[0]}")"
exec "$here/_python.sh" "$here/_lock_envs.py" "$@"
