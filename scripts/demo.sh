#!/usr/bin/env bash
# Trains and scores on data/, then turns four notes into a table: scripts/demo.sh [flags]
set -euo pipefail
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

run="$root/output/demo"
previous=
for flag in "$@"; do
  [[ "$flag" != --output_dir=* ]] || run="${flag#*=}"
  [[ "$previous" != --output_dir ]] || run="$flag"
  previous="$flag"
done
"$root/scripts/train.sh" "$root/configs/demo.flags" --do_eval --do_predict \
  --data_dir="$root/data" --output_dir="$run" "$@"

tag=("$root/scripts/run" spanwise tag "$run/model" "$root/examples/notes.csv" --then rules:status)
printf '\nFour new notes:\n'
"${tag[@]}" --to text
printf '\nTheir patients:\n'
"${tag[@]}" | "$root/scripts/run" spanwise table - --by patient --types DISEASE,SIGNS
printf '\nThe model is in %s/model. For its curves: scripts/tensorboard.sh %s\n' "$run" "$run"
