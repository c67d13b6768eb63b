#!/usr/bin/env bash
# The body of train.sh, eval.sh and predict.sh: ACTION CONFIG [flags].
set -euo pipefail
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"
action="$1"
name="${2:-}"

for config in "$name" "$root/$name" "$root/configs/$name" "$root/configs/$name.flags"; do
  if [[ -f "$config" ]]; then
    shift 2
    exec "$root/scripts/run" python "$root/run_sequence_labeling.py" \
      --flagfile="$config" "--do_$action" "$@"
  fi
done

{
  [[ -z "$name" || "$name" == -* ]] || echo "error: $name: there is no such flag file."
  echo "Usage: scripts/$action.sh CONFIG [flags]"
  echo "CONFIG is a flag file, or one of these from configs/:"
  for config in "$root"/configs/*.flags; do echo "  $(basename "$config" .flags)"; done
} >&2
exit 2
