#!/usr/bin/env bash
# Trains each config with each seed, and compares them on dev. Started again, it resumes.
#   scripts/run_seeds.sh CONFIG... [flags for every run]
# SEEDS="1 2 3 4 5" changes the seeds; RUNS moves the runs from output/seeds.
set -euo pipefail
scripts="$(dirname "${BASH_SOURCE[0]}")"
runs="${RUNS:-output/seeds}"

configs=()
folders=()
while [[ $# -gt 0 && "$1" != -* ]]; do
  configs+=("$1")
  folders+=("$runs/$(basename "$1" .flags)")
  shift
done
if [[ ${#configs[@]} -eq 0 ]]; then
  echo "Usage: scripts/run_seeds.sh CONFIG... [flags], such as --data_dir=my_data" >&2
  exit 2
fi

# Seed by seed, so that a sweep cut short still has a like number of runs for each config.
finished=()
for seed in ${SEEDS:-1 2 3}; do
  for index in "${!configs[@]}"; do
    folder="${folders[index]}/seed-$seed"
    echo "== $folder" >&2
    "$scripts/train.sh" "${configs[index]}" --do_eval "$@" --seed="$seed" --output_dir="$folder" >&2
    finished+=("$folder")
  done
done
"$scripts/run" spanwise compare --split dev "${finished[@]}"
