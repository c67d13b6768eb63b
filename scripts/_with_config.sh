#!/usr/bin/env bash
# The body of train.sh, eval.sh and predict.sh: ACTION CONFIG [flags]. The script finds the config.
set -euo pipefail
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

if [[ -z "${2:-}" || "$2" == -* ]]; then
  {
    echo "Usage: scripts/$1.sh CONFIG [flags]"
    echo "CONFIG is a flag file, or one of these from configs/:"
    for config in "$root"/configs/*.flags; do echo "  $(basename "$config" .flags)"; done
  } >&2
  exit 2
fi
# On a CPU, tf2 trains about 1.5 times as fast, and only it has bfloat16.
if [[ "$2" == auto && ! -d "$root/.envs/carried" ]] &&
  ! PATH="$PATH:/usr/lib/wsl/lib" type -p nvidia-smi >/dev/null; then
  export SPANWISE_ENV="${SPANWISE_ENV:-tf2}"
fi
exec "$root/scripts/run" python "$root/run_sequence_labeling.py" \
  --flagfile="$2" "--do_$1" "${@:3}"
