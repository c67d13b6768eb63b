#!/usr/bin/env bash
# Shows a run, or a folder of runs, on loopback: scripts/tensorboard.sh RUN [TensorBoard's flags]
set -euo pipefail
if [[ ! -d "${1:-}" ]]; then
  echo "Usage: scripts/tensorboard.sh RUN, where RUN is a run's --output_dir." >&2
  exit 2
fi
exec "$(dirname "${BASH_SOURCE[0]}")/run" python -m tensorboard.main \
  --host=127.0.0.1 --logdir="$1" "${@:2}"
