#!/usr/bin/env bash
# Runs a set-up script with the first python3 on PATH that is new enough: _python.sh SCRIPT...
set -euo pipefail
while IFS= read -r -u 3 python; do
  if "$python" -E -c 'import sys; sys.exit(sys.version_info < (3, 8))' 2>/dev/null; then
    exec "$python" -E "$@" 3<&-
  fi
done 3< <(type -ap python3 python3.{15,14,13,12,11,10,9,8})

echo "error: set-up needs python3, 3.8 or newer, on PATH. Install it, then repeat the command." >&2
exit 1
